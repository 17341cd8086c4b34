"""Running each site when it is due, a limited number at once.

The state decides when that is, so a restart, or a crawl by hand, is taken into account.
"""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from threading import Event, Thread

from sitemapcrawler.dates import current_time, w3c
from sitemapcrawler.errors import SitemapCrawlerError
from sitemapcrawler.records.summary import Status
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.supervise import StoppedError
from sitemapcrawler.schedule.alerts import AlertedError, alert, clear_alert
from sitemapcrawler.schedule.cadence import Cadence, Every
from sitemapcrawler.schedule.sites import ScheduledSite, stored_site
from sitemapcrawler.store.leases import Stage, stage
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.text import without_passwords

MAX_CLOCK_STEP = timedelta(hours=1)
"""A run dated further ahead than this had a wrong clock, and is not waited for."""


FIRST_RETRY = timedelta(minutes=5)
MAX_RETRY = timedelta(hours=6)
TIMER_JITTER = timedelta(seconds=30)
_JITTER_SHARE = 0.05

Start = Callable[[ScheduledSite, Event], str]
"""Runs a site until the event is set, or submits it to workers. Returns a log message; raises on failure."""
Log = Callable[[str], None]


STOP_SECONDS = 8
"""Under the ten that Docker allows."""
_IDLE_SECONDS = 0.5
_BUSY_SECONDS = 0.02


@dataclass(frozen=True)
class LastRun:
    id: int
    began: datetime
    stage: Stage | None
    """None once it has ended."""


def due_time(cadence: Cadence, last: LastRun | None, now: datetime) -> datetime:
    """However many runs were missed, the answer is one moment, so one run makes up for them all."""
    if last is None or last.stage is Stage.INTERRUPTED or last.began > now + MAX_CLOCK_STEP:
        return now
    return cadence.after(last.began)


def last_run(job: Job) -> LastRun | None:
    """The newest run that was not a dry run."""
    # A dry run that was refused or interrupted can be recognised only by its options.
    dry_key = replace(job, options=job.options.but(dry_run=True)).options_key
    with stored_site(job) as site:
        for run in Run.of(site):
            summary = run.summary()
            if run.options_key == dry_key or (summary and summary.status is Status.DRY_RUN):
                continue
            return LastRun(run.id, run.now, None if summary else stage(run))
    return None


def remember_next_run(job: Job, moment: datetime) -> None:
    with stored_site(job) as site:
        site.remember(next_run=moment)


