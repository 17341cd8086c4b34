"""Reading back all that a finished crawl found, a batch at a time, to judge it."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import and_, func, select

from sitemapcrawler.policy.outcomes import Verdict
from sitemapcrawler.policy.traps import Pattern
from sitemapcrawler.records.page import Facts, Outcome
from sitemapcrawler.records.visit import PageState, Result
from sitemapcrawler.store import suspects
from sitemapcrawler.store.database import AnyRow, Query, batches
from sitemapcrawler.store.encoding import MEMORY_COLUMNS, load_facts, load_memory, unpack
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import observations, pages, urls, visits

_seen = observations.c
_NO_MEMORY = PageState()


@dataclass(frozen=True, slots=True)
class UrlHistory:
    """One URL of the site, as this run and the baseline know it."""

    url_id: int
    url: str
    was_queued: bool
    result: Result | None
    facts: Facts | None
    """The observation that stands for this run."""
    failure: Facts | None
    observed_in: int | None
    content_key: int | None
    was_listed: bool
    old_lastmod: datetime | None
    memory: PageState
    verdict: Verdict | None = None
    """Given during the crawl: why the URL was skipped, or which Scrapy component left it out."""
    given_lastmod: datetime | None = None
    """Its date in a sitemap or feed of ``--start``."""


class CrawlResults:
    def __init__(self, run: Run, baseline: int | None) -> None:
        self._run, self._site = run, run.site
        site = run.site
        self._observed = site.observation(visits.c.url_id, visits.c.observed_in)
        self._in_baseline = and_(site.owns(pages), pages.c.run_id == (baseline or 0))

    def _of_visits(self, *columns: Any) -> Query:
        tables = visits.join(observations, self._observed)
        return select(visits.c.url_id, *columns).select_from(tables).where(self._site.owns(visits))

    def _all(self, query: Query) -> Iterator[AnyRow]:
        for batch in self._site.stream(query, visits.c.url_id):
            yield from batch

    def traps(self) -> list[Pattern]:
        with self._site.database.read() as connection:
            return suspects.traps(connection, self._run)

    def pointers(self) -> tuple[dict[int, int], dict[int, int]]:
        """Each redirect's target, and each canonical that names another URL."""
        query = self._of_visits(_seen.redirect_id, _seen.canonical_id)
        rows = list(self._all(query.where(_seen.redirect_id.is_not(None) | _seen.canonical_id.is_not(None))))
        redirects = {id: target for id, target, _ in rows if target is not None}
        return redirects, {id: target for id, _, target in rows if id not in redirects}

    def urls(self) -> Iterator[AnyRow]:
        """The id and the address of every URL."""
        for batch in self._site.stream(select(urls.c.id, urls.c.url).where(self._site.owns(urls)), urls.c.id):
            yield from batch

    def start_links(self) -> "array[int]":
        query = select(visits.c.url_id).where(self._site.owns(visits), visits.c.is_start_link)
        return array("i", (row[0] for row in self._all(query)))

    def sitemap_pages(self) -> Iterator[int]:
        """The URLs that were queued with no link: those of the site's own sitemap, and the made-up one."""
        query = select(visits.c.url_id).where(self._site.owns(visits), ~visits.c.is_start_link)
        return (row[0] for row in self._all(query))

    def links_of(self, ids: Sequence[int]) -> Iterator[tuple[int, "array[int]"]]:
        query = self._of_visits(_seen.links)
        for batch in batches(ids, 500):
            links = {row[0]: row[1] for row in self._site.rows(query.where(visits.c.url_id.in_(batch)))}
            yield from ((id, unpack(links.get(id))) for id in batch)

    def nofollow_links(self) -> Iterator[tuple[int, "array[int]"]]:
        query = self._of_visits(_seen.nofollow_links).where(_seen.nofollow_links.is_not(None))
        return ((id, unpack(packed)) for id, packed in self._all(query))

    def all_links(self, only_with_nofollow: bool = False) -> Iterator[tuple["array[int]", "array[int]"]]:
        """Each page's followed links and its nofollow links."""
        query = self._of_visits(_seen.links, _seen.nofollow_links)
        if only_with_nofollow:
            query = query.where(_seen.nofollow_links.is_not(None))
        return ((unpack(links), unpack(nofollow)) for _, links, nofollow in self._all(query))

    def new_pages(self) -> Iterator[int]:
        """The pages whose content the baseline has never seen."""
        query = self._of_visits().outerjoin(pages, and_(self._in_baseline, pages.c.url_id == visits.c.url_id))
        return (
            row[0] for row in self._all(query.where(_seen.digest.is_not(None), pages.c.fingerprint.is_(None)))
        )

    def look_alikes(self, name: Literal["digest", "fingerprint"]) -> Iterator[UrlHistory]:
        """The pages whose bytes, or whose content, another page has too."""
        column = _seen[name]
        copies = self._of_visits().with_only_columns(column).where(_seen.digest.is_not(None))
        shared = {row[0] for row in self._site.rows(copies.group_by(column).having(func.count() > 1))}
        hashes = self._all(self._of_visits(column)) if shared else ()
        for batch in batches(id for id, hash in hashes if hash in shared):
            yield from self.histories_of(batch)

    def with_queries(self) -> Iterator[UrlHistory]:
        """The pages whose address has a query."""
        query = self._histories().where(urls.c.url.contains("?"), _seen.digest.is_not(None))
        for batch in self._site.stream(query, urls.c.id):
            yield from map(_history, batch)

    def histories_at(self, addresses: Iterable[str]) -> Iterator[UrlHistory]:
        for batch in batches(addresses):
            yield from map(_history, self._site.rows(self._histories().where(urls.c.url.in_(batch))))

    def histories_of(self, ids: Iterable[int]) -> list[UrlHistory]:
        return list(map(_history, self._site.rows(self._histories().where(urls.c.id.in_(ids)))))

    def histories(self) -> Iterator[UrlHistory]:
        for batch in self._site.stream(self._histories(), urls.c.id):
            yield from map(_history, batch)

    def _histories(self) -> Query:
        site = self._site
        tables = (
            urls.outerjoin(visits, and_(site.owns(visits), visits.c.url_id == urls.c.id))
            .outerjoin(observations, self._observed)
            .outerjoin(pages, and_(self._in_baseline, pages.c.url_id == urls.c.id))
        )
        now = visits.c.depth, visits.c.result, _seen.facts, visits.c.failure, _seen.run_id, _seen.content_key
        verdict = visits.c.outcome, visits.c.reason, visits.c.target, visits.c.given_lastmod
        before = pages.c.outcome, pages.c.lastmod, *MEMORY_COLUMNS
        return (
            select(urls.c.id, urls.c.url, *verdict, *now, *before).select_from(tables).where(site.owns(urls))
        )


def _history(row: AnyRow) -> UrlHistory:
    id, url, early_outcome, reason, target, given_lastmod, *rest = row
    depth, result, facts, failure, observed_in, content_key, outcome, lastmod, *memory = rest
    return UrlHistory(
        id,
        url,
        depth is not None,
        None if result is None else Result(result),
        facts and load_facts(facts),
        failure and load_facts(failure),
        observed_in,
        content_key,
        outcome == Outcome.LISTED,
        lastmod,
        load_memory(memory) if any(memory) else _NO_MEMORY,
        early_outcome and Verdict(Outcome(early_outcome), reason, target),
        given_lastmod,
    )
