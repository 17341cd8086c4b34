"""An audit from end to end: read the sitemaps into the state, crawl, and compare the two."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from sitemapcrawler import urls
from sitemapcrawler.audits import sample
from sitemapcrawler.audits.comparison import Comparison, Sitemaps
from sitemapcrawler.audits.crawl import audit_job, audit_run, crawl, named_origins, with_other_hosts
from sitemapcrawler.audits.discovery import blocked_files, discover, remote_file
from sitemapcrawler.audits.entrance import enter, robots_findings
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.freshness import LastmodChecks
from sitemapcrawler.audits.host import Host
from sitemapcrawler.audits.overview import Overview, Subject
from sitemapcrawler.audits.record import record_findings
from sitemapcrawler.audits.report import Report
from sitemapcrawler.audits.sitemaps import Listed, SitemapChecks
from sitemapcrawler.audits.tables import RunTables
from sitemapcrawler.audits.verdicts import Verdicts
from sitemapcrawler.http.start import RobotsFile
from sitemapcrawler.inputs.sitemaps import SitemapFile, page_locations, sitemap_file
from sitemapcrawler.inputs.tables_as_sitemaps import LeftOutRows, TableOptions
from sitemapcrawler.publish.guard import is_large_loss
from sitemapcrawler.records.visit import Source
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.processes import WorkerProcesses
from sitemapcrawler.runs.supervise import Watcher
from sitemapcrawler.sitemap.read.records import Kind
from sitemapcrawler.sitemap.values import meant_url
from sitemapcrawler.store.database import BATCH
from sitemapcrawler.store.listings import Listing, Listings
from sitemapcrawler.store.runs import UNLINKED_DEPTH, Run
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.text import counted

_SPOT_CHECK = "No link was followed, so links, unlinked or unlisted pages and soft 404s went unchecked."
_UNREAD = (
    "A sitemap was not read whole, so a page reported as unlisted may be in it, and no loss is measured."
)
_NONE_READ = "No sitemap could be read, so no page is reported as unlisted."


def audit(job: Job, sources: Sequence[str | Path], watch: Watcher | None = None) -> tuple[Report, list[str]]:
    """The report, and the names of the files that were read. With no source, sitemaps are looked for."""
    job = audit_job(job)
    given = [sitemap_file(source) for source in sources]
    with audit_run(job) as (run, workers):
        return _Audit(job, run).carry_out(given, workers, watch)


class _Audit:
    def __init__(self, job: Job, run: Run) -> None:
        self._options, self._job, self._run = job.options, job, run
        self._host, self._listings = Host(job), Listings(run)
        self._is_full = job.purpose is Purpose.AUDIT
        self._file_numbers: dict[str, int] = {}
        self._file_sizes = Counter[int]()
        self._named_origins: set[str] = set()
        self._batch: list[Listing] = []

    def carry_out(
        self, given: Sequence[SitemapFile], workers: WorkerProcesses, watch: Watcher | None
    ) -> tuple[Report, list[str]]:
        robots = enter(self._host, self._job, self._run.now)
        may_crawl = not robots.failure or "robots" in self._options.ignore
        report, sitemaps, inputs = self._read(given, robots, may_crawl)
        verdicts = None
        if may_crawl:
            findings, notes, verdicts = self._crawl_and_compare(sitemaps, workers, watch)
            report = replace(report, findings=tuple(filterfalse(verdicts.wall.explains, report.findings)))
        else:
            findings, notes = [], ["No page was crawled, since robots.txt could not be read."]
        findings = list(self._as_read([*report.findings, *findings]))
        files = [self._host.place_of(name) for name in sitemaps.files]
        if may_crawl:
            record_findings(self._run, findings, files)
        tables = RunTables(self._job, self._run.id, findings, files, verdicts)
        report = replace(report, findings=tuple(findings), notes=tuple(notes), tables=tables)
        if self._options.sample:
            report = replace(report, sampled_parts=tuple(part for part in tables.parts() if part.urls))
        return report, [*inputs, *self._options.known]

    @property
    def _table_options(self) -> TableOptions:
        return TableOptions(self._options.column, self._host.scope.root)

    def _read(
        self, given: Sequence[SitemapFile], robots: RobotsFile, may_crawl: bool
    ) -> tuple[Report, Sitemaps, list[str]]:
        """Read and check the sitemaps. The checks' memory is freed when this returns, before the crawl."""
        host, findings = self._host, robots_findings(robots)
        self._listings.clear()
        checks = SitemapChecks(host, self._run.now, on_entry=self._take)
        for file in given:
            source = remote_file(host, file.name) if file.is_remote else file
            source.table = self._table_options
            checks.check(source)
        if may_crawl and not given:
            findings += discover(host, robots, checks)
        self._store()
        if "robots" not in self._options.ignore:
            findings += blocked_files(host, robots, checks.files)
        findings += checks.findings()
        strays = {urls.absolute(each.url or "") or "" for each in findings if each.code == "loc-out-of-scope"}
        parts = self._file_numbers | {file.name: 0 for file in checks.files if file.kind is not Kind.INDEX}
        is_complete = checks.is_complete and bool(checks.files)
        overview = Overview(Subject.SITE, self._run.now)
        return (
            Report(host.scope.root, tuple(findings), len(checks.files), checks.entries, overview=overview),
            Sitemaps(list(parts), is_complete, is_complete or checks.entries > 0, strays),
            [host.place_of(file.name) for file in checks.files],
        )

    def _take(self, entry: Listed) -> None:
        file = self._file_numbers.setdefault(entry.file, len(self._file_numbers))
        self._file_sizes[file] += 1
        alternates = tuple((each.hreflang, self._address(each.href), each.line) for each in entry.alternates)
        dated = entry.lastmod_text, entry.lastmod_line
        self._batch.append(Listing(self._address(entry.url), entry.url, file, entry.line, *dated, alternates))
        if len(self._batch) == BATCH:
            self._store()

    def _address(self, url: str) -> str:
        """As the crawl would know a link to it."""
        address = self._host.scope.page_url(url, self._options.dropped_parameters)
        return address[: urls.MAX_URL_LENGTH + 1]

    def _store(self) -> None:
        batch, self._batch = self._batch, []
        if not batch:
            return
        self._listings.add(batch)
        addresses = [each.url for each in batch]
        alternates = [href for each in batch for _, href, _ in each.alternates]
        if self._options.host:
            self._named_origins.update(map(urls.origin, (*addresses, *alternates)))
        if not self._is_full:
            # Those on the site are requested if they are listed. The others are, if --host names their host.
            alternates = [href for href in alternates if href not in self._host.scope]
        if not self._options.sample:
            self._seed(addresses, Source.SITEMAP)
            self._seed(alternates)

    def _seed(self, addresses: Iterable[str], source: Source = Source.SEED) -> None:
        is_limited = self._options.max_depth is not None or self._options.max_pages is not None
        self._run.seed(addresses, UNLINKED_DEPTH if is_limited else 1, source)

    def _known_urls(self) -> tuple[set[str], list[str]]:
        """The URLs of ``--known``, and notes on the rows that had no URL."""
        known, notes = set[str](), list[str]()
        for source in self._options.known:
            left_out = LeftOutRows()
            for loc in page_locations(source, self._host, replace(self._table_options, on_left_out=left_out)):
                url = meant_url(loc, self._host.scope.root)
                if url:
                    known.add(self._address(url))
            notes += left_out.notes(source)
        return known, notes

    def _crawl_and_compare(
        self, sitemaps: Sitemaps, workers: WorkerProcesses, watch: Watcher | None
    ) -> tuple[list[Finding], list[str], Verdicts]:
        run, options = self._run, self._options
        baseline = run.site.state().baseline_run
        lastmods = LastmodChecks(run.now, Run.of(run.site, baseline)[0].now if baseline else None)
        known, notes = self._known_urls()
        self._seed(known)
        if options.sample:
            wanted = sample.shares(self._file_sizes, options.sample)
            self._seed(sample.choose(self._listings.all(), wanted, run.now.timestamp()))
        job, findings = with_other_hosts(self._job, self._host, named_origins(self._job, self._named_origins))
        location = crawl(job, run, workers, watch)
        verdicts = Verdicts(run, location, job, self._host.refused)
        comparison = Comparison(run, location.scope, sitemaps, verdicts, lastmods, known)
        findings += comparison.findings()
        if self._is_full:
            findings += self._dropped(sitemaps)
            self._listings.keep(sitemaps.is_complete)
        return findings, [*self._skipped_checks(sitemaps), *comparison.notes(), *notes], verdicts

    def _dropped(self, sitemaps: Sitemaps) -> Iterator[Finding]:
        lost, before, example = self._listings.loss()
        if sitemaps.is_complete and is_large_loss(lost, before):
            message = f"{lost:,} of the last audit's {counted(before, 'URL')} are gone, such as {example}"
            yield Finding("urls-dropped", None, None, self._host.scope.root, message)

    def _skipped_checks(self, sitemaps: Sitemaps) -> Iterator[str]:
        if not self._is_full:
            yield _SPOT_CHECK
        elif not sitemaps.has_entries:
            yield _NONE_READ
        elif not sitemaps.is_complete:
            yield _UNREAD

    def _as_read(self, findings: list[Finding]) -> Iterator[Finding]:
        """A finding names the staging file or the path that was read, and not its public address."""
        places = {name: self._host.place_of(name) for name in {each.file for each in findings} if name}
        for each in findings:
            if each.file and places[each.file] != each.file:
                yield replace(each, file=places[each.file])
            else:
                yield each
