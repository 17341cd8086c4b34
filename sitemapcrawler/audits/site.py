"""An audit from end to end: read the sitemaps into the state, crawl, and compare the two."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import filterfalse
from pathlib import Path

from sitemapcrawler import urls
from sitemapcrawler.audits import record, sample
from sitemapcrawler.audits.comparison import MAX_NOTES, Comparison
from sitemapcrawler.audits.crawl import audit_job, audit_run, crawl, named_origins, with_other_hosts
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.freshness import LastmodChecks
from sitemapcrawler.audits.host import Host, blocked_files, discover, enter, remote_file, robots_findings
from sitemapcrawler.audits.listed import Sitemaps
from sitemapcrawler.audits.report import Command, Report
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
from sitemapcrawler.store.database import BATCH, batches
from sitemapcrawler.store.findings import last_audited
from sitemapcrawler.store.listings import Listing, Listings
from sitemapcrawler.store.runs import UNLINKED_DEPTH, Run
from sitemapcrawler.store.sites import Purpose, Site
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
        self._unchecked_media = Counter[str]()
        self._whole_files: dict[str, bool] = {}
        self._has_all_files = False
        self._batch: list[Listing] = []

    def carry_out(
        self, given: Sequence[SitemapFile], workers: WorkerProcesses, watch: Watcher | None
    ) -> tuple[Report, list[str]]:
        run, host = self._run, self._host
        since, earlier = self._last_full_audit()
        robots = enter(host, self._job, run.now)
        may_crawl = not robots.failure or "robots" in self._options.ignore
        report, sitemaps = self._read(given, robots, may_crawl)
        verdicts, recheck = None, None
        if may_crawl:
            report, recheck = self._crawl_and_compare(report, sitemaps, earlier, workers, watch)
            recheck.unmade_checks = self._unmade_checks(bool(given), robots, recheck.verdicts)
            verdicts = recheck.verdicts
        else:
            report = replace(report, notes=("No page was crawled, since robots.txt could not be read.",))
        report = replace(report, findings=tuple(self._as_read(report.findings)), since=since)
        report = record.compared(report, earlier, recheck)
        files = [host.place_of(name) for name in sitemaps.files]
        record.record_findings(run, report.findings, files, report.unchecked if self._is_full else ())
        tables = RunTables(self._job, run.id, report.findings, files, verdicts)
        sampled = tuple(part for part in tables.parts() if part.urls) if self._options.sample else ()
        inputs = [*map(host.place_of, self._whole_files), *self._options.known]
        return replace(report, tables=tables, sampled_parts=sampled), inputs

    def _last_full_audit(self) -> tuple[datetime | None, list[Finding]]:
        """A spot check is compared with it too."""
        for site in Site.all(self._run.site.database):
            if site.root == self._run.site.root and site.purpose is Purpose.AUDIT:
                return last_audited(site), record.recorded_findings(site)
        return None, []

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
        self._whole_files = {file.name: file.name not in checks.unread for file in checks.files}
        # A list that is given in the sitemaps' place, such as an export, says nothing of what they hold.
        self._has_all_files = is_complete and (not given or any(file.index for file in checks.files))
        counts = len(checks.files), checks.entries
        return (
            Report(Command.AUDIT, host.scope.root, self._run.now, tuple(findings), *counts),
            Sitemaps(list(parts), is_complete, is_complete or checks.entries > 0, strays),
        )

    def _take(self, entry: Listed) -> None:
        file = self._file_numbers.setdefault(entry.file, len(self._file_numbers))
        self._file_sizes[file] += 1
        alternates = tuple((code, self._address(href), line) for code, href, line in entry.alternates)
        media = tuple((self._address(url), line) for url, line in entry.media)
        values = file, entry.line, entry.lastmod_text, entry.lastmod_line, alternates, media
        self._batch.append(Listing(self._address(entry.url), entry.url, *values))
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

    def _seed_media(self, job: Job, sampled: Container[str] | None) -> None:
        """Only on the site's host and on those of ``--host``."""
        hosts = {urls.authority(self._host.scope.root), *dict(job.other_hosts)}
        entries = (each for each in self._listings.with_media() if sampled is None or each.url in sampled)
        for batch in batches(url for entry in entries for url, _ in entry.media):
            self._seed((url for url in batch if urls.authority(url) in hosts), Source.MEDIA)
            self._unchecked_media.update(host for host in map(urls.authority, batch) if host not in hosts)

    def _crawl_and_compare(
        self,
        report: Report,
        sitemaps: Sitemaps,
        earlier: Sequence[Finding],
        workers: WorkerProcesses,
        watch: Watcher | None,
    ) -> tuple[Report, record.Recheck]:
        run, options = self._run, self._options
        baseline = run.site.state().baseline_run
        were_stale = {finding.url for finding in earlier if finding.code == "lastmod-stale"}
        lastmods = LastmodChecks(run.now, Run.of(run.site, baseline)[0].now if baseline else None, were_stale)
        known, notes = self._known_urls()
        self._seed(known)
        sampled = None
        if options.sample:
            entries = ((entry.file, entry.url) for entry in self._listings.all())
            sampled = sample.choose(
                entries, sample.shares(self._file_sizes, options.sample), run.now.timestamp()
            )
            self._seed(sampled)
        job, findings = with_other_hosts(self._job, self._host, named_origins(self._job, self._named_origins))
        self._seed_media(job, sampled)
        verdicts = Verdicts(run, crawl(job, run, workers, watch), job, self._host.file_facts)
        comparison = Comparison(run, options, sitemaps, verdicts, lastmods)
        findings = [
            *filterfalse(verdicts.wall.explains, report.findings),
            *findings,
            *comparison.findings(known),
        ]
        if self._is_full:
            findings += self._dropped(sitemaps)
            self._listings.keep(sitemaps.is_complete)
        notes = [*self._skipped_checks(sitemaps), *comparison.notes(), *notes]
        return replace(report, findings=tuple(findings), notes=tuple(notes)), self._recheck(
            verdicts, comparison
        )

    def _recheck(self, verdicts: Verdicts, comparison: Comparison) -> record.Recheck:
        blocked = verdicts.wall.blocked_files
        files = self._whole_files | dict.fromkeys(blocked, False)
        files |= {self._host.place_of(name): is_whole for name, is_whole in files.items()}
        has_all_files = self._has_all_files and self._is_full and not blocked
        has_all_pages = self._is_full and not comparison.cut_short
        return record.Recheck(self._run, verdicts, self._address, (), files, has_all_files, has_all_pages)

    def _unmade_checks(self, has_given_files: bool, robots: RobotsFile, verdicts: Verdicts) -> set[str]:
        signals = set[str](self._options.ignore)
        if robots.stand_in or robots.url in verdicts.wall.blocked_files:
            signals.add("robots")
        unmade = {code for signal in signals for code in record.NEEDING_SIGNAL.get(signal, ())}
        if has_given_files or not any(self._whole_files.values()):
            unmade |= record.NEEDING_DISCOVERY
        return unmade if self._is_full else unmade | record.NEEDING_LINKS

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
        for host, count in self._unchecked_media.most_common(MAX_NOTES):
            yield f"{counted(count, 'media file')} went unchecked on another host. Add --host {host}"

    def _as_read(self, findings: Sequence[Finding]) -> Iterator[Finding]:
        """A finding names the staging file or the path that was read, and not its public address."""
        places = {name: self._host.place_of(name) for name in {each.file for each in findings} if name}
        for each in findings:
            if each.file and places[each.file] != each.file:
                yield replace(each, file=places[each.file])
            else:
                yield each
