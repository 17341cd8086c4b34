"""Crawling a bounded sample of a site, to learn which options it needs. Nothing of it is kept."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from sitemapcrawler import urls
from sitemapcrawler.errors import RefusedError, SitemapCrawlerError
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.inputs.sitemaps import page_records, sitemap_file
from sitemapcrawler.judge.evidence import Evidence
from sitemapcrawler.judge.review import mark_unlisted_pages
from sitemapcrawler.quorums import is_most
from sitemapcrawler.records.page import LastmodSource, Outcome
from sitemapcrawler.records.summary import Summary
from sitemapcrawler.robots import Robots
from sitemapcrawler.runs.conclude import conclude
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.supervise import StoppedError, Watcher, run_job
from sitemapcrawler.sitemap.write.split import ENTRY_POINT
from sitemapcrawler.store.database import Database
from sitemapcrawler.store.pages import Pages
from sitemapcrawler.store.runs import Location, Progress, Run
from sitemapcrawler.store.sites import Site

MAX_SECONDS = 60
MAX_SITEMAPS = 5
MAX_ENTRIES_COUNTED = 1_000


@dataclass(frozen=True)
class SiteSitemap:
    url: str
    entries: int
    """At most MAX_ENTRIES_COUNTED."""
    is_at_our_address: bool


@dataclass(frozen=True)
class Sample:
    summary: Summary
    is_whole_site: bool
    is_out_of_time: bool
    lastmod_sources: Counter[LastmodSource | None]
    app_shells: int
    """Pages with scripts, but no text and no links."""
    sitemaps: list[SiteSitemap]

    @property
    def needs_rendering(self) -> bool:
        pages = self.summary.listed + self.summary.outcomes.get(Outcome.DUPLICATE, 0)
        return is_most(self.app_shells, pages)


def take_sample(job: Job, max_requests: int, watch: Watcher) -> Sample:
    # On Windows, a crawler process that was just stopped may hold the state a moment longer.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        places = {"state": str(Path(folder, "state.db")), "out": Path(folder, "out")}
        job = replace(job, options=job.options.but(dry_run=True, force=True, **places))
        is_whole_site = _crawl(job, max_requests, watch)
        with Database(job.state) as database:
            run = Run.newest(Site.register(database, job.scope.root, job.purpose))
            assert run is not None
            location = run.location()
            if location and run.is_open():
                mark_unlisted_pages(Evidence(run, location, job.options))
            conclude(job, run)
            summary = run.summary()
            if summary is None or location is None:
                raise RefusedError(f"{job.start} gave no page within {MAX_SECONDS} seconds.")
            if summary.error:
                raise RefusedError(summary.error)
            found = [details for batch in Pages(run).details() for details in batch]
    return Sample(
        summary,
        is_whole_site and not summary.partial,
        not is_whole_site and summary.requests < max_requests,
        Counter(each.page.lastmod_source for each in found if each.page.outcome is Outcome.LISTED),
        sum(each.facts.app_shell for each in found if each.facts),
        _site_sitemaps(job, location),
    )


def _crawl(job: Job, max_requests: int, watch: Watcher) -> bool:
    """Whether the crawl came to its end within the bounds."""
    stop = Event()

    def watch_bounds(progress: Progress) -> None:
        watch(progress)
        if progress.queued and (progress.requests >= max_requests or progress.seconds >= MAX_SECONDS):
            stop.set()

    try:
        summary = run_job(job, watch_bounds, stop)
    except StoppedError:
        return False
    if summary.error:
        raise RefusedError(summary.error)
    return True


def _site_sitemaps(job: Job, location: Location) -> list[SiteSitemap]:
    """Those on the site's own origin that robots.txt names, and the one at the usual address."""
    if job.folder:
        return []
    scope = location.scope
    ours = scope.source_root + ENTRY_POINT
    named = [urls.absolute(value, scope.source_root) for _, value in Robots(location.robots or b"").sitemaps]
    candidates = [scope.source_url(url) for url in named if url] + [ours]
    own = [url for url in dict.fromkeys(candidates) if urls.origin(url) == scope.source_origin]
    fetcher, found = Fetcher(job.options, job.start), []
    for url in own[:MAX_SITEMAPS]:
        # An address that gives no sitemap is ignored here. The audit reports it.
        with suppress(SitemapCrawlerError):
            entries = sum(1 for _ in islice(page_records(sitemap_file(url), fetcher), MAX_ENTRIES_COUNTED))
            if entries:
                found.append(SiteSitemap(url, entries, url == ours))
    return found
