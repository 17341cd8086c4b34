import json
import shutil
import signal
from pathlib import Path

import pytest

from tests.support.command import NOW
from tests.support.crawls import grow_tree, snapshot, wait_until
from tests.support.servers import POSTGRESQL_DOCS, nginx
from tests.support.services import postgresql
from tests.support.site import Reply, Site
from tests.support.sitemaps import index, url, urlset

DEMO = Path(__file__).parents[2] / "examples/site"


def serve_sitemap(site, *paths, lastmods=None):
    dated = {path: f"<lastmod>{date}</lastmod>" for path, date in (lastmods or {}).items()}
    entries = (url(site.origin + path, dated.get(path, "")) for path in (*paths, *dated))
    site.robots(f"Sitemap: {site.url}sitemap.xml")
    site.page("/sitemap.xml", type="application/xml", body=urlset(*entries))


@pytest.mark.parametrize(
    ("source", "flags"),
    [(DEMO, ["--with", "images,hreflang"]), (POSTGRESQL_DOCS, [])],
    ids=["demo", "postgresql"],
)
def test_what_crawl_just_published_has_no_fault_and_lacks_no_page(source, flags, crawl, audit, tmp_path):
    with nginx(shutil.copytree(source, tmp_path / "www")) as server:
        now = "2100-01-01T00:00:00Z"
        assert len(crawl(server, *flags, out="www", now=now).urls) >= 9
        codes = {code for code, _ in audit(server, now=now).found}
    assert codes <= {"link-broken", "lastmod-uniform", "title-duplicate"}


def test_an_audit_changes_nothing_that_the_next_crawl_publishes_or_announces(site, crawl, audit, tmp_path):
    key = "0123456789abcdef"
    flags = "--indexnow-key", key, "--indexnow-endpoint", f"{site.url}indexnow"
    site.page(f"/{key}.txt", type="text/plain", body=key)
    site.page("/indexnow")
    site.page("/", links=["/prices", "/closing"])
    site.page("/prices", main="Four pounds")
    site.page("/closing")
    site.page("/island")
    serve_sitemap(site, "/", "/island")
    crawl(site, *flags)
    shutil.copytree(tmp_path / "out", tmp_path / "control")
    shutil.copy(tmp_path / "state.db", tmp_path / "control.db")
    site.page("/prices", main="Half price")
    site.page("/closing", status=410)
    before = snapshot(tmp_path / "out")

    assert ("page-orphan", "/island") in audit(site, now="2026-06-17T12:00:00Z").found

    assert snapshot(tmp_path / "out") == before
    audited = crawl(site, *flags, now="2026-06-20T12:00:00Z")
    control = crawl(site, *flags, now="2026-06-20T12:00:00Z", state="control.db", out="control")
    assert audited.files == control.files
    assert b"2026-06-20T12:00:00Z" in audited.files["sitemap.xml"]
    _, *posts = (sorted(json.loads(hit.body)["urlList"]) for hit in site.requested("/indexnow"))
    assert posts == [[f"{site.url}closing", f"{site.url}prices"]] * 2


def test_an_interrupted_audit_goes_on_with_the_sitemap_as_it_now_is(site, audit, run):
    grow_tree(site, 100, delay=0.02)
    listed = ["/", *(f"/page/{number}" for number in range(1, 100))]
    serve_sitemap(site, *listed, "/withdrawn")
    flags = "--state", "state.db", "--now", NOW, "--retries", "0", "--concurrency", "1"
    process = run.start("audit", site.url, *flags)
    wait_until(lambda: len(site.requested("/page/.*")) >= 60)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    serve_sitemap(site, *listed, "/added")
    assert audit(site).found == [("page-not-found", "/added")]
    assert len(site.requested("/page/.*")) < 99 + 60


def test_listed_urls_are_checked_whatever_include_says_and_excluded_ones_are_not(site, audit):
    site.page("/", links=["/docs/a", "/docs/b", "/shop/gone", "/shop/unlisted", "/admin"])
    for path in ("/docs/a", "/docs/b", "/shop/unlisted"):
        site.page(path)
    serve_sitemap(site, "/", "/docs/a", "/shop/gone", "/admin")
    audited = audit(site, "--include", "/docs/*", "--exclude", "/admin")
    assert audited.found == [("page-missing", "/docs/b"), ("page-not-found", "/shop/gone")]
    assert audited.notes == ["1 listed URL went unchecked: matches --exclude '/admin'."]
    assert not site.requested("/admin")


