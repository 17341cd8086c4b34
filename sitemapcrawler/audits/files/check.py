"""The faults of sitemap files, with no page requested: all of ``check``, and the first step of ``audit``."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sitemapcrawler import urls
from sitemapcrawler.audits.files.entries import MediaChecks, ValueChecks, check_location, media_of
from sitemapcrawler.audits.files.hreflang import HreflangChecks, ListedAlternate, one_for_each_set
from sitemapcrawler.audits.finding import FileFindings, Finding, codes_of, health_of
from sitemapcrawler.audits.report import Command, Report, Tables
from sitemapcrawler.http.client import Fetcher, run_blocking
from sitemapcrawler.http.start import read_robots
from sitemapcrawler.inputs.sitemaps import SitemapFile, Walk
from sitemapcrawler.records.page import HTML_TYPES
from sitemapcrawler.records.tables import PartRow, UrlRow
from sitemapcrawler.robots import Robots
from sitemapcrawler.sitemap.entry import NEWS_NS
from sitemapcrawler.sitemap.read.records import Event, Fault, Kind, Record
from sitemapcrawler.sitemap.values import is_older, w3c_moment, web_url

MAX_ROBOTS_HOSTS = 50
MAX_FINDINGS_PER_FILE = 250_000
MAX_FINDING_CHARACTERS_PER_FILE = 50_000_000
# One file past a limit may be an accident. More of them would each cost seconds, and there can be 50,000.
MAX_REFUSED_FILES = 2

_DAMAGE = {"file-empty", "gzip-corrupt", "xml-malformed", "file-too-large"}


@dataclass(frozen=True, slots=True)
class Listed:
    """A usable entry for a page."""

    url: str
    """Normalised."""
    loc: str
    """As written."""
    file: str
    line: int
    """That of its ``loc``."""
    lastmod: str | None
    """If it is valid. As written, which tells a whole day from its first second."""
    lastmod_line: int
    alternates: tuple[ListedAlternate, ...]
    media: tuple[tuple[str, int], ...]


class SitemapChecks:
    """Give ``check`` each source, then ask for ``findings``. A file that several name is read once.

    ``on_entry`` gets each page once, with its first usable entry.
    """

    def __init__(
        self,
        fetcher: Fetcher,
        now: datetime,
        *,
        follow: bool = True,
        on_entry: Callable[[Listed], None] | None = None,
    ) -> None:
        self.files: list[SitemapFile] = []
        self.entries = 0
        self.unread: set[str] = set()
        """The files that were not read to their end."""
        self._now, self._on_entry = now, on_entry
        self._walk = Walk(fetcher, follow)
        self._submissions = Submissions(fetcher)
        self._hreflang = HreflangChecks()
        self._findings: list[Finding] = []
        self._refused_files = 0
        self._pages: set[str] = set()
        self._first_places: dict[str, tuple[str, int]] = {}

    def check(self, source: SitemapFile, *, is_guess: bool = False) -> bool:
        """Check a sitemap and the parts that it lists.

        False, with nothing reported, if the address is a guess and no sitemap is there.
        """
        for file, events in self._walk.files(source):
            findings = self._check_file(file, events)
            if is_guess and file is source and not _is_meant_as_sitemap(file, findings):
                self.unread.discard(file.name)
                return False
            self.files.append(file)
            self._findings += findings
            if self._refused_files >= MAX_REFUSED_FILES and file.index:
                message = "Checking stopped: several files are past the limits. No further part was read."
                self._findings.append(Finding("file-too-large", source.name, None, None, message))
                break
        self._first_places.clear()
        return True

    def findings(self) -> list[Finding]:
        return [*self._findings, *one_for_each_set(self._hreflang.unreturned(self._pages))]

    def _check_file(self, file: SitemapFile, events: Iterator[Event]) -> list[Finding]:
        findings = FileFindings(file.name)
        values, media = ValueChecks(findings, self._now), MediaChecks(findings, self._now)
        scope: tuple[str, ...] = ()
        for event in events:
            if isinstance(event, Record):
                url, lastmod = check_location(event, findings), values.check(event)
                if url and not url.startswith(scope) and not self._submissions.cover(url, file):
                    message = f"A sitemap at {file.location} covers only {scope[0]}"
                    findings.add("loc-out-of-scope", event.line_of("loc"), event.loc, message)
                if file.kind is not Kind.INDEX:
                    self._check_page(event, url, lastmod, findings, media)
            elif isinstance(event, Fault):
                self._note_fault(event, file, findings)
            else:
                scope = directories(file)
            if len(findings) > MAX_FINDINGS_PER_FILE or findings.characters > MAX_FINDING_CHARACTERS_PER_FILE:
                self._note_fault(_too_many(findings, event.line), file, findings)
                break
        if file.kind is not Kind.INDEX:
            values.check_variety()
        return [*findings, *_check_serving(file, values.newest)]

    def _note_fault(self, fault: Fault, file: SitemapFile, findings: FileFindings) -> None:
        if fault.final:
            self.unread.add(file.name)
        self._refused_files += fault.refusal
        if fault.code != "sitemap-unreachable":
            findings.add(fault.code, fault.line, fault.loc, fault.message)
        elif not fault.loc:  # Else it is a part with an unusable loc, which has its own finding.
            findings.append(about_file(fault.code, file, fault.message))

    def _check_page(
        self,
        record: Record,
        url: str | None,
        lastmod: datetime | None,
        findings: FileFindings,
        media: MediaChecks,
    ) -> None:
        self.entries += 1
        alternates: tuple[ListedAlternate, ...] = ()
        if record.extensions:
            media.check(record, url)
            alternates = self._hreflang.check(record, url, findings)
        if not url:
            return
        line = record.line_of("loc")
        place = findings.file, line
        first = self._first_places.setdefault(_identity(record, url), place)
        if first is not place:
            where = "on" if first[0] == findings.file else f"in {first[0]},"
            message = f"The URL is listed already, {where} line {first[1]}."
            findings.add("loc-duplicate", line, record.loc, message)
        elif url not in self._pages:
            self._pages.add(url)
            if self._on_entry:
                dated = record.lastmod if lastmod else None, record.line_of("lastmod")
                extensions = alternates, tuple(media_of(record))
                self._on_entry(Listed(url, record.loc or url, findings.file, line, *dated, *extensions))


def _too_many(findings: FileFindings, line: int | None) -> Fault:
    cause = f"the file's faulty entries have over {MAX_FINDING_CHARACTERS_PER_FILE:,} characters"
    if len(findings) > MAX_FINDINGS_PER_FILE:
        cause = f"the file has over {MAX_FINDINGS_PER_FILE:,} findings"
    return Fault("file-too-large", line, f"Checking stopped: {cause}.", final=True, refusal=True)


def _is_meant_as_sitemap(file: SitemapFile, findings: list[Finding]) -> bool:
    is_damaged = file.media_type not in HTML_TYPES and any(finding.code in _DAMAGE for finding in findings)
    return file.kind is not None or is_damaged


def _identity(record: Record, url: str) -> str:
    """A news entry may repeat an ordinary one, and a fragment has a finding of its own."""
    if record.extensions and any(element.namespace == NEWS_NS for element in record.extensions):
        url = f"news {url}"
    _, mark, fragment = (record.loc or "").partition("#")
    return url + mark + fragment


def directories(file: SitemapFile) -> tuple[str, ...]:
    """What a URL may start with; anything, if the file's place is unknown."""
    if not file.location:
        return ("",)
    return tuple(urls.directory(url) for url in (file.location, file.redirected_to) if url)


