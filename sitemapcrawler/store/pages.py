"""The verdicts of a run: writing them, and every question that is asked of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, and_, exists, func, literal, select

from sitemapcrawler.records.page import Facts, LastmodSource, Outcome, Page, Values, Verdict
from sitemapcrawler.records.visit import PageState
from sitemapcrawler.sitemap.entry import ChangeFreq
from sitemapcrawler.store.database import AnyRow, Query, batches
from sitemapcrawler.store.encoding import MEMORY_COLUMNS, dump_facts, load_facts, load_memory
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import is_left_out, observations, pages, unfinished, urls, visits
from sitemapcrawler.store.url_ids import id_of
from sitemapcrawler.urls import normalise_escapes


class Change(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"


@dataclass(slots=True)
class PageRow:
    """A row of ``pages`` in the making. With no verdict it only carries a URL's memory forward."""

    url_id: int
    verdict: Verdict | None
    memory: PageState
    change: Change | None = None
    status: int | None = None
    depth: int | None = None
    parent_id: int | None = None
    title: str | None = None
    observed_in: int | None = None
    failure: Facts | None = None
    lastmod: datetime | None = None
    lastmod_source: LastmodSource | None = None
    lastmod_set_by: str | None = None
    values: Values = Values()  # noqa: RUF009 (frozen)


@dataclass(frozen=True, slots=True)
class PageDetails:
    """A page with all that its verdict rests on."""

    page: Page
    facts: Facts | None
    memory: PageState
    priority_source: str | None
    changefreq_source: str | None
    lastmod_set_by: str | None
    """The pipeline that gave the lastmod, if one did."""
    failure: Facts | None
    """Of a stand-in. ``facts`` are then an earlier visit's, if any."""

    @property
    def response(self) -> Facts | None:
        """What the URL gave in this run, or last gave if it was not asked again."""
        return self.failure or self.facts


_parents = urls.alias("parents")
_OUTCOMES = {outcome.value: outcome for outcome in Outcome}


