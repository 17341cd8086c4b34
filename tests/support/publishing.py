"""Publishing entries to a folder, and reading it as a search engine would."""

import gzip
from datetime import UTC, datetime

from lxml import etree

from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.files import stage
from sitemapcrawler.publish.robots import SiteRobots
from sitemapcrawler.publish.state import PublishState
from sitemapcrawler.sitemap.entry import Entry
from sitemapcrawler.sitemap.write.writer import line_of

ROOT = "https://example.com/"
NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
NO_ROBOTS = SiteRobots(b"", is_fresh=True, is_absent=True)


def served(content):
    return SiteRobots(content, is_fresh=True)


def staging(out, pages, *, now=NOW, memory=None, site_robots=NO_ROBOTS, root=ROOT, **options):
    """``pages`` are entries, or paths below the root. ``memory`` is the state that an earlier call gave."""
    entries = sorted((Entry(root + p) if isinstance(p, str) else p for p in pages), key=lambda e: e.loc)
    lines = (line_of(entry, now) for entry in entries)
    state = PublishState.from_json(memory and memory.to_json())
    return stage(lines, root, Options(out=out, **options), now, state, site_robots)


def publish(out, pages, **arguments):
    with staging(out, pages, **arguments) as staged:
        staged.put_in_place()
    return staged


def numbered(count):
    return [f"item/{number:04}" for number in range(count)]


def contents(out):
    return {path.name: path.read_bytes() for path in out.iterdir()}


def unpacked(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def children(path):
    """Each entry of a urlset or an index, as the text of its elements by name."""
    entries = etree.fromstring(unpacked(path))
    return [{etree.QName(child).localname: child.text for child in entry} for entry in entries]


def parts(out):
    """The locations in each urlset, by file."""
    names = ["sitemap.xml"]
    if b"<sitemapindex" in (out / "sitemap.xml").read_bytes():
        names = [entry["loc"].rpartition("/")[2] for entry in children(out / "sitemap.xml")]
    return {name: [entry["loc"] for entry in children(out / name)] for name in names}


def listed(out):
    return sorted(loc for locs in parts(out).values() for loc in locs)
