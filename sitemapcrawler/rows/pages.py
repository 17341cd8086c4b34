"""Collecting rows or entries in any order, and giving them back valid, sorted and each once."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from sitemapcrawler.options import Options
from sitemapcrawler.rows import cells
from sitemapcrawler.rows.extensions import with_valid_extensions
from sitemapcrawler.rows.formats import NOT_UTF8
from sitemapcrawler.rows.locations import Locations
from sitemapcrawler.rows.omissions import Omission, Omissions
from sitemapcrawler.rows.row import Row, RowError
from sitemapcrawler.sitemap.entry import ChangeFreq, Entry
from sitemapcrawler.sitemap.sorting import Sorter

CLOCK_SLACK = timedelta(days=1)
"""A local time that is taken for UTC can be this far ahead."""

# Location, line, lastmod as Unix time, changefreq, priority, title, and a pickled entry if it has extensions.
Record = tuple[str, int, float | None, str | None, float | None, str | None, bytes | None]
Value = TypeVar("Value")

_CHANGEFREQS: dict[str | None, ChangeFreq] = {freq.value: freq for freq in ChangeFreq}
_UNDECODED = re.compile("[\ud800-\udfff]")


class Pages:
    def __init__(self, sorter: Sorter[Record], root: str, options: Options, now: datetime) -> None:
        self.omissions = Omissions()
        self.is_empty = True
        self._sorter = sorter
        self._locations = Locations(root, options)
        self._latest = now + CLOCK_SLACK
        self._wants_titles = "html" in options.with_

    def add_rows(self, rows: Iterable[Row]) -> None:
        for row in rows:
            if loc := self._location(row):
                self._add(loc, row, None)

    def add_entries(self, entries: Iterable[Entry]) -> None:
        for number, entry in enumerate(entries, 1):
            values = (entry.loc, entry.lastmod, entry.changefreq, entry.priority, entry.title)
            row = Row(number, *("" if value is None else str(value).strip() for value in values))
            if loc := self._location(row):
                pickled = None
                if entry.images or entry.videos or entry.alternates or entry.news:
                    pickled = pickle.dumps(with_valid_extensions(replace(entry, loc=loc), self.omissions))
                self._add(loc, row, pickled)

    def _location(self, row: Row) -> str | None:
        if not row.url.isascii() and _UNDECODED.search(row.url):
            raise RowError(row.line, NOT_UTF8)
        loc = self._locations.of(row.url)
        if isinstance(loc, str):
            return loc
        self.omissions.add(loc, row.url, row.line)
        return None

    def _add(self, loc: str, row: Row, pickled: bytes | None) -> None:
        line = row.line
        title = row.title if self._wants_titles and row.title not in cells.NO_VALUE else None
        if title and _UNDECODED.search(title):
            raise RowError(line, NOT_UTF8)
        record = (
            loc,
            line,
            self._lastmod(row.lastmod, line) if row.lastmod else None,
            self._read(cells.read_changefreq, row.changefreq, Omission.CHANGEFREQ, line),
            self._read(cells.read_priority, row.priority, Omission.PRIORITY, line),
            title,
            pickled,
        )
        self._sorter.add(record, len(loc) + len(title or "") + len(pickled or b""))
        self.is_empty = False

    def _lastmod(self, text: str, line: int) -> float | None:
        try:
            lastmod = self._read(cells.read_date, text, Omission.LASTMOD, line)
        except cells.AmbiguousDateError as readings:
            raise RowError(line, f"the date {text} can mean {readings}. Write dates as YYYY-MM-DD.") from None
        if lastmod and lastmod > self._latest:
            self.omissions.add(Omission.FUTURE, text, line)
            return None
        return lastmod.timestamp() if lastmod else None

    def _read(self, read: Callable[[str], Value], text: str, omission: Omission, line: int) -> Value | None:
        try:
            return read(text)
        except ValueError:
            self.omissions.add(omission, text, line)
            return None

    def __iter__(self) -> Iterator[Entry]:
        """Of a URL's rows, the first counts."""
        previous = None
        for loc, line, seconds, freq, priority, title, pickled in self._sorter:
            if loc == previous:
                self.omissions.add(Omission.REPEAT, loc, line)
                continue
            previous = loc
            lastmod = None if seconds is None else datetime.fromtimestamp(seconds, UTC)
            entry = Entry(loc, lastmod, _CHANGEFREQS.get(freq), priority, title=title)
            if pickled:
                more = pickle.loads(pickled)
                entry = replace(
                    entry, images=more.images, videos=more.videos, alternates=more.alternates, news=more.news
                )
            yield entry
