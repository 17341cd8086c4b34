"""Running the sites that are due, a limited number at once."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime
from threading import Event, Thread

from sitemapcrawler.dates import current_time
from sitemapcrawler.runs.job import Job
from sitemapcrawler.schedule.due import MAX_CLOCK_STEP
from sitemapcrawler.schedule.runner import Log, SiteRunner, Start
from sitemapcrawler.schedule.sites import ScheduledSite

STOP_SECONDS = 8
"""Under the ten that Docker allows."""
_IDLE_SECONDS = 0.5
_BUSY_SECONDS = 0.02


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
