"""The sites of a state, and the statements on one site's rows.

A site's audits are kept apart from its crawls, as if it were another site.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property, lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import ColumnElement, Connection, Executable, Table, and_, select
from sqlalchemy.dialects import postgresql, sqlite

from sitemapcrawler.store.database import BATCH, AnyRow, Database, Query, batches, retry_on_disconnect
from sitemapcrawler.store.schema import sites, urls

Condition = ColumnElement[bool]
Rows = Sequence[dict[str, Any]]

_P = ParamSpec("_P")
_T = TypeVar("_T")


def atomic(operation: Callable[Concatenate[Any, _P], _T]) -> Callable[Concatenate[Any, _P], _T]:
    """Make it one ``Site.write`` on the ``site`` of its first argument. It must be safe to repeat."""

    @retry_on_disconnect
    @wraps(operation)
    def in_transaction(owner: Any, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        with owner.site.write():
            return operation(owner, *args, **kwargs)

    return in_transaction


@lru_cache(maxsize=256)
def _is_of_site(table: Any, site_id: int) -> Condition:
    """Nearly every statement has this condition, and building it takes longer than a small query."""
    condition: Condition = table.c.site_id == site_id
    return condition


def _insert_into(database: Database, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what to do on a conflict."""
    return sqlite.insert(table) if database.path else postgresql.insert(table)


class Purpose(StrEnum):
    CRAWL = "crawl"
    AUDIT = "audit"
    SPOT_CHECK = "spot-check"
    """An audit that follows no link. It is kept apart too, so that the record of full audits stays whole."""


@dataclass(frozen=True, slots=True)
class SiteState:
    """What a site's runs have left for the next."""

    url_count: int
    baseline_run: int | None
    latest_run: int | None
    layout: str | None
    pending_files: dict[str, bool]
    """The names that ``--after-publish`` has yet to take, and whether each still exists."""
    next_run: datetime | None
    alerted_findings: list[list[Any]]
    judge_memory: str | None


@dataclass(frozen=True)
class Site:
    """Outside ``write``, each statement is a transaction of its own."""

    database: Database
    id: int
    root: str
    purpose: Purpose

    @classmethod
    def register(cls, database: Database, root: str, purpose: Purpose) -> "Site":
        """The site, added if it is new."""
        with database.write() as connection:
            while (site := cls.find(database, root, purpose)) is None:
                insert = _insert_into(database, sites).values(root=root, purpose=purpose.value)
                connection.execute(insert.on_conflict_do_nothing())
        return site

    @classmethod
    def all(cls, database: Database, *conditions: Condition) -> list["Site"]:
        query = select(*sites.c["id", "root", "purpose"]).where(*conditions).order_by(sites.c.root)
        return [cls(database, id, root, Purpose(purpose)) for id, root, purpose in database.rows(query)]

    @classmethod
    def find(cls, database: Database, root: str, purpose: Purpose) -> "Site | None":
        """Unlike ``register``, it adds nothing."""
        return next(iter(cls.all(database, sites.c.root == root, sites.c.purpose == purpose.value)), None)

    def beside(self, purpose: Purpose) -> "Site | None":
        """The same site's crawls, or its audits, if the state has any."""
        return Site.find(self.database, self.root, purpose)

    def state(self) -> SiteState:
        return SiteState(*self.rows(select(*sites.c[SiteState.__slots__]).filter_by(id=self.id))[0])

    def remember(self, **values: object) -> None:
        """Fields of ``SiteState``."""
        self.execute(sites.update().filter_by(id=self.id).values(values))

    def owns(self, table: Any) -> Condition:
        return _is_of_site(table, self.id)

    def row_of(self, table: Any, url_id: Any, run_id: Any) -> Condition:
        """The condition that joins the page or the observation of this URL in this run."""
        return and_(self.owns(table), table.c.url_id == url_id, table.c.run_id == run_id)

    def select(self, *columns: Any) -> Query:
        """From the site's rows in the table of the first column."""
        return select(*columns).where(self.owns(columns[0].table))

    def select_with_urls(self, table: Table, *columns: Any) -> Query:
        """Each row's URL id and address, and these columns."""
        query = self.select(table.c.url_id, urls.c.url, *columns)
        return query.join_from(table, urls, self.owns(urls) & (urls.c.id == table.c.url_id))

    def rows(self, query: Query) -> Sequence[AnyRow]:
        return self.database.rows(query)

    def values(self, query: Query) -> list[Any]:
        """The first column."""
        return [row[0] for row in self.rows(query)]

    def value(self, query: Query) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.values(query)), None)

    def stream(self, query: Query, size: int = BATCH) -> Iterator[AnyRow]:
        """The rows in the order of their first column, read so many at a time. No transaction stays open."""
        key = query.selected_columns[0]
        query = query.order_by(key).limit(size)
        yield from (batch := self.rows(query))
        while len(batch) == size:
            yield from (batch := self.rows(query.where(key > batch[-1][0])))

    def among(self, query: Query, column: Any, values: Iterable[object]) -> Iterator[AnyRow]:
        """The rows whose column has one of these values, of which there may be any number."""
        for batch in batches(values):
            yield from self.rows(query.where(column.in_(batch)))

    def write(self) -> AbstractContextManager[Connection]:
        """A transaction in which nobody else writes to this site, so ids can be counted out by hand."""
        return self.database.write(locking=self._own_row)

    @cached_property
    def _own_row(self) -> Query:
        return select(sites.c.id).filter_by(id=self.id)

    @retry_on_disconnect
    def execute(self, statement: Executable, rows: Rows | None = None) -> int:
        """How many rows it changed. Given ``rows``, it is executed for each."""
        if rows is not None and not rows:
            return 0
        with self.write() as connection:
            return connection.execute(statement, rows).rowcount

    def insert(self, table: Table, rows: Rows) -> None:
        self.execute(table.insert().values(site_id=self.id), rows)

    def insert_new(self, table: Table, rows: Rows | Query) -> None:
        """A row whose key is there already is passed over. A query gives all of the table's columns."""
        insert = _insert_into(self.database, table).on_conflict_do_nothing()
        if isinstance(rows, Sequence):
            self.execute(insert.values(site_id=self.id), rows)
        else:
            self.execute(insert.from_select(list(table.c), rows))

    def upsert(self, table: Table, rows: Rows) -> None:
        if rows:
            insert, key = (
                _insert_into(self.database, table).values(site_id=self.id),
                table.primary_key.columns,
            )
            values = {name: insert.excluded[name] for name in rows[0] if name not in key}
            self.execute(insert.on_conflict_do_update(index_elements=list(key), set_=values), rows)

    def update(self, table: Table, /, *conditions: Condition, **values: object) -> int:
        return self.execute(table.update().where(self.owns(table), *conditions).values(values))

    def delete(self, table: Table, *conditions: Condition) -> None:
        self.execute(table.delete().where(self.owns(table), *conditions))
