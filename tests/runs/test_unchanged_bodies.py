"""A page whose bytes are the same but for tokens is not read again, and the crawl is as if it had been."""

import pytest

from sitemapcrawler.extract.extractor import Extractor
from sitemapcrawler.http.messages import HttpResponse
from tests.support.crawls import listed_in
from tests.support.in_process import crawl_in_process

SITE = "https://example.com"


class Site:
    def __init__(self, folder):
        self.folder, self.day = folder, 0
        self.headers, self.asked, self.read = {}, {}, []
        self.pages = {
            "/": "<p>Welcome to the shop.<a href=/a>Kayaks</a>",
            "/a": "<p>A kayak costs 900 euros.</p><a href=/b>Paddles</a><a rel=nofollow href=/c>Basket</a>",
            "/b": "<p>A paddle costs 90 euros.",
        }

    def answer(self, url, headers):
        path = url.removeprefix(SITE)
        self.asked[path] = headers
        if path not in self.pages:
            return HttpResponse(url, 404, {})
        given = {"content-type": ["text/html"], **self.headers.get(path, {})}
        return HttpResponse(url, 200, given, self.pages[path].encode())

    def crawl(self, **options):
        self.day += 1
        self.read.clear()
        place = {"out": self.folder / "out", "state": str(self.folder / "state.db")}
        now = f"2026-06-{self.day:02}T12:00:00Z"
        return crawl_in_process(f"{SITE}/", self.answer, now=now, **place, **options)


@pytest.fixture
def site(tmp_path, monkeypatch):
    site, extract = Site(tmp_path), Extractor.extract

    def noted(self, url, *arguments):
        site.read.append(url.removeprefix(SITE))
        return extract(self, url, *arguments)

    monkeypatch.setattr(Extractor, "extract", noted)
    return site


def test_its_links_and_its_content_stand(site):
    first = site.crawl()
    for _ in range(2):
        again = site.crawl()
        assert not {"/a", "/b"} & set(site.read)
        assert (again.status, again.outcomes) == ("unchanged", first.outcomes)
    site.pages["/a"] = site.pages["/a"].replace("900", "950")
    assert (site.crawl().changed, "/b" in site.read) == (1, False)


@pytest.mark.parametrize(
    "token",
    [
        '<form method=post><input type="hidden" name="csrfmiddlewaretoken" value="{}"></form>',
        '<meta name="csrf-token" content="{}">',
        '<script src="/app.js" nonce="{}"></script>',
        "<!-- Page generated in 0.{} seconds -->",
    ],
)
def test_a_new_token_needs_no_reading_and_hides_no_edit(site, token):
    def crawl(price):
        site.pages["/b"] = f"{token.format(site.day)}<p>A paddle costs {price} euros.{token.format(site.day)}"
        return site.crawl()

    crawl(90)
    assert (crawl(90).changed, "/b" in site.read) == (0, False)
    assert crawl(95).changed == 1


def test_a_comments_opening_in_a_script_hides_no_edit(site):
    for price in (90, 95):
        site.pages["/b"] = f"<script>x = '<!--'</script><p>A paddle costs {price} euros.<!-- end -->"
        summary = site.crawl()
    assert summary.changed == 1


def test_new_validators_are_taken(site):
    site.headers["/a"] = {"etag": ['"1"']}
    site.crawl()
    site.headers["/a"] = {"etag": ['"2"']}
    site.crawl()
    assert "/a" not in site.read
    site.crawl()
    assert site.asked["/a"] == {"If-None-Match": '"2"'}


@pytest.mark.parametrize(
    "header",
    [
        {"x-robots-tag": ["noindex"]},
        {"link": [f"<{SITE}/a>; rel=canonical"]},
        {"refresh": ["0; url=/a"]},
        {"content-type": ["text/plain"]},
    ],
    ids=lambda header: next(iter(header)),
)
def test_a_header_that_comes_or_goes_counts(site, header):
    site.crawl()
    site.headers["/b"] = header
    site.crawl(force=True)
    assert f"{SITE}/b" not in listed_in(site.folder / "out")
    site.headers.clear()
    site.crawl()
    assert f"{SITE}/b" in listed_in(site.folder / "out")


def test_it_is_read_again_under_other_options(site):
    site.crawl()
    site.crawl(content_selector="p")
    assert "/a" in site.read
