"""Gathering the status page from the states of all sites, and keeping its file fresh."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from threading import Event, Thread
from urllib.parse import quote

from sitemapcrawler.dates import current_time
from sitemapcrawler.errors import SitemapCrawlerError, UsageError
from sitemapcrawler.fleet.status import SiteStatus, statuses
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.reports.destination import require_writable, write_report
from sitemapcrawler.reports.html.report import is_needed_by
from sitemapcrawler.reports.html.sites import PastRun, SiteCard, render_sites
from sitemapcrawler.runs.job import Job
from sitemapcrawler.schedule.audits import alerted_findings
from sitemapcrawler.store.database import Database, is_server
from sitemapcrawler.store.leases import Stage
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose, Site
from sitemapcrawler.text import counted

REFRESH_SECONDS = 30
MAX_RUNS_SHOWN = 60
MAX_DELAY = timedelta(hours=2)
"""A run may start this late before it is a problem. The printed timers tick at least once an hour."""

SiteKey = tuple[str, str, Purpose]
"""The state, the site's root, and the kind of job."""
Failures = Sequence[tuple[Job, str]]
"""Those that the scheduler met. Some come too early to be stored as a run."""


def check_status_page(
    flag: str, path: Path, jobs: Sequence[Job], inputs: Iterable[str | Path | None]
) -> None:
    """Refuse a file that cannot be written, or that is one of the ``inputs`` or of the sites' own."""
    require_writable(flag, path)
    taken = {Path(name).resolve() for name in (*inputs, *(job.options.report for job in jobs)) if name}
    if path.resolve() in taken or any(is_needed_by(job, path) for job in jobs):
        raise UsageError(f"{flag} {path} would replace a file that a site needs. Name another.")


def _key_of(job: Job) -> SiteKey:
    return _state_key(job.state), job.scope.root, job.purpose


def _state_key(state: str) -> str:
    if is_server(state):
        return state
    return str(Path(state).resolve())


class StatusPage:
    """Shows the scheduled ``jobs``, and every other crawl in ``states``. Links start from ``folder``."""

    def __init__(self, jobs: Sequence[Job], states: Iterable[str], folder: Path) -> None:
        self._jobs = {_key_of(job): job for job in jobs}
        self._whole_states = set(map(_state_key, states))
        self._folder = folder
        # A site's history is read again only when another run has ended.
        self._histories: dict[SiteKey, tuple[int, SiteCard]] = {}

    def text(self, now: datetime, failures: Failures = (), only: str | None = None) -> str:
        """``only`` is the root of one site."""
        cards = {key: SiteCard(key[1], key[2]) for key in self._jobs}
        for state in sorted({key[0] for key in self._jobs} | self._whole_states):
            cards.update(self._cards_in(state, now))
        for job, failure in failures:
            key = _key_of(job)
            if not any(error in failure for error in cards[key].errors):
                cards[key] = replace(cards[key], errors=[failure, *cards[key].errors])
        for key, job in self._jobs.items():
            cards[key] = replace(cards[key], report_href=self._href(job.options.report))
        return "".join(render_sites([card for card in cards.values() if only in (None, card.site)], now))

    def _cards_in(self, state: str, now: datetime) -> dict[SiteKey, SiteCard]:
        """A state that cannot be read is a problem of its sites, and hides no other."""
        if not (is_server(state) or Path(state).exists()):
            return {}
        try:
            with Database(state, create=False) as database:
                return dict(self._read(state, database, now))
        except SitemapCrawlerError as error:
            keys = [key for key in self._jobs if key[0] == state] or [(state, state, Purpose.CRAWL)]
            return {key: SiteCard(key[1], key[2], errors=[str(error)]) for key in keys}

    def _read(self, state: str, database: Database, now: datetime) -> Iterator[tuple[SiteKey, SiteCard]]:
        sites = {(site.root, site.purpose): site for site in Site.all(database)}
        for purpose in Purpose:
            for status in statuses(database, purpose):
                key = state, status.site, purpose
                is_wanted = key in self._jobs or (purpose is Purpose.CRAWL and state in self._whole_states)
                site = sites.get((status.site, purpose))
                if not (is_wanted and site):
                    continue
                card = _with_present(self._history(key, site, status), status, now)
                if purpose is Purpose.AUDIT:
                    card = _with_findings(card, site)
                yield key, card

    def _history(self, key: SiteKey, site: Site, status: SiteStatus) -> SiteCard:
        if status.last_run is None:
            return SiteCard(site.root, site.purpose)
        if key not in self._histories or self._histories[key][0] != status.last_run.run:
            self._histories[key] = status.last_run.run, _past(site)
        return self._histories[key][1]

    def _href(self, report: Path | None) -> str | None:
        if report is None or not report.is_file():
            return None
        if report.absolute().anchor != self._folder.absolute().anchor:  # No path leads to another drive.
            return report.absolute().as_uri()
        return quote(Path(os.path.relpath(report, self._folder)).as_posix())


