import json
import sqlite3
from contextlib import closing

from tests.support.site import Reply

JANUARY = {"Last-Modified": "Mon, 05 Jan 2026 09:00:00 GMT"}


def june(day, hour=12):
    return f"2026-06-{day}T{hour:02}:00:00Z"


def plain_site(site, build, edited=(), pages=range(15)):
    """No landmarks: the build line is part of what counts as content."""
    site.page("/", links=[f"/{number}" for number in range(15)])
    for number in pages:
        text = f"Page {number}{', revised' * (number in edited)}."
        site.page(f"/{number}", body=f"<p>{text}</p><div>Built on {build}</div>")


def test_a_new_line_on_every_page_moves_only_the_pages_that_were_edited_too(site, crawl):
    plain_site(site, "Monday")
    crawl(site)
    plain_site(site, "Tuesday", edited=[3, 4])
    done = crawl(site, now=june(16))
    assert {url: page.lastmod for url, page in done.pages.items() if page.lastmod} == {
        "/3": june(16),
        "/4": june(16),
    }


def test_a_page_that_missed_two_template_changes_has_not_changed(site, crawl):
    plain_site(site, "Monday")
    crawl(site)
    site.page("/0", status=503)
    for day, build in ((16, "Tuesday"), (17, "Wednesday")):
        plain_site(site, build, pages=range(1, 15))
        assert crawl(site, "--retries", "0", now=june(day)).summary["changed"] == 0
    plain_site(site, "Wednesday")
    assert crawl(site, now=june(18)).page("/0").lastmod is None


def test_lastmod_content_on_the_same_state_leaves_out_the_header_dates(site, crawl):
    site.page("/", headers=JANUARY)
    assert crawl(site).page("/").lastmod == "2026-01-05T09:00:00Z"
    assert crawl(site, "--lastmod", "content").page("/").lastmod is None


def test_lastmod_header_follows_the_header_alone_and_spoils_no_later_run(site, crawl):
    site.page("/", headers=JANUARY)
    crawl(site)
    site.page("/", headers={"Last-Modified": "Tue, 16 Jun 2026 08:00:00 GMT"})
    assert crawl(site, "--lastmod", "header", now=june(17)).page("/").lastmod == june(16, 8)
    assert crawl(site, now=june(18)).page("/").lastmod == "2026-01-05T09:00:00Z"


def test_options_that_need_other_facts_fetch_pages_anew_and_move_no_lastmod(site, crawl):
    site.page("/", main='<p id="text">Oars</p><p>Ad 1</p><img src="/oar.jpg">', headers={"ETag": '"1"'})
    crawl(site)
    done = crawl(site, "--with", "images", "--content-selector", "#text", "--due")
    assert b"/oar.jpg" in done.files["sitemap.xml"]
    assert done.page("/").lastmod is None
    site.page("/", main='<p id="text">Oars</p><p>Ad 2</p>', headers={"ETag": '"2"'})
    assert crawl(site, "--content-selector", "#text", now=june(16)).page("/").lastmod is None


def test_a_page_that_is_linked_again_has_its_old_lastmod(site, crawl):
    site.page("/", links=["/a"])
    site.page("/a", headers=JANUARY)
    crawl(site)
    site.page("/")
    assert crawl(site, now=june(16)).urls == {"/"}
    site.page("/", links=["/a"])
    site.page("/a", headers={"Last-Modified": "Tue, 16 Jun 2026 08:00:00 GMT"})
    assert crawl(site, now=june(17)).page("/a").lastmod == "2026-01-05T09:00:00Z"


def test_a_bot_wall_keeps_the_entries_and_says_so(site, crawl):
    site.page("/", links=["/a"])
    site.page("/a")
    before = crawl(site).files
    site.page("/", status=403)
    done = crawl(site, now=june(16))
    assert done.files == before
    assert "kept until 2026-06-23 in spite of: 403 Forbidden" in done.said


def test_due_visits_most_the_page_that_led_to_a_new_one(site, crawl):
    site.page("/", links=["/blog", "/terms"])
    site.page("/blog")
    site.page("/terms")
    site.page("/post")
    crawl(site)
    site.page("/blog", links=["/post"])
    crawl(site, now=june(20))
    site.hits.clear()
    assert crawl(site, "--due", now=june(20, 14)).urls == {"/", "/blog", "/terms", "/post"}
    assert {hit.target for hit in site.hits} == {"/robots.txt", "/sitemap.xml", "/qzvxkw", "/", "/blog"}


def test_a_clock_that_stepped_back_makes_pages_due_and_loses_nothing(site, crawl):
    site.page("/", links=["/a"])
    site.page("/a")
    before = crawl(site).files
    done = crawl(site, "--due", now=june(10))
    assert (done.files, done.summary["requests"]) == (before, 3)


def test_old_runs_and_their_urls_are_pruned(site, crawl, run, tmp_path):
    site.route(r"/offer/\d+", lambda hit: Reply())
    for month in range(1, 8):
        site.page("/", links=[f"/offer/{month}"])
        crawl(site, "--keep-runs", "2", now=f"202{month}-01-01")
    runs = [
        json.loads(line)
        for line in run("history", site.url, "--state", "state.db", "--json").stdout.splitlines()
    ]
    assert [(each["run"], each["added"], each["removed"]) for each in runs] == [
        (7, [f"{site.url}offer/7"], [f"{site.url}offer/6"]),
        (6, [f"{site.url}offer/6"], [f"{site.url}offer/5"]),
    ]
    with closing(sqlite3.connect(tmp_path / "state.db")) as state:
        sizes = [
            state.execute(f"SELECT count(*) FROM smc_{t}").fetchone()[0]
            for t in ("urls", "observations", "visits")
        ]
    assert sizes == [4, 2, 0]