def test_each_fault_is_one_finding_that_names_where_to_go(site, audit):
    site.page("/", links=["/old", "/a", "/b", "/c", "/d", "/round", "/offer", "/terms.docx", "/stray"])
    site.redirect("/old", "/print")
    site.page("/print", head='<link rel="canonical" href="/new">')
    site.page("/new")
    site.redirect("/round", "/round-again")
    site.redirect("/round-again", "/round")
    site.redirect("/moved", "/gone")
    site.page("/gone", status=404)
    site.page("/terms.docx", type="application/msword", body="Terms")
    for path in ("/a", "/b", "/c", "/d"):
        site.page(path, links=["/moved"])
    site.route(
        "/(.*)", lambda hit, name: Reply(main=f"<h1>{name}</h1><p>Sorry, we have no such page here.</p>")
    )
    serve_sitemap(site, "/", "/old", "/a?utm_source=map", "/b", "/c", "/d", "/round", "/offer", "/terms.docx")
    audited = audit(site)
    assert audited.found == [
        ("link-broken", "/gone"),
        ("link-broken", "/stray"),
        ("loc-tracking", "/a?utm_source=map"),
        ("page-redirect", "/old"),
        ("page-redirect-broken", "/round"),
        ("page-soft-404", "/offer"),
    ]
    assert audited.about("/old")["message"].endswith("List /new instead.")
    assert audited.about("/round")["message"].endswith("/round (301) → /round-again (301) → /round (301)")
    assert [link["source"] for link in audited.about("/gone")["links"]] == ["/a", "/b", "/c", "/d"]
    assert "through a redirect" in audited.about("/gone")["message"]


def test_a_start_page_with_no_answer_is_an_error_and_makes_no_orphans(site, audit):
    site.page("/", drop=True)
    site.page("/about")
    serve_sitemap(site, "/about")
    audited = audit(site)
    assert audited.found == [("orphans-inconclusive", "/"), ("page-unreachable", "/")]
    assert audited.exit == 1


def test_a_start_that_redirects_moves_the_search_or_is_refused(site, audit, run):
    with Site() as moved:
        site.redirect("/docs/", f"{moved.url}docs/")
        moved.page("/docs/")
        moved.page("/docs/sitemap_index.xml", type="text/xml", body=urlset(url(f"{moved.url}docs/")))
        moved.route(r".*\.xml", lambda hit: Reply())
        assert audit(moved, url=f"{site.url}docs/").found == [
            ("sitemap-not-in-robots", "/docs/sitemap_index.xml")
        ]
        site.redirect("/", f"http://localhost:{moved.server_port}/")
        assert "Nothing was audited" in run("audit", site.url, exit=3).stderr


def test_a_staging_copy_or_a_folder_stands_in_for_the_public_site(site, audit, tmp_path):
    with Site() as public:
        files = {
            "robots.txt": f"Sitemap: {public.url}all.xml",
            "all.xml": index(f"{public.url}pages.xml"),
            "pages.xml": urlset(url(public.url), url(f"{public.url}gone")),
        }
        (tmp_path / "dist").mkdir()
        (tmp_path / "dist/index.html").write_text("<title>Home</title><p>Welcome")
        site.page("/")
        for name, text in files.items():
            site.page(f"/{name}", type="text/plain", body=text)
            (tmp_path / "dist" / name).write_text(text)
        for source, folder in ((site.url, site.origin), ("./dist", tmp_path / "dist")):
            audited = audit(public, "--public-url", public.url, "--auth", "me:secret", url=source)
            assert audited.found == [("page-not-found", "/gone")]
            assert audited.about("/gone")["file"] == f"{folder}/pages.xml"
        assert not public.hits
    assert all("authorization" in hit.headers for hit in site.hits)


def test_audits_are_compared_across_one_whose_sitemap_was_down_on_postgresql(site, audit):
    items = [f"/item/{number}" for number in range(12)]
    site.page("/", links=["/churns", "/mended", "/header", "/fails", "/typo", *items])
    site.page("/churns")
    site.page("/mended", head='<meta property="article:modified_time" content="2026-06-10T09:00:00Z">')
    site.page("/header", headers={"Last-Modified": "Wed, 10 Jun 2026 09:00:00 GMT"})
    site.page("/fails")
    site.route(r"/item/\d+", lambda hit: Reply(headers={"Last-Modified": "Thu, 11 Jun 2026 09:00:00 GMT"}))
    old = dict.fromkeys(["/churns", "/mended", "/header", *items], "2026-05-01")
    serve_sitemap(site, "/", "/fails", lastmods=old)
    with postgresql() as server:
        state = server.new_database()
        assert audit(site, state=state).found == [
            ("lastmod-stale", "/header"),
            ("lastmod-stale", "/mended"),
            ("link-broken", "/typo"),
        ]

        site.page("/sitemap.xml", status=503)
        second = audit(site, state=state, now="2026-06-16T12:00:00Z")
        assert second.found == [("link-broken", "/typo"), ("sitemap-unreachable", "/sitemap.xml")]

        site.page("/fails", status=503)
        new = {"/churns": "2026-06-17", "/mended": "2026-06-10", "/header": "2026-06-10"}
        serve_sitemap(site, "/", "/fails", lastmods=new)
        third = audit(site, "--skip", "page-missing,link-broken", state=state, now="2026-06-17T12:00:00Z")
    assert third.new == [("lastmod-churn", "/churns"), ("page-error", "/fails"), ("urls-dropped", "/")]
    assert [url for code, url in third.fixed if code == "lastmod-stale"] == ["/header", "/mended"]
