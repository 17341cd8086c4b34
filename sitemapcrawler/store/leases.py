"""Who is working on a run. Whoever does holds a lease, and is taken for dead when that expires.

A crawler process's lease covers its URLs and its share of the site's concurrency. In the fleet, each *slice*
has a lease too: the right to run one such process. The broker's messages only name these leases, so a message
may come twice or never, and the run still has as many slices as it was given.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from uuid import uuid4

from sqlalchemy import ColumnElement, make_url, select, text

from sitemapcrawler.store.database import AnyRow, Database
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import not_ended, runs, sites, unfinished, visits, workers
from sitemapcrawler.store.sites import Condition, Purpose, Site, atomic

LEASE_SECONDS = 30
DELIVERY_SECONDS = 5
"""How long a message may take from its sender to the queue, or from the queue to its slice."""

_SLICE = "slice-"
_IS_SLICE = workers.c.id.startswith(_SLICE)
# A slice has one slot while it runs. While it is queued it has none, and ``expires`` says since when.
_QUEUED, _RUNNING = 0, 1


FROZEN_SECONDS = 15
"""Half a lease, so that the workers who wait for the frozen one do not lose their own leases meanwhile."""

_APPLICATION = "sitemapcrawler"
# Only a role's own sessions, since it may end no others.
_END_SESSIONS = """
    SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND pid <> pg_backend_pid() AND {}
"""
# idle_in_transaction_session_timeout would miss a client that stops halfway through a batch of statements.
_IS_FROZEN = """
    application_name LIKE :prefix AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
    AND state_change < clock_timestamp() - make_interval(secs => :seconds)
"""


class Stage(StrEnum):
    """Of a run that has not ended."""

    QUEUED = "queued"
    RUNNING = "running"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Share:
    slots: int
    """How many requests this worker may have out at once."""
    pause: float
    """Seconds for which the server has asked every worker to wait."""
    is_open: bool


def renew(run: Run, worker: str, limit: int, busy: int, pause: float) -> Share:
    """Renew a worker's leases, free those of dead workers, and share out the slots. Needs ``Site.write``.

    With a ``limit`` of 1, one worker has the site to itself, which is how a delay holds across
    machines whose clocks differ. A slot that is ``busy`` stays with its worker until the answer comes.
    """
    paused_until = run.site.value(run.select("paused_until").where(not_ended))
    if paused_until is None:
        return Share(0, 0, is_open=False)
    processes, now = _leases(run, ~_IS_SLICE, workers.c.id != worker)
    others = {}
    for other in processes:
        if _is_current(other.expires, now):
            others[other.id] = other.slots
        else:
            dismiss(run, other.id)
    each, spare = divmod(limit, len(others) + 1)
    fair = each + (sum(id < worker for id in others) < spare)
    slots = max(min(fair, limit - sum(others.values())), 0)
    run.site.upsert(workers, [{"id": worker, "expires": now + LEASE_SECONDS, "slots": max(slots, busy)}])
    if pause and now + pause > paused_until:
        run.set(paused_until=now + pause)
    return Share(slots, max(paused_until - now, 0), is_open=True)


def _is_current(expires: float, now: float) -> bool:
    """A lease that ends further ahead than any can was given before the clock stepped back."""
    return now < expires <= now + 2 * LEASE_SECONDS


@atomic
def dismiss(run: Run, worker: str | None = None) -> None:
    """Free what a dead worker held. With None, do so for every worker."""

    def is_holder(column: ColumnElement[str]) -> Condition:
        return column.is_not(None) if worker is None else column == worker

    if run.is_open():
        run.site.update(visits, unfinished, is_holder(visits.c.worker), worker=None)
        run.site.delete(workers, is_holder(workers.c.id))
        run.set(is_holder(runs.c.locator), locator=None)


def _leases(run: Run, *conditions: Condition) -> tuple[Sequence[AnyRow], float]:
    """The run's leases of this kind, and the time."""
    return run.site.rows(run.site.select(*workers.c).where(*conditions)), run.site.database.clock()


def live_workers(run: Run) -> int:
    processes, now = _leases(run, ~_IS_SLICE)
    return sum(_is_current(process.expires, now) for process in processes)


def has_expired(run: Run, worker: str) -> bool:
    """Whether this worker has a lease that it has failed to renew."""
    own, now = _leases(run, workers.c.id == worker)
    return any(lease.expires < now for lease in own)


def stage(run: Run) -> Stage:
    if run.task:
        slices, now = _leases(run, _IS_SLICE, workers.c.slots == _RUNNING)
        return Stage.RUNNING if any(_is_current(each.expires, now) for each in slices) else Stage.QUEUED
    database, site_id = run.site.database, run.site.id
    with database.lock(f"ask-{site_id}", wait=True), database.lock(f"run-{site_id}") as is_free:
        return Stage.INTERRUPTED if is_free else Stage.RUNNING


