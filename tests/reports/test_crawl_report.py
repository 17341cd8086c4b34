import shutil

import pytest
from playwright.sync_api import expect

from tests.support.command import Command
from tests.support.crawls import Crawler
from tests.support.reports import NARROW, PHONE, addresses, list_status, open_tab, totals_that_open_other_urls
from tests.support.site import Site

NEXT_DAY = "2026-06-16T12:00:00Z"
PATHS = [f"/page/{number}" for number in range(1, 44)]
NOINDEX = '<meta name="robots" content="noindex">'


@pytest.fixture(scope="module")
def first_crawl(tmp_path_factory):
    """A site of 44 pages, and the folder of its one crawl."""
    with Site() as site:
        serve_boats(site)
        run = Command(tmp_path_factory.mktemp("first"))
        Crawler(run)(site, "--report", "report.html", env={"no_proxy": "127.0.0.1"})
        yield site, run.folder


def serve_boats(site):
    site.robots("")
    site.page("/", links=PATHS)
    for path in PATHS:
        site.page(path, main=boat(path, 120))


def boat(path, price):
    return f"<p>{'She is a fine boat for a day on the water, ' * 9}and {path} costs {price} pounds a day.</p>"


@pytest.fixture
def published(first_crawl, tmp_path):
    site, folder = first_crawl
    serve_boats(site)
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    return site


def recrawl(crawl, site, **running):
    crawl(site, "--report", "report.html", "--retries", "0", now=NEXT_DAY, **running)


def test_a_first_crawl_has_no_changes_to_show(published, opened):
    page = opened(screen=PHONE)
    expect(page.locator("h1")).to_have_text("44 URLs published")
    expect(page.locator("#tabs a")).to_have_text(["Overview", "URLs 44", "Site tree"])


def test_a_recrawl_names_what_was_added_changed_and_removed_and_why(published, crawl, opened):
    published.page("/", links=[*PATHS[1:], "/new"])
    published.page("/new")
    published.page("/page/5", main=boat("/page/5", 135))
    published.page("/page/3", status=404)
    for path in ("/page/2", "/page/10"):
        published.page(path, head=NOINDEX)
    recrawl(crawl, published)
    page = opened()
    assert totals_that_open_other_urls(page) == []

    page.get_by_role("link", name="4 Removed").click()
    expect(addresses(page)).to_have_text(["/page/1", "/page/2", "/page/3", "/page/10"])
    rows = page.locator(".list:visible tbody tr")
    expect(rows).to_contain_text(
        ["No page links to it", "noindex in meta robots", "404", "noindex in meta robots"]
    )
    expect(rows.locator("bdi")).to_have_text(["/page/1", "/page/2", "/page/3", "/page/10"])
    page.get_by_role("combobox", name="Change").select_option("added")
    expect(rows).to_contain_text(["It is linked from /"])
    page.get_by_role("combobox", name="Change").select_option("changed")
    expect(rows.filter(has_text="/page/5").locator("del, ins")).to_have_text(["120", "135"])
    assert len(rows.filter(has_text="/page/5").locator(".edit").inner_text()) < 150

    open_tab(page, "Findings")
    page.get_by_text("1 link on 1 page").click()
    expect(page.locator(".rows details li")).to_have_text(["/“link” /page/3"])

    # A page that is left out on purpose has no finding, so the search leads on to the other lists.
    page.get_by_label("Search", exact=True).fill("page/10")
    page.get_by_role("link", name="Show the 1 URL").click()
    expect(rows).to_contain_text(["Not to be indexednoindex in meta robots"])

    tabs = opened(screen=NARROW).locator("#tabs a")
    expect(tabs).to_have_count(5)
    assert tabs.evaluate_all("tabs => tabs.every(tab => tab.scrollWidth <= tab.clientWidth)")


def test_the_pages_of_an_outage_are_shown_as_failing(published, crawl, opened):
    for path in PATHS[:30]:
        published.page(path, status=503)
    recrawl(crawl, published, exit=3)
    page = opened()
    expect(page.locator("h1")).to_have_text("The crawl was refused")
    expect(page.locator(".legend a")).to_have_text(["14 Listed and indexable", "30 Listed, but failing"])
    expect(page.locator(".chart").first.locator("tr")).to_have_text(["Failing 30", "Indexable 14"])
    page.get_by_role("link", name="30 Errors").click()
    expect(addresses(page)).to_have_text(PATHS[:30])
    expect(page.locator(".list:visible tbody tr").first).to_contain_text("503")


@pytest.mark.parametrize("state", ["state.db", "new-state.db"])
def test_a_refused_loss_names_every_url_that_force_would_remove(published, crawl, opened, state):
    published.page("/", links=PATHS[35:])
    recrawl(crawl, published, state=state, exit=3)
    page = opened()
    expect(page.locator("#changes a")).to_contain_text(
        ["44 Still published", "9 Would be listed", "35 Removed"]
    )
    assert totals_that_open_other_urls(page) == []
    page.get_by_role("link", name="35 Removed").click()
    expect(list_status(page)).to_have_text("35 changes")
    expect(addresses(page)).to_have_text(PATHS[:35])


def test_a_crawl_that_ends_before_any_page_shows_no_figures_of_an_earlier_one(published, crawl, opened):
    published.page("/robots.txt", status=503)
    recrawl(crawl, published, exit=3)
    page = opened()
    expect(page.locator(".verdict")).to_contain_text("robots.txt answers 503")
    assert page.locator(".tiles, .chart, #tabs").count() == 0


def test_a_report_that_cannot_be_written_is_refused_before_any_request(site, run, tmp_path):
    (tmp_path / "file").touch()
    assert "is a file" in run("audit", site.url, "--output", "file/report.html", exit=2).stderr
    assert "is a folder" in run("crawl", site.url, "--report", ".", exit=2).stderr
    assert "would replace" in run("crawl", site.url, "--report", "sitemaps/sitemap.xml", exit=2).stderr
    assert not site.hits


def test_a_redirect_check_shows_every_old_url_with_where_it_leads(site, run, opened, tmp_path):
    site.page("/", links=["/new"])
    site.page("/new")
    site.redirect("/old", "/new")
    site.redirect("/older", "/old")
    paths = ("new", "old", "older", "lost")
    (tmp_path / "old.txt").write_text("".join(f"{site.url}{path}\n" for path in paths))
    run("redirects", "old.txt", "--to", site.url, "--format", "html", "--output", "report.html", exit=1)
    page = opened(screen=PHONE)
    expect(page.locator(".legend a")).to_have_text(
        ["1 Redirects correctly", "1 Needs no redirect", "1 Redirects, with a flaw", "1 Lost"]
    )
    assert totals_that_open_other_urls(page) == []
    page.get_by_role("link", name="1 Redirects, with a flaw").click()
    expect(addresses(page)).to_have_text(["/older"])
    row = page.locator(".list:visible tbody tr")
    expect(row).to_contain_text("→ /new")
    expect(row.locator("[data-label=Hops]")).to_have_text("2")
