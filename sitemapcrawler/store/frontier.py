"""One worker's side of a run's queue: take URLs on lease, and acknowledge them by recording them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, and_, bindparam, func, select

from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.visit import EarlierVisit, FinishedVisit, PassingFailure, Source, Visit
from sitemapcrawler.store import leases
from sitemapcrawler.store.database import AnyRow, Query, retry_on_disconnect
from sitemapcrawler.store.encoding import MEMORY_COLUMNS, load_facts, load_memory
from sitemapcrawler.store.leases import Share
from sitemapcrawler.store.recorder import Keys, Recorder
from sitemapcrawler.store.runs import PROBE_MARK, UNLINKED_DEPTH, Location, Run
from sitemapcrawler.store.schema import is_held, observations, pages, runs, unfinished, urls, visits

_IS_PROBE = visits.c.source == Source.PROBE.value


class Frontier:
    def __init__(self, run: Run, worker: str, keys: Keys, by_level: bool, max_pages: int | None) -> None:
        """``by_level`` finishes each depth before the next begins, so that a visit's depth is exact."""
        self._run, self._site, self._worker = run, run.site, worker
        self._by_level, self._max_pages = by_level, max_pages
        self._recorder = Recorder(run, keys)
        self._known = self._known_query(run.site.state().baseline_run)
        self.review: str | None = None
        """As of the last report, like ``requests``."""
        self.requests = 0

    @contextmanager
    def _write(self) -> Iterator[Connection]:
        try:
            with self._site.write() as connection:
                yield connection
        except BaseException:
            self._recorder.forget()
            raise

    @retry_on_disconnect
    def report(self, finished: Sequence[FinishedVisit], limit: int, busy: int, pause: float) -> Share:
        """Record visits and renew the lease; see ``leases.renew``."""
        with self._write() as connection:
            share = leases.renew(connection, self._run, self._worker, limit, busy, pause)
            if share.is_open:
                self._recorder.record(connection, finished)
                progress = select(runs.c.review, runs.c.requests).where(self._run.row)
                self.review, self.requests = connection.execute(progress).one()
            return share

    @retry_on_disconnect
    def claim_start(self) -> bool:
        """Claim the job of following the start URL. True if this worker has it."""
        with self._write() as connection:
            free = runs.c.locator.is_(None) | (runs.c.locator == self._worker)
            claim = runs.update().where(self._run.row, free, runs.c.scope.is_(None))
            return connection.execute(claim.values(locator=self._worker)).rowcount > 0

    @retry_on_disconnect
    def start_visit(self, url: str) -> Visit:
        """A visit to a URL on the way to the start page."""
        with self._write() as connection:
            id = self._recorder.addresses.assign(connection, [url])[url]
            row = connection.execute(self._known.where(urls.c.id == id)).one()
        return Visit(id, url, 0, earlier=_earlier(row))

    @retry_on_disconnect
    def open(self, location: Location, starts: Sequence[Visit]) -> None:
        """Open the queue to all workers. The visits that led to the start page are this worker's."""
        site = self._site
        with self._write() as connection:
            ids = {visit.url_id for visit in starts}
            is_start = site.owns(visits) & visits.c.url_id.in_(ids)
            queued = connection.execute(select(visits.c.url_id, visits.c.given_lastmod).where(is_start))
            seeds = dict(queued.all())
            connection.execute(visits.delete().where(is_start))
            values = {"site_id": site.id, "depth": 0, "source": Source.SEED.value, "worker": self._worker}
            connection.execute(
                visits.insert(), [{"url_id": id, "given_lastmod": seeds.get(id), **values} for id in ids]
            )
            self._run.count(connection, known=len(ids) - len(seeds))
            self._run.locate(connection, location)

    @retry_on_disconnect
    def take(self, wanted: int, held: int) -> list[Visit]:
        """Lease up to ``wanted`` more URLs, the shallowest first."""
        site = self._site
        with site.database.write() as connection:
            room = self._room(connection, wanted + held) - held
            columns = visits.c[
                "url_id", "depth", "redirects", "attempts", "via", "given_lastmod", "source", "tries_key"
            ]
            queue = self._unfinished(*columns).where(visits.c.worker.is_(None))
            level = self._open_level(connection)
            if room > 0:
                queue = queue.limit(min(wanted, room))
            else:
                queue = queue.where(_IS_PROBE, visits.c.depth == 0).limit(wanted)
            if self._by_level:
                queue = queue.where(visits.c.depth == level)
            elif level is not None and level < UNLINKED_DEPTH:
                # A page that is still out may link to them, which gives them a depth.
                queue = queue.where(visits.c.depth < UNLINKED_DEPTH)
            taken = connection.execute(queue.with_for_update(skip_locked=True)).all()
            if not taken:
                return []
            ids = [row.url_id for row in taken]
            lease = visits.update().where(site.owns(visits), visits.c.url_id.in_(ids))
            connection.execute(lease.values(worker=self._worker))
            known = {row[0]: row for row in connection.execute(self._known.where(urls.c.id.in_(ids)))}
        return [_visit(row, known[row.url_id]) for row in taken]

    def _open_level(self, connection: Connection) -> int | None:
        """The least depth in the queue, unless links that wait may yet add to it or to one above."""
        level: int | None = connection.scalar(self._unfinished(visits.c.depth).limit(1))
        if not self._by_level:
            return level
        held = connection.scalar(select(func.min(visits.c.depth)).where(self._site.owns(visits), is_held))
        if level is not None and held is not None and held < level:
            return None
        return level

    def _unfinished(self, *columns: Any) -> Query:
        query = select(*columns).where(self._site.owns(visits), unfinished)
        return query.order_by(visits.c.depth, visits.c.url_id)

    def _room(self, connection: Connection, enough: int) -> int:
        """How many more pages ``--max-pages`` allows, if fewer than ``enough``."""
        if self._max_pages is None:
            return enough
        listable: int = connection.execute(select(runs.c.listable).where(self._run.row)).scalar_one()
        return self._max_pages - listable

    @retry_on_disconnect
    def is_finished(self) -> bool:
        """Ask only while holding no lease."""
        with self._write() as connection:
            # A commit that went through unconfirmed may have left a lease that this worker never saw.
            leases.release(connection, self._run, self._worker)
            waiting = self._unfinished(visits.c.url_id).limit(1)
            if self._room(connection, 1) <= 0 or (self._by_level and self._open_level(connection) is None):
                waiting = waiting.where(visits.c.worker.is_not(None) | _IS_PROBE)
            return connection.scalar(waiting) is None

    @retry_on_disconnect
    def give_back(self, attempts: Mapping[int, int]) -> None:
        """Return these URLs to the queue, each with the tries that it has had."""
        if attempts:
            mine = (
                self._site.owns(visits),
                visits.c.url_id == bindparam("id"),
                visits.c.worker == self._worker,
            )
            rows = [{"id": id, "attempts": count, "worker": None} for id, count in attempts.items()]
            with self._write() as connection:
                connection.execute(visits.update().where(*mine), rows)

    @retry_on_disconnect
    def retry_outage_failures(self) -> None:
        with self._write() as connection:
            self._recorder.visit_again(connection, PassingFailure.OUTAGE)

    @retry_on_disconnect
    def cookies(self, change: Callable[[bytes], bytes] | None) -> bytes:
        """The run's encrypted jar, after this worker's change to it."""
        transaction = self._write if change else self._site.database.read
        with transaction() as connection:
            jar: bytes = connection.scalar(select(runs.c.cookies).where(self._run.row)) or b""
            if change:
                jar = change(jar)
                self._run.set(connection, cookies=jar)
        return jar

    def leave(self) -> None:
        self._recorder.forget()
        leases.dismiss(self._run, self._worker)

    def _known_query(self, baseline: int | None) -> Query:
        seen, site = observations.c, self._site
        page = and_(site.owns(pages), pages.c.run_id == (baseline or 0), pages.c.url_id == urls.c.id)
        observed = site.observation(urls.c.id, pages.c.observed_in)
        columns = (
            urls.c.id,
            urls.c.url,
            seen.run_id,
            seen.facts,
            seen.facts_key,
            pages.c.outcome,
            *MEMORY_COLUMNS,
        )
        tables = urls.outerjoin(pages, page).outerjoin(observations, observed)
        return select(*columns).select_from(tables).where(site.owns(urls))


def _earlier(row: AnyRow) -> EarlierVisit | None:
    _, _, run, facts, facts_key, outcome, *memory = row
    if run is None:
        return None
    return EarlierVisit(run, load_facts(facts), facts_key, load_memory(memory), outcome == Outcome.LISTED)


def _visit(queued: AnyRow, known: AnyRow) -> Visit:
    url_id, depth, redirects, attempts, via, given_lastmod, source, tries_key = queued
    url, earlier = known[1].removesuffix(PROBE_MARK), _earlier(known)
    return Visit(
        url_id,
        url,
        depth,
        redirects,
        attempts,
        earlier,
        via,
        given_lastmod,
        source and Source(source),
        tries_key is not None,
    )
