import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.crawls import listed_in

PROJECT = Path(__file__).parents[2]


def scrapy_crawl(*arguments):
    command = [sys.executable, "-m", "scrapy", "crawl", "sitemap", *map(str, arguments)]
    return subprocess.run(command, cwd=PROJECT, env=os.environ, capture_output=True, text=True, timeout=120)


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
