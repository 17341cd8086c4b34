"""Crawler processes. Twisted's reactor cannot restart, so every crawl runs in processes of its own.

This module imports little, so that the processes can load Scrapy while their parent loads the rest.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from typing import IO, TYPE_CHECKING
from uuid import uuid4

from sitemapcrawler.errors import RefusedError, SitemapCrawlerError, UsageError
from sitemapcrawler.system.processes import tied_to_this_process

if TYPE_CHECKING:
    from sitemapcrawler.options.fields import Options
    from sitemapcrawler.runs.job import Job

EXIT_UNREACHABLE_STATE = 75
"""How a crawler process says that it lost its database. The user never sees this code."""


class CrashedError(RefusedError):
    """A crawler process died, lost its database, or hit a bug. A new process may succeed."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause} {advice}".rstrip())
        self.cause = cause


_ERRORS: dict[int, type[SitemapCrawlerError]] = {
    UsageError.exit_code: UsageError,
    RefusedError.exit_code: RefusedError,
    EXIT_UNREACHABLE_STATE: CrashedError,
}


class CrawlerProcess:
    """Starts at once, since importing Scrapy takes a while, and waits to be given its run.

    It never outlives this process. On Linux it also ends with the thread that made it.
    """

    def __init__(self, verbose: bool) -> None:
        self.worker = uuid4().hex
        with ExitStack() as resources:
            # Files, since a pipe that nobody reads would fill up.
            self._message = resources.enter_context(tempfile.TemporaryFile())
            self._log = resources.enter_context(tempfile.TemporaryFile())
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "sitemapcrawler.crawler.process"],
                stdin=subprocess.PIPE,
                stdout=self._message,
                stderr=None if verbose else self._log,
            )
            resources.enter_context(tied_to_this_process(self._process))
            self._resources = resources.pop_all()

    @property
    def pid(self) -> int:
        return self._process.pid

    def assign(self, job: "Job", run_id: int, seconds: float | None = None) -> None:
        """Work on the run until it ends or, given ``seconds``, for about that long."""
        order = {"job": job.to_json(), "run_id": run_id, "worker": self.worker, "seconds": seconds}
        assert self._process.stdin is not None
        with suppress(OSError):  # It has died, which its exit code will tell.
            self._process.stdin.write(json.dumps(order).encode() + b"\n")
            self._process.stdin.flush()

    def has_ended(self, wait: float = 0) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(wait)
        return self._process.returncode is not None

    def error(self) -> SitemapCrawlerError | None:
        """The error that the process ended with, if any."""
        code = self._process.returncode
        if code == 0:
            return None
        message = _text_of(self._message)
        if message and code in _ERRORS:
            return _ERRORS[code](message)
        if code < 0:
            cause = f"was killed by signal {-code}"
        else:
            detail = message or _text_of(self._log).rpartition("\n")[2] or f"exit code {code}"
            cause = f"failed ({detail})"
        advice = "Nothing was lost: run the same command again to resume. --verbose shows more."
        return CrashedError(f"A crawler process {cause}.", advice)

    def kill(self) -> None:
        self._process.kill()

    def stop(self) -> None:
        """Nothing needs saving: a page counts as visited only once it is on record."""
        with self._resources, suppress(OSError), self._process:
            self._process.kill()


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace").strip()


class WorkerProcesses(ExitStack):
    """A job's crawler processes, which end when it does."""

    def __init__(self, options: "Options", first: CrawlerProcess | None = None) -> None:
        """``first`` was started before the options were known, so its log is not shown."""
        super().__init__()
        self.processes: list[CrawlerProcess] = []
        self._verbose = options.verbose
        if first and not options.verbose:
            self.callback(first.stop)
            self.processes.append(first)
        while len(self.processes) < (options.workers or 1):
            self.spawn()

    def spawn(self) -> CrawlerProcess:
        process = CrawlerProcess(self._verbose)
        self.callback(process.stop)
        self.processes.append(process)
        return process
