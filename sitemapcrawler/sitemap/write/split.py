"""Cutting a sitemap into files, and what those are called."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import unquote

from sitemapcrawler.sitemap.limits import MAX_NEWS_PER_FILE
from sitemapcrawler.sitemap.write.writer import Limits, Line

ENTRY_POINT = "sitemap.xml"
ROOT_SECTION = ""
MAX_SECTION_LENGTH = 60
FILL = 0.9
"""How full a newly cut part is. The rest is room for pages to come."""

PART = re.compile(r"sitemap-(?:(?P<section>[a-z0-9_.-]+)-)?(?P<number>[0-9]+)\.xml(?:\.gz)?")
TEXT_FILE = re.compile(r"sitemap(?:\.[0-9]+)?\.txt")

_PLAIN_FOLDER = re.compile(r"[a-z0-9_]+(?:[.-][a-z0-9_]+)*")
_DIGEST_LENGTH = 12
_ENDS_LIKE_A_DIGEST = re.compile(rf"(?:^|-)[0-9a-f]{{{_DIGEST_LENGTH}}}$")


def first_folder(loc: str, root: str) -> str:
    """``docs`` of ``ROOT/docs/`` and all beneath it; empty for a page that is directly in the root."""
    folder, slash, _ = loc[len(root) :].partition("?")[0].partition("/")
    return folder if slash else ""


def section_of(folder: str) -> str:
    """A folder's name, made safe for URLs and file systems. Names that differ only in case stay distinct."""
    is_plain = len(folder) <= MAX_SECTION_LENGTH and _PLAIN_FOLDER.fullmatch(folder)
    if is_plain and not _ENDS_LIKE_A_DIGEST.search(folder):
        return folder
    words = "-".join(re.findall("[a-z0-9]+", unquote(folder).lower()))[:MAX_SECTION_LENGTH]
    return f"{words.rstrip('-')}-{sha256(folder.encode()).hexdigest()[:_DIGEST_LENGTH]}".lstrip("-")


def part_name(section: str, number: int, suffix: str) -> str:
    if section:
        return f"sitemap-{section}-{number}{suffix}"
    return f"sitemap-{number}{suffix}"


def in_series(stem: str, number: int, suffix: str) -> str:
    """``sitemap.txt``, then ``sitemap.2.txt``."""
    if number == 1:
        return f"{stem}{suffix}"
    return f"{stem}.{number}{suffix}"


class Range(NamedTuple):
    """A part's place: it holds the URLs from its first to the next part's first."""

    first: str
    number: int


class Filler:
    """Fills one file after another with entries in any order, and gives each file's to ``on_file``."""

    def __init__(self, limits: Limits, on_file: Callable[[list[bytes]], object]) -> None:
        self._limits, self._on_file = limits, on_file
        self._entries: list[bytes] = []
        self._size = self._articles = 0

    def add(self, entry: bytes, articles: int = 0) -> bool:
        """False if no file could hold it. ``articles`` are those of the news extension."""
        if len(entry) > self._limits.size:
            return False
        if (
            len(self._entries) == self._limits.urls
            or self._size + len(entry) > self._limits.size
            or self._articles + articles > MAX_NEWS_PER_FILE
        ):
            self.finish_file()
        self._entries.append(entry)
        self._size += len(entry)
        self._articles += articles
        return True

    def finish_file(self) -> None:
        if self._entries:
            self._on_file(self._entries)
            self._entries, self._size, self._articles = [], 0, 0


class Splitter:
    """Takes lines in order of URL and gives numbered parts, holding about two files' worth at most.

    A part is a range of URLs, so a page that comes or goes touches one.
    """

    def __init__(self, limits: Limits, ranges: Sequence[Range], free_numbers: Iterator[int]) -> None:
        self._limits = limits
        self._ranges = ranges
        self._free_numbers = free_numbers
        self._used: set[int] = set()
        self._lines: list[Line] = []
        self._size = 0

    def add(self, line: Line) -> bool:
        """Whether enough is now known to ``cut`` a part."""
        self._lines.append(line)
        self._size += len(line.xml)
        return len(self._lines) > 2 * self._limits.urls or self._size > 2 * self._limits.size

    def cut(self) -> tuple[int, list[Line]]:
        """The next part. Earlier ranges stay as they are unless they have outgrown a file."""
        following = self._range_index() + 1
        lines = self._lines
        if following < len(self._ranges):
            lines = lines[: bisect_left(lines, self._ranges[following].first, key=attrgetter("loc"))]
        return self._take(self._split_point(lines))

    def finish(self) -> Iterator[tuple[int, list[Line]]]:
        if self._lines and not self._used and self._limits.fit(self._lines):
            yield self._take(len(self._lines))
        while self._lines:
            yield self.cut()

    def _split_point(self, lines: list[Line]) -> int:
        """Leave room for new pages, unless that would take one more file."""
        full = self._limits.count_that_fit(lines)
        if full == len(lines):
            return full
        with_room = max(int(full * FILL), 1)
        if self._limits.fit(lines[full:]) and not self._limits.fit(lines[with_room:]):
            return full
        return with_room

    def _range_index(self) -> int:
        return max(bisect_right(self._ranges, self._lines[0].loc, key=attrgetter("first")) - 1, 0)

    def _take(self, count: int) -> tuple[int, list[Line]]:
        number = self._ranges[self._range_index()].number if self._ranges else None
        if number is None or number in self._used:
            number = next(self._free_numbers)
        self._used.add(number)
        lines = self._lines[:count]
        del self._lines[:count]
        self._size -= sum(len(line.xml) for line in lines)
        return number, lines
