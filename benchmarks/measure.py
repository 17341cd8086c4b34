"""Timing a command, and holding a figure against its target."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("sitemapcrawler"))
PEERS = Path(__file__).with_name(".peers")
MAX_SECONDS = 3 * 3600


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the largest process."""
    output: str

    @property
    def summary(self) -> dict:
        return json.loads(self.output)


def measure(*command: object, cwd: Path | None = None, exits: tuple[int, ...] = (0,)) -> Measured:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        began = time.monotonic()
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=output, stderr=messages)
        limit = threading.Timer(MAX_SECONDS, process.kill)
        limit.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            limit.cancel()
        seconds, process.returncode = time.monotonic() - began, os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if process.returncode not in exits:
            sys.exit(f"{command} exited with {process.returncode}:\n{messages.read()[-2000:]}")
        return Measured(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def crawl(
    url: str, folder: Path, name: str, *flags: object, pages: int | None = None, package: Path | None = None
) -> Measured:
    """A crawl with its own state and out, which must list so many pages. ``package`` is another version."""
    state = [] if "--state" in flags else ["--state", f"{name}.db"]
    command = [COMMAND]
    if package:
        command = ["env", f"PYTHONPATH={package.absolute()}", sys.executable, "-P", "-m", "sitemapcrawler"]
    done = measure(*command, "crawl", url, "--out", name, "--json", *state, *flags, cwd=folder)
    if pages not in (None, done.summary["listed"]):
        sys.exit(f"{name} listed {done.summary['listed']} pages, not {pages}")
    return done


def state_bytes(folder: Path, name: str) -> int:
    return sum(file.stat().st_size for file in folder.glob(f"{name}.db*"))


def in_turns(*rivals: Callable[[], Measured]) -> list[Measured]:
    """The median of five runs of each. They take turns, since a shared machine's speed drifts."""
    rounds = [[rival() for rival in rivals] for _ in range(5)]
    return [sorted(runs, key=lambda done: done.seconds)[2] for runs in zip(*rounds, strict=True)]


def mean(first: Measured, second: Measured) -> Measured:
    seconds, cpu_seconds = first.seconds + second.seconds, first.cpu_seconds + second.cpu_seconds
    return replace(first, seconds=seconds / 2, cpu_seconds=cpu_seconds / 2)


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    detail: str
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        if self.at_least is not None:
            verdict = f"{'met' if self.value >= self.at_least else 'MISSED'}: at least {self.at_least:g}"
        elif self.at_most is not None:
            verdict = f"{'met' if self.value <= self.at_most else 'MISSED'}: at most {self.at_most:g}"
        else:
            verdict = ""
        return f"{self.name:<58}{self.value:>8.2f} {self.unit:<4}{verdict:<22}{self.detail}"


def ratio(name: str, above: Measured, below: Measured, **target: float) -> Figure:
    detail = f"{above.seconds:.2f} s / {below.seconds:.2f} s"
    return Figure(name, above.seconds / below.seconds, "x", detail, **target)


def cpu_ratio(name: str, above: Measured, below: Measured, **target: float) -> Figure:
    detail = f"{above.cpu_seconds:.1f} s / {below.cpu_seconds:.1f} s"
    return Figure(name, above.cpu_seconds / below.cpu_seconds, "x", detail, **target)
