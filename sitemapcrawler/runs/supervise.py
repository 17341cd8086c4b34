"""Seeing a job through on this machine."""

from collections.abc import Callable
from contextlib import ExitStack
from threading import Event

from sitemapcrawler.dates import current_time
from sitemapcrawler.errors import RefusedError
from sitemapcrawler.runs.begin import check, exclusive_run
from sitemapcrawler.runs.conclude import told_to_webhook
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.processes import CrashedError, CrawlerProcess
from sitemapcrawler.store import leases
from sitemapcrawler.store.runs import Progress, Run
from sitemapcrawler.summary import Status, Summary
from sitemapcrawler.text import without_passwords

MAX_CRASHES = 3
_POLL_SECONDS = 0.2
_CLOSING_SECONDS = 5

Watcher = Callable[[Progress], None]


class StoppedError(Exception):
    """The caller asked for the run to stop. The same job takes it up again."""


def run_job(job: Job, watch: Watcher | None = None, stop: Event | None = None) -> Summary:
    """Crawl and conclude. Whatever goes wrong, other than wrong usage, is in the summary."""
    try:
        check(job)
        with Crew(job) as crew, exclusive_run(job) as run:
            return crew.see_through(run, watch, stop)
    except RefusedError as error:
        now = job.options.now or current_time()
        return told_to_webhook(
            Summary(job.scope.root, Status.FAILED, now, without_passwords(str(error))), job
        )


class Crew(ExitStack):
    """A job's crawler processes."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self._processes = [self._hire() for _ in range(job.options.workers)]

    def _hire(self) -> CrawlerProcess:
        process = CrawlerProcess(self._job.options.verbose)
        self.callback(process.stop)
        return process

    def see_through(self, run: Run, watch: Watcher | None = None, stop: Event | None = None) -> Summary:
        """The processes have ended when this does, however it does."""
        with self:
            for process in self._processes:
                process.assign(self._job, run.id)
            crashes = 0
            while (summary := run.summary()) is None:
                if stop and stop.is_set():
                    raise StoppedError
                if not self._processes:
                    raise RefusedError(f"Another crawl of {run.site.root} took this one's place.")
                if watch:
                    watch(run.progress())
                self._processes[0].has_ended(wait=_POLL_SECONDS)
                for process in [process for process in self._processes if process.has_ended()]:
                    crashes += self._replace_if_crashed(process, run, may_crash=crashes < MAX_CRASHES)
            if self._job.options.render:
                # Given the time, a browser takes its temporary folder with it.
                for process in self._processes:
                    process.has_ended(wait=_CLOSING_SECONDS)
            return summary

    def _replace_if_crashed(self, process: CrawlerProcess, run: Run, may_crash: bool) -> bool:
        self._processes.remove(process)
        if (error := process.error()) is None:
            return False
        if not (isinstance(error, CrashedError) and may_crash):
            raise error
        leases.dismiss(run, process.worker)
        self._processes.append(self._hire())
        self._processes[-1].assign(self._job, run.id)
        return True
