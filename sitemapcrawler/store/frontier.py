"""One worker's side of a run's queue: take URLs on lease, and acknowledge them by recording them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, and_, bindparam, distinct, func, select

from sitemapcrawler.http.cookies import Cookie, CookieCipher
from sitemapcrawler.policy.traps import Pattern
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.visit import EarlierVisit, Setback, Visit
from sitemapcrawler.store import leases, suspects
from sitemapcrawler.store.database import AnyRow, Query, retry_on_disconnect
from sitemapcrawler.store.encoding import MEMORY_COLUMNS, load_facts, load_memory
from sitemapcrawler.store.leases import Share
from sitemapcrawler.store.parameters import ParameterLog
from sitemapcrawler.store.recorder import Keys, Recorder
from sitemapcrawler.store.runs import UNLINKED_DEPTH, Location, Run
from sitemapcrawler.store.schema import observations, pages, runs, unfinished, urls, visits

if TYPE_CHECKING:
    from sitemapcrawler.crawler.items import PageItem


class Frontier:
    def __init__(self, run: Run, worker: str, keys: Keys, by_level: bool, max_pages: int | None) -> None:
        """``by_level`` finishes each depth before the next begins, so that a visit's depth is exact."""
        self._run, self._site, self._worker = run, run.site, worker
        self._by_level, self._max_pages = by_level, max_pages
        self._recorder = Recorder(run, keys)
        self._known = self._known_query(run.site.state().baseline_run)
        self.traps: list[Pattern] = []

    @contextmanager
    def _write(self) -> Iterator[Connection]:
        try:
            with self._site.write() as connection:
                yield connection
        except BaseException:
            self._recorder.forget()
            raise

    @retry_on_disconnect
    def report(
        self, items: Sequence[PageItem], in_scope: Callable[[str], bool], limit: int, busy: int, pause: float
    ) -> Share:
        """Record visits and renew the lease; see ``leases.renew``."""
        with self._write() as connection:
            share = leases.renew(connection, self._run, self._worker, limit, busy, pause)
            if share.is_open:
                self._recorder.record(connection, items, in_scope)
                self.traps = suspects.traps(connection, self._run)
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
            values = {"site_id": site.id, "depth": 0, "worker": self._worker}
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
            wanted = min(wanted, self._room(connection, wanted + held) - held)
            if wanted <= 0:
                return []
            columns = visits.c.url_id, visits.c.depth, visits.c.redirects, visits.c.attempts, visits.c.via
            queue = (
                self._unfinished(*columns, visits.c.given_lastmod, visits.c.is_sample, visits.c.is_start_link)
                .where(visits.c.worker.is_(None))
                .limit(wanted)
            )
            shallowest = connection.scalar(self._unfinished(visits.c.depth).limit(1)) or 0
            if self._by_level:
                queue = queue.where(visits.c.depth == shallowest)
            elif shallowest < UNLINKED_DEPTH:
                # A page that is still out may link to them, which gives them a depth.
                queue = queue.where(visits.c.depth < UNLINKED_DEPTH)
            taken = connection.execute(queue.with_for_update(skip_locked=True)).all()
            if not taken:
                return []
            ids = [row.url_id for row in taken]
            lease = visits.update().where(site.owns(visits), visits.c.url_id.in_(ids))
            connection.execute(lease.values(worker=self._worker))
            known = {row[0]: row for row in connection.execute(self._known.where(urls.c.id.in_(ids)))}
            leased = [
                Visit(
                    id,
                    known[id][1],
                    depth,
                    hops,
                    tries,
                    _earlier(known[id]),
                    via,
                    given_lastmod=given,
                    is_sample=bool(is_sample),
                )
                for id, depth, hops, tries, via, given, is_sample, _ in taken
            ]
            # A URL that the user named, or that was listed last time, is judged only by its own answer.
            optional = [
                visit
                for visit, row in zip(leased, taken, strict=True)
                if row.is_start_link is None and known[visit.url_id].outcome != Outcome.LISTED
            ]
            cut_offs = ParameterLog(connection, self._run).cut_offs(optional)
        if not cut_offs:
            return leased
        return [replace(visit, cut_off=cut_offs.get(visit.url_id)) for visit in leased]

    def _unfinished(self, *columns: Any) -> Query:
        query = select(*columns).where(self._site.owns(visits), unfinished)
        return query.order_by(visits.c.depth, visits.c.url_id)

    def _room(self, connection: Connection, enough: int) -> int:
        """How many more pages ``--max-pages`` allows, if fewer than ``enough``."""
        if self._max_pages is None:
            return enough
        listable: int = connection.execute(select(runs.c.listable).where(self._run.row)).scalar_one()
        if listable >= self._max_pages:
            different = select(func.count(distinct(visits.c.listable_digest))).where(self._site.owns(visits))
            listable = connection.execute(different).scalar_one()
        return self._max_pages - listable

    @retry_on_disconnect
    def is_finished(self) -> bool:
        """Ask only while holding no lease."""
        with self._write() as connection:
            # A commit that went through unconfirmed may have left a lease that this worker never saw.
            leases.release(connection, self._run, self._worker)
            waiting = self._unfinished(visits.c.url_id).limit(1)
            if self._room(connection, 1) <= 0:
                waiting = waiting.where(visits.c.worker.is_not(None))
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
            self._recorder.visit_again(connection, Setback.OUTAGE)

    @retry_on_disconnect
    def share_cookies(
        self, cipher: CookieCipher, before: Sequence[Cookie], after: Sequence[Cookie]
    ) -> list[Cookie]:
        """Make this worker's changes to the run's jar, and give all that is in it."""
        has_changed = before != after
        transaction = self._write if has_changed else self._site.database.read
        with transaction() as connection:
            stored = connection.scalar(select(runs.c.cookies).where(self._run.row)) or b""
            jar = cipher.decrypt(stored)
            if has_changed:
                jar.apply_changes(before, after)
                self._run.set(connection, cookies=cipher.encrypt(jar))
        return list(jar)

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
    was_trap, was_listed = outcome == Outcome.TRAP, outcome == Outcome.LISTED
    return EarlierVisit(run, load_facts(facts), facts_key, was_trap, load_memory(memory), was_listed)