class Submissions:
    """A sitemap may list the URLs of any host whose robots.txt names it. That is fetched when needed."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._named: dict[str, set[str | None]] = {}

    def cover(self, url: str, file: SitemapFile) -> bool:
        origin = urls.origin(url)
        if origin not in self._named and len(self._named) < MAX_ROBOTS_HOSTS:
            self._named[origin] = self._sitemaps_of(origin) - {None}
        named = self._named.get(origin, ())
        return any(each.location in named or each.redirected_to in named for each in (file, *file.indexes))

    def _sitemaps_of(self, origin: str) -> set[str | None]:
        robots = run_blocking(read_robots(origin, self._fetcher.send))
        return {web_url(value) for _, value in Robots(robots.content).sitemaps}


def about_file(code: str, file: SitemapFile, message: str, field: str = "loc") -> Finding:
    """A finding about a whole file. That of a part is placed at its entry in the index."""
    if file.index and file.listing:
        return Finding(code, file.index.name, file.listing.line_of(field), file.listing.loc, message)
    return Finding(code, file.name, None, file.name, message)


def _check_serving(file: SitemapFile, newest_lastmod: str | None) -> Iterator[Finding]:
    if file.redirected_to:
        yield about_file("sitemap-redirected", file, f"The sitemap redirects to {file.redirected_to}")
    if file.kind and file.media_type in HTML_TYPES:
        message = f"The sitemap is served as {file.media_type}."
        yield Finding("sitemap-content-type", file.name, None, file.name, message)
    if not file.listing:
        return
    if file.kind is Kind.INDEX:
        yield about_file("index-nested", file, "The part is itself an index.")
    elif newest_lastmod and is_older(file.listing.lastmod or "", newest_lastmod):
        message = f"The index says {file.listing.lastmod}, and the part has an entry of {newest_lastmod}."
        yield about_file("index-lastmod-stale", file, message, "lastmod")


@dataclass(frozen=True)
class EntryTables(Tables):
    """A URL is healthy here if its entry is."""

    entries: Sequence[Listed]

    def urls(self) -> Iterator[UrlRow]:
        for entry in self.entries:
            found, lastmod = self._index.about(entry.url, entry.loc), w3c_moment(entry.lastmod or "")
            health = health_of(found, is_checked=True)
            yield UrlRow(entry.url, entry.file, health, lastmod=lastmod, findings=codes_of(found))

    def parts(self) -> Iterator[PartRow]:
        return self._index.part_rows(self.files, ((row.part or "", row.health, True) for row in self.urls()))


def check_sitemap(
    source: SitemapFile, fetcher: Fetcher, now: datetime, *, follow: bool, keeps_urls: bool
) -> tuple[Report, list[str]]:
    """The report, and the local files that were read. It has tables only with ``keeps_urls``."""
    entries: list[Listed] = []
    checks = SitemapChecks(fetcher, now, follow=follow, on_entry=entries.append if keeps_urls else None)
    checks.check(source)
    findings = tuple(checks.findings())
    report = Report(Command.CHECK, source.name, now, findings, len(checks.files), checks.entries)
    if keeps_urls:
        parts = [file.name for file in checks.files if file.kind is not Kind.INDEX]
        report = replace(report, tables=EntryTables(findings, parts, entries))
    return report, [file.name for file in checks.files if not file.is_remote]
