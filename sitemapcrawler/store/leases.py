"""The workers of a run, their leases, and their shares of the site's one limit on concurrency."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, make_url, select, text

from sitemapcrawler.store.database import Database, retry_on_disconnect
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import runs, sites, unfinished, visits, workers
from sitemapcrawler.store.sites import Purpose, Site

LEASE_SECONDS = 30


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


@dataclass(frozen=True)
class Share:
    slots: int
    """How many requests this worker may have out at once."""
    pause: float
    """Seconds for which the server has asked every worker to wait."""
    is_open: bool


def renew(connection: Connection, run: Run, worker: str, limit: int, busy: int, pause: float) -> Share:
    """Renew a worker's leases, free those of dead workers, and share out the slots. Needs ``Site.write``.

    With a ``limit`` of 1, one worker has the site to itself, which is how a delay holds across
    machines whose clocks differ. A slot that is ``busy`` stays with its worker until the answer comes.
    """
    site = run.site
    now = site.database.clock(connection)
    state = connection.execute(select(runs.c.paused_until, runs.c.summary).where(run.row)).first()
    if state is None or state.summary is not None:
        return Share(0, 0, is_open=False)
    others = {}
    for other in connection.execute(select(workers).where(site.owns(workers), workers.c.id != worker)).all():
        # A lease that ends further ahead than any can was given before the clock stepped back.
        if now < other.expires <= now + 2 * LEASE_SECONDS:
            others[other.id] = other.slots
        else:
            _dismiss(connection, run, other.id)
    each, spare = divmod(limit, len(others) + 1)
    fair = each + (sum(id < worker for id in others) < spare)
    slots = max(min(fair, limit - sum(others.values())), 0)
    row = {"site_id": site.id, "id": worker, "expires": now + LEASE_SECONDS, "slots": max(slots, busy)}
    site.database.upsert(connection, workers, [row])
    if pause and now + pause > state.paused_until:
        run.set(connection, paused_until=now + pause)
    return Share(slots, max(state.paused_until - now, 0), is_open=True)


def release(connection: Connection, run: Run, worker: str | None) -> None:
    """Put the URLs that this worker holds back in the queue. With None, those of every worker."""
    holder: ColumnElement[bool]
    if worker is None:
        holder = visits.c.worker.is_not(None)
    else:
        holder = visits.c.worker == worker
    connection.execute(visits.update().where(run.site.owns(visits), unfinished, holder).values(worker=None))


def _dismiss(connection: Connection, run: Run, worker: str | None) -> None:
    release(connection, run, worker)
    rows, locator = workers.delete().where(run.site.owns(workers)), runs.update().where(run.row)
    if worker is not None:
        rows, locator = rows.where(workers.c.id == worker), locator.where(runs.c.locator == worker)
    connection.execute(rows)
    connection.execute(locator.values(locator=None))


@retry_on_disconnect
def dismiss(run: Run, worker: str | None = None) -> None:
    """Free what a dead worker held. With None, do so for every worker."""
    with run.site.write() as connection:
        if connection.scalar(select(runs.c.id).where(run.row, runs.c.summary.is_(None))):
            _dismiss(connection, run, worker)


@retry_on_disconnect
def live_workers(run: Run) -> int:
    with run.site.database.read() as connection:
        alive = workers.c.expires > run.site.database.clock(connection)
        return len(connection.execute(select(workers.c.id).where(run.site.owns(workers), alive)).all())


@retry_on_disconnect
def has_expired(run: Run, worker: str) -> bool:
    """Whether this worker has a lease that it has failed to renew."""
    with run.site.database.read() as connection:
        expires = connection.scalar(
            select(workers.c.expires).where(run.site.owns(workers), workers.c.id == worker)
        )
        return expires is not None and expires < run.site.database.clock(connection)


@retry_on_disconnect
def fleet_runs(database: Database, site_id: int | None = None, run_id: int | None = None) -> list[Run]:
    """The unfinished runs that any worker may carry on, the oldest first; or just the one with these ids."""
    columns = *sites.c["id", "root", "purpose"], *runs.c["id", "now", "options_key", "task"]
    query = (
        select(*columns).join_from(runs, sites, sites.c.id == runs.c.site_id).where(runs.c.task.is_not(None))
    )
    if site_id is not None:
        query = query.where(runs.c.site_id == site_id, runs.c.id == run_id)
    with database.read() as connection:
        rows = connection.execute(query.order_by(runs.c.began)).all()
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
