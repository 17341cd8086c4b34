import pytest

from sitemapcrawler import variants
from sitemapcrawler.judge import outcomes

SITE = "https://example.com"


@pytest.mark.parametrize(
    ("path", "other", "expected"),
    [
        ("/Shop", "/shop/?a=1", True),
        ("/shop/index.php?b=2", "/shop", True),
        ("/", "/Default.aspx", True),
        ("/%C3%9Cber", "/%C3%BCber", True),
        ("/a%2Fb", "/a/b", False),
        ("/shop", "/shop.html", False),
        ("/reindex.html", "/re", False),
    ],
)
def test_variants_differ_in_case_slash_index_file_or_query(path, other, expected):
    assert variants.are_variants(SITE + path, SITE + other) is expected


@pytest.mark.parametrize(
    ("target", "verdict"),
    [
        ("/?f=a&g=b&f=a", outcomes.REPEATED_PARAMETER),
        ("/?f=a&f=b&&&", None),
        ("/shop?add_to_wishlist=3", outcomes.ACTION),
        ("/notes?action=delete&id=4", outcomes.ACTION),
        ("/help?topic=add-to-cart", None),
        ("/q&nonce", None),
        ("/cdn-cgi/l/email-protection", outcomes.CDN_SERVICE),
        ("/blog/cdn-cgi/", None),
    ],
)
def test_an_address_alone_can_show_that_it_is_no_page(target, verdict):
    assert outcomes.by_address(SITE + target) == verdict
