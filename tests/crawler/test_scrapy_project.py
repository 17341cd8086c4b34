import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from itemadapter import ItemAdapter
from scrapy.exceptions import IgnoreRequest

from tests.support.crawls import listed_in
from tests.support.publishing import children
from tests.support.site import Site

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parents[2]


class IgnoreLogins:
    def process_request(self, request):
        if request.url.endswith("/login"):
            raise IgnoreRequest


def scrapy(*arguments, folder=PROJECT):
    command = [sys.executable, "-m", "scrapy", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=os.environ, capture_output=True, text=True, timeout=120)


def scrapy_crawl(*arguments):
    return scrapy("crawl", "sitemap", *arguments)


def crawl_with(site, tmp_path, *arguments, **settings):
    for name, value in settings.items():
        arguments += ("-s", f"{name}={json.dumps(value) if isinstance(value, dict) else value}")
    done = scrapy_crawl("-a", f"url={site.url}", "-a", f"out={tmp_path}/out", *arguments)
    assert done.returncode == 0, done.stderr
    return {url.removeprefix(site.origin) for url in listed_in(tmp_path / "out")}


def test_scrapy_crawl_publishes_and_exports_the_pages(site, tmp_path):
    site.page("/", links=["/a", "/gone"])
    site.page("/a", links=["/b"], headers={"Last-Modified": "Tue, 03 Mar 2026 09:15:27 GMT"})
    feed = tmp_path / "pages.jsonl"
    done = scrapy_crawl("-a", f"url={site.url}", "-a", f"out={tmp_path}/out", "-a", "max_depth=1", "-O", feed)
    assert done.returncode == 0, done.stderr
    assert "WARNING" not in done.stderr
    assert listed_in(tmp_path / "out") == [site.url, f"{site.url}a"]
    pages = [json.loads(line) for line in feed.read_text().splitlines()]
    assert [(page["url"].removeprefix(site.origin), page["outcome"], page["depth"]) for page in pages] == [
        ("/", "listed", 0),
        ("/a", "listed", 1),
        ("/b", "over-limit", 2),
        ("/gone", "not-found", 1),
    ]


def test_scrapy_crawl_exits_as_the_command_does(site, tmp_path):
    site.page("/", status=403)
    refused = scrapy_crawl("-a", f"url={site.url}", "-a", f"out={tmp_path}/out")
    assert (refused.returncode, "403" in refused.stderr) == (3, True)
    wrong = scrapy_crawl("-a", f"url={site.url}", "-a", "max_dept=1")
    assert (wrong.returncode, "max-dept" in wrong.stderr, "Traceback" in wrong.stderr) == (2, True, False)


@pytest.mark.parametrize("order", [300, 950], ids=["before ours", "after ours"])
def test_a_dropped_item_is_left_out_and_explained_and_its_links_are_followed(site, run, tmp_path, order):
    site.page("/", links=["/draft"], headers={"Last-Modified": "Tue, 03 Mar 2020 09:15:27 GMT"})
    site.page("/draft", body='<title>Draft: oars</title><a href="/a">a</a>')
    site.page("/a")
    pipelines = {"examples.pipeline.DropDrafts": order}
    assert crawl_with(site, tmp_path, ITEM_PIPELINES=pipelines) == {"/", "/a"}
    said = run("explain", f"{site.url}draft").stdout
    assert "dropped by examples.pipeline.DropDrafts: its title calls it a draft" in said
    # A page that is not due is not requested, and still passes the pipelines.
    assert crawl_with(site, tmp_path, "-a", "due=true", ITEM_PIPELINES=pipelines) == {"/", "/a"}
    assert len(site.requested("/draft")) == 1


class SetsValues:
    def process_item(self, item):
        fields = ItemAdapter(item).asdict()
        if fields["last_modified"]:
            item.priority, item.changefreq = 0.2, "yearly"
            item.lastmod = fields["last_modified"].replace(year=2021)
        return item


def test_a_pipeline_reads_a_plain_item_and_sets_its_values_and_explain_names_it(site, run, tmp_path):
    site.page("/", links=["/a"])
    site.page("/a", headers={"Last-Modified": "Tue, 03 Mar 2020 09:15:27 GMT"})
    pipeline = "tests.crawler.test_scrapy_project.SetsValues"
    crawl_with(site, tmp_path, ITEM_PIPELINES={pipeline: 300})
    start, page = children(tmp_path / "out/sitemap.xml")
    assert (page["lastmod"], page["changefreq"], page["priority"]) == (
        "2021-03-03T09:15:27Z",
        "yearly",
        "0.2",
    )
    assert start["priority"] == "1.0"
    assert run("explain", f"{site.url}a").stdout.count(pipeline) == 3


