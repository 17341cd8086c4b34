"""Running a job: watching over its crawler processes, adding to them, and stopping them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event
from time import monotonic

from sitemapcrawler import globs
from sitemapcrawler.dates import OutOfTimeError, current_time, seconds_left, time_limit
from sitemapcrawler.delivery.alerts import notify
from sitemapcrawler.errors import RefusedError, machine_fault
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.runs.begin import check, conclusion_lock, exclusive_run
from sitemapcrawler.runs.job import Job, nothing_done
from sitemapcrawler.runs.processes import CrashedError, CrawlerProcess, WorkerProcesses
from sitemapcrawler.store import history, leases
from sitemapcrawler.store.runs import Progress, Run
from sitemapcrawler.store.sites import Purpose, Site
from sitemapcrawler.system.processes import cpu_seconds, usable_cores, usable_memory
from sitemapcrawler.text import counted, without_passwords

MAX_CRASHES = 3
_POLL_SECONDS = 0.1
_SLICE_POLL_SECONDS = 1
"""Nobody waits for a slice's progress, and hundreds of them may share one database."""
_CLOSING_SECONDS = 5

Watcher = Callable[[Progress], None]

_CANCELLED = "the run was cancelled. The next one starts from the beginning."

MAX_PROCESSES = 8
"""They take turns to write the state, so more would mostly wait."""
MEMORY_PER_PROCESS = 500 * 1024 * 1024
MIN_CONNECTIONS_PER_PROCESS = 2
MIN_BUSY_SHARE = 0.7
"""Of a core, for each process. With less, it is waiting for the site, the state or a free core."""
MIN_QUEUED = 200
MIN_SECONDS_LEFT = 2
"""A process takes about a second to start."""
CPU_SAMPLE_SECONDS = 0.3

# For naming the pattern of URLs that fills the queue.
MIN_QUEUE_SAMPLE = 50
MAX_QUEUE_SAMPLE = 400
QUEUE_SAMPLE_SECONDS = 2


class StoppedError(Exception):
    """The caller asked for the run to stop. Running the same job again resumes it."""


class MaxTimeError(RefusedError):
    """``--max-time`` has stopped the run, and left it unfinished."""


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
    with attempt(job), workers or WorkerProcesses(job.options) as started:
        crawl_live_site(job, watch, stop)
        with exclusive_run(job) as run:
            return supervise(job, run, started, watch, stop)


def crawl_live_site(job: Job, watch: Watcher | None = None, stop: Event | None = None) -> None:
    """With ``--compare-live``, give the job a baseline, if it has none and the live site has a sitemap."""
    if not job.options.compare_live or job.purpose is not Purpose.CRAWL:
        return
    from sitemapcrawler.runs.live_site import live_run

    with live_run(job) as begun:
        if begun:
            summary = supervise(*begun, WorkerProcesses(job.options), watch, stop)
            if summary.error:
                raise RefusedError(f"{summary.error}\nThat was on the live site, which --compare-live reads.")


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
    summary = supervise_slice(job, run, workers, watch, stop, seconds=None)
    if summary is None:
        raise RefusedError(f"This crawl was replaced by another crawl of {run.site.root}")
    return summary


def supervise_slice(
    job: Job,
    run: Run,
    workers: WorkerProcesses,
    watch: Watcher | None,
    stop: Event | None,
    seconds: float | None,
) -> Summary | None:
    """The same, with processes that work for about so many seconds. None if they end before the run does."""
    with workers:
        for process in workers.processes:
            process.assign(job, run.id, seconds)
        crashes = 0
        progress, scaler = ProgressReader(run), Scaler(job.options, run)
        while (summary := run.summary()) is None:
            if stop and stop.is_set():
                raise StoppedError
            if seconds_left() <= 0:
                _stop_unless_concluding(run, workers)
            if not workers.processes:
                return None
            if watch:
                watch(progress.read())
            if scaler.wants_another(workers.processes):
                workers.spawn().assign(job, run.id)
            workers.processes[0].has_ended(wait=_SLICE_POLL_SECONDS if seconds else _POLL_SECONDS)
            for process in [process for process in workers.processes if process.has_ended()]:
                workers.processes.remove(process)
                error = process.error()
                if error:
                    crashes += 1
                    if not isinstance(error, CrashedError) or crashes > MAX_CRASHES:
                        raise error
                    leases.dismiss(run, process.worker)
                    workers.spawn().assign(job, run.id, seconds)
        if job.options.render:
            # The browser needs a moment to remove its temporary folder.
            for process in workers.processes:
                process.has_ended(wait=_CLOSING_SECONDS)
        return summary


