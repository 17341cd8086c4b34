"""Running one site: ask the state whether it is due, run it if so, and decide when to check again."""

from collections.abc import Callable
from datetime import datetime, timedelta
from threading import Event

from sitemapcrawler.dates import current_time, w3c
from sitemapcrawler.errors import SitemapCrawlerError
from sitemapcrawler.runs.supervise import StoppedError
from sitemapcrawler.schedule.alerts import AlertedError, alert, clear_alert
from sitemapcrawler.schedule.cadence import Every
from sitemapcrawler.schedule.due import DueState, LastRun, due_time, last_run, remember_next_run
from sitemapcrawler.schedule.sites import ScheduledSite
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.text import without_passwords

FIRST_RETRY = timedelta(minutes=5)
MAX_RETRY = timedelta(hours=6)
TIMER_JITTER = timedelta(seconds=30)
_JITTER_SHARE = 0.05

Start = Callable[[ScheduledSite, Event], str]
"""Runs a site until the event is set, or submits it to workers. Returns a log message; raises on failure."""
Log = Callable[[str], None]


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
        if before and before.stage is DueState.RUNNING:
            message = "Its last run is still under way in another process."
            self._log_lines(message)
            if self.is_forced:
                self.failure = message
            return self._next_try()
        if before and before.stage is DueState.INTERRUPTED:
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
        is_on_record = last is not None and last != before and last.stage is not DueState.INTERRUPTED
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
