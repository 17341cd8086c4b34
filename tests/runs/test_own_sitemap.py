"""The site's own sitemap: where it is read from, and how long its pages stay."""

import gzip
import shutil
from itertools import pairwise

import pytest

from tests.runs.small_site import Site, page, redirect
from tests.support.in_process import ORIGIN
from tests.support.site import Site as Server


def urlset(*paths, origin=ORIGIN):
    return f"<urlset>{''.join(f'<url><loc>{origin}{path}</loc></url>' for path in paths)}</urlset>"


def index(*parts):
    return f"<sitemapindex>{''.join(f'<sitemap><loc>{url}</loc></sitemap>' for url in parts)}</sitemapindex>"


@pytest.fixture
def club(tmp_path):
    site = Site(tmp_path)
    site.pages |= {path: page(path) for path in ("/landing", "/offer")}
    return site


def unlinked(site):
    return site.lastmods().keys() & {"/landing", "/offer"}


def complaints(summary):
    return [warning for warning in summary.warnings if "own sitemap" in warning]


def test_robots_may_name_an_index_under_the_sites_twin(club):
    club.pages["/robots.txt"] = {"body": "Sitemap: http://www.example.com/maps.xml"}
    club.pages["/maps.xml"] = {"body": index("http://www.example.com/part.xml")}
    club.pages["/part.xml"] = {"body": urlset("/landing", origin="http://www.example.com")}
    assert complaints(club.run(0)) == []
    assert unlinked(club) == {"/landing"}


def test_a_page_that_it_stops_naming_leaves_at_once(club):
    club.pages["/sitemap.xml"] = {"body": urlset("/landing", "/offer")}
    club.run(0)
    club.pages["/sitemap.xml"] = {"body": urlset("/landing")}
    club.run(1)
    assert unlinked(club) == {"/landing"}


@pytest.mark.parametrize(
    "failure",
    [{"body": "", "status": 500}, {"body": "", "status": 404}, page("/soon"), {"body": urlset("/a")[:20]}],
)
@pytest.mark.parametrize("path", ["/sitemap.xml", "/part.xml"])
def test_the_pages_of_one_that_cannot_be_read_stay_for_seven_days(club, path, failure):
    club.pages["/sitemap.xml"] = {"body": index(f"{ORIGIN}/part.xml")}
    club.pages["/part.xml"] = {"body": urlset("/landing")}
    club.run(0)
    club.pages[path] = failure
    for day in (1, 8):
        (warning,) = complaints(club.run(day))
        assert f"{ORIGIN}{path} could not be read" in warning
        assert unlinked(club) == {"/landing"}
    club.run(9)
    assert unlinked(club) == set()


@pytest.mark.parametrize("answer", [{"body": "", "status": 403}, page("/shell"), redirect("/")])
def test_a_site_with_no_sitemap_gets_no_warning(club, answer):
    club.pages["/robots.txt"] = {"body": f"Sitemap: {ORIGIN}/sitemap.xml"}
    club.pages["/sitemap.xml"] = answer
    assert complaints(club.run(0)) == []


def test_our_own_files_keep_no_page_listed(club):
    club.pages["/news/0"] = page("/news/0", ["/landing"])
    club.run(0, with_="text")
    club.pages["/news/0"] = page("/news/0")
    club.pages["/robots.txt"] = {"body": f"Sitemap: {ORIGIN}/all.xml\nSitemap: {ORIGIN}/sitemap.txt"}
    club.pages["/all.xml"] = {"body": index(f"{ORIGIN}/renamed.xml")}
    club.pages["/sitemap.txt"] = {"body": (club.out / "sitemap.txt").read_text()}
    club.show(["/sitemap.xml", "/renamed.xml"], {"body": (club.out / "sitemap.xml").read_text()})
    club.run(1, with_="text")
    assert unlinked(club) == set()


def replace_own_sitemap(site, *paths, **options):
    site.out.mkdir()
    (site.out / "sitemap.xml").write_text(urlset(*paths))
    return site.run(0, **options)


