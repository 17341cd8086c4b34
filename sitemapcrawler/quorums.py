"""How many pages it takes to show something about a site. Every rule that counts pages uses these."""

A_FEW = 3
"""Two pages may be alike by chance. Three that show one text, or get one edit, have a common cause."""
SEVERAL = 5
"""What stands under so many names, or fills so many addresses, belongs to the site and not to a page."""
MANY = 10
"""It takes so many to speak for the whole site: of its menu, its deploys or its firewall."""
NEARLY_ALL = 0.9


def is_most(count: float, total: float, least: int = 1) -> bool:
    """Whether ``count`` is over half of ``total``, and at least ``least``."""
    return count >= least and 2 * count > total
