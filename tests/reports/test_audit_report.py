import csv

import pytest
from playwright.sync_api import expect

from tests.support.command import NOW, Command
from tests.support.reports import (
    DESKTOP,
    PHONE,
    addresses,
    list_status,
    open_tab,
    totals_that_open_other_urls,
)
from tests.support.site import Site
from tests.support.sitemaps import url, urlset

MARKUP = "</script><img src=x onerror=alert(1)>"
INDEX = '<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{}</sitemapindex>'


def titled(title, *links):
    anchors = "".join(f'<a href="{link}">Read on</a>' for link in links)
    head = f'<!doctype html><link rel="icon" href="data:,"><title>{title}</title>'
    return {"body": f"{head}<main><p>About {title}</p>{anchors}</main>"}


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        yield site


@pytest.fixture
def audited(audit_report, tmp_path):
    (tmp_path / "report.html").write_bytes(audit_report)


@pytest.fixture(scope="module")
def audit_report(site, tmp_path_factory):
    """A site with each kind of URL, and an index with a sound part, a faulty one and a dead one."""
    site.page("/", **titled("Home", "/whatsnew/", "/docs/", "/moved", "/private", "/%3Cimg%3E"))
    site.page("/whatsnew/", **titled("News", "/whatsnew/3.9", "/whatsnew/3.10", "/docs/gone"))
    site.page("/whatsnew/3.9", **titled("Old news"))
    site.page("/whatsnew/3.10", **titled("=2+3", "/docs/caf%C3%A9"))
    site.page("/docs/", **titled("Manual"))
    site.page("/%3Cimg%3E", **titled(MARKUP.replace("<", "&lt;")))
    site.page("/orphan", **titled("Orphan"))
    site.page("/private", head='<meta name="robots" content="noindex">')
    site.redirect("/moved", "/whatsnew/3.9")
    sound = [url(site.url + path) for path in ("", "whatsnew/", "docs/", "%3Cimg%3E")]
    faulty = [url(site.url + path) for path in ("moved", "docs/caf%C3%A9", "orphan", "docs/")]
    faulty.append(url("javascript:" + MARKUP.replace("<", "&lt;")))
    site.page("/sound.xml", type="text/xml", body=urlset(*sound))
    site.page("/faulty.xml", type="text/xml", body=urlset(*faulty))
    parts = (f"<sitemap><loc>{site.url}{name}.xml</loc></sitemap>" for name in ("sound", "faulty", "dead"))
    site.page("/sitemap.xml", type="text/xml", body=INDEX.format("".join(parts)))
    site.robots(f"Sitemap: {site.url}sitemap.xml")
    run = Command(tmp_path_factory.mktemp("audit"))
    flags = "--now", NOW, "--state", "state.db", "--format", "html", "--output", "audit.html"
    run("audit", site.url, *flags, exit=1, env={"no_proxy": "127.0.0.1"})
    run.close()
    return (run.folder / "audit.html").read_bytes()


def test_what_to_fix_is_on_the_first_screen_and_every_view_fits_a_phone(audited, opened):
    for screen in (DESKTOP, PHONE):
        page = opened(screen=screen)
        expect(page.locator(".fixes > li").first).to_be_in_viewport(ratio=1)
    for tab in ("Findings", "URLs", "Site tree"):
        open_tab(page, tab)
        assert page.locator("html").evaluate("root => root.scrollWidth") == PHONE["width"]
        assert page.locator("img, [href^=javascript]").count() == 0
    expect(page.locator(".tree")).to_contain_text(MARKUP)


def test_the_totals_agree_or_say_why_and_each_opens_its_urls(audited, opened):
    page = opened()
    expect(page.locator("#coverage > .hint")).to_contain_text("11 URLs in all, of which 7 are listed")
    expect(page.locator("#coverage > .hint")).to_contain_text("has 9 entries: 2 more")
    expect(page.locator(".legend a")).to_have_text(
        [
            "4 Listed and indexable",
            "1 Listed, with no link to it",
            "2 Listed, but not indexable",
            "1 Missing from the sitemap",
            "1 Indexable, with no entry",
            "1 Broken",
            "1 Left out",
        ]
    )
    assert totals_that_open_other_urls(page) == []


def test_each_part_has_its_health(audited, opened):
    page = opened()
    rows = page.locator(".parts tbody tr")
    expect(rows.filter(has_text="dead.xml")).to_contain_text("No URL was read")
    expect(rows).to_have_count(3)
    faulty = rows.filter(has_text="faulty.xml")
    expect(faulty.locator("[data-label]")).to_contain_text(["3", "0", "2", "1", "0"])
    faulty.get_by_role("link", name="Error").click()
    expect(addresses(page)).to_have_text(["/docs/café"])