@pytest.mark.parametrize("lost", ["state", "out"])
@pytest.mark.parametrize("options", [{}, {"gzip": True}])
def test_only_the_pages_that_no_link_reached_outlast_a_sitemap_that_is_replaced(club, lost, options):
    club.pages["/news/0"] = page("/news/0", ["/offer"])
    assert replace_own_sitemap(club, "/landing", "/offer", "/gone", **options).removed == 1
    club.pages["/news/0"] = page("/news/0")
    shutil.rmtree(getattr(club, lost))
    club.run(1)
    assert unlinked(club) == {"/landing"}


def test_an_inherited_page_that_fails_while_there_is_no_state_comes_back(club):
    replace_own_sitemap(club, "/landing")
    for day, answer in enumerate([{"body": "", "status": 503}, page("/landing")], 1):
        shutil.rmtree(club.state)
        club.pages["/landing"] = answer
        club.run(day)
    assert unlinked(club) == {"/landing"}


def test_a_sitemap_that_was_replaced_unread_is_read_from_its_copy(club):
    replace_own_sitemap(club, "/landing", ignore="sitemaps")
    assert unlinked(club) == set()
    club.run(1)
    assert unlinked(club) == {"/landing"}


def test_the_pages_stay_when_the_owner_puts_our_file_in_its_place(club):
    club.pages["/sitemap.xml"] = {"body": urlset("/landing")}
    club.run(0)
    club.pages["/sitemap.xml"] = {"body": (club.out / "sitemap.xml").read_text()}
    shutil.rmtree(club.state)
    shutil.rmtree(club.out)
    assert complaints(club.run(1)) == []
    assert unlinked(club) == {"/landing"}


def test_its_pages_outlast_a_site_that_redirects_every_missing_address(club):
    club.missing = lambda path: redirect("/offer")
    club.pages["/sitemap.xml"] = {"body": urlset("/landing")}
    club.run(0)
    assert unlinked(club) == {"/landing"}


@pytest.mark.parametrize(
    ("robots", "options"), [("User-agent: *\nDisallow: /*.xml", {}), ("", {"exclude": ["*.xml"]})]
)
def test_it_is_not_requested_where_that_is_forbidden(club, robots, options):
    club.pages["/robots.txt"] = {"body": robots}
    club.run(0, **options)
    assert "/sitemap.xml" not in dict(club.requests)


def test_it_is_requested_at_the_crawls_pace_with_its_credentials_and_on_no_other_host(site, crawl):
    with Server() as other:
        site.robots(f"User-agent: *\nCrawl-delay: 0.2\nSitemap: {other.url}cdn.xml\n")
        site.page("/")
        site.page("/landing")
        site.page("/sitemap.xml", body=index(f"{site.url}part.xml.gz", f"{site.url}moved.xml"))
        site.page("/part.xml.gz", body=gzip.compress(urlset("/landing", origin=site.origin).encode()))
        site.redirect("/moved.xml", f"{other.url}moved.xml")
        crawled = crawl(site, "--header", "X-Key: plum")
    assert other.hits == []
    assert "is on another host" in crawled.said
    assert all(hit.headers["x-key"] == "plum" for hit in site.requested(r"/.*\.xml.*"))
    assert min(later.at - earlier.at for earlier, later in pairwise(site.hits[1:])) > 0.15
    assert crawled.page("/landing").depth is None


def test_a_build_folders_sitemap_is_read_from_the_folder(site, crawl, tmp_path):
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/index.html").write_text("<title>Home</title>Row with us.")
    (tmp_path / "dist/landing.html").write_text("<title>Offer</title>Half price.")
    (tmp_path / "dist/sitemap.xml").write_text(urlset("/landing.html", origin=site.origin))
    assert crawl(site, "--public-url", site.url, url="./dist").urls == {"/", "/landing.html"}
    assert site.hits == []
