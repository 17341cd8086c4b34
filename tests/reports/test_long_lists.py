"""Searching, printing and taking away lists that are longer than a screen, in Chromium and in Firefox."""

import csv
import re
import subprocess
from base64 import b64decode
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.report import Command, Report, Tables
from sitemapcrawler.records.page import LinkKind, Outcome
from sitemapcrawler.records.tables import LinkRow, UrlRow
from sitemapcrawler.reports.formats import FORMATS
from tests.support.crawls import wait_until
from tests.support.firefox import CONTROL, firefox
from tests.support.reports import NARROW, addresses, list_status, open_tab, totals_that_open_other_urls

SITE = "https://shop.localhost/"
DAY = datetime(2026, 6, 15, tzinfo=UTC)
PAGES = [f"{SITE}page/{number}" for number in range(129)]
LINKING = {PAGES[0]: 746} | dict.fromkeys(PAGES[1:9], 1)


class Rows(Tables):
    def urls(self):
        yield UrlRow(PAGES[0], "sitemap.xml", outcome=Outcome.LISTED, status=200, title="What’s new", depth=0)
        yield UrlRow(PAGES[1], outcome=Outcome.LISTED, findings="page-missing", depth=1, linked_from=PAGES[0])
        yield UrlRow(PAGES[2], "sitemap.xml", outcome=Outcome.NOINDEX, status=200, findings="page-noindex")
        yield from (UrlRow(page, "sitemap.xml", outcome=Outcome.LISTED, status=200) for page in PAGES[3:])

    def parts(self):
        return iter(())


@pytest.fixture(autouse=True)
def report(tmp_path):
    links = tuple(LinkRow(page, "/gone#top", f"{SITE}gone", "Offer", LinkKind.LINK, 404) for page in LINKING)
    findings = (
        Finding("link-broken", None, None, f"{SITE}gone", "It is gone.", links, tuple(LINKING.items())),
        Finding("page-missing", None, None, PAGES[1], "No sitemap lists it."),
        Finding("page-noindex", "sitemap.xml", 4, PAGES[2], "It may not be indexed.", is_new=True),
    )
    fixed = (Finding("page-not-found", "sitemap.xml", 5, PAGES[3], "It answers 404."),)
    unchecked = (Finding("page-error", "sitemap.xml", 6, PAGES[4], "It answers 500."),)
    record = {"since": DAY, "fixed": fixed, "unchecked": unchecked}
    audit = Report(
        Command.AUDIT, SITE, DAY, findings, 1, 128, tables=Rows(findings, ["sitemap.xml"]), **record
    )
    (tmp_path / "report.html").write_text("".join(FORMATS["html"](audit)), encoding="utf-8")


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    return rows_of(download.value.path())


def assert_has_every_url_and_headings_on_each_sheet(pdf):
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
    sheets = [sheet for sheet in text.split("\f") if "/page/" in sheet]
    assert len(set(re.findall(r"/page/\d+", text))) == 129
    assert len(sheets) > 1
    assert all("Outcome" in sheet for sheet in sheets)
    assert "129 URLs" in text
    assert "Copied" not in text


def test_the_report_opens_with_what_is_new_and_fixed_and_narrows_to_either(opened):
    page = opened(screen=NARROW)
    expect(page.locator("#since .tiles a")).to_have_text(["1 New", "1 Fixed", "2 Still open"])
    expect(page.locator("#since .tiles")).to_be_in_viewport(ratio=1)
    expect(page.locator("#since summary")).to_contain_text("1 earlier finding could not be checked")
    assert page.locator("#tabs a").evaluate_all(
        "tabs => tabs.every(tab => tab.scrollWidth <= tab.clientWidth)"
    )
    assert totals_that_open_other_urls(page) == []
    for tile, path in (("1 New", "/page/2"), ("1 Fixed", "/page/3")):
        open_tab(page, "Overview")
        page.locator("#since").get_by_role("link", name=tile).click()
        expect(addresses(page)).to_have_text([path])


def test_a_dead_link_is_found_unfolded_and_downloaded_by_the_pages_that_have_it(opened):
    page = opened()
    open_tab(page, "Findings")
    page.get_by_label("Search", exact=True).fill("/page/8")
    page.get_by_text("754 links on 9 pages").click()
    expect(page.locator(".rows details li")).to_have_count(9)
    expect(page.locator(".rows details li").first).to_have_text("/page/0 (746 links)“Offer” /gone#top")
    assert {row["linked_from"]: int(row["links"]) for row in downloaded(page)} == LINKING


def test_a_search_shows_its_first_matches_and_takes_words_as_people_type_them(opened):
    page = opened()
    open_tab(page, "URLs")
    page.get_by_role("button", name="Show more").click()
    page.keyboard.press("/")
    page.keyboard.type("page")
    expect(addresses(page).first).to_be_in_viewport()
    searches = {
        "what's new": "/page/0",
        f"{PAGES[77]}#prices": "/page/77",
        "error": "/page/2",
        "missing": "/page/1",
    }
    for words, path in searches.items():
        page.get_by_label("Search", exact=True).fill(words)
        expect(addresses(page)).to_have_text([path])
    assert [(row["listed"], row["outcome"]) for row in downloaded(page)] == [("no", "indexable")]


def test_chromium_prints_the_whole_list(opened):
    page = opened()
    open_tab(page, "URLs")
    page.get_by_role("button", name="Copy URLs").click()
    assert_has_every_url_and_headings_on_each_sheet(page.pdf())
    expect(list_status(page)).to_have_text("Showing 50 of 129 URLs")


@pytest.mark.slow
def test_firefox_copies_downloads_and_prints_the_whole_list(tmp_path):
    with firefox(tmp_path) as browser:
        browser("Navigate", url=f"{(tmp_path / 'report.html').as_uri()}#urls")
        browser.click("#view-urls [data-action=download]")
        saved = tmp_path / "shop.localhost-audit-urls.csv"
        wait_until(lambda: saved.exists() and saved.stat().st_size)
        assert [row["url"] for row in rows_of(saved)] == PAGES

        browser.click("#view-urls [data-action=copy-urls]")
        assert_has_every_url_and_headings_on_each_sheet(b64decode(browser("Print")))
        browser.evaluate("document.body.prepend(document.createElement('textarea'))")
        browser.type("textarea", f"{CONTROL}v")
        assert browser.evaluate("document.querySelector('textarea').value").split() == PAGES
