"""One slice of a crawl: a crawler process runs for a limited time, and then the next slice is queued."""

import logging
from dataclasses import dataclass, replace
from threading import Event
from time import monotonic

from sitemapcrawler.delivery.alerts import notify
from sitemapcrawler.errors import SitemapCrawlerError, UsageError
from sitemapcrawler.fleet import chains
from sitemapcrawler.fleet.broker import VISIBILITY_SECONDS, Broker
from sitemapcrawler.fleet.task import Chain, WorkerPolicy
from sitemapcrawler.http.robots import Robots
from sitemapcrawler.records.summary import Status
from sitemapcrawler.runs.begin import check
from sitemapcrawler.runs.conclude import refuse
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.processes import CrashedError, CrawlerProcess
from sitemapcrawler.runs.supervise import MAX_CRASHES, failure_summary, out_of_time
from sitemapcrawler.store import leases
from sitemapcrawler.store.runs import Run
from sitemapcrawler.text import counted, without_passwords

MAX_SLICE_SECONDS = VISIBILITY_SECONDS // 2
"""The other half is left for the last responses, and for publishing."""
KILL_SECONDS = VISIBILITY_SECONDS - 600
MIN_DELAYS_PER_SLICE = 10
"""A slice waits out one delay before its first request, so a short one would never send any."""

_RENEW_SECONDS = leases.LEASE_SECONDS / 4
_POLL_SECONDS = 0.2

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Slices:
    policy: WorkerPolicy
    broker: Broker
    seconds: float
    stop: Event

    def work(self, run: Run, update: chains.ChainUpdate) -> None:
        job = Job(run.site.root, self.policy.options)
        ticket = update.chain.ticket
        try:
            job = self.policy.job(update.task, run.site.root)
            check(job)
        except SitemapCrawlerError as error:
            return give_up(job, run, Status.REFUSED, f"A worker refused the task. {error}")
        if update.chain.crashes > MAX_CRASHES:
            return give_up(job, run, Status.FAILED, _too_many_crashes(update.chain, "Its worker died."))
        seconds = min(self._length(job, run), MAX_SLICE_SECONDS)
        if job.options.max_time:
            time_left = chains.time_left(run, job.options.max_time)
            if time_left <= 0:
                return _stop_for_now(job, run, ticket)
            seconds = min(seconds, time_left)
        fault = self._crawl(job, run, ticket, seconds)
        if isinstance(fault, UsageError):
            return give_up(job, run, Status.REFUSED, str(fault))
        if fault:
            log.warning("%s run %d: %s", run.site.root, run.id, fault)
        chain = chains.end_slice(run, ticket, has_crashed=fault is not None)
        if chain is None:
            return _log_end(run)
        if chain.crashes > MAX_CRASHES:
            cause = fault.cause if isinstance(fault, CrashedError) else str(fault)
            return give_up(job, run, Status.FAILED, _too_many_crashes(chain, cause))
        return self.broker.send(run, chain)

    def _crawl(self, job: Job, run: Run, ticket: str, seconds: float) -> SitemapCrawlerError | None:
        log.info("%s run %d: a slice begins, with %s done.", run.site.root, run.id, _pages(run))
        job = replace(job, options=job.options.but(state=leases.labelled(job.state, ticket)))
        process = CrawlerProcess(job.options.verbose)
        try:
            process.assign(job, run.id, seconds)
            fault = self._supervise(process, run, ticket)
        finally:
            process.stop()
        leases.dismiss(run, process.worker)
        return fault

    def _supervise(self, process: CrawlerProcess, run: Run, ticket: str) -> SitemapCrawlerError | None:
        began = renewed = monotonic()
        missed_renewals = 0
        while not process.has_ended(wait=_POLL_SECONDS) and not self.stop.is_set():
            if monotonic() - began > KILL_SECONDS:
                return CrashedError(f"A crawler process was stopped after {KILL_SECONDS:,} seconds.")
            if monotonic() - renewed > _RENEW_SECONDS:
                if not chains.renew_slice(run, ticket):
                    return None
                renewed = monotonic()
                # Once is not enough: after an outage of the database, every lease has expired.
                if leases.has_expired(run, process.worker):
                    missed_renewals += 1
                else:
                    missed_renewals = 0
                if missed_renewals > 1:
                    return CrashedError("A crawler process froze, and was stopped.")
        # The signal that stops a worker may have reached its processes too.
        if self.stop.is_set():
            return None
        return process.error()

    def _length(self, job: Job, run: Run) -> float:
        location = run.location()
        robots = None
        if location and "robots" not in job.options.ignore:
            robots = location.robots
        asked = Robots(robots or b"").crawl_delay
        return max(self.seconds, MIN_DELAYS_PER_SLICE * max(job.options.delay, asked))


def give_up(job: Job, run: Run, status: Status, message: str) -> None:
    # All of the history is kept, since the job may not be the one that was asked for.
    refuse(replace(job, options=job.options.but(keep_runs=run.id)), run, without_passwords(message), status)
    _log_end(run)


def _stop_for_now(job: Job, run: Run, ticket: str) -> None:
    """``--max-time`` has run out. The run stays unfinished, and submitting the same job resumes it."""
    if chains.retire(run, ticket):
        summary = notify(failure_summary(job, out_of_time(run)), job.options)
        log.warning("%s run %d: %s", run.site.root, run.id, " ".join([out_of_time(run), *summary.warnings]))


def _too_many_crashes(chain: Chain, cause: str) -> str:
    return (
        f"The run was given up after {chain.crashes} slices failed with no page done between them. "
        f"The last failure: {cause}\nThe workers' logs show more. Fix the cause, and submit it again."
    )


def _log_end(run: Run) -> None:
    summary = run.summary()
    if summary:
        detail = summary.error or f"{counted(summary.listed, 'URL')}."
        log.info("%s run %d: %s. %s", run.site.root, run.id, summary.status, detail)


def _pages(run: Run) -> str:
    return counted(run.progress().done, "page")
