"""An audit from end to end: read the sitemaps into the state, crawl, and compare the two."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from sitemapcrawler import urls
from sitemapcrawler.audits.files.check import Listed, SitemapChecks
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.report import Command, Report
from sitemapcrawler.audits.site import sample
from sitemapcrawler.audits.site.comparison import Comparison, notes_on_other_hosts
from sitemapcrawler.audits.site.crawl import audit_job, audit_run, crawl, named_origins, with_other_hosts
from sitemapcrawler.audits.site.host import Host, blocked_files, discover, enter, remote_file, robots_findings
from sitemapcrawler.audits.site.listed import Sitemaps
from sitemapcrawler.audits.site.record import Recheck, compared, record_findings, recorded_findings
from sitemapcrawler.audits.site.tables import RunTables
from sitemapcrawler.audits.site.verdicts import Verdicts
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
from sitemapcrawler.store.database import BATCH, batches
from sitemapcrawler.store.findings import last_audited
from sitemapcrawler.store.listings import Listing, Listings
from sitemapcrawler.store.runs import UNLINKED_DEPTH, Run
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.text import counted

_SPOT_CHECK = "No link was followed, so links, unlinked or unlisted pages and soft 404s went unchecked."
_UNREAD = (
    "A sitemap was not read whole, so a page reported as unlisted may be in it, and no loss is measured."
)
_NOT_CRAWLED = "No page was crawled, since robots.txt could not be read."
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
        self._known: set[str] = set()
        self._host_findings: list[Finding] = []
        self._notes: list[str] = []
        self._batch: list[Listing] = []

    def carry_out(
        self, given: Sequence[SitemapFile], workers: WorkerProcesses, watch: Watcher | None
    ) -> tuple[Report, list[str]]:
        run, host = self._run, self._host
        # A spot check too is compared with the last full audit.
        audited = run.site.beside(Purpose.AUDIT)
        since, earlier = (last_audited(audited), recorded_findings(audited)) if audited else (None, [])
        robots = enter(host, self._job, run.now)
        may_crawl = not robots.failure or "robots" in self._options.ignore
        report, sitemaps = self._read(given, robots, may_crawl)
        verdicts, recheck = None, None
        if may_crawl:
            verdicts = self._crawl(workers, watch)
            comparison = Comparison(run, self._options, sitemaps, verdicts, earlier)
            report = self._with_pages(report, sitemaps, verdicts, comparison)
            recheck = Recheck(run, host, sitemaps, verdicts, bool(comparison.cut_short))
        report = compared(
            replace(report, findings=self._as_read(report.findings), since=since), earlier, recheck
        )
        files = [host.place_of(name) for name in sitemaps.files]
        record_findings(run, report.findings, files, report.unchecked if self._is_full else ())
        tables = RunTables(report.findings, files, self._job, run.id, verdicts)
        sampled = tuple(part for part in tables.parts() if part.urls) if self._options.sample else ()
        inputs = [*map(host.place_of, sitemaps.is_whole), *self._options.known]
        return replace(report, tables=tables, sampled_parts=sampled), inputs

    @property
    def _table_options(self) -> TableOptions:
        return TableOptions(self._options.column, self._host.scope.root)

    def _read(
        self, given: Sequence[SitemapFile], robots: RobotsFile, may_crawl: bool
    ) -> tuple[Report, Sitemaps]:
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
        is_complete = bool(checks.files) and not checks.unread
        sitemaps = Sitemaps(
            files=list(parts),
            is_complete=is_complete,
            has_entries=is_complete or checks.entries > 0,
            out_of_scope=strays,
            is_whole={file.name: file.name not in checks.unread for file in checks.files},
            are_given=bool(given),
            has_index=any(file.index for file in checks.files),
        )
        report = Report(
            Command.AUDIT,
            host.scope.root,
            self._run.now,
            tuple(findings),
            files=len(checks.files),
            entries=checks.entries,
            notes=() if may_crawl else (_NOT_CRAWLED,),
        )
        return report, sitemaps

    def _take(self, entry: Listed) -> None:
        file = self._file_numbers.setdefault(entry.file, len(self._file_numbers))
        self._file_sizes[file] += 1
        alternates = tuple((code, self._host.address_of(href), line) for code, href, line in entry.alternates)
        media = tuple((self._host.address_of(url), line) for url, line in entry.media)
        values = file, entry.line, entry.lastmod, entry.lastmod_line, alternates, media
        self._batch.append(Listing(self._host.address_of(entry.url), entry.url, *values))
        if len(self._batch) == BATCH:
            self._store()

    def _store(self) -> None:
        batch, self._batch = self._batch, []
        if not batch:
            return
        self._listings.add(batch)
        addresses = [each.url for each in batch]
        alternates = [href for each in batch for _, href, _ in each.alternates]
        if self._options.host:
            media = (url for each in batch for url, _ in each.media)
            self._named_origins.update(map(urls.origin, (*addresses, *alternates, *media)))
        if not self._is_full:
            # Those on the site are requested if they are listed. The others are, if --host names their host.
            alternates = [href for href in alternates if href not in self._host.scope]
        if not self._options.sample:
            self._seed(addresses, Source.SITEMAP)
            self._seed(alternates)

    def _seed(self, addresses: Iterable[str], source: Source = Source.SEED) -> None:
        is_limited = self._options.max_depth is not None or self._options.max_pages is not None
        self._run.seed(addresses, UNLINKED_DEPTH if is_limited else 1, source)

    def _seed_known(self) -> None:
        for source in self._options.known:
            left_out = LeftOutRows()
            for loc in page_locations(source, self._host, replace(self._table_options, on_left_out=left_out)):
                url = meant_url(loc, self._host.scope.root)
                if url:
                    self._known.add(self._host.address_of(url))
            self._notes += left_out.notes(source)
        self._seed(self._known)

    def _seed_media(self, sampled: Container[str] | None) -> None:
        """Only on the site's host and on those of ``--host``."""
        hosts = {urls.authority(self._host.scope.root), *dict(self._job.other_hosts)}
        unchecked = Counter[str]()
        entries = (each for each in self._listings.with_media() if sampled is None or each.url in sampled)
        for batch in batches(url for entry in entries for url, _ in entry.media):
            self._seed((url for url in batch if urls.authority(url) in hosts), Source.MEDIA)
            unchecked.update(host for host in map(urls.authority, batch) if host not in hosts)
        self._notes += notes_on_other_hosts(unchecked, "media file")

    def _crawl(self, workers: WorkerProcesses, watch: Watcher | None) -> Verdicts:
        self._seed_known()
        sampled = None
        if self._options.sample:
            wanted = sample.shares(self._file_sizes, self._options.sample)
            entries = ((entry.file, entry.url) for entry in self._listings.all())
            sampled = sample.choose(entries, wanted, self._run.now.timestamp())
            self._seed(sampled)
        origins = named_origins(self._job, self._named_origins)
        self._job, self._host_findings = with_other_hosts(self._job, self._host, origins)
        self._seed_media(sampled)
        return Verdicts(
            self._run, crawl(self._job, self._run, workers, watch), self._job, self._host.file_facts
        )

    def _with_pages(
        self, report: Report, sitemaps: Sitemaps, verdicts: Verdicts, comparison: Comparison
    ) -> Report:
        findings = list(filterfalse(verdicts.wall.explains, report.findings))
        findings += (*self._host_findings, *comparison.findings(self._known))
        if self._is_full:
            findings += self._dropped(sitemaps)
            self._listings.keep(sitemaps.is_complete)
        notes = (*self._skipped_checks(sitemaps), *comparison.notes(), *self._notes)
        return replace(report, findings=tuple(findings), notes=notes)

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

    def _as_read(self, findings: Sequence[Finding]) -> tuple[Finding, ...]:
        """A finding names the staging file or the path that was read, and not its public address."""
        places = {name: name and self._host.place_of(name) for name in {each.file for each in findings}}
        return tuple(replace(each, file=places[each.file]) for each in findings)
