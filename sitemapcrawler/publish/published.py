"""Reading the sitemap that is in a folder now, whoever wrote it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from html import unescape
from itertools import repeat
from pathlib import Path
from urllib.parse import unquote

from sitemapcrawler import urls
from sitemapcrawler.compression import gunzipped
from sitemapcrawler.sitemap.entry import NEWS_NS
from sitemapcrawler.sitemap.limits import MAX_BYTES_PER_FILE
from sitemapcrawler.sitemap.read.reader import read
from sitemapcrawler.sitemap.read.records import Kind, Record, Root
from sitemapcrawler.sitemap.values import w3c_moment
from sitemapcrawler.sitemap.write.split import ENTRY_POINT
from sitemapcrawler.sitemap.write.writer import mark
from sitemapcrawler.system.files import is_file_name

CHUNK_BYTES = 256 * 1024
MARK_WITHIN_BYTES = 256
ORIGINAL = f"{ENTRY_POINT}.orig"
"""The site's own sitemap, as it was when ours took its place."""

_OUR_LOC = re.compile(r"<loc>([^<]*)")
_OUR_DATED_LOC = re.compile(r"<loc>([^<]*+)</loc><lastmod>([^<]*+)")


@dataclass(frozen=True)
class Place:
    """A folder whose files a run replaces: ``--out``, or a copy of what is at the upload's destination."""

    path: Path
    label: str
    """As messages name it."""

    def is_ours(self) -> bool:
        return is_our_file(self.path / ENTRY_POINT)

    def has_original_to_keep(self) -> bool:
        """Only the first is kept, since a build may put a new one there every day."""
        is_foreign = (self.path / ENTRY_POINT).is_file() and not self.is_ours()
        return is_foreign and not os.path.lexists(self.path / ORIGINAL)

    def other_site(self, root: str) -> tuple[int, str]:
        """How many URLs are in the files that list no page of this site, and one of them.

        Our parts count even if the entry point does not name them, since a run replaces or deletes them all.
        """
        parts = filter(is_our_file, sorted(self.path.glob("sitemap-*.xml*")))
        count, example = 0, ""
        for file in dict.fromkeys([*_files_of_pages(self.path), *parts]):
            if not any(on_site(urls.absolute(loc, root) or root, root) for loc in locations_in(file)):
                for loc in locations_in(file):
                    count, example = count + 1, example or loc
        return count, example


def on_site(url: str, root: str) -> str | None:
    """The URL at the origin of ``root``, if it is there or on its https or ``www`` twin."""
    if url.startswith(root):
        return url
    if not url.startswith(("http://", "https://")) or _bare_host(url) != _bare_host(root):
        return None
    return urls.origin(root) + urls.target(url)


def _bare_host(url: str) -> str:
    return urls.origin(url).partition("://")[2].removeprefix("www.")


def published_locations(out: Path) -> Iterator[str]:
    """The pages that the files list, through an index's local parts, each URL as we would spell it."""
    return (url for _, url in locations_by_file(out))


def locations_by_file(out: Path) -> Iterator[tuple[str, str]]:
    """The same pages, each with the name of the file that lists it."""
    for file in _files_of_pages(out):
        yield from zip(repeat(file.name), map(_respelled, locations_in(file)))


def our_published_dates(out: Path) -> Iterator[tuple[str, datetime]]:
    """The URL and lastmod of each dated page in the files that we wrote."""
    for file in filter(is_our_file, _files_of_pages(out)):
        for loc, text in _OUR_DATED_LOC.findall(_start_of(file, MAX_BYTES_PER_FILE)):
            date = w3c_moment(text)
            if date:
                yield unescape(loc), date


def _files_of_pages(out: Path) -> Iterator[Path]:
    entry_point = out / ENTRY_POINT
    if is_index(entry_point):
        yield from _parts(entry_point)
    else:
        yield entry_point


def locations_on_site(out: Path, root: str) -> Iterator[str]:
    """The listed pages of this site or its https or ``www`` twin, each moved to the origin of ``root``."""
    return filter(None, (on_site(url, root) for url in published_locations(out)))


def _respelled(loc: str) -> str:
    return urls.absolute(loc) or loc


def is_our_file(path: Path) -> bool:
    return mark(path.name) in _start_of(path, MARK_WITHIN_BYTES)


def has_any_mark(content: bytes) -> bool:
    """Whether we wrote this, under whatever name. A deploy may rename a file, and a server redirect to it."""
    return mark("").partition("(")[0] in _text(content, MARK_WITHIN_BYTES)


def is_index(path: Path) -> bool:
    first = next(_events(path), None)
    return isinstance(first, Root) and first.kind is Kind.INDEX


def locations_in(path: Path) -> Iterator[str]:
    """A file's locations, each once. News entries are left out, since they repeat pages of other parts."""
    if not is_our_file(path):
        records = (event for event in _events(path) if isinstance(event, Record))
        return iter(dict.fromkeys(record.loc for record in records if record.loc and not _is_news(record)))
    # We know how our own files are written, which makes them ten times quicker to read.
    text = _start_of(path, MAX_BYTES_PER_FILE)
    if "<news:news>" in text:
        return iter(())
    return (unescape(found[1]) for found in _OUR_LOC.finditer(text))


def _parts(index: Path) -> Iterator[Path]:
    for part in dict.fromkeys(_local_file(loc, index.parent) for loc in locations_in(index)):
        if part and not is_index(part):
            yield part


def _is_news(record: Record) -> bool:
    return bool(record.extensions) and any(element.namespace == NEWS_NS for element in record.extensions)


def _local_file(loc: str, out: Path) -> Path | None:
    """The file in the folder whose path matches the longest end of this URL's path."""
    segments = unquote(loc.partition("?")[0]).rpartition("../")[2].split("/")
    ends = (segments[start:] for start in range(len(segments)))
    paths = (out.joinpath(*end) for end in ends if all(map(is_file_name, end)))
    return next(filter(os.path.isfile, paths), None)


def _start_of(path: Path, size: int) -> str:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return _text(file.read(max(size, CHUNK_BYTES)), size)
    return ""


def _text(content: bytes, size: int) -> str:
    """A deploy to a bucket may have gzipped a file of any name."""
    return gunzipped(content, size)[:size].decode(errors="replace")


def _events(path: Path) -> Iterator[Root | Record]:
    """A file that cannot be read lists nothing."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                chunks = iter(partial(file.read, CHUNK_BYTES), b"")
                yield from (event for event in read(chunks) if isinstance(event, Root | Record))
