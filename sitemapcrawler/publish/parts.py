"""The XML files: the parts, the news sitemap and the entry point."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, count, groupby, islice
from operator import attrgetter
from typing import NamedTuple

from sitemapcrawler.dates import w3c
from sitemapcrawler.errors import RefusedError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.folder import OutputFolder
from sitemapcrawler.publish.state import Layout, url_set
from sitemapcrawler.records.summary import Tally
from sitemapcrawler.sitemap.limits import MAX_NEWS_PER_FILE, MAX_URLS_PER_FILE
from sitemapcrawler.sitemap.write import writer
from sitemapcrawler.sitemap.write.split import (
    ENTRY_POINT,
    ROOT_SECTION,
    Range,
    Splitter,
    first_folder,
    part_name,
    section_of,
)
from sitemapcrawler.sitemap.write.writer import Limits, Line
from sitemapcrawler.text import counted


class _Part(NamedTuple):
    section: str
    number: int
    lines: list[Line]


class XmlFiles:
    def __init__(
        self, folder: OutputFolder, options: Options, now: datetime, before: Layout, ending: bytes
    ) -> None:
        """``ending`` is a comment for the end of the entry point."""
        self._ending = ending
        self.layout = Layout()
        self._folder = folder
        self._options = options
        self._now = w3c(now)
        self._before = before
        self._limits = Limits(options.max_urls_per_file, options.max_bytes_per_file)
        self._suffix = ".xml.gz" if options.gzip else ".xml"
        self._news: list[Line] = []
        self._index: list[tuple[str, str]] = []

    def write(self, lines: Iterable[Line]) -> None:
        parts = self._parts(self._fitting(lines))
        first = list(islice(parts, 2))
        if not first:
            causes = " ".join(self._folder.warnings)
            raise RefusedError(f"Nothing was published: there is no URL to list. {causes}".strip())
        room = Limits(self._limits.urls, self._limits.size - len(self._ending))
        if len(first) == 1 and not self._news and not self._options.gzip and room.fit(first[0].lines):
            self._remember(first[0]._replace(number=1))
            self._write_urlset(ENTRY_POINT, first[0].lines)
            return
        parts = chain(iter(first), parts)
        del first  # So that two files' worth of lines can be freed.
        for part in parts:
            self._remember(part)
            self._write_part(part_name(part.section, part.number, self._suffix), part.lines)
        self._write_news()
        self._folder.write(
            ENTRY_POINT, writer.index(ENTRY_POINT, self._index, self.layout.comment) + self._ending
        )

    def _fitting(self, lines: Iterable[Line]) -> Iterator[Line]:
        """The lines, each trimmed to fit in a file. News articles are collected on the way."""
        surely_fits = self._limits.size - writer.MAX_FRAME_BYTES
        too_large = Tally()
        for line in lines:
            if line.news_xml and "news" in self._options.with_:
                article = Line(line.loc, line.news_xml, lastmod=line.lastmod)
                if self._limits.fit([article]):
                    self._news.append(article)
                else:
                    too_large.add(line.loc)
            if len(line.xml) <= surely_fits or self._limits.fit([line]):
                yield line
                continue
            too_large.add(line.loc)
            shorter = self._limits.trimmed(line)
            if shorter:
                yield shorter
        if too_large.count:
            self._folder.warnings.append(
                f"No file of {self._limits.size:,} bytes can hold {counted(too_large.count, 'page')}, such "
                f"as {too_large.example}. Images, videos and alternates were dropped until the rest fitted. "
                "A page that still did not fit was left out. Raise --max-bytes-per-file."
            )

    def _parts(self, lines: Iterator[Line]) -> Iterator[_Part]:
        """Sorted by URL, a folder's pages come together, while the root's come in between."""
        root = self._splitter(ROOT_SECTION)
        for section, pages in self._sections(lines):
            if section == ROOT_SECTION:
                splitter = root
            else:
                splitter = self._splitter(section)
            for line in pages:
                if splitter.add(line):
                    yield _Part(section, *splitter.cut())
            if splitter is not root:
                yield from (_Part(section, *part) for part in splitter.finish())
        yield from (_Part(ROOT_SECTION, *part) for part in root.finish())

    def _sections(self, lines: Iterator[Line]) -> Iterator[tuple[str, Iterator[Line]]]:
        if self._options.split != "section":
            yield ROOT_SECTION, lines
            return
        for folder, pages in groupby(lines, lambda line: first_folder(line.loc, self._folder.root)):
            first = list(islice(pages, 2))
            if folder and len(first) > 1:
                section = section_of(folder)
            else:
                section = ROOT_SECTION
            yield section, chain(first, pages)  # noqa: B031

    def _splitter(self, section: str) -> Splitter:
        def is_free(number: int) -> bool:
            return self._folder.is_free(part_name(section, number, self._suffix))

        earlier = self._before.ranges.get(section, [])
        taken = {known.number for known in earlier}
        unused = (number for number in count(1) if number not in taken and is_free(number))
        ranges = []
        for known in earlier:
            if is_free(known.number):
                ranges.append(known)
            else:
                ranges.append(Range(known.first, next(unused)))
        return Splitter(self._limits, ranges, unused)

    def _remember(self, part: _Part) -> None:
        self.layout.ranges.setdefault(part.section, []).append(Range(part.lines[0].loc, part.number))

    def _write_news(self) -> None:
        limits = Limits(min(self._limits.urls, MAX_NEWS_PER_FILE), self._limits.size)
        names = self._folder.free_names("sitemap-news", self._suffix)
        while self._news:
            fitting = limits.count_that_fit(self._news)
            self._write_part(next(names), self._news[:fitting], "news")
            del self._news[:fitting]

    def _write_part(self, name: str, lines: list[Line], kind: str = "") -> None:
        if len(self._index) == MAX_URLS_PER_FILE:
            raise RefusedError(
                f"Nothing was published: the sitemap needs more than the {MAX_URLS_PER_FILE:,} parts that "
                "an index may list. Raise --max-urls-per-file or --max-bytes-per-file, or use --split auto."
            )
        since = self._write_urlset(name, lines, kind)
        newest = max(since, *map(attrgetter("lastmod"), lines))
        self._index.append((self._folder.root + name, newest))

    def _write_urlset(self, name: str, lines: list[Line], kind: str = "") -> str:
        """Gives the time of the last recrawl that added or removed one of the file's URLs."""
        by_priority = sorted(lines, key=attrgetter("priority"), reverse=True)
        content = writer.urlset(name, map(attrgetter("xml"), by_priority))
        if name == ENTRY_POINT:
            content += self._ending
        if name.endswith(".gz"):
            content = writer.gzipped(content)
        self._folder.write(name, content, len(lines))
        key = kind + url_set(map(attrgetter("loc"), lines))
        since = ""
        if self._before.url_sets:
            since = self._before.url_sets.get(key, self._now)
        # A run under a wrong clock may have left a time in the future.
        since = min(since, self._now)
        self.layout.url_sets[key] = since
        return since
