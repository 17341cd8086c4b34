import pytest

from sitemapcrawler import urls

SITE = "https://example.com"


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        (" ..\\moss\n#top", "/moss"),
        ("?view=leaf", "/guide/oak?view=leaf"),
        ("HTTPS://user:secret@EXAMPLE.com:443", "/"),
        ("/%7eroom/th%c3%a9/é", "/~room/th%C3%A9/%C3%A9"),
        ("/a%2fb+%2B?z=1&a", "/a%2Fb+%2B?z=1&a"),
        ("/[a]|100%", "/%5Ba%5D%7C100%25"),
    ],
)
def test_a_link_has_one_spelling(href, expected):
    assert urls.absolute(href, SITE + "/guide/oak") == SITE + expected


@pytest.mark.parametrize(
    "href", ["mailto:a@example.com", "http://", "http://[x", "http://a:port/", "/\ud800"]
)
def test_what_is_no_web_address_is_none(href):
    assert urls.absolute(href, SITE + "/") is None


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("/a?size=2&UTM_source=x&b", "/a?size=2&b"),
        ("/a;jsessionid=9F?gclid=1", "/a"),
        ("/a?utmost=1&q=utm_source&sid=7", "/a?utmost=1&q=utm_source&sid=7"),
    ],
)
def test_only_tracking_parameters_are_dropped(target, expected):
    assert urls.without_tracking(SITE + target) == SITE + expected


def test_a_glob_matches_the_whole_path_and_query_as_people_type_it():
    assert urls.matching_glob(SITE + "/caf%C3%A9/x?a=1", ["/caf", "/café/*?a=*"]) == "/café/*?a=*"
    assert urls.matching_glob(SITE + "/list/sort=new", ["*?sort=*"]) is None