def test_a_path_finds_its_own_urls_and_the_dead_links_on_them(audited, opened):
    page = opened()
    open_tab(page, "Findings")
    page.keyboard.press("/")
    page.keyboard.type("/whatsnew/")
    expect(addresses(page)).to_have_text(["/docs/café", "/whatsnew/3.10", "/docs/gone"])
    open_tab(page, "URLs")
    expect(addresses(page)).to_have_text(["/whatsnew/", "/whatsnew/3.9", "/whatsnew/3.10"])
    page.get_by_role("button", name="URL", exact=True).press("Enter")
    expect(addresses(page)).to_have_text(["/whatsnew/3.10", "/whatsnew/3.9", "/whatsnew/"])

    page.get_by_label("Search", exact=True).fill("CAFE 404")
    expect(addresses(page)).to_have_text(["/docs/café"])
    page.get_by_role("link", name="Remove filter Search").click()
    page.get_by_role("combobox", name="Section").select_option(label="/docs/")
    expect(addresses(page)).to_have_text(["/docs/gone", "/docs/café", "/docs/"])


def test_going_back_from_a_page_shows_the_list_as_it_was(audited, opened):
    page = opened()
    open_tab(page, "Findings")
    page.get_by_role("combobox", name="Check").select_option("page-orphan")
    page.get_by_label("Search", exact=True).fill("orph")
    addresses(page).click()
    expect(page).to_have_title("Orphan")
    page.go_back()
    expect(addresses(page)).to_have_text(["/orphan"])
    expect(page.get_by_role("combobox", name="Check")).to_have_value("page-orphan")
    expect(page.get_by_label("Search", exact=True)).to_have_value("orph")


def test_a_filtered_list_can_be_copied_and_downloaded_and_no_cell_is_a_formula(audited, opened, site):
    page = opened()
    page.get_by_label("Search", exact=True).fill("/whatsnew/3")
    page.get_by_role("button", name="Copy URLs").click()
    expect(list_status(page)).to_have_text("Copied 2 URLs.")
    wanted = [f"{site.url}whatsnew/3.9", f"{site.url}whatsnew/3.10"]
    assert page.evaluate("navigator.clipboard.readText()").split() == wanted
    page.get_by_role("button", name="Copy table").click()
    copied = csv.DictReader(page.evaluate("navigator.clipboard.readText()").splitlines(), delimiter="\t")
    assert [(row["url"], row["title"]) for row in copied] == [(wanted[0], "Old news"), (wanted[1], "'=2+3")]

    open_tab(page, "Findings")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["code"], row["url"], row["linked_from"]) for row in csv.DictReader(file)]
    assert rows == [
        ("page-not-found", f"{site.url}docs/caf%C3%A9", wanted[1]),
        ("page-missing", wanted[1], ""),
    ]


def test_a_broken_link_shows_the_pages_that_have_it(audited, opened):
    page = opened()
    page.get_by_role("link", name="link-broken").press("Enter")
    page.get_by_text("1 link on 1 page").click()
    expect(page.locator(".rows details li")).to_have_text(["/whatsnew/“Read on” /docs/gone"])

    page.get_by_role("combobox", name="Check").select_option("page-not-found")
    page.get_by_text("1 link on 1 page").click()
    expect(page.locator(".rows details li")).to_have_text(["/whatsnew/3.10“Read on” /docs/caf%C3%A9"])


def test_the_tree_follows_the_shortest_click_paths_and_marks_the_faults(audited, opened):
    page = opened()
    open_tab(page, "Site tree")
    expect(page.locator(".node", has_text="News /whatsnew/").first).to_contain_text("3 faulty")
    expect(page.get_by_text("=2+3")).to_have_count(0)
    page.get_by_role("button", name="Below News").press("Enter")
    page.get_by_role("button", name="Below =2+3").press("Space")
    page.reload()
    expect(page.locator(".tree ul ul ul .node")).to_contain_text(["/docs/café Gonepage-not-found"])

    page.get_by_role("button", name="Fold all").click()
    expect(page.get_by_text("=2+3")).to_have_count(0)
    page.get_by_label("Only paths to faults").check()
    expect(page.locator(".tree")).to_contain_text("Orphan /orphan")
    expect(page.locator(".tree")).not_to_contain_text("/private")


def test_a_check_lists_its_findings_a_page_at_a_time_and_marks_their_urls(run, opened, tmp_path):
    entries = (url(f"https://example.com/item/{number}#top") for number in range(1_000))
    (tmp_path / "sitemap.xml").write_text(urlset(*entries))
    run("check", "sitemap.xml", "--format", "html", "--output", "report.html")
    page = opened()
    open_tab(page, "Findings")
    expect(list_status(page)).to_have_text("Showing 50 of 1,000 findings")
    page.get_by_role("button", name="Show more").press("Enter")
    expect(page.locator("#view-findings tbody tr").nth(50)).to_be_focused()
    page.reload()
    expect(addresses(page).last).to_have_text("/item/99#top")
    page.get_by_label("Search", exact=True).fill("item/999")
    expect(page.locator("#view-findings tbody tr")).to_contain_text(["sitemap.xml, line 1001"])
    assert page.locator("*").count() < 1000
    open_tab(page, "URLs")
    expect(page.locator("#view-urls [data-label=Findings]")).to_have_text(["loc-fragment"])


def test_a_sample_gives_estimates_and_no_depths(audit_report, site, run, opened):
    run("audit", site.url, "--sample", "4", "--format", "html", "--output", "report.html", exit=1)
    page = opened()
    expect(page.locator("#parts .notes")).to_contain_text("checked have a fault")
    expect(page.locator(".chart h2")).to_have_text(["Outcomes", "Age of lastmod"])
