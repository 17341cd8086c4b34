"""A site's runs: beginning one, how far it has got, and how it ended."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from sitemapcrawler.records.summary import Summary
from sitemapcrawler.records.visit import Source
from sitemapcrawler.scope import Scope
from sitemapcrawler.store.database import AnyRow, batches, retry_on_disconnect
from sitemapcrawler.store.schema import (
    RUN_TABLES,
    Moment,
    observations,
    pages,
    robots,
    runs,
    unfinished,
    urls,
    visits,
)
from sitemapcrawler.store.sites import Site
from sitemapcrawler.store.url_ids import UrlIds, ids_of

PROBE_MARK = "#probe"
"""Ends the stored address of a probe, which so has a visit apart from that of the page at the same URL."""
UNLINKED_DEPTH = 1_000_000
"""Queues a URL after all that links lead to."""


@dataclass(frozen=True)
class Progress:
    done: int
    queued: int
    requests: int
    failures: int
    seconds: float
    pattern: str | None = None
    """The glob that most of the queue falls under."""


@dataclass(frozen=True)
class Location:
    """Where the start URL led, and the robots.txt there."""

    scope: Scope
    robots: bytes | None
    """The rules in force: empty if the site has none, and None if they have never been read."""
    robots_failure: str | None = None
    """What this run got in place of robots.txt, as a sentence. ``robots`` is then from an earlier run."""
    is_anonymous: bool = False
    """The site is public and shows other links with the credentials, so those are sent only where needed."""


def stored_robots(site: Site, scope: Scope) -> bytes | None:
    """The robots.txt that was last read, unless that was on another copy of the site, such as staging."""
    query = select(robots.c.content, robots.c.origin).where(site.owns(robots))
    for content, origin in site.rows(query):
        if origin in (None, scope.source_origin):
            stored: bytes | None = content
            return stored
    return None


@dataclass(frozen=True)
class Run:
    site: Site
    id: int
    now: datetime
    options_key: int
    task: str | None

    @classmethod
    def begin(cls, site: Site, now: datetime, options_key: int, task: str | None = None) -> "Run":
        """A new run with an empty queue. It takes the place of any that is unfinished."""
        with site.write() as connection:
            id = (connection.scalar(select(func.max(runs.c.id)).where(site.owns(runs))) or 0) + 1
            abandoned = select(runs.c.id).where(site.owns(runs), runs.c.summary.is_(None))
            for old in connection.scalars(abandoned).all():
                for table in (observations, pages):
                    connection.execute(table.delete().where(site.owns(table), table.c.run_id == old))
                connection.execute(runs.delete().where(site.owns(runs), runs.c.id == old))
            for table in RUN_TABLES:
                connection.execute(table.delete().where(site.owns(table)))
            values = {"now": now, "began": site.database.clock(connection), "options_key": options_key}
            connection.execute(runs.insert().values(site_id=site.id, id=id, task=task, **values))
        return cls(site, id, now, options_key, task)

    @classmethod
    def of(cls, site: Site, id: int | None = None, limit: int | None = None) -> list["Run"]:
        """The site's runs, the newest first; or just the one with this id."""
        columns = runs.c.id, runs.c.now, runs.c.options_key, runs.c.task
        query = select(*columns).where(site.owns(runs)).order_by(runs.c.id.desc()).limit(limit)
        if id is not None:
            query = query.where(runs.c.id == id)
        return [cls(site, *row) for row in site.rows(query)]

    @classmethod
    def last_judged(cls, site: Site) -> "Run | None":
        """The last run that got as far as its verdicts."""
        latest = site.state().latest_run
        return cls.of(site, latest)[0] if latest else None

    @classmethod
    def baseline(cls, site: Site) -> "Run | None":
        """The last run that was published."""
        id = site.state().baseline_run
        return cls.of(site, id)[0] if id else None

    @classmethod
    def newest(cls, site: Site) -> "Run | None":
        return next(iter(cls.of(site, limit=1)), None)

    @property
    def row(self) -> ColumnElement[bool]:
        return self.site.owns(runs) & (runs.c.id == self.id)

    def _get(self, *columns: Any) -> AnyRow | None:
        return next(iter(self.site.rows(select(*columns).where(self.row))), None)

    def set(self, connection: Connection, **values: object) -> None:
        connection.execute(runs.update().where(self.row).values(values))

    def count(self, connection: Connection, **steps: int) -> None:
        self.set(connection, **{name: runs.c[name] + step for name, step in steps.items()})

    def taken_up(self, task: str | None) -> "Run":
        """The same run, now in the hands of the fleet or, with no task, of this machine."""
        with self.site.write() as connection:
            self.set(connection, task=task, paused_until=0)
        return replace(self, task=task)

    def is_open(self) -> bool:
        """False once it has ended, or another has taken its place."""
        row = self._get(runs.c.summary)
        return row is not None and row.summary is None

    def summary(self) -> Summary | None:
        row = self._get(runs.c.summary)
        if row and row.summary:
            return Summary.from_json(row.summary)
        return None

    def location(self) -> Location | None:
        tables = runs.outerjoin(robots, self.site.owns(robots))
        query = select(runs.c.scope, robots.c.content, robots.c.failure, runs.c.is_anonymous).select_from(
            tables
        )
        for scope, content, failure, is_anonymous in self.site.rows(
            query.where(self.row, runs.c.scope.is_not(None))
        ):
            return Location(Scope(**json.loads(scope)), content, failure, bool(is_anonymous))
        return None

    def locate(self, connection: Connection, location: Location) -> None:
        self.set(connection, scope=json.dumps(asdict(location.scope)), is_anonymous=location.is_anonymous)
        row = {
            "site_id": self.site.id,
            "content": location.robots,
            "origin": location.scope.source_origin,
            "failure": location.robots_failure,
        }
        self.site.database.upsert(connection, robots, [row])

    @retry_on_disconnect
    def progress(self) -> Progress:
        with self.site.database.read() as connection:
            counts = runs.c.done, runs.c.known - runs.c.done, runs.c.requests, runs.c.failures, runs.c.began
            row = connection.execute(select(*counts).where(self.row)).first()
            if row is None:
                return Progress(0, 0, 0, 0, 0)
            done, queued, requests, failures, began = row
            seconds = max(self.site.database.clock(connection) - began, 0)
            return Progress(done, queued, requests, failures, seconds)

    def queue_sample(self, size: int) -> list[str]:
        """URLs from both ends of the queue."""
        site = self.site
        tables = visits.join(urls, site.owns(urls) & (urls.c.id == visits.c.url_id))
        query = select(urls.c.url).select_from(tables).where(site.owns(visits), unfinished).limit(size // 2)
        first = site.rows(query.order_by(visits.c.depth, visits.c.url_id))
        last = site.rows(query.order_by(visits.c.depth.desc(), visits.c.url_id.desc()))
        return sorted({row.url for row in first + last})

    def keep_judging_options(self, options: str) -> None:
        with self.site.write() as connection:
            self.set(connection, judging_options=options)

    def judging_options(self) -> str | None:
        row = self._get(runs.c.judging_options)
        return row[0] if row else None

    def review(self) -> str | None:
        row = self._get(runs.c.review)
        return row[0] if row else None

    @retry_on_disconnect
    def keep_review(self, review: str) -> None:
        with self.site.write() as connection:
            self.set(connection, review=review)

    def add_given_dates(self, dated_urls: Sequence[tuple[str, datetime]]) -> None:
        """Of a queued URL's dates in a sitemap and in a feed, the newer stays."""
        site = self.site
        ids = ids_of(site, [url for url, _ in dated_urls])
        rows = [{"id": ids[url], "date": date} for url, date in dated_urls if url in ids]
        if not rows:
            return
        date, given = bindparam("date", type_=Moment), visits.c.given_lastmod
        update = visits.update().where(site.owns(visits), visits.c.url_id == bindparam("id"))
        with site.write() as connection:
            connection.execute(
                update.where(given.is_(None) | (given < date)).values(given_lastmod=date), rows
            )

    @retry_on_disconnect
    def seed(self, addresses: Iterable[str], depth: int, source: Source) -> None:
        """Queue URLs, whether or not any page links to them. Safe to repeat."""
        site = self.site
        for batch in batches(addresses):
            with site.write() as connection:
                ids = UrlIds(site).assign(connection, batch).values()
                queued = select(visits.c.url_id).where(site.owns(visits), visits.c.url_id.in_(ids))
                new = set(ids).difference(connection.scalars(queued))
                if new:
                    values = {"site_id": site.id, "depth": depth, "source": source.value}
                    connection.execute(visits.insert(), [{"url_id": id, **values} for id in new])
                    self.count(connection, known=len(new))