def test_a_middleware_sets_headers_reads_responses_and_ignores_requests(site, run, tmp_path):
    site.page("/", links=["/oars", "/sails", "/login"])
    site.page("/oars", main='<p class="sold-out">None left')
    site.page("/sails")
    middlewares = {
        "examples.middleware.InStockOnly": 543,
        "tests.crawler.test_scrapy_project.IgnoreLogins": 100,
    }
    assert crawl_with(site, tmp_path, DOWNLOADER_MIDDLEWARES=middlewares, USER_AGENT="Mine/1") == {
        "/",
        "/sails",
    }
    assert {(hit.headers["accept-language"], hit.headers["user-agent"]) for hit in site.hits} == {
        ("en", "Mine/1")
    }
    assert (
        "examples.middleware.InStockOnly: the product is sold out" in run("explain", f"{site.url}oars").stdout
    )
    assert (
        "ignored by tests.crawler.test_scrapy_project.IgnoreLogins"
        in run("explain", f"{site.url}login").stdout
    )
    assert site.requested("/login") == []


class ThroughProxy:
    def process_request(self, request):
        request.meta["proxy"] = os.environ["TEST_PROXY_URL"]


def test_a_middleware_may_choose_the_proxy(site, tmp_path, monkeypatch):
    with Site() as proxy:
        proxy.page(site.url)
        monkeypatch.setenv("TEST_PROXY_URL", proxy.origin)
        middlewares = {"tests.crawler.test_scrapy_project.ThroughProxy": 543}
        assert crawl_with(site, tmp_path, DOWNLOADER_MIDDLEWARES=middlewares) == {"/"}
    assert site.hits == []


def test_the_http_cache_spares_the_site_and_a_report_is_written(site, tmp_path):
    site.page("/", links=["/a"])
    site.page("/a")
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": tmp_path / "cache"}
    crawl_with(site, tmp_path, **cache)
    site.hits.clear()
    assert crawl_with(site, tmp_path, "-a", f"report={tmp_path}/report.html", **cache) == {"/", "/a"}
    assert site.hits == []
    assert site.url in (tmp_path / "report.html").read_text()


def test_a_pipeline_that_fails_or_a_closespider_limit_publishes_nothing(site, tmp_path):
    site.page("/", links=[f"/{number}" for number in range(300)])
    places = "-a", f"url={site.url}", "-a", f"out={tmp_path}/out"
    stopped = scrapy_crawl(*places, "-s", "CLOSESPIDER_PAGECOUNT=5")
    failed = scrapy_crawl(*places, "-s", 'ITEM_PIPELINES={"tests.crawler.test_scrapy_project.Failing": 1}')
    assert (stopped.returncode, failed.returncode, (tmp_path / "out").exists()) == (130, 1, False)
    assert "a fault of the user" in failed.stderr


class Failing:
    def process_item(self, item):
        raise ValueError("a fault of the user")


def test_scrapy_fetch_and_shell_use_the_same_client(site):
    site.redirect("/", "/oars")
    site.page("/oars", body="<title>Oars</title>", headers={"content-length": "19"})
    assert scrapy("fetch", site.origin).stdout == "<title>Oars</title>\n"
    assert scrapy("shell", site.url, "-c", "response.css('title::text').get()").stdout == "Oars\n"
    assert site.hits[0].headers["user-agent"].startswith("sitemapcrawler/")


def test_the_spider_runs_in_a_project_of_the_users_own(site, tmp_path):
    site.page("/", links=["/a", "/b"])
    site.page("/a")
    site.page("/b")
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = mine\n")
    (tmp_path / "mine.py").write_text(
        "SPIDER_MODULES = ['sitemapcrawler.crawler.spider']\nROBOTSTXT_OBEY = True\nDOWNLOAD_DELAY = 0.05\n"
    )
    done = scrapy("crawl", "sitemap", "-a", f"url={site.url}", folder=tmp_path)
    assert "ERROR" not in done.stderr
    assert listed_in(tmp_path / "sitemaps") == [site.url, f"{site.url}a", f"{site.url}b"]
    assert len(site.requested("/robots.txt")) == 1
