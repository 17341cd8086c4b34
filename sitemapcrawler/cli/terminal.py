"""Writing to the person at the terminal. Messages go to stderr, data to stdout."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

import click

from sitemapcrawler.records.summary import MAX_URLS_NAMED, PublishedFile, Summary
from sitemapcrawler.text import counted, printable, without_passwords

if TYPE_CHECKING:
    from sitemapcrawler.store.runs import Progress

RESUMABLE = "Interrupted. Run the same command again to resume."


_FIRST_PLAIN_SECONDS = 10
_PLAIN_SECONDS = 30
_RATE_SAMPLES = 25


MAX_FILES_SHOWN = 10
MAX_DELETED_SHOWN = 3


URLS_SHOWN = 20
MARKS = {"added": ("+", "green"), "changed": ("~", "yellow"), "removed": ("-", "red")}


def say(message: str = "", **style: str | bool) -> None:
    """A line on stderr, in a ``click.style`` if that is a terminal."""
    click.secho(printable(without_passwords(message)), err=True, **style)  # type: ignore[arg-type]


def warn(message: str) -> None:
    say(f"Warning: {message}", fg="yellow")


def show(line: str = "", **style: str | bool) -> None:
    """A line of data on stdout."""
    click.secho(printable(line), **style)  # type: ignore[arg-type]


class _Meter:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque(maxlen=_RATE_SAMPLES)

    def read(self, progress: Progress) -> str:
        self._samples.append((monotonic(), progress.requests))
        (then, before), (now, after) = self._samples[0], self._samples[-1]
        rate = (after - before) / (now - then) if now > then else 0
        decimals = 1 if rate < 10 else 0
        figures = f"{progress.done:,} done, {progress.queued:,} queued, {rate:,.{decimals}f}/s"
        figures += f", {counted(progress.failures, 'error')}"
        if progress.pattern:
            figures += f"; the queue is mostly {printable(progress.pattern)}"
        return figures


@contextmanager
def shown_progress(
    site: str, is_live: bool = True, if_interrupted: str = RESUMABLE
) -> Iterator[Callable[[Progress], None]]:
    say(f"Crawling {site}")
    display = _live if is_live and sys.stderr.isatty() else _plain
    try:
        with display(_Meter()) as watch:
            yield watch
    except KeyboardInterrupt:
        say(if_interrupted)
        raise


@contextmanager
def _plain(meter: _Meter) -> Iterator[Callable[[Progress], None]]:
    next_line = monotonic() + _FIRST_PLAIN_SECONDS

    def watch(progress: Progress) -> None:
        nonlocal next_line
        figures = meter.read(progress)
        if monotonic() >= next_line:
            say(figures)
            next_line += _PLAIN_SECONDS

    yield watch


@contextmanager
def _live(meter: _Meter) -> Iterator[Callable[[Progress], None]]:
    from rich import progress as rich
    from rich.console import Console

    # A pattern comes from the site, so filter[red] must not be read as markup.
    description = rich.TextColumn("{task.description}", markup=False)
    columns = rich.SpinnerColumn(), rich.BarColumn(24), description, rich.TimeElapsedColumn()
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("starting", total=None)

        def watch(progress: Progress) -> None:
            is_crawling = progress.queued or not progress.done
            if is_crawling:
                text = meter.read(progress)
            else:
                text = f"{progress.done:,} done, judging the pages"
            display.update(
                task, description=text, completed=progress.done, total=progress.done + progress.queued + 1
            )

        yield watch


def say_files(out: str, files: Sequence[PublishedFile], deleted: Sequence[str], dry_run: bool) -> None:
    if not files:
        return
    written = "would change" if dry_run else "written"
    shown = _files_to_show(files)
    rows = [
        (file.name, counted(file.urls, "URL") if file.urls else "", written if file.changed else "unchanged")
        for file in shown
    ]
    names, counts, states = (max(map(len, column)) for column in zip(*rows, strict=True))
    say(f"Files in {out}, and where to serve them:", bold=True)
    for (name, count, state), file in zip(rows, shown, strict=True):
        say(f"  {name:<{names}}  {count:>{counts}}  {state:<{states}}  {file.url}")
    others = [file for file in files if file not in shown]
    if others:
        changed = sum(file.changed for file in others)
        say(f"  and {len(others):,} more beside {files[0].name} ({changed:,} {written})")
    if deleted:
        listed = ", ".join(deleted[:MAX_DELETED_SHOWN])
        if len(deleted) > MAX_DELETED_SHOWN:
            listed += f" and {len(deleted) - MAX_DELETED_SHOWN:,} more"
        removed = "Would remove" if dry_run else "Removed"
        say(f"  {removed}, as no longer needed: {listed}")


def _files_to_show(files: Sequence[PublishedFile]) -> list[PublishedFile]:
    """Unnumbered files are chosen first, then numbered ones that changed. They keep their order."""
    ranked = sorted(files, key=lambda file: (_is_numbered(file), not file.changed))
    chosen = set(ranked[:MAX_FILES_SHOWN])
    return [file for file in files if file in chosen]


def _is_numbered(file: PublishedFile) -> bool:
    return file.name.startswith("sitemap") and any(map(str.isdigit, file.name))


def say_changes(summary: Summary) -> None:
    named = (
        ("added", summary.added_urls, summary.added),
        ("changed", summary.changed_urls, summary.changed),
        ("removed", summary.removed_urls, summary.removed),
    )
    if any(urls for _, urls, _ in named):
        say()
    for change, urls, count in named:
        mark, colour = MARKS[change]
        for url in urls[:URLS_SHOWN]:
            say(f"  {mark} {url}", fg=colour)
        if len(urls) > URLS_SHOWN:
            say(f"  {mark} and {count - URLS_SHOWN:,} more {change}; --json lists up to {MAX_URLS_NAMED:,}")
