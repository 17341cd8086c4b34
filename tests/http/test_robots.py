import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitemapcrawler.robots import MAX_ROBOTS_BYTES, Robots, _Rule


@pytest.mark.parametrize(
    ("text", "path", "rule"),
    [
        ("\ufeffUser-agent: SitemapCrawler/1\nDisallow: /a\nUser-agent: *\nDisallow: /", "/b", None),
        ("User-agent: sitemap\nDisallow: /", "/a", None),
        ("User-agent: *\rDisallow: /a\rAllow: /a/b", "/a/b", None),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", None),
        ("User-agent: *\nDisallow: /\nDisallow: /*.php$ # old", "/a.php", "Disallow: /*.php$"),
        ("User-agent: other\n\nUser-agent: *\nDisallow: /é", "/%C3%A9", "Disallow: /é"),
        ("User-agent: *\nDisallow: /\nUser-agent: sitemapcrawler\nDisallow:", "/a", None),
        ("User-agent: *\nDisallow: /a?", "/a%3Fb", None),
        ("User-agent: *\nDisallow: /a%3f", "/a?b", None),
        ("User-agent: *\nDisallow: /a%3f", "/a%3Fb", "Disallow: /a%3f"),
        ("User-agent: *\nDisallow: /%7Ejo", "/~jo", "Disallow: /%7Ejo"),
        ("User-agent: *\nDisallow: /*?a&\nAllow: /search", "/search?a&b", None),
        ("User-agent: *\nDisallow: /a-%2A.html", "/a-*.html", "Disallow: /a-%2A.html"),
        ("User-agent: *\nDisallow: /a-%2A.html", "/a-b.html", None),
        ("User-agent: *\nDisallow: /a$b", "/a$b", "Disallow: /a$b"),
        ("User-agent: *\nDisallow: /a$", "/a$", None),
        ("User-agent: *\nDisallow: /my files", "/my%20files/a", "Disallow: /my files"),
        ("User-agent: *\nDisallow: *", "/a", "Disallow: *"),
        ("User-agent: *\nDisallow: /", "/robots.txt", None),
        ("User-agent: *\nCrawl-delay: 1\nUser-agent: other\nDisallow: /a", "/a", "Disallow: /a"),
        ("User-agent: *\nSitemap: /s.xml\nUser-agent: other\nDisallow: /a", "/a", "Disallow: /a"),
        ("User-agent: *\nDisallow:\nUser-agent: other\nDisallow: /a", "/a", None),
        ("User-agent: *\nDisallow: /\nUser-agent: sitemapcrawler", "/a", None),
        ("Useragent *\nDissallow /a", "/a", "Disallow: /a"),
    ],
)
def test_rules_follow_the_rfc(text, path, rule):
    assert Robots(text.encode()).blocking_rule("https://example.com" + path) == rule


def test_delay_and_sitemaps_are_read():
    robots = Robots(b"User-agent: *\nCrawl-delay: 1.5\nSITEMAP: https://example.com/s.xml # main\n")
    assert (robots.crawl_delay, robots.sitemaps) == (1.5, [(3, "https://example.com/s.xml")])


@pytest.mark.parametrize(
    ("text", "delay"),
    [
        ("User-agent: *\nCrawl-delay: 1\nUser-agent: bingbot\nCrawl-delay: 30", 1),
        ("User-agent: bingbot\nCrawl-delay: 30\nUser-agent: *\nDisallow: /a", 0),
        ("User-agent: *\nUser-agent: bingbot\nDisallow: /a\nCrawl-delay: 2", 2),
        *((f"User-agent: *\nCrawl-delay: {value}", 0) for value in ("nan", "inf", "-1", "soon", "")),
    ],
)
def test_a_delay_is_for_the_robots_named_just_above_it(text, delay):
    assert Robots(text.encode()).crawl_delay == delay


def test_a_rule_in_another_encoding_matches_its_own_bytes():
    robots = Robots(b"User-agent: *\nDisallow: /caf\xe9")
    assert robots.blocking_rule("https://example.com/caf%E9") == "Disallow: /caf\ufffd"


def test_a_rule_that_the_size_limit_cuts_short_is_no_rule():
    start = b"User-agent: *\nDisallow: /a\n#".ljust(MAX_ROBOTS_BYTES - len(b"\nDisallow: /"))
    robots = Robots(start + b"\nDisallow: /private")
    assert (robots.allows("https://example.com/a"), robots.allows("https://example.com/b")) == (False, True)


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.from_regex(r"[/*][ab/*]{0,6}\$?", fullmatch=True), st.booleans()), max_size=8),
    st.text("ab/", max_size=8),
)
def test_the_longest_matching_rule_decides(rules, path):
    text = "User-agent: *\n" + "".join(
        f"{'Allow' if allows else 'Disallow'}: {rule}\n" for rule, allows in rules
    )
    matching = [
        (len(rule), allows) for rule, allows in rules if re.match(rule.replace("*", ".*"), f"/{path}")
    ]
    assert Robots(text.encode()).allows(f"https://example.com/{path}") == max(matching, default=(0, True))[1]


def test_a_url_meets_only_a_few_of_15000_wildcard_rules(monkeypatch):
    rules = "".join(f"Disallow: /*/c{number}/*?sort=*\n" for number in range(15_000))
    robots = Robots(f"User-agent: *\n{rules}".encode())
    tried = []
    matches = _Rule.matches
    monkeypatch.setattr(_Rule, "matches", lambda rule, target: tried.append(rule) or matches(rule, target))
    assert (
        robots.blocking_rule("https://example.com/en/c14999/boats?sort=up") == "Disallow: /*/c14999/*?sort=*"
    )
    assert len(tried) < 50