class SiteRunner:
    """Runs one site whenever it is due, one run at a time."""

    def __init__(self, site: ScheduledSite, start: Start, log: Log) -> None:
        self.site = site
        self._job = site.job
        self._cadence = site.cadence
        self._start = start
        self._log = log
        self._retry = FIRST_RETRY
        self.is_forced = False
        """Whether it runs even when it is not due."""
        self.next_check: datetime | None = None
        """None for at once."""
        self.failure: str | None = None
        """Why the last attempt failed."""

    def check(self, stop: Event, by_timer: bool = False) -> None:
        """Run the site if it is due. Never raises, so that one site's failure stops no other site."""
        self.next_check, self.failure = None, None
        try:
            self.next_check = self._run_if_due(stop, self._leeway() if by_timer else timedelta())
            if not self._job.options.dry_run:
                remember_next_run(self._job, self.next_check)
        except StoppedError:
            self._log_lines("Stopped. The next start resumes this run.")
            return
        except Exception as error:
            self._fail(error)
            self.next_check = self.next_check or self._next_try()
        self._log_lines(f"Next run at {w3c(self.next_check)}.")

    def _run_if_due(self, stop: Event, leeway: timedelta) -> datetime:
        before, now = last_run(self._job), self._now()
        due = due_time(self._cadence, before, now)
        if due > now + leeway and not self.is_forced:
            return due
        if before and before.stage is Stage.RUNNING:
            message = "Its last run is still under way in another process."
            self._log_lines(message)
            if self.is_forced:
                self.failure = message
            return self._next_try()
        if before and before.stage is Stage.INTERRUPTED:
            self._log_lines("Resuming.")
        else:
            self._log_lines("Starting.")
        try:
            self._log_lines(self._start(self.site, stop))
            clear_alert(self._job.scope.root, self._job.options, self._job.purpose)
        except SitemapCrawlerError as error:
            self._fail(error)
        return self._after_run(before, now)

    def _after_run(self, before: LastRun | None, began: datetime) -> datetime:
        last = last_run(self._job)
        is_on_record = last is not None and last != before and last.stage is not Stage.INTERRUPTED
        if self.failure and not is_on_record:
            return self._next_try()
        self._retry = FIRST_RETRY
        if is_on_record:
            return due_time(self._cadence, last, self._now())
        return self._cadence.after(began)

    def _next_try(self) -> datetime:
        """The state still shows the site as due, so only this pause prevents a tight loop of retries."""
        now, pause = self._now(), self._retry
        self._retry = min(2 * pause, MAX_RETRY)
        return min(now + pause, self._cadence.after(now))

    def _leeway(self) -> timedelta:
        """A run begins a moment after its timer's tick, so one interval later the tick is a moment early."""
        if isinstance(self._cadence, Every) and self._job.options.now is None:
            return min(TIMER_JITTER, self._cadence.interval * _JITTER_SHARE)
        return timedelta()

    def _now(self) -> datetime:
        return self._job.options.now or current_time()

    def _fail(self, error: Exception) -> None:
        message = str(error)
        if not isinstance(error, SitemapCrawlerError):
            message = f"{type(error).__name__}: {message}"
        self.failure = without_passwords(message)
        self._log_lines(f"Failed: {self.failure}")
        job = self._job
        if isinstance(error, AlertedError):
            clear_alert(job.scope.root, job.options, job.purpose)
            return
        warning = alert(job.scope.root, self.failure, job.options, job.purpose)
        if warning:
            self._log_lines(f"Warning: {warning}")

    def _log_lines(self, message: str) -> None:
        name = self._job.scope.root
        if self._job.purpose is Purpose.AUDIT:
            name += " (audit)"
        for line in message.splitlines():
            self._log(f"{name} {line}")


class Scheduler:
    """Only ever reads ``stop``, so that a signal handler can set it without meeting a held lock."""

    def __init__(self, sites: Sequence[ScheduledSite], start: Start, log: Log, jobs: int, stop: Event):
        self._sites = [SiteRunner(site, start, log) for site in sites]
        self._jobs, self._stop = jobs, stop
        self._waiting = deque(self._sites)
        self._running: dict[SiteRunner, Thread] = {}
        self._not_due: list[SiteRunner] = []

    def run_once(self, even_if_not_due: bool = False) -> bool:
        """Run what is due. False if any site failed."""
        for site in self._sites:
            site.is_forced = even_if_not_due
        while (self._waiting or self._running) and not self._stop.is_set():
            self._advance(by_timer=True)
        self._wait_for_threads()
        return not self.failures()

    def failures(self) -> list[tuple[Job, str]]:
        """Each site whose last attempt failed, and why."""
        return [(runner.site.job, runner.failure) for runner in self._sites if runner.failure]

    def run_until_stopped(self, clock: Callable[[], datetime] = current_time) -> None:
        """Reads the clock again and again, since one long sleep would not count the time of a suspend."""
        latest = clock()
        while not self._stop.is_set():
            self._advance(by_timer=False)
            now = clock()
            has_stepped_back = now < latest - MAX_CLOCK_STEP
            if has_stepped_back or now > latest:
                latest = now
            not_due, self._not_due = self._not_due, []
            for site in not_due:
                if has_stepped_back or site.next_check is None or site.next_check <= now:
                    self._waiting.append(site)
                else:
                    self._not_due.append(site)
        self._wait_for_threads()

    def _advance(self, by_timer: bool) -> None:
        while self._waiting and len(self._running) < self._jobs:
            site = self._waiting.popleft()
            # A daemon, so that a thread which waits on a dead server cannot keep the process from ending.
            self._running[site] = Thread(target=site.check, args=(self._stop, by_timer), daemon=True)
            self._running[site].start()
        time.sleep(_BUSY_SECONDS if self._waiting or by_timer else _IDLE_SECONDS)
        for site in [site for site, thread in self._running.items() if not thread.is_alive()]:
            del self._running[site]
            self._not_due.append(site)

    def _wait_for_threads(self) -> None:
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self._running.values():
            thread.join(max(deadline - time.monotonic(), 0))
