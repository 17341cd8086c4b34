import time

import pytest
from playwright.sync_api import expect

from sitemapcrawler.fleet import status_page
from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs.job import Job
from sitemapcrawler.schedule.cadence import OnRequest
from sitemapcrawler.schedule.sites import ScheduledSite
from tests.support.reports import PHONE
from tests.support.site import Site


def write_config(folder, **sites):
    tables = [
        f'[[site]]\nurl = "{site.url}"\nout = "{name}"\nstate = "{name}.db"\nevery = "1d"\nretries = 0\n'
        f'report = "reports/{name} #1.html"\n'
        for name, site in sites.items()
    ]
    (folder / "sitemapcrawler.toml").write_text("\n".join(tables))


def test_the_schedule_keeps_one_page_for_all_sites_with_the_failing_first(site, run, opened, tmp_path):
    with Site() as other:
        write_config(tmp_path, growing=site, down=other)
        for each in (site, other):
            each.page("/", links=["/a"])
            each.page("/a")
        flags = "schedule", "--once", "--status-page", "www/status.html"
        run(*flags, "--now", "2026-06-15T12:00:00Z")
        site.page("/", links=["/a", "/b"])
        site.page("/b")
        other.page("/robots.txt", status=503)
        run(*flags, "--now", "2026-06-16T12:00:00Z", exit=3)
    page = opened("www/status.html", PHONE)
    expect(page.locator("h1")).to_have_text("1 of 2 sites needs attention")
    expect(page.locator("h2")).to_have_text([other.url, site.url])
    down, growing = page.locator("article").all()
    expect(down.locator(".problems li")).to_contain_text(["robots.txt answers 503"])
    expect(down.locator(".problems li")).to_have_count(1)
    expect(growing.locator(".last time")).to_have_attribute("title", "16 June 2026, 12:00 UTC")
    expect(growing.locator(".next time")).to_have_attribute("title", "17 June 2026, 12:00 UTC")
    expect(growing.get_by_role("img", name="URLs over 2 runs: from 2 to 3")).to_be_visible()
    growing.get_by_role("link", name="Report").click()
    expect(page.locator("h1")).to_have_text("3 URLs published")


def test_the_warnings_of_a_failing_site_fold(site, run, opened, tmp_path):
    write_config(tmp_path, shop=site)
    site.page("/", links=["/gone"], head='<meta name="robots" content="noindex">')
    run("schedule", "--once", "--status-page", "status.html", exit=3)
    page = opened("status.html")
    expect(page.locator(".problems li:visible")).to_contain_text(["Nothing was published"])
    expect(page.get_by_text(f"{site.url}gone")).to_be_hidden()
    page.get_by_text("more problem").click()
    expect(page.get_by_text(f"A link leads to {site.url}gone")).to_be_visible()


@pytest.mark.parametrize(
    ("start_page", "condition", "tiles"),
    [
        ({}, "With warnings", ["0 Errors", "1 Warning"]),
        ({"head": '<meta name="robots" content="noindex">'}, "With errors", ["1 Error", "0 Warnings"]),
        ({"links": ["/a", "/failing"]}, "With errors", ["1 Error", "0 Warnings"]),
    ],
)
def test_a_site_has_the_severity_of_its_report(site, run, opened, tmp_path, start_page, condition, tiles):
    write_config(tmp_path, shop=site)
    site.page("/", **start_page)
    site.page("/a")
    site.page("/failing", status=500)
    run("schedule", "--once", "--status-page", "status.html", exit=None)
    page = opened("status.html")
    expect(page.locator(".standing .badge")).to_have_text(condition)
    page.get_by_role("link", name="Report").click()
    expect(page.locator("#severities > *")).to_contain_text(tiles)


def test_a_failure_that_leaves_no_run_in_the_state_is_shown(site, run, opened, tmp_path):
    write_config(tmp_path, blocked=site)
    (tmp_path / "blocked").write_text("a file where the folder should be")
    run("schedule", "--once", "--status-page", "status.html", exit=3)
    expect(opened("status.html").locator(".problems")).to_contain_text("--out takes a folder")


def test_status_shows_an_overdue_site_a_new_one_and_an_unreadable_state(site, run, opened, tmp_path):
    site.page("/")
    write_config(tmp_path, late=site)
    run("schedule", "--once", "--now", "2020-01-01T00:00:00Z")
    write_config(tmp_path, late=site, new=site, damaged=site)
    (tmp_path / "damaged.db").write_text("no database" * 100)
    run("status", "--format", "html", "--output", "status.html")
    cards = opened("status.html").locator("article")
    expect(cards).to_have_count(3)
    for words in ("is overdue", "damaged.db", "Not run yet"):
        expect(cards.filter(has_text=words)).to_have_count(1)


def test_the_page_never_replaces_a_file_that_is_needed(site, run, tmp_path):
    write_config(tmp_path, shop=site)
    for name in ("shop.db", "sitemapcrawler.toml", "reports/shop #1.html", "shop/sitemap.xml"):
        assert "would replace" in run("status", "--format", "html", "--output", name, exit=2).stderr
        assert "would replace" in run("schedule", "--once", "--status-page", name, exit=2).stderr
    assert not site.hits


def test_the_page_is_rewritten_while_the_schedule_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(status_page, "REFRESH_SECONDS", 0.01)
    job = Job.of("https://example.com/", Options(state=str(tmp_path / "state.db")))
    site = ScheduledSite(job, OnRequest(), "its table")
    path, failures = tmp_path / "status.html", []
    with status_page.kept_fresh(path, lambda: [site], lambda: failures, pytest.fail):
        failures.append((job, "The disk is full."))
        deadline = time.monotonic() + 30
        while "The disk is full." not in path.read_text(errors="replace"):
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_flags_of_different_formats_are_refused(run):
    assert "cannot go together" in run("status", "--json", "--format", "html", exit=2).stderr
    assert "goes with --format html" in run("status", "--output", "status.txt", exit=2).stderr
