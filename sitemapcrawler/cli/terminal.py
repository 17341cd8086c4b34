"""Writing to the person at the terminal. Messages go to stderr, data to stdout."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

import click

from sitemapcrawler.dates import current_time, w3c
from sitemapcrawler.text import counted, printable, without_passwords

if TYPE_CHECKING:
    from sitemapcrawler.store.runs import Progress

Watcher = Callable[["Progress"], None]

RESUMABLE = "Interrupted. Run the same command again to resume."
MARKS = {"added": ("+", "green"), "changed": ("~", "yellow"), "removed": ("-", "red")}

_FIRST_PLAIN_SECONDS = 10
_PLAIN_SECONDS = 30
_RATE_SAMPLES = 25


def say(message: str = "", **style: str | bool) -> None:
    """A line on stderr, in a ``click.style`` if that is a terminal."""
    click.secho(printable(without_passwords(message)), err=True, **style)  # type: ignore[arg-type]


def warn(message: str) -> None:
    say(f"Warning: {message}", fg="yellow")


def log(line: str) -> None:
    say(f"{w3c(current_time())} {line}")


def show(line: str = "", **style: str | bool) -> None:
    """A line of data on stdout."""
    click.secho(printable(line), **style)  # type: ignore[arg-type]


@contextmanager
def shown_progress(site: str, is_live: bool = True, if_interrupted: str = RESUMABLE) -> Iterator[Watcher]:
    say(f"Crawling {site}")
    meter = _Meter()
    try:
        if is_live and sys.stderr.isatty():
            yield from meter.live()
        else:
            yield meter.say_now_and_then
    except KeyboardInterrupt:
        say(if_interrupted)
        raise


class _Meter:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque(maxlen=_RATE_SAMPLES)
        self._next_line = monotonic() + _FIRST_PLAIN_SECONDS

    def _figures(self, progress: "Progress") -> str:
        self._samples.append((monotonic(), progress.requests))
        (then, before), (now, after) = self._samples[0], self._samples[-1]
        rate = (after - before) / (now - then) if now > then else 0
        decimals = 1 if rate < 10 else 0
        figures = f"{progress.done:,} done, {progress.queued:,} queued, {rate:,.{decimals}f}/s"
        figures += f", {counted(progress.failures, 'error')}"
        if progress.pattern:
            figures += f"; the queue is mostly {printable(progress.pattern)}"
        return figures

    def say_now_and_then(self, progress: "Progress") -> None:
        figures = self._figures(progress)
        if monotonic() >= self._next_line:
            say(figures)
            self._next_line += _PLAIN_SECONDS

    def live(self) -> Iterator[Watcher]:
        from rich import progress as rich
        from rich.console import Console

        # A pattern comes from the site, so filter[red] must not be read as markup.
        description = rich.TextColumn("{task.description}", markup=False)
        columns = rich.SpinnerColumn(), rich.BarColumn(24), description, rich.TimeElapsedColumn()
        with rich.Progress(*columns, console=Console(stderr=True), transient=True) as display:
            task = display.add_task("starting", total=None)

            def watch(progress: "Progress") -> None:
                done, queued = progress.done, progress.queued
                text = self._figures(progress)
                if done and not queued:
                    text = f"{done:,} done, judging the pages"
                display.update(task, description=text, completed=done, total=done + queued + 1)

            yield watch
