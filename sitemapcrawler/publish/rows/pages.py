"""Collecting rows or entries in any order, and giving them back valid, sorted and each once."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from sitemapcrawler.dates import AmbiguousDateError, w3c
from sitemapcrawler.inputs import cells
from sitemapcrawler.inputs.formats import NOT_UTF8
from sitemapcrawler.inputs.row import Row, RowError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.rows.extensions import with_valid_extensions
from sitemapcrawler.publish.rows.locations import Locations
from sitemapcrawler.publish.rows.omissions import Omission, Omissions
from sitemapcrawler.sitemap.entry import Entry
from sitemapcrawler.sitemap.write.sorting import Sorter
from sitemapcrawler.sitemap.write.writer import DEFAULT_PRIORITY, Line, line_of, url_element
from sitemapcrawler.text import counted

CLOCK_SLACK = timedelta(days=1)
"""A local time that is taken for UTC can be this far ahead."""

EARLIEST_LASTMOD = "1970-01-01T00:00:00Z"

NumberedLine = tuple[str, int, bytes, float, str, str, bytes]
"""A ``Line``, with its row's number after its location."""

_UNDECODED = re.compile("[\ud800-\udfff]")


class EntryCollector:
    def __init__(self, sorter: Sorter[NumberedLine], root: str, options: Options, now: datetime) -> None:
        self.omissions = Omissions()
        self.count = 0
        self._words = 0
        self._first_word = ""
        self._sorter = sorter
        self._locations = Locations(root, options)
        self._latest = w3c(now + CLOCK_SLACK)
        self._now = now
        self._wants_titles = "html" in options.with_

    def add_rows(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self._add(row)

    def add_entries(self, entries: Iterable[Entry]) -> None:
        for number, entry in enumerate(entries, 1):
            values = (entry.loc, entry.lastmod, entry.changefreq, entry.priority, entry.title)
            loc, lastmod, changefreq, priority, title = ("" if v is None else str(v).strip() for v in values)
            row = (number, loc, lastmod, changefreq, priority, title, False)
            has_extensions = entry.images or entry.videos or entry.alternates or entry.news
            self._add(row, entry if has_extensions else None)

    def _add(self, row: Row, extended: Entry | None = None) -> None:
        line, url, lastmod, changefreq, priority, title, is_unindexable = row
        if is_unindexable:
            self.omissions.add(Omission.NOT_INDEXABLE, url, line)
            return
        if not self._wants_titles or title in cells.NO_VALUE:
            title = ""
        if not (url.isascii() and title.isascii()) and _UNDECODED.search(url + title):
            raise RowError(line, NOT_UTF8)
        loc = self._locations.of(url)
        if not isinstance(loc, str):
            self.omissions.add(loc, url, line)
            return
        lastmod = lastmod and self._lastmod(lastmod, line)
        frequency, weight = cells.read_hints(changefreq, priority)
        if frequency is None and changefreq not in cells.NO_VALUE:
            self.omissions.add(Omission.CHANGEFREQ, changefreq, line)
        if weight is None and priority not in cells.NO_VALUE:
            self.omissions.add(Omission.PRIORITY, priority, line)
        if extended:
            moment = datetime.fromisoformat(lastmod) if lastmod else None
            entry = replace(extended, loc=loc, lastmod=moment, changefreq=frequency, priority=weight)
            written = line_of(with_valid_extensions(entry, self.omissions), self._now)
            xml, news_xml = written.xml, written.news_xml
        else:
            xml, news_xml = url_element(loc, lastmod, frequency, weight), b""
        record = (loc, line, xml, DEFAULT_PRIORITY if weight is None else weight, lastmod, title, news_xml)
        self._sorter.add(record, len(loc) + len(xml) + len(title))
        self.count += 1
        if url.isalpha():
            self._words += 1
            self._first_word = self._first_word or f"{url} (line {line})"

    @property
    def warnings(self) -> tuple[str, ...]:
        """A word is a valid relative URL, but a few among other URLs are more likely a title or a total."""
        if not 0 < self._words * 2 < self.count:
            return self.omissions.warnings
        doubt = f"Took {counted(self._words, 'plain word')} for a page's path, such as {self._first_word}"
        return (doubt, *self.omissions.warnings)

    def _lastmod(self, text: str, line: int) -> str:
        try:
            lastmod = cells.read_date(text)
        except AmbiguousDateError as readings:
            raise RowError(line, f"the date {text} can mean {readings}. Write dates as YYYY-MM-DD.") from None
        except ValueError:
            self.omissions.add(Omission.LASTMOD, text, line)
            return ""
        if lastmod and not EARLIEST_LASTMOD <= lastmod <= self._latest:
            self.omissions.add(Omission.IMPLAUSIBLE, text, line)
            return ""
        return lastmod

    def __iter__(self) -> Iterator[Line]:
        """The lines in order of URL. If several rows have one URL, the first is used."""
        previous = None
        for loc, line, xml, priority, lastmod, title, news_xml in self._sorter:
            if loc == previous:
                self.omissions.add(Omission.REPEAT, loc, line)
            else:
                previous = loc
                yield Line(loc, xml, priority, lastmod, title, news_xml)
