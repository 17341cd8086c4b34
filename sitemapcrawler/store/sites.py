"""The sites of a state. A site's audits are kept apart from its crawls, as if it were another site."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, and_, select

from sitemapcrawler.store.database import AnyRow, Database, retry_on_disconnect
from sitemapcrawler.store.schema import observations, sites


@lru_cache(maxsize=256)
def _is_of_site(table: Table | Any, site_id: int) -> ColumnElement[bool]:
    """Nearly every statement has this condition, and building it takes longer than a small query."""
    condition: ColumnElement[bool] = table.c.site_id == site_id
    return condition


class Purpose(StrEnum):
    CRAWL = "crawl"
    AUDIT = "audit"
    SPOT_CHECK = "spot-check"
    """An audit that follows no link. It is kept apart too, so that the record of full audits stays whole."""


@dataclass(frozen=True)
class SiteState:
    """What a site's runs have left for the next."""

    url_count: int
    baseline_run: int | None
    latest_run: int | None
    layout: str | None
    pending_files: dict[str, bool]
    """The names that ``--after-publish`` has yet to take, and whether each still exists."""
    next_run: datetime | None
    uploaded_digests: list[str]
    """Of the files that ``--upload`` sent and that can carry no mark of ours."""
    judge_memory: str | None


@dataclass(frozen=True)
class Site:
    database: Database
    id: int
    root: str
    purpose: Purpose

    @classmethod
    def register(cls, database: Database, root: str, purpose: Purpose) -> "Site":
        """The site, added if it is new."""
        query = select(sites.c.id).filter_by(root=root, purpose=purpose.value)
        with database.write() as connection:
            if connection.scalar(query) is None:
                insert = database.insert(sites).values(root=root, purpose=purpose.value)
                connection.execute(insert.on_conflict_do_nothing())
            return cls(database, connection.execute(query).scalar_one(), root, purpose)

    @classmethod
    def all(cls, database: Database) -> list["Site"]:
        with database.read() as connection:
            rows = connection.execute(
                select(sites.c.id, sites.c.root, sites.c.purpose).order_by(sites.c.root)
            )
            return [cls(database, id, root, Purpose(purpose)) for id, root, purpose in rows]

    @classmethod
    def find(cls, database: Database, root: str, purpose: Purpose) -> "Site | None":
        """Unlike ``register``, it adds nothing."""
        query = select(sites.c.id).filter_by(root=root, purpose=purpose.value)
        with database.read() as connection:
            id = connection.scalar(query)
        return None if id is None else cls(database, id, root, purpose)

    def beside(self, purpose: Purpose) -> "Site | None":
        """The same site's crawls, or its audits, if the state has any."""
        return Site.find(self.database, self.root, purpose)

    def owns(self, table: Table | Any) -> ColumnElement[bool]:
        return _is_of_site(table, self.id)

    def observation(self, url_id: Any, run_id: Any, table: Table | Any = observations) -> ColumnElement[bool]:
        """The condition that joins the observation of this URL in this run. ``table`` may be an alias."""
        return and_(self.owns(table), table.c.url_id == url_id, table.c.run_id == run_id)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction in which nobody else writes to this site, so ids can be counted out by hand."""
        with self.database.write() as connection:
            if self.database.path is None:
                connection.execute(select(sites.c.id).filter_by(id=self.id).with_for_update())
            yield connection

    @retry_on_disconnect
    def rows(self, query: Any) -> list[AnyRow]:
        with self.database.read() as connection:
            return list(connection.execute(query))

    def stream(self, query: Any, key: ColumnElement[Any], size: int = 2_000) -> Iterator[list[AnyRow]]:
        """The rows in batches, in the order of ``key``, their first column. No transaction stays open."""
        query = query.order_by(key).limit(size)
        batch = self.rows(query)
        while batch:
            yield batch
            if len(batch) < size:
                return
            batch = self.rows(query.where(key > batch[-1][0]))

    def state(self) -> SiteState:
        (row,) = self.rows(select(sites).filter_by(id=self.id))
        return SiteState(
            url_count=row.url_count,
            baseline_run=row.baseline_run,
            latest_run=row.latest_run,
            layout=row.layout,
            pending_files=json.loads(row.pending_files),
            next_run=row.next_run,
            uploaded_digests=json.loads(row.uploaded_digests),
            judge_memory=row.judge_memory,
        )

    def set(self, connection: Connection, **values: object) -> None:
        """Fields of ``SiteState``."""
        stored = {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in values.items()}
        connection.execute(sites.update().filter_by(id=self.id).values(stored))

    @retry_on_disconnect
    def remember(self, **values: object) -> None:
        with self.write() as connection:
            self.set(connection, **values)
