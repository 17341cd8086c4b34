import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitemapcrawler import urls
from sitemapcrawler.extract.addresses import Base, LinkResolver
from sitemapcrawler.extract.extractor import Extractor
from sitemapcrawler.options.fields import Options
from sitemapcrawler.scope import Scope
from tests.extract.pages import SITE, extract, paths


def test_every_kind_of_link_is_found_once():
    page = extract("""<link rel=next href=/next><link rel=alternate hreflang=sv href=/sv>
        <a href="/a#top">1</a><a href="/a?utm_source=x">2</a><a href="#top">3</a><area href=/area>
        <iframe src=/iframe></iframe><noscript><a href=/plain>4</a></noscript>
        </html><a href="//other.example/">5</a>""")
    assert sorted(paths(page.links)) == [
        "/a",
        "/area",
        "/iframe",
        "/next",
        "/plain",
        "/sv",
        "https://other.example/",
    ]


def test_what_only_looks_like_a_link_is_none():
    page = extract("""<link rel=stylesheet href=/1><script>"<a href=/2>"</script><!-- <a href=/3> -->
        <template><a href=/4></a></template><textarea><a href=/5></textarea><form action=/6></form>
        <a href="mailto:a@example.com">m</a><a href="http://[">broken</a><a name=x></a>""")
    assert page.links == ()


def test_the_first_base_holds_for_links_before_it():
    page = extract('<a href="a">a</a><base target=_top><base href="/sub/"><base href="/other/">')
    assert paths(page.links) == ["/sub/a"]


def test_a_query_is_escaped_in_the_pages_encoding_and_a_path_in_utf8():
    page = extract(
        '<a href="/crème?q=crème">'.encode("cp1252"), headers={"content-type": "text/html;charset=latin1"}
    )
    assert paths(page.links) == ["/cr%C3%A8me?q=cr%E8me"]


def test_a_rendered_page_is_utf8_whatever_it_says():
    page = extract('<meta charset=latin1><a href="/é">', headers={"content-type": "text/html; charset=utf-8"})
    assert paths(page.links) == ["/%C3%A9"]


def test_a_self_closed_script_in_xhtml_hides_no_link():
    page = extract(
        '<script src="a.js"/><a href="/a">a</a>', headers={"content-type": "application/xhtml+xml"}
    )
    assert paths(page.links) == ["/a"]


@pytest.mark.parametrize(
    ("robots", "ignore", "followed", "others"),
    [
        ("all", (), ["/a"], ["/b"]),
        ("nofollow", (), [], ["/a", "/b"]),
        ("none", ("page-nofollow",), ["/a"], ["/b"]),
        ("nofollow", ("nofollow",), ["/a", "/b"], []),
    ],
)
def test_nofollow_is_obeyed_unless_ignored(robots, ignore, followed, others):
    links = '<a rel=nofollow href=/a></a><a href=/a></a><a rel="noopener NoFollow" href=/b></a>'
    page = extract(f"<meta name=robots content={robots}>{links}", ignore=ignore)
    assert (paths(page.links), paths(page.nofollow_links)) == (followed, others)


@pytest.mark.parametrize(
    ("html", "header", "canonical", "warned"),
    [
        ("<link rel=canonical href=/a?gclid=1>", "", SITE + "/a", False),
        ("<head><noscript><img src=p.gif></noscript><link rel=canonical href=/a>", "", SITE + "/a", False),
        ("", '</x>; title="a, <b>; rel=canonical"; rel=preload, </a>; REL="canonical"', SITE + "/a", False),
        ("<p>Pasted<link rel=canonical href=/a>", "", None, False),
        ("<link rel=canonical href=ftp://example.com/>", "", None, True),
        ("<link rel=canonical href=/a>", "</b>; rel=canonical", None, True),
    ],
)
def test_a_canonical_counts_in_the_head_or_a_header(html, header, canonical, warned):
    facts = extract(html, headers={"link": header})
    assert (facts.canonical, bool(facts.warnings)) == (canonical, warned)


def test_a_page_may_name_itself_canonical():
    page = extract("<link rel=canonical href=page>")
    assert (page.canonical, page.self_canonical, page.links) == (None, True, ())


def test_a_staging_site_gives_public_addresses():
    extractor = Extractor(Scope.around("http://localhost:8000/", SITE + "/docs/"), Options())
    body = b'<a href="b"></a><a href="/c?d"></a><a href="https://example.com/docs/e"></a>'
    page = extractor.extract(SITE + "/docs/a", 200, {"content-type": ["text/html"]}, body)
    assert paths(page.links) == ["/docs/b", "/docs/c?d", "/docs/e"]


def test_alternates_gain_the_page_itself_and_lose_invalid_codes():
    facts = extract("""<html lang=de><link rel=alternate hreflang=en href=/en>
        <link rel=alternate hreflang=en-UK href=/uk>""")
    assert [(a.hreflang, a.href) for a in facts.alternates] == [("en", SITE + "/en"), ("de", SITE + "/page")]
    assert "hreflang" in facts.warnings[0]


def test_a_year_knows_whether_it_links_beneath_itself():
    assert extract("<a href=curlew>", "/diary/2025/").links_beneath
    assert not extract("<a href=?page=2>", "/diary/2025/").links_beneath


PIECES = [
    "/",
    ".",
    "..",
    "a",
    "?",
    "%2e",
    "%7e",
    "\\",
    " ",
    "\t",
    "https:",
    "http://",
    ";jsessionid=1",
    "é",
    ":",
]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_short_cuts_and_the_cache_never_change_an_address(href):
    addresses = LinkResolver(Scope.around(SITE + "/"), urls.TRACKING_PARAMETERS)
    for page in ("/d/one?x=1/2", "/d/two", "/e;jsessionid=2/"):
        assert Base(addresses, SITE + page).page(href) == addresses.page(href, SITE + page, "utf-8")


@pytest.mark.parametrize(
    ("link", "is_followed"),
    [
        ('href="/lamps?page=3"', True),
        ('href="/lamps/page/3/"', True),
        ('href="/lamps?after=x7" rel="next nofollow"', True),
        ('href="/lamps?page=2&order=price"', False),
        ('href="/lamps?per_page=50"', False),
        ('href="/rugs?page=3"', False),
    ],
)
def test_of_nofollow_links_only_those_to_later_pages_are_followed(link, is_followed):
    facts = extract(f'<a {link} rel="nofollow">more</a>', "/lamps?page=2")
    assert (bool(facts.links), len(facts.nofollow_links)) == (is_followed, 1)


@pytest.mark.parametrize(("href", "canonical"), [("/Shirt/", f"{SITE}/Shirt/"), ("/casino", None)])
def test_a_canonical_in_the_body_counts_only_if_it_names_a_variant(href, canonical):
    assert extract(f'<p>Linen</p><link rel="canonical" href="{href}">', "/shirt?c=1").canonical == canonical


def test_routes_behind_a_hash_are_named_and_a_products_options_are_not():
    assert "#/" in extract('<a href="#/boats">Boats</a>', "/").warnings[0]
    assert not extract('<a href="/shirt#/size-m">Shirt</a><a href="#top">Top</a>', "/").warnings
    assert not extract("<a href=#/etc/hosts>Hosts</a><h2 id=/etc/hosts>/etc/hosts</h2>", "/").warnings
