"""``check``: the faults of a sitemap and its parts, with no page requested."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sitemapcrawler.audits.finding import Finding, FindingIndex, codes_of, health_of
from sitemapcrawler.audits.report import Command, Report
from sitemapcrawler.audits.sitemaps import Listed, SitemapChecks
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.inputs.sitemaps import SitemapFile
from sitemapcrawler.records.tables import HopRow, LinkRow, PartRow, UrlRow
from sitemapcrawler.sitemap.read.records import Kind


@dataclass(frozen=True)
class EntryTables:
    """A URL is healthy here if its entry is."""

    entries: Sequence[Listed]
    findings: Sequence[Finding]
    files: Sequence[str]

    def with_findings(self, findings: Sequence[Finding]) -> "EntryTables":
        return replace(self, findings=findings)

    def urls(self) -> Iterator[UrlRow]:
        index = FindingIndex(self.findings)
        for entry in self.entries:
            found = index.about(entry.url, entry.loc)
            health = health_of(found, is_checked=True)
            yield UrlRow(entry.url, entry.file, health, lastmod=entry.lastmod, findings=codes_of(found))

    def parts(self) -> Iterator[PartRow]:
        entries = ((row.part or "", row.health, True) for row in self.urls())
        return FindingIndex(self.findings).part_rows(self.files, entries)

    def links(self) -> Iterator[LinkRow]:
        return iter(())

    def redirects(self) -> Iterator[HopRow]:
        return iter(())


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
        report = replace(report, tables=EntryTables(entries, findings, parts))
    return report, [file.name for file in checks.files if not file.is_remote]
