"""Running a job on this machine, and watching over its crawler processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

from sitemapcrawler.dates import OutOfTimeError, current_time, seconds_left, time_limit
from sitemapcrawler.delivery.alerts import notify
from sitemapcrawler.errors import RefusedError, machine_fault
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.runs.begin import check, exclusive_run
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.processes import CrashedError, WorkerProcesses
from sitemapcrawler.runs.progress import ProgressReader
from sitemapcrawler.runs.refusals import nothing_done
from sitemapcrawler.runs.scaling import Scaler
from sitemapcrawler.store import leases
from sitemapcrawler.store.runs import Progress, Run
from sitemapcrawler.text import counted, without_passwords

MAX_CRASHES = 3
_POLL_SECONDS = 0.1
_CLOSING_SECONDS = 5

Watcher = Callable[[Progress], None]


class StoppedError(Exception):
    """The caller asked for the run to stop. Running the same job again resumes it."""


def run_job(
    job: Job, watch: Watcher | None = None, stop: Event | None = None, workers: WorkerProcesses | None = None
) -> Summary:
    """Crawl and conclude. Whatever goes wrong, other than wrong usage, is in the summary."""
    try:
        return attempt_job(job, watch, stop, workers)
    except RefusedError as error:
        return notify(failure_summary(job, str(error)), job.options)


def attempt_job(
    job: Job, watch: Watcher | None = None, stop: Event | None = None, workers: WorkerProcesses | None = None
) -> Summary:
    """The summary of a run that reached its end. Any other failure is raised, and no alert is sent."""
    with attempt(job), workers or WorkerProcesses(job.options) as started, exclusive_run(job) as run:
        return supervise(job, run, started, watch, stop)


@contextmanager
def attempt(job: Job) -> Iterator[None]:
    """One go at a job, which is checked first. ``--max-time`` and a failing machine end it as a refusal."""
    try:
        check(job)
        with time_limit(job.options.max_time):
            yield
    except OutOfTimeError:
        cause = "--max-time ran out while the sitemaps were being read. Give it more time."
        raise RefusedError(nothing_done(job.purpose, cause)) from None
    except OSError as error:
        raise RefusedError(nothing_done(job.purpose, machine_fault(error))) from error


def failure_summary(job: Job, message: str) -> Summary:
    now = job.options.now or current_time()
    return Summary(job.scope.root, Status.FAILED, now, without_passwords(message))


def out_of_time(run: Run) -> str:
    progress = ProgressReader(run).read()
    mostly = f", mostly {progress.pattern}" if progress.pattern else ""
    return nothing_done(
        run.site.purpose,
        f"--max-time ran out with {counted(progress.done, 'page')} done and "
        f"{progress.queued:,} to go{mostly}. Run the same command again to resume.",
    )


def supervise(
    job: Job, run: Run, workers: WorkerProcesses, watch: Watcher | None = None, stop: Event | None = None
) -> Summary:
    """Wait for the run to end, replacing processes that crash. All have ended when this returns or raises."""
    with workers:
        for process in workers.processes:
            process.assign(job, run.id)
        crashes = 0
        progress, scaler = ProgressReader(run), Scaler(job.options, run)
        while (summary := run.summary()) is None:
            if stop and stop.is_set():
                raise StoppedError
            if seconds_left() <= 0:
                _stop_unless_concluding(run, workers)
            if not workers.processes:
                raise RefusedError(f"This crawl was replaced by another crawl of {run.site.root}")
            if watch:
                watch(progress.read())
            if scaler.wants_another(workers.processes):
                workers.spawn().assign(job, run.id)
            workers.processes[0].has_ended(wait=_POLL_SECONDS)
            for process in [process for process in workers.processes if process.has_ended()]:
                workers.processes.remove(process)
                error = process.error()
                if error:
                    crashes += 1
                    if not isinstance(error, CrashedError) or crashes > MAX_CRASHES:
                        raise error
                    leases.dismiss(run, process.worker)
                    workers.spawn().assign(job, run.id)
        if job.options.render:
            # The browser needs a moment to remove its temporary folder.
            for process in workers.processes:
                process.has_ended(wait=_CLOSING_SECONDS)
        return summary


def _stop_unless_concluding(run: Run, workers: WorkerProcesses) -> None:
    """A crawl that has all its pages may still publish them. Holding the lock keeps it from starting to."""
    with run.site.database.lock(f"conclude-{run.site.id}") as is_held:
        if is_held and run.is_open():
            workers.close()
            leases.dismiss(run)
            raise RefusedError(out_of_time(run))
