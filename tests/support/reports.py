"""Reading an HTML report in a browser."""

import re

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
NARROW = {"width": 320, "height": 640}

_FOLLOW_EACH = """links => links.map(link => {
    link.click();
    const status = document.querySelector(".list:not([hidden]) [role=status]");
    return [link.hash, (link.querySelector("b, span") ?? link).textContent, status.textContent];
})"""


def open_tab(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def addresses(page):
    """Those of the rows in the list that is shown."""
    return page.locator(".list:visible td.main > .address")


def list_status(page):
    return page.locator(".view:visible [role=status]")


def totals_that_open_other_urls(page):
    """Follows every number of the overview, and gives those whose list has another length."""
    followed = page.locator("#view-overview a[href^='#']:not([href^='#overview'])").evaluate_all(_FOLLOW_EACH)
    assert len(followed) > 5
    open_tab(page, "Overview")
    return [
        (href, total, status)
        for href, total, status in followed
        if not re.fullmatch(rf"(Showing \d+ of )?{total} [\w ]+", status)
    ]
