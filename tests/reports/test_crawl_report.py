import pytest
from playwright.sync_api import expect

from tests.support.reports import PHONE, addresses, list_status, open_tab, totals_that_open_other_urls

NEXT_DAY = "2026-06-16T12:00:00Z"
PATHS = [f"/page/{number}" for number in range(1, 44)]
NOINDEX = '<meta name="robots" content="noindex">'


@pytest.fixture
def published(site, crawl):
    """A site of 44 pages, crawled once."""
    site.page("/", links=PATHS)
    for path in PATHS:
        site.page(path, main=f"<p>The boat at {path} costs 120 pounds a day.</p>")
    crawl(site, "--report", "report.html")


def recrawl(crawl, site, **running):
    crawl(site, "--report", "report.html", "--retries", "0", now=NEXT_DAY, **running)


def test_a_first_crawl_has_no_changes_to_show(published, opened):
    page = opened(screen=PHONE)
    expect(page.locator("h1")).to_have_text("44 URLs published")
    expect(page.locator("#tabs a")).to_have_text(["Overview", "URLs 44", "Site tree"])


def test_a_recrawl_names_what_was_added_changed_and_removed_and_why(published, site, crawl, opened):
    site.page("/", links=[*PATHS[1:], "/new"])
    site.page("/new")
    site.page("/page/5", main="<p>The boat at /page/5 costs 135 pounds a day.</p>")
    for path in ("/page/2", "/page/3", "/page/10"):
        site.page(path, head=NOINDEX)
    recrawl(crawl, site)
    page = opened()
    assert totals_that_open_other_urls(page) == []

    page.get_by_role("link", name="4 Removed").click()
    expect(addresses(page)).to_have_text(["/page/1", "/page/2", "/page/3", "/page/10"])
    rows = page.locator(".list:visible tbody tr")
    expect(rows).to_contain_text(["No page links to it", *["noindex in meta robots"] * 3])
    page.get_by_role("combobox", name="Change").select_option("added")
    expect(rows).to_contain_text(["It is linked from /"])
    page.get_by_role("combobox", name="Change").select_option("changed")
    expect(rows.filter(has_text="/page/5").locator("del, ins")).to_have_text(["120", "135"])

    open_tab(page, "Overview")
    page.get_by_label("Search", exact=True).fill("page/10")
    expect(rows).to_contain_text(["noindex in meta robots"])


def test_a_search_of_the_findings_leads_on_to_a_page_that_has_none(site, crawl, opened):
    site.page("/", links=["/hidden", "/gone"])
    site.page("/hidden", head=NOINDEX)
    crawl(site, "--report", "report.html")
    page = opened()
    open_tab(page, "Findings")
    page.get_by_label("Search", exact=True).fill("hidden")
    page.get_by_role("link", name="Show the 1 URL").click()
    expect(page.locator(".list:visible tbody tr")).to_contain_text(["noindex in meta robots"])


def test_the_pages_of_an_outage_are_shown_as_failing(published, site, crawl, opened):
    for path in PATHS[:30]:
        site.page(path, status=503)
    recrawl(crawl, site, exit=3)
    page = opened()
    expect(page.locator("h1")).to_have_text("The crawl was refused")
    expect(page.locator(".legend a")).to_have_text(["14 Listed and indexable", "30 Listed, but failing"])
    expect(page.locator(".chart").first.locator("tr")).to_have_text(["Failing 30", "Indexable 14"])
    page.get_by_role("link", name="30 Errors").click()
    expect(addresses(page)).to_have_text(PATHS[:30])
    expect(page.locator(".list:visible tbody tr").first).to_contain_text("503")


@pytest.mark.parametrize("state", ["state.db", "new-state.db"])
def test_a_refused_loss_names_every_url_that_force_would_remove(published, site, crawl, opened, state):
    site.page("/", links=PATHS[35:])
    recrawl(crawl, site, state=state, exit=3)
    page = opened()
    expect(page.locator("#changes a")).to_contain_text(
        ["44 Still published", "9 Would be listed", "35 Removed"]
    )
    assert totals_that_open_other_urls(page) == []
    page.get_by_role("link", name="35 Removed").click()
    expect(list_status(page)).to_have_text("35 changes")
    expect(addresses(page)).to_have_text(PATHS[:35])


def test_a_crawl_that_ends_before_any_page_shows_no_figures_of_an_earlier_one(published, site, crawl, opened):
    site.page("/robots.txt", status=503)
    recrawl(crawl, site, exit=3)
    page = opened()
    expect(page.locator(".verdict")).to_contain_text("robots.txt answers 503")
    assert page.locator(".tiles, .chart, #tabs").count() == 0


def test_a_report_that_cannot_be_written_is_refused_before_any_request(site, run, tmp_path):
    (tmp_path / "file").touch()
    assert "is a file" in run("audit", site.url, "--output", "file/report.html", exit=2).stderr
    assert "is a folder" in run("crawl", site.url, "--report", ".", exit=2).stderr
    assert "would replace" in run("crawl", site.url, "--report", "sitemaps/sitemap.xml", exit=2).stderr
    assert not site.hits