class Pages:
    """The pages of one judged run. Streams come in the order of their URLs."""

    def __init__(self, run: Run) -> None:
        self._run, self._site = run, run.site
        self._mine = and_(run.site.owns(pages), pages.c.run_id == run.id)

    def replace(self, rows: Iterable[PageRow]) -> None:
        site = self._site
        with site.write() as connection:
            connection.execute(pages.delete().where(self._mine))
        for batch in batches(map(self._row, rows)):
            with site.write() as connection:
                connection.execute(pages.insert(), batch)
        site.database.refresh_statistics()

    def fill_unvisited_from(self, earlier_run: int | None) -> None:
        """Give each URL that this unfinished run has not visited its verdict of the earlier run."""
        site, earlier = self._site, pages.alias("earlier")
        is_visited = exists().where(site.owns(visits), visits.c.url_id == earlier.c.url_id, ~unfinished)
        wanted = (
            site.owns(earlier),
            earlier.c.run_id == earlier_run,
            earlier.c.outcome.is_not(None),
            ~is_visited,
        )
        columns = [literal(self._run.id) if column.name == "run_id" else column for column in earlier.c]
        with site.write() as connection:
            connection.execute(
                pages.delete().where(self._mine, pages.c.url_id.in_(select(earlier.c.url_id).where(*wanted)))
            )
            connection.execute(pages.insert().from_select(list(pages.c), select(*columns).where(*wanted)))

    def _row(self, row: PageRow) -> dict[str, object]:
        verdict, values, memory = row.verdict, row.values, row.memory
        return {
            "site_id": self._site.id,
            "run_id": self._run.id,
            "outcome": verdict and verdict.outcome,
            "reason": verdict and verdict.reason,
            "target": verdict and verdict.target,
            "failure": row.failure and dump_facts(row.failure),
            **{name: getattr(row, name) for name in _OWN_FIELDS},
            **{name: getattr(values, name) for name in Values.__slots__},
            **{name: getattr(memory, name) for name in PageState.__slots__},
        }

    def all(self, outcome: Outcome | None = None) -> Iterator[Page]:
        for batch in self._site.stream(self._query(outcome), urls.c.url):
            yield from map(_page, batch)

    def with_ids(self) -> Iterator[tuple[int, Page]]:
        query = self._query(None)
        with_id = query.with_only_columns(pages.c.url_id, *query.selected_columns)
        for batch in self._site.stream(with_id, pages.c.url_id):
            yield from ((row[0], _page(row[1:])) for row in batch)

    def search(
        self, outcome: Outcome | None, prefix: str | None, words: Sequence[str], after: str, limit: int
    ) -> list[Page]:
        """The next few after this URL. With a prefix they come by address, and else as they were found."""
        query = self._query(outcome).limit(limit)
        for word in words:
            in_address = self._has(urls.c.url, normalise_escapes(word))
            query = query.where(in_address | self._has(pages.c.title, word))
        if prefix:
            # A stored address is ASCII, so none has a character past the tilde.
            first = urls.c.url > after if after >= prefix else urls.c.url >= prefix
            query = query.where(first, urls.c.url < f"{prefix}\x7f").order_by(urls.c.url)
            return list(map(_page, self._site.rows(query)))
        last_id = id_of(self._site, after) if after else None
        is_next: ColumnElement[bool] = pages.c.url_id > (-1 if last_id is None else last_id)
        if outcome and outcome is not Outcome.LISTED and not words:
            # SQLite takes the index of such pages only for a query that the index alone can answer.
            ids = select(pages.c.url_id).where(
                self._mine, is_left_out, pages.c.outcome == outcome.value, is_next
            )
            is_next = pages.c.url_id.in_(ids.order_by(pages.c.url_id).limit(limit).correlate(None))
        return list(map(_page, self._site.rows(query.where(is_next).order_by(pages.c.url_id))))

    def _has(self, column: ColumnElement[str], word: str) -> ColumnElement[bool]:
        """In any case. SQLite's plain LIKE is that already, and faster than lowering each row."""
        if self._site.database.path:
            return column.contains(word, autoescape=True)
        return column.icontains(word, autoescape=True)

    def details(self, outcome: Outcome | None = None) -> Iterator[list[PageDetails]]:
        for batch in self._site.stream(self._with_evidence(self._query(outcome)), urls.c.url, 500):
            yield list(map(_details, batch))

    def refused(self) -> Iterator[PageDetails]:
        """Those that gave an error, even if they are kept in spite of it, or a ``noindex``."""
        outcomes = Outcome.HTTP_ERROR.value, Outcome.NOINDEX.value
        query = self._query(None).where(pages.c.outcome.in_(outcomes) | pages.c.failure.is_not(None))
        for batch in self._site.stream(self._with_evidence(query), urls.c.url, 500):
            yield from map(_details, batch)

    def sample(self, size: int) -> list[PageDetails]:
        """Of the listed HTML pages, one for each name, in the order of a hash."""
        seen = observations.c
        query = self._with_evidence(self._query(Outcome.LISTED)).where(seen.digest != seen.fingerprint)
        first = query.with_only_columns(func.min(urls.c.url)).group_by(seen.name_key).order_by(seen.name_key)
        return list(self.find(row[0] for row in self._site.rows(first.limit(size))).values())

    def unlinked(self) -> Iterator[tuple[str, str | None]]:
        """The address and the last title of each page that left because no link leads to it any more."""
        tables = pages.join(urls, and_(self._site.owns(urls), urls.c.id == pages.c.url_id))
        query = select(pages.c.url_id, urls.c.url, pages.c.title).select_from(tables)
        has_left = self._mine, pages.c.outcome.is_(None), pages.c.change == Change.REMOVED.value
        for batch in self._site.stream(query.where(*has_left), pages.c.url_id):
            yield from ((url, title) for _, url, title in batch)

    def find(self, wanted: Iterable[str]) -> dict[str, PageDetails]:
        query = self._with_evidence(self._query(None))
        rows = (
            row for batch in batches(wanted) for row in self._site.rows(query.where(urls.c.url.in_(batch)))
        )
        return {row[0]: _details(row) for row in rows}

    def missing(self, wanted: Iterable[str]) -> Iterator[str]:
        """Those of these URLs that are not listed."""
        query = self._query(Outcome.LISTED).with_only_columns(urls.c.url)
        for batch in batches(wanted):
            listed = {row[0] for row in self._site.rows(query.where(urls.c.url.in_(batch)))}
            yield from (url for url in batch if url not in listed)

    def with_change(self, change: Change) -> Iterator[str]:
        tables = pages.join(urls, and_(self._site.owns(urls), urls.c.id == pages.c.url_id))
        query = select(pages.c.url_id, urls.c.url).select_from(tables)
        for batch in self._site.stream(
            query.where(self._mine, pages.c.change == change.value), pages.c.url_id
        ):
            yield from (url for _, url in batch)

    def count(self, outcome: Outcome) -> int:
        count: int = self._site.rows(
            select(func.count()).where(self._mine, pages.c.outcome == outcome.value)
        )[0][0]
        return count

    def _query(self, outcome: Outcome | None) -> Query:
        site = self._site
        has_outcome: ColumnElement[bool] = (
            pages.c.outcome == outcome.value if outcome else pages.c.outcome.is_not(None)
        )
        tables = urls.join(pages, and_(self._mine, pages.c.url_id == urls.c.id)).outerjoin(
            _parents, and_(site.owns(_parents), _parents.c.id == pages.c.parent_id)
        )
        columns = (_parents.c.url if name == "linked_from" else pages.c[name] for name in Page.__slots__[1:])
        return select(urls.c.url, *columns).select_from(tables).where(site.owns(urls), has_outcome)

    def _with_evidence(self, query: Query) -> Query:
        seen = observations.c
        observed = self._site.observation(urls.c.id, pages.c.observed_in)
        columns = (
            seen.facts,
            pages.c.failure,
            pages.c.priority_source,
            pages.c.changefreq_source,
            pages.c.lastmod_set_by,
            *MEMORY_COLUMNS,
        )
        return query.outerjoin(observations, observed).add_columns(*columns)


_OWN_FIELDS = [name for name in PageRow.__slots__ if name not in ("verdict", "values", "memory", "failure")]


def _page(row: Sequence[Any]) -> Page:
    url, outcome, reason, status, depth, parent, target = row[:7]
    lastmod, source, changefreq, priority, title = row[7:12]
    source, changefreq = source and LastmodSource(source), changefreq and ChangeFreq(changefreq)
    return Page(
        url,
        _OUTCOMES[outcome],
        reason,
        status,
        depth,
        parent,
        target,
        lastmod,
        source,
        changefreq,
        priority,
        title,
    )


def _details(row: AnyRow) -> PageDetails:
    facts, failure, priority_source, changefreq_source, set_by, *memory = row[len(Page.__slots__) :]
    facts, failure = facts and load_facts(facts), failure and load_facts(failure)
    return PageDetails(
        _page(row), facts, load_memory(memory), priority_source, changefreq_source, set_by, failure
    )
