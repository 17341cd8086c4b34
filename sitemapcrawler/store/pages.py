"""The verdicts of a run: writing them, and every question that is asked of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, func, literal

from sitemapcrawler.records.page import Facts, LastmodSource, Outcome, Page, Values, Verdict
from sitemapcrawler.records.visit import PageState
from sitemapcrawler.store import schema
from sitemapcrawler.store.database import AnyRow, Query, batches
from sitemapcrawler.store.recorder import verdict_columns
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import observations, pages, urls, visits
from sitemapcrawler.store.sites import atomic
from sitemapcrawler.store.url_ids import id_of
from sitemapcrawler.store.visits import sample_of_names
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
_PAGE_COLUMNS = [_parents.c.url if name == "linked_from" else pages.c[name] for name in Page.__slots__[1:]]
_OWN_FIELDS = [name for name in PageRow.__slots__ if name not in ("verdict", "values", "memory")]


class Pages:
    """The pages of one judged run. Streams come in the order of their URLs."""

    def __init__(self, run: Run) -> None:
        self._run, self.site = run, run.site
        self._of_run = pages.c.run_id == run.id

    def replace(self, rows: Iterable[PageRow]) -> None:
        self.site.delete(pages, self._of_run)
        for batch in batches(map(self._row, rows)):
            self.site.insert(pages, batch)
        self.site.database.refresh_statistics()

    @atomic
    def fill_unvisited_from(self, earlier_run: int | None) -> None:
        """Give each URL that this unfinished run has not visited its verdict of the earlier run."""
        site, earlier = self.site, pages.alias("earlier")
        visited = site.select(visits.c.url_id).where(visits.c.url_id == earlier.c.url_id, ~schema.unfinished)
        wanted = site.select(earlier.c.url_id).where(
            earlier.c.run_id == earlier_run, earlier.c.outcome.is_not(None), ~visited.exists()
        )
        columns = [literal(self._run.id) if column.name == "run_id" else column for column in earlier.c]
        site.delete(pages, self._of_run, pages.c.url_id.in_(wanted))
        site.insert_new(pages, wanted.with_only_columns(*columns))

    def _row(self, row: PageRow) -> dict[str, object]:
        return {
            "run_id": self._run.id,
            **verdict_columns(row.verdict),
            **{name: getattr(row, name) for name in _OWN_FIELDS},
            **{name: getattr(row.values, name) for name in Values.__slots__},
            **{name: getattr(row.memory, name) for name in PageState.__slots__},
        }

    def all(self, outcome: Outcome | None = None) -> Iterator[Page]:
        return (Page(*row) for row in self.site.stream(self._query(outcome)))

    def with_ids(self) -> Iterator[tuple[int, Page]]:
        query = self._query().with_only_columns(pages.c.url_id, urls.c.url, *_PAGE_COLUMNS)
        return ((id, Page(*fields)) for id, *fields in self.site.stream(query))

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
            return [Page(*row) for row in self.site.rows(query)]
        last_id = id_of(self.site, after) if after else None
        is_next: ColumnElement[bool] = pages.c.url_id > (-1 if last_id is None else last_id)
        if outcome and outcome is not Outcome.LISTED and not words:
            # SQLite takes the index of such pages only for a query that the index alone can answer.
            ids = self._ids(outcome).where(schema.is_left_out, is_next)
            is_next = pages.c.url_id.in_(ids.order_by(pages.c.url_id).limit(limit).correlate(None))
        return [Page(*row) for row in self.site.rows(query.where(is_next).order_by(pages.c.url_id))]

    def _has(self, column: ColumnElement[str], word: str) -> ColumnElement[bool]:
        """In any case. SQLite's plain LIKE is that already, and faster than lowering each row."""
        if self.site.database.path:
            return column.contains(word, autoescape=True)
        return column.icontains(word, autoescape=True)

    def details(self, outcome: Outcome | None = None) -> Iterator[list[PageDetails]]:
        return batches(map(_details, self.site.stream(self._with_evidence(outcome), 500)), 500)

    def refused(self) -> Iterator[PageDetails]:
        """Those that gave an error, even if they are kept in spite of it, or a ``noindex``."""
        is_refused = pages.c.outcome.in_((Outcome.HTTP_ERROR, Outcome.NOINDEX)) | pages.c.failure.is_not(None)
        return map(_details, self.site.stream(self._with_evidence().where(is_refused), 500))

    def sample(self, size: int) -> list[PageDetails]:
        """Of the listed HTML pages, one for each name."""
        return list(self.find(sample_of_names(self.site, self._with_evidence(Outcome.LISTED), size)).values())

    def find(self, wanted: Iterable[str]) -> dict[str, PageDetails]:
        return {row[0]: _details(row) for row in self.site.among(self._with_evidence(), urls.c.url, wanted)}

    def missing(self, wanted: Iterable[str]) -> Iterator[str]:
        """Those of these URLs that are not listed."""
        query = self._query(Outcome.LISTED).with_only_columns(urls.c.url)
        for batch in batches(wanted):
            listed = set(self.site.values(query.where(urls.c.url.in_(batch))))
            yield from (url for url in batch if url not in listed)

    def unlinked(self) -> Iterator[tuple[str, str | None]]:
        """The address and the last title of each page that left because no link leads to it any more."""
        rows = self.site.stream(self._changed(Change.REMOVED).where(pages.c.outcome.is_(None)))
        return ((row.url, row.title) for row in rows)

    def with_change(self, change: Change) -> Iterator[str]:
        return (row.url for row in self.site.stream(self._changed(change)))

    def count(self, outcome: Outcome) -> int:
        return int(self.site.value(self._ids(outcome).with_only_columns(func.count())))

    def _ids(self, outcome: Outcome) -> Query:
        return self.site.select(pages.c.url_id).where(self._of_run, pages.c.outcome == outcome)

    def _changed(self, change: Change) -> Query:
        query = self.site.select_with_urls(pages, pages.c.title)
        return query.where(self._of_run, pages.c.change == change.value)

    def _query(self, outcome: Outcome | None = None) -> Query:
        """The fields of a Page."""
        site = self.site
        return (
            site.select(urls.c.url, *_PAGE_COLUMNS)
            .join_from(urls, pages, site.row_of(pages, urls.c.id, self._run.id))
            .outerjoin(_parents, site.owns(_parents) & (_parents.c.id == pages.c.parent_id))
            .where(pages.c.outcome == outcome if outcome else pages.c.outcome.is_not(None))
        )

    def _with_evidence(self, outcome: Outcome | None = None) -> Query:
        observed = self.site.row_of(observations, urls.c.id, pages.c.observed_in)
        own = pages.c["priority_source", "changefreq_source", "lastmod_set_by", "failure"]
        query = self._query(outcome).outerjoin(observations, observed)
        return query.add_columns(observations.c.facts, *own, *schema.memory_columns)


def _details(row: AnyRow) -> PageDetails:
    page = Page(*row[: len(Page.__slots__)])
    facts, priority_source, changefreq_source, set_by, failure, *memory = row[len(Page.__slots__) :]
    return PageDetails(page, facts, PageState(*memory), priority_source, changefreq_source, set_by, failure)
