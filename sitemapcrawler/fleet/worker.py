"""A worker: it runs the slices that the broker hands it, and requeues those that were lost."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from sitemapcrawler.errors import RefusedError, SitemapCrawlerError, UsageError
from sitemapcrawler.fleet import chains
from sitemapcrawler.fleet.broker import Broker
from sitemapcrawler.fleet.slices import Slices, give_up
from sitemapcrawler.fleet.submit import named_broker, shared_state
from sitemapcrawler.fleet.task import Task, WorkerPolicy
from sitemapcrawler.records.summary import Status
from sitemapcrawler.runs.job import Job
from sitemapcrawler.store import leases
from sitemapcrawler.store.database import Database
from sitemapcrawler.store.runs import Run
from sitemapcrawler.text import counted

SWEEP_SECONDS = 10
FROZEN_CHECK_SECONDS = 2

log = logging.getLogger(__name__)


def serve(policy: WorkerPolicy, slots: int, seconds: float, stop: Event) -> None:
    """Until SystemExit is raised in this thread. Setting ``stop`` first hands the slices back at once."""
    url, state = named_broker(policy.options), shared_state(policy.options)
    with Broker(url) as broker, Database(state) as database:
        worker = _Worker(Slices(policy, broker, seconds, stop), database)
        Thread(target=worker.keep_sweeping, daemon=True).start()
        Thread(target=_keep_ending_frozen_transactions, args=(state, stop), daemon=True).start()
        log.info(
            "Ready for %s at once from %s, with the state %s and files under %s",
            *(counted(slots, "slice"), broker.name, database.name, policy.options.out.resolve()),
        )
        if not broker.consume(worker.take, slots):
            raise RefusedError("The worker stopped on an error that Celery cannot recover from. Restart it.")


def _keep_ending_frozen_transactions(state: str, stop: Event) -> None:
    """With a thread and a connection of its own, since all the others may be waiting for the frozen one."""
    while not stop.wait(FROZEN_CHECK_SECONDS):
        with _outages_logged(), Database(state) as database:
            while not stop.wait(FROZEN_CHECK_SECONDS):
                if leases.end_frozen_transactions(database):
                    log.warning("A frozen process held up the others, so its transaction was rolled back.")


class _Worker:
    def __init__(self, slices: Slices, database: Database) -> None:
        self._slices, self._database = slices, database
        self._delivered_until = 0.0
        """The queue keeps its order, so a message sent before this and never taken is lost."""

    def take(self, site_id: int, run_id: int, ticket: str, sent_at: float) -> None:
        with _outages_logged():
            for run in leases.fleet_runs(self._database, site_id, run_id):
                with self._ending_if_unreadable(run):
                    update = chains.begin_slice(run, ticket)
                    if update:
                        self._delivered_until = max(self._delivered_until, sent_at)
                        self._slices.work(run, update)

    def keep_sweeping(self) -> None:
        while not self._slices.stop.is_set():
            with _outages_logged():
                self._sweep()
            self._slices.stop.wait(SWEEP_SECONDS)

    def _sweep(self) -> None:
        broker = self._slices.broker
        with self._database.read() as connection:
            now = self._database.clock(connection)
        delivered_until = self._delivered_until if broker.waiting() else now
        for run in leases.fleet_runs(self._database):
            with self._ending_if_unreadable(run):
                known = Task.from_json(run.task or "").chains
                lost = [chain for chain in known if chains.is_lost(chain, now, delivered_until)]
                for chain in lost:
                    if chain.is_running:
                        # If its worker is frozen and not dead, it may still hold the lock on publishing.
                        leases.end_sessions(self._database, chain.ticket)
                if lost:
                    for chain in chains.revive(run, delivered_until):
                        log.info("%s run %d: a lost slice is queued again.", run.site.root, run.id)
                        broker.send(run, chain)

    @contextmanager
    def _ending_if_unreadable(self, run: Run) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            give_up(Job(run.site.root, self._slices.policy.options), run, Status.REFUSED, str(error))


@contextmanager
def _outages_logged() -> Iterator[None]:
    """Log an error and go on. The next sweep requeues any work that it interrupted."""
    try:
        yield
    except SitemapCrawlerError as error:
        log.warning("%s", error)
    except Exception as error:
        log.exception("%s: %s", type(error).__name__, error)
