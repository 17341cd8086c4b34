"""The dates that were published for pages which the state does not know: it was lost, or the site moved."""

from array import array
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from sitemapcrawler import urls
from sitemapcrawler.delivery.upload import places_of
from sitemapcrawler.judge.lastmod import is_believable
from sitemapcrawler.publish.published import on_site, our_published_dates
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.states import default_state
from sitemapcrawler.scope import Scope
from sitemapcrawler.store.database import Database, batches
from sitemapcrawler.store.pages import Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose, Site
from sitemapcrawler.store.url_ids import ids_of


class _Published(NamedTuple):
    url: str
    lastmod: datetime
    fingerprint: int | None = None


class _ByUrlId(NamedTuple):
    """0 where nothing is known."""

    seconds: "array[int]"
    future_seconds: "array[int]"
    fingerprints: "array[int]"


class EarlierDates:
    """Nothing is read until a date is asked for."""

    def __init__(self, run: Run, scope: Scope, job: Job | None) -> None:
        self._run, self._scope, self._job = run, scope, job

    def lastmod_of(self, url_id: int) -> datetime | None:
        return _moment(self._found.seconds[url_id])

    def future_lastmod_of(self, url_id: int) -> datetime | None:
        """One that is still to come by this run's clock."""
        return _moment(self._found.future_seconds[url_id])

    def has_same_content(self, url_id: int, fingerprint: int | None) -> bool:
        """This is known only from the state of the site's https or ``www`` twin."""
        return bool(fingerprint) and self._found.fingerprints[url_id] == fingerprint

    @cached_property
    def _found(self) -> _ByUrlId:
        site = self._run.site
        count = site.state().url_count
        found = _ByUrlId(*(array("q", [0]) * count for _ in _ByUrlId._fields))
        for batch in batches(self._on_this_site()):
            ids = ids_of(site, [each.url for each in batch])
            for url, date, fingerprint in batch:
                if url in ids and date > self._run.now:
                    found.future_seconds[ids[url]] = int(date.timestamp())
                elif url in ids and date.timestamp() >= found.seconds[ids[url]]:
                    found.seconds[ids[url]] = int(date.timestamp())
                    found.fingerprints[ids[url]] = fingerprint or 0
        return found

    def _on_this_site(self) -> Iterator[_Published]:
        """Each URL at the site's present origin, whichever https or ``www`` twin it was published at."""
        if self._job is None or self._job.purpose is not Purpose.CRAWL:
            return
        for each in self._published(self._job):
            url = on_site(each.url, self._scope.root)
            if url and (each.lastmod > self._run.now or is_believable(each.lastmod, self._run.now)):
                yield each._replace(url=url)

    def _published(self, job: Job) -> Iterator[_Published]:
        baseline = _baseline(self._run.site)
        # On a fresh machine the published dates are only at the upload's destination.
        options = job.options.but(upload=None) if baseline else job.options
        with places_of(options, self._scope.root) as places:
            for place in places.all:
                yield from starmap(_Published, our_published_dates(place.path))
        location = baseline and baseline.location()
        if location and location.scope.root == self._scope.root:
            return
        yield from self._in_state(self._run.site.database)
        if job.options.state is None:
            # Each address has a default state of its own.
            for path in map(default_state, urls.twins(self._scope.root)):
                if path.is_file() and path != Path(job.state):
                    with Database(str(path), create=False) as database:
                        yield from self._in_state(database)

    def _in_state(self, database: Database) -> Iterator[_Published]:
        root = self._scope.root
        for site in Site.all(database):
            baseline = _baseline(site)
            if baseline and site.purpose is Purpose.CRAWL and on_site(site.root, root) == root:
                for batch in Pages(baseline).details(Outcome.LISTED):
                    for each in batch:
                        if each.page.lastmod:
                            yield _Published(each.page.url, each.page.lastmod, each.memory.fingerprint)


def _moment(seconds: int) -> datetime | None:
    if not seconds:
        return None
    return datetime.fromtimestamp(seconds, UTC)


def _baseline(site: Site) -> Run | None:
    run_id = site.state().baseline_run
    if run_id is None:
        return None
    return Run.of(site, run_id)[0]
