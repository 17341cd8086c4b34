"""Crawling with the command, and reading what it left."""

import gzip
import json
import time
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

from lxml import etree

from tests.support.command import NOW
from tests.support.site import Reply


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*") if path.is_file()}


def listed_in(folder):
    """The URLs of the sitemap in a folder, in order, read with no code of ours."""

    def locations(name):
        data = (folder / name).read_bytes()
        root = etree.fromstring(gzip.decompress(data) if name.endswith(".gz") else data)
        found = [loc.text for loc in root.iterfind("*/{http://www.sitemaps.org/schemas/sitemap/0.9}loc")]
        if root.tag.endswith("urlset"):
            return found
        return [url for part in found for url in locations(part.rpartition("/")[2])]

    return locations("sitemap.xml")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def grow_tree(site, pages, delay=0, section="page"):
    """So many pages, the start page included, each of which links to five more."""

    def links(number):
        return [f"/{section}/{child}" for child in range(5 * number + 1, min(5 * number + 6, pages))]

    site.page("/", links=links(0))
    site.route(rf"/{section}/(\d+)", lambda hit, number: Reply(links=links(int(number)), delay=delay))


@dataclass
class Crawl:
    run: object
    url: str
    origin: str
    state: str
    summary: dict
    said: str
    files: dict
    addresses: list

    @property
    def urls(self):
        """The published URLs, those on the test site as paths."""
        return {url.removeprefix(self.origin) for url in self.addresses}

    @cached_property
    def pages(self):
        lines = self.run("pages", self.url, "--state", self.state, "--format", "jsonl").stdout.splitlines()
        pages = [SimpleNamespace(**json.loads(line)) for line in lines]
        return {page.url.removeprefix(self.origin): page for page in pages}

    def page(self, path):
        return self.pages[path]


class Crawler:
    def __init__(self, run, state="state.db"):
        self._run, self.state = run, state

    def arguments(self, url, *flags, now=NOW, state=None, out="out"):
        return ["crawl", url, "--out", out, "--state", state or self.state, "--now", now, "--json", *flags]

    def __call__(self, site, *flags, url=None, now=NOW, state=None, out="out", **running):
        url, folder = url or site.url, self._run.folder / out
        done = self._run(*self.arguments(url, *flags, now=now, state=state, out=out), **running)
        addresses = listed_in(folder) if (folder / "sitemap.xml").exists() else []
        summary = json.loads(done.stdout or "{}")
        state = state or self.state
        return Crawl(self._run, url, site.origin, state, summary, done.stderr, snapshot(folder), addresses)

    def start(self, site, *flags, **places):
        return self._run.start(*self.arguments(site.url, *flags, **places))
