"""Reading back all that a crawl has found so far, a batch at a time, beside what the baseline knows."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, and_, exists, func, select

from sitemapcrawler.records.page import Facts, Outcome, Verdict
from sitemapcrawler.records.visit import ContentChange, Edit, PageState, PipelineValues, Result, Source
from sitemapcrawler.store import encoding
from sitemapcrawler.store.database import AnyRow, Query, batches
from sitemapcrawler.store.encoding import MEMORY_COLUMNS, load_facts, load_memory, unpack
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import has_tries, is_held, observations, pages, urls, visits

_seen, _old = observations.c, observations.alias("earlier_observations")
_NO_MEMORY = PageState()
_WAS_LISTED = pages.c.outcome == Outcome.LISTED.value
_IS_NO_PROBE = visits.c.source.is_distinct_from(Source.PROBE.value)
_IS_WAITING = visits.c.result == Result.WAITING.value


@dataclass(slots=True)
class UrlRecord:
    """One URL of the site, as this run and the baseline know it."""

    url_id: int
    url: str
    depth: int | None
    """By the path that found it. None if this run has not met it."""
    source: Source | None
    result: Result | None
    facts: Facts | None
    """The observation that stands for this run."""
    failure: Facts | None
    observed_in: int | None
    content_key: int | None
    verdict: Verdict | None
    """Given during the crawl: why the URL was not requested, or which Scrapy component left it out."""
    mark: Verdict | None
    """Given by the review, from a comparison with other pages."""
    change: ContentChange | None
    pipeline_values: PipelineValues | None
    given_lastmod: datetime | None
    """Its date in a sitemap or a feed."""
    tries_key: int | None
    finder_tries_key: int | None
    old_verdict: Verdict | None
    old_lastmod: datetime | None
    old_title: str | None
    memory: PageState

    @property
    def page_facts(self) -> Facts:
        """Empty if no observation stands."""
        return self.facts or Facts()

    @property
    def language(self) -> str:
        return self.page_facts.html_lang or ""

    @property
    def was_listed(self) -> bool:
        return self.old_verdict is not None and self.old_verdict.outcome is Outcome.LISTED


class Visits:
    def __init__(self, run: Run, baseline: int | None) -> None:
        self._site = site = run.site
        self._observed = site.observation(visits.c.url_id, visits.c.observed_in)
        self._in_baseline = and_(site.owns(pages), pages.c.run_id == (baseline or 0))
        self._run_id = run.id
        columns = (
            *urls.c["id", "url"],
            *visits.c["depth", "source", "result"],
            *(_seen.facts, visits.c.failure, _seen.run_id, _seen.content_key),
            *visits.c["outcome", "reason", "target", "mark", "change", "pipeline_values"],
            *visits.c["given_lastmod", "tries_key", "finder_tries_key"],
            *pages.c["outcome", "reason", "target", "lastmod", "title"],
            *MEMORY_COLUMNS,
        )
        self._columns = select(*columns).where(site.owns(urls))
        self._is_visit = and_(site.owns(visits), visits.c.url_id == urls.c.id)
        self._records = self._joined(urls.outerjoin(visits, self._is_visit), self._observed)
        self._visited = self._joined(visits.join(urls, self._is_visit), self._observed)

    def _joined(self, tables: Any, observed: ColumnElement[bool]) -> Query:
        in_baseline = and_(self._in_baseline, pages.c.url_id == urls.c.id)
        return self._columns.select_from(
            tables.outerjoin(observations, observed).outerjoin(pages, in_baseline)
        )

    def _stream(self, query: Query) -> Iterator[UrlRecord]:
        for batch in self._site.stream(query, urls.c.id):
            yield from map(_record, batch)

    def _among(
        self, query: Query, column: ColumnElement[Any], values: Iterable[object]
    ) -> Iterator[UrlRecord]:
        for batch in batches(values):
            yield from map(_record, self._site.rows(query.where(column.in_(batch))))

    def all(self) -> Iterator[UrlRecord]:
        """Every URL but the probes, whether this run has met it or not."""
        return self._stream(self._records.where(_IS_NO_PROBE))

    def pages(self) -> Iterator[UrlRecord]:
        """Those for which a page stands, be it this run's or an earlier one's."""
        return self._stream(self._visited.where(_IS_NO_PROBE, _seen.digest.is_not(None)))

    def with_ids(self, ids: Iterable[int]) -> Iterator[UrlRecord]:
        return self._among(self._records, urls.c.id, ids)

    def at(self, addresses: Iterable[str]) -> dict[str, UrlRecord]:
        """Those of these URLs that the run has met."""
        return {record.url: record for record in self._among(self._visited, urls.c.url, addresses)}

    def named(self, name_keys: Iterable[int], *, as_seen: bool = False) -> Iterator[UrlRecord]:
        """``as_seen`` gives this run's responses, even where an earlier observation now stands for them."""
        query = self._as_seen() if as_seen else self._visited.where(_IS_NO_PROBE)
        for batch in batches(name_keys):
            yield from self._stream(query.where(_seen.name_key.in_(batch)))

    def redirects(self) -> Iterator[UrlRecord]:
        """As this run saw them."""
        return self._stream(self._as_seen().where(_seen.redirect_id.is_not(None)))

    def _as_seen(self) -> Query:
        observed = self._site.observation(visits.c.url_id, self._run_id)
        return self._joined(visits.join(urls, self._is_visit), observed).where(_IS_NO_PROBE)

    def names_of_altered_pages(self, least: int) -> set[int]:
        """The names that at least so many listed pages have, whose markup is not what it was."""
        query = (
            self._as_seen().with_only_columns(_seen.name_key).where(_WAS_LISTED, _seen.name_key.is_not(None))
        )
        query = query.where(_seen.fingerprint != pages.c.fingerprint).group_by(_seen.name_key)
        return {row[0] for row in self._site.rows(query.having(func.count() >= least))}

    def altered(self) -> Iterator[UrlRecord]:
        """The pages that the baseline remembers with other markup."""
        return self._stream(self._visited.where(_IS_NO_PROBE, _seen.fingerprint != pages.c.fingerprint))

    def renamed(self) -> Iterator[UrlRecord]:
        """The listed pages whose title or heading is not what it was."""
        earlier = self._site.observation(urls.c.id, pages.c.observed_in, _old)
        return self._stream(
            self._visited.join(_old, earlier).where(_WAS_LISTED, _seen.name_key != _old.c.name_key)
        )

    def shared_names(self) -> list[int]:
        query = self._of_visits().with_only_columns(_seen.name_key).where(_seen.name_key.is_not(None))
        return [row[0] for row in self._site.rows(query.group_by(_seen.name_key).having(func.count() > 1))]

    def one_of_each_name(self) -> Iterator[int]:
        query = self._of_visits().with_only_columns(func.min(visits.c.url_id)).group_by(_seen.name_key)
        with self._site.database.read() as connection:
            yield from connection.scalars(query)

    def earlier_facts(self, ids: Iterable[int]) -> dict[int, tuple[int, Facts]]:
        """By URL id, the baseline's observation, and the run that made it."""
        tables = pages.join(observations, self._site.observation(pages.c.url_id, pages.c.observed_in))
        query = select(pages.c.url_id, _seen.run_id, _seen.facts).select_from(tables).where(self._in_baseline)
        return {
            url_id: (run_id, load_facts(facts))
            for batch in batches(ids)
            for url_id, run_id, facts in self._site.rows(query.where(pages.c.url_id.in_(batch)))
        }

    def sample(self, size: int, *, of_listed: bool = False, result: Result | None = None) -> list[UrlRecord]:
        """Pages that differ, in the order of a hash, so that the order of responses does not matter."""
        query = self._visited.where(_IS_NO_PROBE, _seen.digest != _seen.fingerprint)
        if of_listed:
            query = query.where(_WAS_LISTED)
        if result:
            query = query.where(visits.c.result == result.value)
        ids = query.with_only_columns(urls.c.id).order_by(_seen.name_key, urls.c.url)
        if not of_listed:
            # One page for each name, or a shop's thousand views would crowd out its products.
            first = (
                query.with_only_columns(func.min(urls.c.url))
                .group_by(_seen.name_key)
                .order_by(_seen.name_key)
            )
            return list(self.at(row[0] for row in self._site.rows(first.limit(size))).values())
        return list(self.with_ids(row[0] for row in self._site.rows(ids.limit(size))))

    def count_listed(self, *results: Result) -> int:
        """Of the pages that were listed, how many had these results."""
        query = self._visited.with_only_columns(func.count()).where(_WAS_LISTED, _seen.digest.is_not(None))
        count: int = self._site.rows(query.where(visits.c.result.in_(map(int, results))))[0][0]
        return count

    def edits(self) -> Iterator[tuple[int, list[Edit]]]:
        """By URL id, as the review has stored them."""
        query = select(visits.c.url_id, visits.c.edits).where(
            self._site.owns(visits), visits.c.edits.is_not(None)
        )
        return ((url_id, encoding.EDITS.validate_json(edits)) for url_id, edits in self._rows(query))

    def held(self, limit: int) -> list[UrlRecord]:
        """The first of the pages whose links wait for the judge."""
        query = select(visits.c.url_id).where(self._site.owns(visits), is_held)
        ids = [
            row[0] for row in self._site.rows(query.order_by(visits.c.depth, visits.c.url_id).limit(limit))
        ]
        return sorted(self.with_ids(ids), key=lambda record: (record.depth, len(record.url), record.url))

    def waiting(self, ids: Iterable[int] | None = None) -> Iterator[UrlRecord]:
        query = self._visited.where(_IS_WAITING)
        return self._stream(query) if ids is None else self._among(query, urls.c.id, ids)

    def waiting_for(self, tries_key: int) -> list[tuple[int, str]]:
        """The id and the address of each, the shallowest first."""
        query = select(urls.c.id, urls.c.url).select_from(visits.join(urls, self._is_visit))
        query = query.where(self._site.owns(urls), has_tries, visits.c.tries_key == tries_key, _IS_WAITING)
        return [(url_id, url) for url_id, url in self._site.rows(query.order_by(visits.c.depth, urls.c.url))]

    def unvisited_children(self) -> Iterator[AnyRow]:
        """The listed pages that this run has not met: id, address, and the id of the page before."""
        is_met = exists().where(self._site.owns(visits), visits.c.url_id == pages.c.url_id)
        tables = pages.join(urls, and_(self._site.owns(urls), urls.c.id == pages.c.url_id))
        query = select(pages.c.url_id, urls.c.url, pages.c.parent_id).select_from(tables)
        for batch in self._site.stream(query.where(self._in_baseline, _WAS_LISTED, ~is_met), pages.c.url_id):
            yield from batch

    def _of_visits(self, *columns: Any) -> Query:
        tables = visits.join(observations, self._observed)
        return (
            select(visits.c.url_id, *columns).select_from(tables).where(self._site.owns(visits), _IS_NO_PROBE)
        )

    def _rows(self, query: Query) -> Iterator[AnyRow]:
        for batch in self._site.stream(query, visits.c.url_id):
            yield from batch

    def pointers(self) -> tuple[dict[int, int], dict[int, int]]:
        """Each redirect's target, and each canonical that names another URL."""
        query = self._of_visits(_seen.redirect_id, _seen.canonical_id)
        rows = list(self._rows(query.where(_seen.redirect_id.is_not(None) | _seen.canonical_id.is_not(None))))
        redirects = {id: target for id, target, _ in rows if target is not None}
        return redirects, {id: target for id, _, target in rows if id not in redirects}

    def urls(self) -> Iterator[AnyRow]:
        """The id and the address of every URL."""
        for batch in self._site.stream(select(urls.c.id, urls.c.url).where(self._site.owns(urls)), urls.c.id):
            yield from batch

    def ids_from(self, *sources: Source) -> "array[int]":
        query = select(visits.c.url_id).where(self._site.owns(visits), visits.c.source.in_(map(int, sources)))
        return array("i", (row[0] for row in self._rows(query)))

    def links_of(self, ids: Sequence[int]) -> Iterator[tuple[int, "array[int]"]]:
        query = self._of_visits(_seen.links)
        for batch in batches(ids, 500):
            links = {row[0]: row[1] for row in self._site.rows(query.where(visits.c.url_id.in_(batch)))}
            yield from ((id, unpack(links.get(id))) for id in batch)

    def all_links(self, only_with_nofollow: bool = False) -> Iterator[tuple[int, "array[int]", "array[int]"]]:
        """Each page's id, its followed links and its nofollow links."""
        query = self._of_visits(_seen.links, _seen.nofollow_links).where(_seen.digest.is_not(None))
        if only_with_nofollow:
            query = query.where(_seen.nofollow_links.is_not(None))
        return ((id, unpack(links), unpack(nofollow)) for id, links, nofollow in self._rows(query))

    def new_pages(self) -> Iterator[int]:
        """The pages that the baseline has never seen."""
        query = self._of_visits().outerjoin(pages, and_(self._in_baseline, pages.c.url_id == visits.c.url_id))
        return (
            row[0] for row in self._rows(query.where(_seen.digest.is_not(None), pages.c.visited_at.is_(None)))
        )


def _record(row: AnyRow) -> UrlRecord:
    url_id, url, depth, source, result, facts, failure, observed_in, content_key = row[:9]
    outcome, reason, target, mark, change, pipeline_values, given_lastmod, tries_key, finder_key = row[9:18]
    old_outcome, old_reason, old_target, old_lastmod, old_title, *memory = row[18:]
    return UrlRecord(
        url_id,
        url,
        depth,
        source and Source(source),
        None if result is None else Result(result),
        facts and load_facts(facts),
        failure and load_facts(failure),
        observed_in,
        content_key,
        outcome and Verdict(Outcome(outcome), reason, target),
        mark and encoding.VERDICT.validate_json(mark),
        change and encoding.CHANGE.validate_json(change),
        pipeline_values and encoding.PIPELINE_VALUES.validate_json(pipeline_values),
        given_lastmod,
        tries_key,
        finder_key,
        old_outcome and Verdict(Outcome(old_outcome), old_reason, old_target),
        old_lastmod,
        old_title,
        load_memory(memory) if any(memory) else _NO_MEMORY,
    )