def _stop_unless_concluding(run: Run, workers: WorkerProcesses) -> None:
    """A crawl that has all its pages may still publish them. Holding the lock keeps it from starting to."""
    with conclusion_lock(run.site) as is_held:
        if is_held and run.is_open():
            workers.close()
            leases.dismiss(run)
            raise MaxTimeError(out_of_time(run))


def cancel(site: Site) -> Run | None:
    """End the unfinished run, if any, with no alert. Its processes stop when they next read the state."""
    leases.end_frozen_transactions(site.database)
    with conclusion_lock(site) as is_held:
        if not is_held:
            raise RefusedError(
                f"The run of {site.root} has all its pages and is publishing them, so it was not cancelled."
            )
        run = Run.newest(site)
        if run is None or not run.is_open():
            return None
        progress = run.progress()
        effort = round(progress.seconds, 1), progress.requests
        summary = Summary(site.root, Status.FAILED, run.now, nothing_done(site.purpose, _CANCELLED), *effort)
        history.end(run, summary, keep_runs=run.id, judged=False)
        return run


@dataclass(frozen=True)
class CpuSample:
    time: float
    progress: Progress
    cpu_seconds: dict[str, float]
    """Used so far, by worker."""


def max_processes(options: Options, cores: float, memory: int) -> int:
    limits = (
        int(cores + 0.5),
        memory // MEMORY_PER_PROCESS,
        options.concurrency // MIN_CONNECTIONS_PER_PROCESS,
    )
    return max(min(*limits, MAX_PROCESSES), 1)


def is_short_of_cpu(before: CpuSample, now: CpuSample) -> bool:
    """Whether every process was busy between the two, and the queue will outlast the start of another."""
    seconds, done = now.time - before.time, now.progress.done - before.progress.done
    if not done or now.cpu_seconds.keys() != before.cpu_seconds.keys():
        return False
    least_used = min(used - before.cpu_seconds[worker] for worker, used in now.cpu_seconds.items())
    seconds_left = now.progress.queued * seconds / done
    return least_used >= MIN_BUSY_SHARE * seconds and seconds_left >= MIN_SECONDS_LEFT


class Scaler:
    """With no ``--workers``, a crawl adds a process when it is short of CPU and has a long queue."""

    def __init__(self, options: Options, run: Run) -> None:
        self._options, self._run = options, run
        self._before: CpuSample | None = None

    @cached_property
    def _max_processes(self) -> int:
        return max_processes(self._options, usable_cores(), usable_memory())

    def wants_another(self, processes: Sequence[CrawlerProcess]) -> bool:
        before = self._before
        if self._options.workers or not 0 < len(processes) < self._max_processes:
            return False
        if before and monotonic() < before.time + CPU_SAMPLE_SECONDS:
            return False
        progress = self._run.progress()
        # A process that has not joined the run yet is busy only with starting.
        if progress.queued < MIN_QUEUED or leases.live_workers(self._run) < len(processes):
            self._before = None
            return False
        used = {process.worker: cpu_seconds(process.pid) for process in processes}
        self._before = CpuSample(monotonic(), progress, used)
        return before is not None and is_short_of_cpu(before, self._before)


class ProgressReader:
    """Adds the pattern that fills the queue, which costs too much to look for at every poll."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._pattern: str | None = None
        self._next_sample = 0.0

    def read(self) -> Progress:
        progress = self._run.progress()
        if progress.queued < MIN_QUEUE_SAMPLE:
            return progress
        if monotonic() >= self._next_sample and (location := self._run.location()):
            self._next_sample = monotonic() + QUEUE_SAMPLE_SECONDS
            # Links to other sites wait in the queue too, but cost no request.
            sample = [url for url in self._run.queue_sample(MAX_QUEUE_SAMPLE) if url in location.scope]
            self._pattern = globs.dominant(sample) if len(sample) >= MIN_QUEUE_SAMPLE else None
        return replace(progress, pattern=self._pattern)
