from datetime import UTC, datetime

import pytest

from sitemapcrawler.headers import media_type
from tests.extract.pages import SITE, extract, paths


@pytest.mark.parametrize(
    ("html", "header", "source"),
    [
        ('<META CONTENT="NONE" NAME="ROBOTS">', [], "meta robots"),
        ('<p>Text<meta name=googlebot content="noarchive,noindex">', [], "meta googlebot"),
        ("", ["noarchive", "googlebot: noindex"], "X-Robots-Tag"),
        ("", ["otherbot: nofollow, googlebot: noindex"], "X-Robots-Tag"),
        ("", ["max-snippet: 20, noindex"], "X-Robots-Tag"),
        ("", ["otherbot: nofollow, noindex"], None),
        ('<meta name=robots content="max-image-preview: none, noimageindex">', [], None),
        ("<meta name=otherbot content=noindex>", [], None),
    ],
)
def test_noindex_counts_for_all_robots_or_googlebot(html, header, source):
    assert extract(html, headers={"x-robots-tag": header}).noindex == source


@pytest.mark.parametrize(
    "date", ["2026-01-31T15:00:00Z", "31 Jan 2026 07:00:00 PST", "Saturday, 31-Jan-26 15:00:00 GMT"]
)
def test_unavailable_after_takes_each_date_form(date):
    facts = extract(headers={"x-robots-tag": f"unavailable_after: {date}, nofollow"})
    assert (facts.unavailable_after, facts.nofollow) == (datetime(2026, 1, 31, 15, tzinfo=UTC), True)


@pytest.mark.parametrize(
    ("content", "redirect", "links"),
    [
        ("0; url=/to", SITE + "/to", []),
        ("10;URL = '/to' x", SITE + "/to", []),
        ("0.5,to", SITE + "/to", []),
        ("11; url=/to", None, ["/a", "/to"]),
        ("0; url=/page", None, ["/a"]),
        ("2", None, ["/a"]),
        ("soon; url=/to", None, ["/a"]),
    ],
)
def test_only_a_quick_refresh_to_another_page_redirects(content, redirect, links):
    page = extract(f'<meta content="{content}" http-equiv=Refresh><a href=/a>a</a>')
    assert (page.redirect, paths(page.links)) == (redirect, links)


def test_a_refresh_in_noscript_is_no_redirect():
    assert extract('<noscript><meta http-equiv=refresh content="0;url=/to"></noscript>').redirect is None


@pytest.mark.parametrize(
    ("location", "target"), [("/grün#a", "/gr%C3%BCn"), ("/gr\udcfcn", "/gr%FCn"), ("page", "/page")]
)
def test_a_location_keeps_its_bytes(location, target):
    page = extract("<a href=/a>", status=302, headers={"location": location})
    assert (page.redirect, page.links) == (SITE + target, ())


@pytest.mark.parametrize("location", [[], ["file:///etc"], ["http://["]])
def test_a_redirect_to_nowhere_says_nothing_of_the_page(location):
    facts = extract(status=301, headers={"location": location})
    assert facts.redirect is None
    assert facts.is_stand_in


def test_an_error_page_has_no_links():
    assert extract("<a href=/a>", status=404).links == ()


@pytest.mark.parametrize(("second", "believed"), [(57, True), (58, False)])
def test_last_modified_is_no_date_when_it_is_the_time_of_the_answer(second, believed):
    headers = {
        "date": "Mon, 15 Jun 2026 12:00:00 GMT",
        "last-modified": f"Mon, 15 Jun 2026 11:59:{second} GMT",
    }
    assert (extract(headers=headers).header_date is not None) == believed


@pytest.mark.parametrize(
    ("header", "start", "expected"),
    [
        ("TEXT/HTML;Charset=UTF-8", b"%PDF-", "text/html"),
        ("text/plain, text/html", b"", "text/html"),
        ("text/plain", b"<html>", "text/plain"),
        (None, b"\n<!DOCTYPE html>", "text/html"),
        ("*/*", b"%PDF-1.4", "application/pdf"),
        ("", b"\x89PNG\r\n\x1a\n", "application/octet-stream"),
    ],
)
def test_bytes_are_sniffed_only_without_a_type(header, start, expected):
    assert media_type(header, start) == expected
