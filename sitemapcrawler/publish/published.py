"""Reading the sitemap that is in a folder now, whoever wrote it."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from hashlib import sha256
from html import unescape
from pathlib import Path
from urllib.parse import unquote

from sitemapcrawler import urls
from sitemapcrawler.compression import gunzipped
from sitemapcrawler.records.summary import Tally
from sitemapcrawler.sitemap.entry import NEWS_NS
from sitemapcrawler.sitemap.limits import MAX_BYTES_PER_FILE
from sitemapcrawler.sitemap.read.reader import read
from sitemapcrawler.sitemap.read.records import Event, Kind, Record
from sitemapcrawler.sitemap.values import w3c_moment
from sitemapcrawler.sitemap.write.split import ENTRY_POINT, TEXT_FILE
from sitemapcrawler.sitemap.write.writer import mark
from sitemapcrawler.system.files import is_file_name

CHUNK_BYTES = 256 * 1024
MARK_WITHIN_BYTES = 256
ORIGINAL = f"{ENTRY_POINT}.orig"
"""The site's own sitemap, as it was when ours took its place."""

_OUR_LOC = re.compile(r"<loc>([^<]*)")
_OUR_DATED_LOC = re.compile(r"<loc>([^<]*+)</loc><lastmod>([^<]*+)")


@dataclass(eq=False)
class Place:
    """A folder whose files a run replaces: ``--out``, or a copy of what is at the upload's destination."""

    path: Path
    root: str
    """The directory URL that the files are served from."""
    label: str
    """As messages name it."""

    def read(self, name: str) -> bytes | None:
        path = self.path / name
        return path.read_bytes() if path.is_file() else None

    def is_ours(self, name: str = ENTRY_POINT) -> bool:
        return is_our_file(self.path / name)

    def original_to_keep(self) -> bytes | None:
        """The site's own sitemap. Only the first is kept, since a build may put a new one there every day."""
        if self.is_ours() or os.path.lexists(self.path / ORIGINAL):
            return None
        return self.read(ENTRY_POINT)

    @property
    def note_on_original(self) -> str:
        return f"The {ENTRY_POINT} in {self.label} was the site's own, so it is kept there as {ORIGINAL}."

    def obsolete_files(self, needed: Collection[str], text_digests: Collection[str]) -> Iterator[str]:
        """Our files that are no longer needed. A text file has no mark, and is known by its digest."""
        for name in sorted({path.name for path in self.path.glob("sitemap*")}.difference(needed)):
            text = self.read(name) if TEXT_FILE.fullmatch(name) else None
            if self.is_ours(name) or (text and digest(text) in text_digests):
                yield name

    def locations(self) -> Iterator[str]:
        return locations_on_site(self.path, self.root)

    def our_dates(self) -> Iterator[tuple[str, datetime]]:
        """The URL and lastmod of each dated page in the files that we wrote."""
        for file in filter(is_our_file, _files_of_pages(self.path)):
            for loc, text in _OUR_DATED_LOC.findall(_start_of(file, MAX_BYTES_PER_FILE)):
                date = w3c_moment(text)
                if date:
                    yield unescape(loc), date

    def other_site(self) -> Tally:
        """The URLs in the files that list no page of this site.

        Our parts count even if the entry point does not name them, since a run replaces or deletes them all.
        """
        parts = filter(is_our_file, sorted(self.path.glob("sitemap-*.xml*")))
        root, found = self.root, Tally()
        for file in dict.fromkeys([*_files_of_pages(self.path), *parts]):
            if not any(urls.on_site(urls.absolute(loc, root) or root, root) for loc in locations_in(file)):
                for loc in locations_in(file):
                    found.add(loc)
        return found


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]


def locations_by_file(out: Path) -> Iterator[tuple[str, str]]:
    """Each file's name with each of its pages, spelled as we would. An index's local parts are followed."""
    for file in _files_of_pages(out):
        for loc in locations_in(file):
            yield file.name, urls.absolute(loc) or loc


def locations_on_site(out: Path, root: str) -> Iterator[str]:
    """The listed pages of this site or its https or ``www`` twin, each moved to the origin of ``root``."""
    return filter(None, (urls.on_site(url, root) for _, url in locations_by_file(out)))


def _files_of_pages(out: Path) -> list[Path]:
    entry_point = out / ENTRY_POINT
    if not is_index(entry_point):
        return [entry_point]
    parts = dict.fromkeys(_local_file(loc, out) for loc in locations_in(entry_point))
    return [part for part in parts if part and not is_index(part)]


def is_our_file(path: Path) -> bool:
    return mark(path.name) in _start_of(path, MARK_WITHIN_BYTES)


def has_any_mark(content: bytes) -> bool:
    """Whether we wrote this, under whatever name. A deploy may rename a file, and a server redirect to it."""
    return mark("").partition("(")[0] in _text(content, MARK_WITHIN_BYTES)


def is_index(path: Path) -> bool:
    return next(_events(path), None) is Kind.INDEX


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


def _events(path: Path) -> Iterator[Event]:
    """A file that cannot be read lists nothing."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                yield from read(iter(partial(file.read, CHUNK_BYTES), b""))
