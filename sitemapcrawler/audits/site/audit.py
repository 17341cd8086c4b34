"""An audit from end to end: read the sitemaps into the state, crawl, and compare the two."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from sitemapcrawler import urls
from sitemapcrawler.audits.report import Command, Report
from sitemapcrawler.audits.site import sample
from sitemapcrawler.audits.site.comparison import Comparison, notes_on_other_hosts
from sitemapcrawler.audits.site.crawl import audit_job, audit_run, crawl, named_origins, with_other_hosts
from sitemapcrawler.audits.site.discovery import read_sitemaps
from sitemapcrawler.audits.site.host import Host
from sitemapcrawler.audits.site.record import Recheck, compared, record_findings, recorded_findings
from sitemapcrawler.audits.site.tables import RunTables
from sitemapcrawler.audits.site.verdicts import Verdicts
from sitemapcrawler.inputs.sitemaps import page_records, sitemap_file
from sitemapcrawler.inputs.tables_as_sitemaps import TableOptions
from sitemapcrawler.records.tables import Listing
from sitemapcrawler.records.visit import Source
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.supervise import Watcher
from sitemapcrawler.sitemap.values import meant_url
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.findings import last_audited
from sitemapcrawler.store.listings import Listings
from sitemapcrawler.store.runs import UNLINKED_DEPTH, Run
from sitemapcrawler.store.sites import Purpose

_NOT_CRAWLED = "No page was crawled, since robots.txt could not be read."


def audit(job: Job, sources: Sequence[str | Path], watch: Watcher | None = None) -> tuple[Report, list[str]]:
    """The report, and the names of the files that were read. With no source, sitemaps are looked for."""
    job = audit_job(job)
    given = [sitemap_file(source) for source in sources]
    with audit_run(job) as (run, workers):
        # A spot check too is compared with the last full audit.
        audited = run.site.beside(Purpose.AUDIT)
        since, earlier = (last_audited(audited), recorded_findings(audited)) if audited else (None, [])

        host = Host(job)
        host.enter(run.now)
        Listings(run).clear()
        seeds = _Seeds(host, run)
        sitemaps = read_sitemaps(host, given, run.now, seeds.add_listed)

        findings, notes, verdicts, recheck = sitemaps.findings, [_NOT_CRAWLED], None, None
        if host.may_crawl:
            known, sampled = seeds.add_known(), seeds.add_sample()
            job, host_findings = with_other_hosts(job, host, named_origins(job, seeds.origins))
            seeds.add_media(sampled, dict(job.other_hosts))
            verdicts = Verdicts(run, crawl(job, run, workers, watch), job, host.file_facts)
            comparison = Comparison(sitemaps, verdicts, earlier)
            findings = [finding for finding in findings if not verdicts.wall.explains(finding)]
            findings += (*host_findings, *comparison.findings(known))
            notes = [*comparison.notes(), *seeds.notes]
            recheck = Recheck(host, sitemaps, verdicts, bool(given), bool(comparison.cut_short))
            if job.purpose is Purpose.AUDIT:
                verdicts.listings.keep(sitemaps.is_complete)

        # A finding names the staging file or the path that was read, and not its public address.
        places = {name: name and host.place_of(name) for name in {each.file for each in findings}}
        placed = tuple(replace(each, file=places[each.file]) for each in findings)
        counts = len(sitemaps.files), sitemaps.entries
        report = Report(Command.AUDIT, host.scope.root, run.now, placed, *counts)
        report = compared(replace(report, notes=tuple(notes), since=since), earlier, recheck)

        parts = list(map(host.place_of, sitemaps.parts))
        record_findings(run, report.findings, parts, report.unchecked if job.purpose is Purpose.AUDIT else ())
        tables = RunTables(report.findings, parts, job, run.id, verdicts)
        sampled_parts = tuple(part for part in tables.parts() if part.urls) if job.options.sample else ()
    inputs = [*(host.place_of(file.name) for file in sitemaps.files), *job.options.known]
    return replace(report, tables=tables, sampled_parts=sampled_parts), inputs


class _Seeds:
    """Queues what the audit requests whether or not a link leads there."""

    def __init__(self, host: Host, run: Run) -> None:
        self._host, self._options, self._run, self._listings = host, host.options, run, Listings(run)
        self.origins: set[str] = set()
        """With ``--host``, those that the sitemaps name."""
        self.notes: list[str] = []

    def add_listed(self, entries: list[Listing]) -> None:
        for batch in batches(map(self._as_crawled, entries)):
            self._listings.add(batch)
            addresses = [each.url for each in batch]
            alternates = [href for each in batch for _, href, _ in each.alternates]
            if self._options.host:
                media = (url for each in batch for url, _ in each.media)
                self.origins.update(map(urls.origin, (*addresses, *alternates, *media)))
            if self._options.is_spot_check:
                # Those on the site are requested if they are listed, and the others if --host names theirs.
                alternates = [href for href in alternates if href not in self._host.scope]
            if not self._options.sample:
                self._add(addresses, Source.SITEMAP)
                self._add(alternates)

    def _as_crawled(self, entry: Listing) -> Listing:
        address_of = self._host.address_of
        alternates = tuple((code, address_of(href), line) for code, href, line in entry.alternates)
        media = tuple((address_of(url), line) for url, line in entry.media)
        return replace(entry, url=address_of(entry.url), alternates=alternates, media=media)

    def add_known(self) -> set[str]:
        root, known = self._host.scope.root, set()
        for source in self._options.known:
            start = sitemap_file(source, table=TableOptions(self._options.column, root))
            for record, file in page_records(start, self._host):
                if url := meant_url(record.loc or "", file.base or root):
                    known.add(self._host.address_of(url))
            self.notes += start.notes()
        self._add(known)
        return known

    def add_sample(self) -> set[str] | None:
        if not self._options.sample:
            return None
        sampled = sample.choose(self._listings.all(), self._options.sample, self._run.now.timestamp())
        self._add(sampled)
        return sampled

    def add_media(self, sampled: Container[str] | None, other_hosts: Iterable[str]) -> None:
        """Only on the site's host and on those of ``--host``."""
        hosts = {urls.authority(self._host.scope.root), *other_hosts}
        unchecked = Counter[str]()
        entries = (each for each in self._listings.with_media() if sampled is None or each.url in sampled)
        for batch in batches(url for entry in entries for url, _ in entry.media):
            self._add((url for url in batch if urls.authority(url) in hosts), Source.MEDIA)
            unchecked.update(host for host in map(urls.authority, batch) if host not in hosts)
        self.notes += notes_on_other_hosts(unchecked, "media file")

    def _add(self, addresses: Iterable[str], source: Source = Source.SEED) -> None:
        is_limited = self._options.max_depth is not None or self._options.max_pages is not None
        self._run.seed(addresses, UNLINKED_DEPTH if is_limited else 1, source)
