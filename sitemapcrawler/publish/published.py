"""Reading the sitemap that is in the output folder now, whoever wrote it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from sitemapcrawler import urls
from sitemapcrawler.sitemap.entry import NEWS_NS
from sitemapcrawler.sitemap.names import ENTRY_POINT
from sitemapcrawler.sitemap.reader import read
from sitemapcrawler.sitemap.records import Kind, Record, Root

CHUNK_BYTES = 256 * 1024

_ENTRY_POINTS = (ENTRY_POINT, "sitemap.xml.gz", "sitemap_index.xml", "sitemap-index.xml")
# Most URLs have only one spelling, and parsing them all would double the time.
_PLAIN_URL = re.compile(r"https?://[a-z0-9.-]++(?:/(?!\.)[\w.-]*+)++", re.ASCII)


def published_locations(out: Path) -> Iterator[str]:
    """The pages that the files list, through an index's local parts, each URL as we would spell it."""
    entry_point = next(filter(os.path.isfile, (out / name for name in _ENTRY_POINTS)), None)
    if entry_point:
        locs = _in_parts(entry_point) if is_index(entry_point) else locations_in(entry_point)
        yield from map(_respelled, locs)


def _respelled(loc: str) -> str:
    return loc if _PLAIN_URL.fullmatch(loc) else urls.absolute(loc) or loc


def is_index(path: Path) -> bool:
    first = next(_events(path), None)
    return isinstance(first, Root) and first.kind is Kind.INDEX


def locations_in(path: Path) -> Iterator[str]:
    return (event.loc for event in _events(path) if isinstance(event, Record) and event.loc)


def _in_parts(index: Path) -> Iterator[str]:
    for part in dict.fromkeys(_local_file(loc, index.parent) for loc in locations_in(index)):
        if part and not is_index(part):
            for event in _events(part):
                # A news sitemap repeats pages of the other parts.
                if isinstance(event, Record) and event.loc and not _is_news(event):
                    yield event.loc


def _is_news(record: Record) -> bool:
    return bool(record.extensions) and any(element.namespace == NEWS_NS for element in record.extensions)


def _local_file(loc: str, out: Path) -> Path | None:
    """The file in the folder that is the longest end of this address's path."""
    segments = unquote(loc.partition("?")[0]).rpartition("../")[2].split("/")
    paths = (out.joinpath(*segments[start:]) for start in range(len(segments)))
    return next(filter(os.path.isfile, paths), None)


def _events(path: Path) -> Iterator[Root | Record]:
    """A file that cannot be read lists nothing."""
    with suppress(OSError), path.open("rb") as file:
        chunks = iter(partial(file.read, CHUNK_BYTES), b"")
        yield from (event for event in read(chunks) if isinstance(event, Root | Record))