def _past(site: Site) -> SiteCard:
    """A dry run says nothing of the published sitemap."""
    ended = (run.summary() for run in reversed(Run.of(site, limit=MAX_RUNS_SHOWN)))
    summaries = [summary for summary in ended if summary and summary.status is not Status.DRY_RUN]
    if not summaries:
        return SiteCard(site.root, site.purpose)
    last = summaries[-1]
    card = SiteCard(site.root, site.purpose, list(map(_past_run, summaries)))
    if last.error:
        card = replace(card, errors=[last.error])
    if site.purpose is Purpose.CRAWL:
        card = replace(card, warnings=list(_warnings(last)))
    return card


def _warnings(summary: Summary) -> Iterator[str]:
    yield from summary.warnings
    linked = [link.url for link in summary.broken_links if link.linked_from]
    if linked:
        broken = counted(summary.outcomes.get(Outcome.NOT_FOUND, 0), "URL")
        yield f"The crawl met {broken} that cannot be found. A link leads to {linked[0]}"


def _with_findings(card: SiteCard, site: Site) -> SiteCard:
    """Findings do not make a scheduled audit fail, so they are shown as warnings."""
    counts = Counter[str]()
    for (code, _), count in alerted_findings(site).items():
        counts[code] += count
    found = [f"{code}: {counted(count, 'open finding')}." for code, count in counts.most_common()]
    return replace(card, warnings=[*card.warnings, *found])


def _past_run(summary: Summary) -> PastRun:
    if summary.error:
        return PastRun(summary.now, summary.status, None)
    return PastRun(summary.now, summary.status, summary.listed)


def _with_present(card: SiteCard, status: SiteStatus, now: datetime) -> SiteCard:
    card, run = replace(card, next_run=status.next_run), status.current_run
    if run:
        card = replace(card, progress=f"{run.status.capitalize()}: {run.done:,} done, {run.queued:,} to go")
    if run and run.status is not Stage.INTERRUPTED:
        return card
    if run:
        warning = "A run was interrupted. The same command, or the schedule, will resume it."
        card = replace(card, warnings=[warning, *card.warnings])
    if status.next_run and now - status.next_run > MAX_DELAY:
        error = "The next run is overdue. Check that `schedule`, or its timer, is running."
        card = replace(card, errors=[*card.errors, error])
    return card


@contextmanager
def kept_fresh(
    path: Path | None,
    jobs: Sequence[Job],
    failures: Callable[[], Failures],
    log: Callable[[str], None],
) -> Iterator[None]:
    """Write the page now, at the end, and at intervals, since workers elsewhere end runs too."""
    if path is None:
        yield
        return
    page, is_over = StatusPage(jobs, (), path.parent), Event()

    def write() -> None:
        try:
            write_report("--status-page", path, page.text(jobs[0].options.now or current_time(), failures()))
        except SitemapCrawlerError as error:
            log(f"{error} The sites are still run.")

    def refresh() -> None:
        while not is_over.wait(REFRESH_SECONDS):
            write()

    write()
    thread = Thread(target=refresh, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
        write()
