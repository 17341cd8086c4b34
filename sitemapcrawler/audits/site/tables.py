"""A finished run as tables. Each is read from the state as it is asked for, so any size fits in memory."""

import heapq
import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from operator import itemgetter

from sitemapcrawler.audits.finding import Finding, codes_of, health_of
from sitemapcrawler.audits.report import Tables
from sitemapcrawler.audits.site.chains import RedirectChain, follow, redirect_of
from sitemapcrawler.audits.site.verdicts import Verdicts
from sitemapcrawler.publish.published import locations_by_file
from sitemapcrawler.records.page import FAILED_OUTCOMES, LinkKind, Outcome
from sitemapcrawler.records.tables import Health, HopRow, LinkRow, PartRow, UrlRow
from sitemapcrawler.runs.job import Job
from sitemapcrawler.sitemap.values import w3c_moment
from sitemapcrawler.sitemap.write.sorting import Sorter
from sitemapcrawler.store.database import Database, batches
from sitemapcrawler.store.link_graph import LinkGraph
from sitemapcrawler.store.listings import Listings
from sitemapcrawler.store.pages import PageDetails, Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose, Site

_BATCH = 500
_NOT_REACHED = (Outcome.REDIRECT, *FAILED_OUTCOMES)


@dataclass(frozen=True, slots=True)
class _Entry:
    part: str
    loc: str
    """As the sitemap writes it, and as its findings name it."""
    lastmod: datetime | None = None


_Known = tuple[str, PageDetails | None, _Entry | None]


@dataclass(frozen=True)
class RunTables(Tables):
    """An audit's listings give their ``files`` by number."""

    job: Job
    run_id: int
    verdicts: Verdicts | None = None
    """An audit's. A crawl's own are stored with its pages."""

    def urls(self) -> Iterator[UrlRow]:
        with self._run() as run:
            pages, graph, is_spot_check = Pages(run), LinkGraph(run), run.site.purpose is Purpose.SPOT_CHECK
            for batch in batches(self._known(run), _BATCH):
                chains = follow(pages, (url for url, details, _ in batch if details and redirect_of(details)))
                # A spot check follows no link, so it cannot count any.
                links_in = {} if is_spot_check else graph.links_in(url for url, _, _ in batch)
                met = (details.page for _, details, _ in batch if details)
                kinds = graph.kinds({page.url: page.linked_from for page in met if page.linked_from})
                for url, details, entry in batch:
                    row = self._url_row(url, details, entry, chains.get(url), links_in.get(url))
                    if row.linked_from:
                        row = replace(row, found_by=kinds.get(url, LinkKind.START))
                    yield row

    def links(self) -> Iterator[LinkRow]:
        """Those to a URL that has a finding, redirects or fails."""
        with self._run() as run:
            wanted = (
                url
                for url, details, entry in self._known(run)
                if self._findings_on(url, entry) or (details and details.page.outcome in _NOT_REACHED)
            )
            yield from LinkGraph(run).to(wanted)

    def redirects(self) -> Iterator[HopRow]:
        """The chain of each URL that is listed, or that no other redirect leads to."""
        with self._run() as run:
            pages = Pages(run)
            moves = {}
            for url, details, entry in self._known(run):
                target = details and redirect_of(details)
                if target:
                    moves[url] = (target, entry is not None)
            targets = {target for target, _ in moves.values()}
            starts = [url for url, (_, is_listed) in moves.items() if is_listed or url not in targets]
            shown: set[str] = set()
            # A loop that no redirect enters has no first URL. It is known by what the others leave over.
            loops = ([url] for url in moves if url not in shown)
            for batch in itertools.chain(batches(starts, _BATCH), loops):
                for chain in follow(pages, batch).values():
                    shown.update(stop.url for stop in chain.stops)
                    for hop, (source, to) in enumerate(itertools.pairwise(chain.stops), 1):
                        yield HopRow(chain.stops[0].url, hop, source.url, source.status, to.url, to.status)

    def parts(self) -> Iterator[PartRow]:
        with self._run() as run:
            entries = (
                (entry.part, self._health(details, self._findings_on(url, entry)), details is not None)
                for url, details, entry in self._known(run)
                if entry
            )
            yield from self._index.part_rows(self.files, entries)

    @contextmanager
    def _run(self) -> Iterator[Run]:
        with Database(self.job.state, create=False) as database:
            site = Site.register(database, self.job.scope.root, self.job.purpose)
            yield Run.of(site, self.run_id)[0]

    def _known(self, run: Run) -> Iterator[_Known]:
        """Each URL that the run met or a sitemap lists, in order."""
        met = ((each.page.url, each, None) for batch in Pages(run).details() for each in batch)
        listed = ((url, None, entry) for url, entry in self._entries(run))
        merged: Iterable[_Known] = heapq.merge(met, listed, key=itemgetter(0))
        for url, group in itertools.groupby(merged, itemgetter(0)):
            details, entry = None, None
            for _, its_details, its_entry in group:
                details, entry = details or its_details, entry or its_entry
            yield url, details, entry

    def _entries(self, run: Run) -> Iterator[tuple[str, _Entry]]:
        if self.job.purpose is not Purpose.CRAWL:
            for each in Listings(run).all():
                yield each.url, _Entry(self.files[each.file], each.loc, w3c_moment(each.lastmod or ""))
            return
        with Sorter[tuple[str, str]]() as sorter:
            for name, url in locations_by_file(self.job.options.out):
                sorter.add((url, name), len(url))
            for url, name in sorter:
                yield url, _Entry(name, url)

    def _findings_on(self, url: str, entry: _Entry | None) -> list[Finding]:
        return self._index.about(url, entry.loc if entry else url)

    def _health(self, details: PageDetails | None, findings: list[Finding]) -> Health:
        if details and self.verdicts:
            return health_of(findings, self.verdicts.was_checked(details))
        return health_of(findings, is_checked=bool(details and details.response))

    def _url_row(
        self,
        url: str,
        details: PageDetails | None,
        entry: _Entry | None,
        chain: RedirectChain | None,
        links_in: int | None,
    ) -> UrlRow:
        findings = self._findings_on(url, entry)
        part, lastmod = (entry.part, entry.lastmod) if entry else (None, None)
        health, codes = self._health(details, findings), codes_of(findings)
        if details is None:
            return UrlRow(url, part, health, lastmod=lastmod, findings=codes)
        page, facts = details.page, details.response
        verdict = self.verdicts.of(details) if self.verdicts else page
        final_url, hops, canonical = None, None, None
        if chain:
            final_url, hops = None if chain.is_endless else chain.end.url, chain.hops
        elif facts:
            final_url, hops = url, 0
            canonical = url if facts.self_canonical else facts.canonical
        is_dead = verdict.outcome in FAILED_OUTCOMES or (chain is not None and chain.is_endless)
        if is_dead and entry is None and health is Health.HEALTHY:
            health = Health.WARNING
        return UrlRow(
            url=url,
            part=part,
            health=health,
            status=page.status,
            outcome=verdict.outcome,
            reason=verdict.reason,
            final_url=final_url,
            hops=hops,
            canonical=canonical,
            depth=page.depth,
            linked_from=page.linked_from,
            links_in=links_in,
            title=page.title,
            lastmod=page.lastmod if self.job.purpose is Purpose.CRAWL else lastmod,
            findings=codes,
        )
