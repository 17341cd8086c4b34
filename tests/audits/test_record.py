"""An audit beside the last full one."""

import json
from dataclasses import replace
from datetime import UTC, datetime

from lxml import etree

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.report import Command, Report
from sitemapcrawler.reports.formats import FORMATS
from tests.support.site import Reply
from tests.support.sitemaps import index, url, urlset

NOINDEX = '<meta name="robots" content="noindex">'


def test_only_what_was_seen_to_be_mended_is_fixed_and_the_rest_stays_on_record(site, audit):
    def serve_part(name, *entries):
        site.page(f"/{name}.xml", type="text/xml", body=urlset(*entries))

    def entries(*paths):
        return [url(site.origin + path) for path in paths]

    site.robots(f"Sitemap: {site.url}sitemap.xml")
    site.page("/sitemap.xml", type="text/xml", body=index(f"{site.url}a.xml", f"{site.url}b.xml"))
    steady = ["/", "/restored", "/hidden", "/hub", "/news", "/falls"]
    edited = url(f"{site.url}edited", "<lastmod>2026-05-01</lastmod>")
    serve_part("a", edited, *entries(*steady, "/withdrawn"))
    serve_part("b", *entries("/dead"), url(f"{site.url}dated", "<lastmod>soon</lastmod>"))
    site.page("/", links=[*steady, "/dated", "/edited", "/unlisted", "/typo"])
    for path in ("/falls", "/dated", "/edited", "/unlisted"):
        site.page(path)
    site.page("/hidden", head=NOINDEX)
    site.page("/hub", links=["/old-offer"])
    site.page("/news", links=["/old-story"])
    first = audit(site)
    assert (len(first.new), len(first.found), first.fixed) == (9, 9, [])

    # Some are mended, while a part, a faulty page and a page with a dead link cannot be seen.
    serve_part("a", edited, *entries(*steady, "/unlisted"))
    site.page("/edited", main="<p>It now says something else.</p>")
    site.page("/b.xml", status=500)
    site.page("/restored")
    site.page("/hidden", status=503)
    site.page("/hub", status=503)
    site.page("/news")
    site.page("/falls", status=404)
    second = audit(site, "--skip", "page-missing,page-error", now="2026-06-16T12:00:00Z")
    assert second.new == [
        ("lastmod-stale", "/edited"),
        ("page-not-found", "/falls"),
        ("sitemap-unreachable", "/b.xml"),
    ]
    assert second.fixed == [
        ("link-broken", "/old-story"),
        ("page-not-found", "/restored"),
        ("page-not-found", "/withdrawn"),
    ]
    unseen = [("lastmod-invalid", "/dated"), ("page-noindex", "/hidden"), ("page-not-found", "/dead")]
    assert second.unchecked == unseen

    # A spot check calls no link fixed, since it follows none, and it leaves the record alone.
    site.page("/falls")
    spot = audit(site, "--listed-only", "--only", "fixed", now="2026-06-17T12:00:00Z")
    assert (spot.found, spot.fixed, spot.exit) == ([], [("page-not-found", "/falls")], 0)
    assert "No link was followed" in spot.notes[0]

    serve_part("b", *entries("/dead", "/dated"))
    site.page("/hidden", head=NOINDEX)
    site.page("/hub")
    third = audit(site, now="2026-06-18T12:00:00Z")
    assert (third.new, third.unchecked) == ([], [])
    assert ("lastmod-stale", "/edited") in third.found
    assert third.fixed == [
        ("lastmod-invalid", "/dated"),
        ("link-broken", "/old-offer"),
        ("page-error", "/hidden"),
        ("page-error", "/hub"),
        ("page-missing", "/dated"),
        ("page-not-found", "/falls"),
        ("sitemap-unreachable", "/b.xml"),
    ]

    site.reply_to = lambda hit: Reply(status=403)
    walled = audit(site, now="2026-06-19T12:00:00Z")
    assert ([code for code, _ in walled.new], walled.fixed) == (["bot-wall"], [])
    assert set(third.found) <= {*walled.found, *walled.unchecked}


def test_every_format_says_what_is_new_and_what_was_fixed():
    day = datetime(2026, 6, 15, tzinfo=UTC)
    new, still_open, fixed = (
        Finding("page-not-found", None, None, f"https://example.com/{name}", "Gone.", is_new=name == "new")
        for name in ("new", "open", "mended")
    )
    report = Report(Command.AUDIT, "https://example.com/", day, (still_open, new), 1, 2)
    report = replace(report, since=day, fixed=(fixed,))

    def rendered(format, report=report):
        return "".join(FORMATS[format](report)).replace("https://example.com", "")

    opening = rendered("text").splitlines()[:3]
    assert "1 new, 1 fixed, 1 still open." in opening[0]
    assert opening[1:] == ["  New: page-not-found /new", "  Fixed: page-not-found /mended"]
    assert "/open" not in rendered("text", report.narrowed_to("new"))
    assert [line.rpartition(",")[2] for line in rendered("csv").split("\n")] == [
        "is_new",
        '"False"',
        '"True"',
        "",
    ]
    assert "/mended" in rendered("csv", report.narrowed_to("fixed"))
    failing, passing = etree.fromstring(rendered("junit").encode()).iter("testcase")
    assert "New:  /new" in failing.findtext("failure")
    assert (passing.get("name"), passing.findtext("system-out")) == ("fixed", "/mended  Gone.")
    (run,) = json.loads(rendered("sarif"))["runs"]
    assert [result["baselineState"] for result in run["results"]] == ["unchanged", "new"]
    assert [finding["url"] for finding in run["properties"]["fixed"]] == ["/mended"]
