"""The faults of sitemap files, with no page requested: all of ``check``, and the first step of ``audit``."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial

from sitemapcrawler import urls
from sitemapcrawler.audits.files.entries import EntryChecks, media_of
from sitemapcrawler.audits.files.hreflang import HreflangChecks, ListedAlternate, one_for_each_set
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.report import Command, Report, Tables
from sitemapcrawler.http.client import Fetcher, run_blocking
from sitemapcrawler.http.start import read_robots
from sitemapcrawler.inputs.sitemaps import SitemapFile, Walk
from sitemapcrawler.records.page import HTML_TYPES
from sitemapcrawler.records.tables import Listing
from sitemapcrawler.robots import Robots
from sitemapcrawler.sitemap.entry import NEWS_NS
from sitemapcrawler.sitemap.read.records import Event, Fault, Kind, Record
from sitemapcrawler.sitemap.values import is_older, web_url

GOOGLEBOT = "googlebot"
MAX_ROBOTS_HOSTS = 50
MAX_FINDINGS_PER_FILE = 250_000
MAX_CHARACTERS_PER_FILE = 50_000_000
# One file past a limit may be an accident. More of them would each cost seconds, and there can be 50,000.
MAX_REFUSED_FILES = 2

_DAMAGE = {"file-empty", "gzip-corrupt", "xml-malformed", "file-too-large"}


@dataclass
class Sitemaps:
    """The files that were read, and what was found in them."""

    files: list[SitemapFile] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    """The names of those that are no index. A listing gives its file by its place here."""
    unread: set[str] = field(default_factory=set)
    """The names of those that were not read to their end."""
    entries: int = 0
    findings: list[Finding] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return bool(self.files) and not self.unread

    def finding(self, code: str, entry: Listing, message: str, *others: str, line: int = 0) -> Finding:
        """``others`` are the pages that it depends on."""
        file = self.parts[entry.file]
        return Finding(code, file, line or entry.line, entry.loc, message, depends_on=others)


class SitemapChecks:
    """Give ``check`` each source, then ``finish``. A file that several name is read once.

    ``on_entries`` gets the pages of each file that no earlier entry lists.
    """

    def __init__(
        self,
        fetcher: Fetcher,
        now: datetime,
        on_entries: Callable[[list[Listing]], None] | None = None,
        follow: bool = True,
    ) -> None:
        self.sitemaps = Sitemaps()
        self.robots: dict[str, Robots] = {}
        """By origin, as Googlebot reads it. Each is fetched when it is needed."""
        self._fetcher, self._now, self._on_entries = fetcher, now, on_entries
        self._walk = Walk(fetcher, follow)
        self._hreflang = HreflangChecks()
        self._refused_files = 0
        self._pages: set[str] = set()
        self._first_places: dict[str, tuple[str, int]] = {}
        self._listings: list[Listing] = []

    def check(self, source: SitemapFile, *, is_guess: bool = False) -> bool:
        """Check a sitemap and the parts that it lists.

        False, with nothing reported, if the address is a guess and no sitemap is there.
        """
        sitemaps = self.sitemaps
        for file, events in self._walk.files(source):
            findings = self._check_file(file, events)
            if is_guess and file is source and not _is_meant_as_sitemap(file, findings):
                sitemaps.unread.discard(file.name)
                return False
            sitemaps.files.append(file)
            sitemaps.findings += findings
            if file.kind is not Kind.INDEX:
                sitemaps.parts.append(file.name)
            if self._on_entries:
                self._on_entries(self._listings)
                self._listings = []
            if self._refused_files >= MAX_REFUSED_FILES and file.index:
                message = "Checking stopped: several files are past the limits. No further part was read."
                sitemaps.findings.append(Finding("file-too-large", source.name, None, None, message))
                break
        self._first_places.clear()
        return True

    def finish(self) -> Sitemaps:
        self.sitemaps.findings += one_for_each_set(self._hreflang.unreturned(self._pages))
        return self.sitemaps

    def robots_of(self, origin: str) -> Robots:
        if origin not in self.robots and len(self.robots) < MAX_ROBOTS_HOSTS:
            file = run_blocking(read_robots(origin, self._fetcher.send))
            self.robots[origin] = Robots(file.content, GOOGLEBOT)
        return self.robots.get(origin) or Robots(b"")

    def _is_submitted(self, file: SitemapFile, origin: str) -> bool:
        """A sitemap may list the URLs of any host whose robots.txt names it."""
        named = {web_url(value) for _, value in self.robots_of(origin).sitemaps} - {None}
        return any(each.location in named or each.redirected_to in named for each in (file, *file.indexes))

    def _check_file(self, file: SitemapFile, events: Iterator[Event]) -> list[Finding]:
        checks, is_submitted_at = EntryChecks(file.name, self._now), cache(partial(self._is_submitted, file))
        scope: tuple[str, ...] = ()
        for event in events:
            if isinstance(event, Record):
                url, lastmod = checks.check_location(event), checks.check_values(event)
                if url and not url.startswith(scope) and not is_submitted_at(urls.origin(url)):
                    message = f"A sitemap at {file.location} covers only {scope[0]}"
                    checks.add("loc-out-of-scope", event.line_of("loc"), event.loc, message)
                if file.kind is not Kind.INDEX:
                    self._check_page(event, url, lastmod, checks)
            elif isinstance(event, Fault):
                self._note_fault(event, file, checks)
            else:
                scope = file.directories
                continue
            if len(checks.findings) > MAX_FINDINGS_PER_FILE or checks.characters > MAX_CHARACTERS_PER_FILE:
                self._note_fault(_too_many(checks.findings, event.line), file, checks)
                break
        if file.kind is not Kind.INDEX:
            checks.check_variety()
        return [*checks.findings, *_check_serving(file, checks.newest_lastmod())]

    def _note_fault(self, fault: Fault, file: SitemapFile, checks: EntryChecks) -> None:
        if fault.final:
            self.sitemaps.unread.add(file.name)
        self._refused_files += fault.refusal
        if fault.code != "sitemap-unreachable":
            checks.add(fault.code, fault.line, fault.loc, fault.message)
        elif not fault.loc:  # Else it is a part with an unusable loc, which has its own finding.
            checks.findings.append(about_file(fault.code, file, fault.message))

    def _check_page(self, record: Record, url: str | None, lastmod: str | None, checks: EntryChecks) -> None:
        self.sitemaps.entries += 1
        alternates: tuple[ListedAlternate, ...] = ()
        if record.extensions:
            checks.check_media(record, url)
            alternates = self._hreflang.check(record, url, checks)
        if not url:
            return
        line = record.line_of("loc")
        place = checks.file, line
        first = self._first_places.setdefault(_identity(record, url), place)
        if first is not place:
            where = "on" if first[0] == checks.file else f"in {first[0]},"
            message = f"The URL is listed already, {where} line {first[1]}."
            checks.add("loc-duplicate", line, record.loc, message)
        elif url not in self._pages:
            self._pages.add(url)
            if self._on_entries:
                values = lastmod, record.line_of("lastmod"), alternates, tuple(media_of(record))
                self._listings.append(Listing(url, url, len(self.sitemaps.parts), line, *values))


def _too_many(findings: list[Finding], line: int | None) -> Fault:
    cause = f"the file's faulty entries have over {MAX_CHARACTERS_PER_FILE:,} characters"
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


def check_sitemap(
    source: SitemapFile, fetcher: Fetcher, now: datetime, *, follow: bool, keeps_urls: bool
) -> tuple[Report, list[str]]:
    """The report, and the local files that were read. It has tables only with ``keeps_urls``."""
    entries: list[Listing] = []
    checks = SitemapChecks(fetcher, now, entries.extend if keeps_urls else None, follow)
    checks.check(source)
    read = checks.finish()
    findings = tuple(read.findings)
    tables = Tables(findings, read.parts, entries=entries) if keeps_urls else None
    report = Report(Command.CHECK, source.name, now, findings, len(read.files), read.entries, tables=tables)
    return report, [file.name for file in read.files if not file.is_remote]