@contextmanager
def run_lock(site: Site) -> Iterator[bool]:
    """Whether this process may run the site. ``stage`` holds the lock for a moment, and is waited for."""
    with ExitStack() as held:
        with site.database.lock(f"ask-{site.id}", wait=True):
            is_held = held.enter_context(site.database.lock(f"run-{site.id}"))
        yield is_held


def begin_slice(run: Run, lease: str) -> float | None:
    """When the slice was queued. None if it has begun already, or the run has left the fleet."""
    return _pass_on(run, lease, _QUEUED, lease, _RUNNING)


def renew_slice(run: Run, lease: str) -> bool:
    """False if it was taken for dead, or the run has left the fleet."""
    return _pass_on(run, lease, _RUNNING, lease, _RUNNING) is not None


def end_slice(run: Run, lease: str) -> str | None:
    """The lease of the next slice, for the caller to send."""
    following = _new_slice()
    return None if _pass_on(run, lease, _RUNNING, following, _QUEUED) is None else following


@atomic
def _pass_on(run: Run, lease: str, slots: int, new_lease: str, new_slots: int) -> float | None:
    """Replace a slice's lease if it is as expected, and give its old ``expires``."""
    expected, now = _leases(run, workers.c.id == lease, workers.c.slots == slots)
    if not expected or not run.get("task"):
        return None
    expires = now + (LEASE_SECONDS if new_slots == _RUNNING else 0)
    run.site.update(workers, workers.c.id == lease, id=new_lease, slots=new_slots, expires=expires)
    return float(expected[0].expires)


@atomic
def queue_slices(run: Run, count: int, delivered_until: float = 0) -> tuple[list[str], list[str]]:
    """Give the run ``count`` slices again. Returns the leases to send, and those whose workers died.

    Every message that was sent by ``delivered_until`` has been delivered, or else is lost.
    """
    if not run.get("task"):
        return [], []
    slices, now = _leases(run, _IS_SLICE)
    dead = [each.id for each in slices if each.slots == _RUNNING and not _is_current(each.expires, now)]
    # A lost slice keeps its name, so a message that is only late keeps its place in the queue.
    lost_before = delivered_until - DELIVERY_SECONDS
    to_send = [each.id for each in slices if each.slots == _QUEUED and each.expires < lost_before]
    to_send += [_new_slice() for _ in range(count - len(slices) + len(dead))]
    run.site.delete(workers, workers.c.id.in_(dead))
    run.site.upsert(workers, [{"id": lease, "expires": now, "slots": _QUEUED} for lease in to_send])
    return to_send, dead


def _new_slice() -> str:
    return _SLICE + uuid4().hex


def fleet_runs(database: Database, site_id: int | None = None, run_id: int | None = None) -> list[Run]:
    """The runs that any worker may carry on; or just the one with these ids."""
    chosen = () if site_id is None else (runs.c.site_id == site_id, runs.c.id == run_id)
    return open_runs(database, runs.c.task.is_not(None), *chosen)


def open_runs(database: Database, *conditions: Condition) -> list[Run]:
    """The unfinished runs of all sites, the oldest first."""
    columns = *sites.c["id", "root", "purpose"], *runs.c["id", "now", "options_key", "task"]
    query = select(*columns).join_from(runs, sites, sites.c.id == runs.c.site_id)
    rows = database.rows(query.where(not_ended, *conditions).order_by(runs.c.began))
    return [Run(Site(database, id, root, Purpose(purpose)), *run) for id, root, purpose, *run in rows]


def labelled(state: str, label: str) -> str:
    """The state's URL, for a process whose sessions ``end_sessions`` is to find."""
    url = make_url(state).update_query_dict({"application_name": f"{_APPLICATION}-{label}"})
    return url.render_as_string(hide_password=False)


def end_sessions(database: Database, label: str) -> int:
    return _end(database, "application_name = :name", name=f"{_APPLICATION}-{label}")


def end_frozen_transactions(database: Database) -> int:
    """Roll back each transaction that has locked rows and has since heard nothing from its client.

    A process that dies loses its locks with its connections. One that is only stopped, swapped out or on a
    paused machine keeps them, and its machine may even go on answering keepalives.
    """
    return _end(database, _IS_FROZEN, prefix=f"{_APPLICATION}%", seconds=FROZEN_SECONDS)


def _end(database: Database, condition: str, **values: object) -> int:
    if database.path:
        return 0
    with database.read() as connection:
        return int(connection.execute(text(_END_SESSIONS.format(condition)), values).scalar_one())
