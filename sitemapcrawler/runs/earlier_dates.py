"""The dates that were published for pages which the state does not know: it was lost, or the site moved."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from sitemapcrawler import urls
from sitemapcrawler.judge.lastmod import is_believable
from sitemapcrawler.publish.published import Place
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.states import default_state
from sitemapcrawler.store.database import Database, batches
from sitemapcrawler.store.pages import Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose, Site
from sitemapcrawler.store.url_ids import ids_of

_Published = tuple[str, datetime, int]
"""A URL, its lastmod, and its fingerprint or 0."""


class EarlierDates:
    """Nothing is read until a date is asked for."""

    def __init__(self, run: Run, published: Iterable[_Published] = ()) -> None:
        self._run, self._published = run, published

    def lastmod_of(self, url_id: int) -> datetime | None:
        seconds, _, _ = self._by_url_id
        return _moment(seconds[url_id])

    def future_lastmod_of(self, url_id: int) -> datetime | None:
        """One that is still to come by this run's clock."""
        _, future_seconds, _ = self._by_url_id
        return _moment(future_seconds[url_id])

    def has_same_content(self, url_id: int, fingerprint: int | None) -> bool:
        """This is known only from the state of the site's https or ``www`` twin."""
        _, _, fingerprints = self._by_url_id
        return bool(fingerprint) and fingerprints[url_id] == fingerprint

    @cached_property
    def _by_url_id(self) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
        """0 where nothing is known."""
        site, now = self._run.site, self._run.now
        seconds, future_seconds, fingerprints = (array("q", [0]) * site.state().url_count for _ in range(3))
        for batch in batches(self._published):
            ids = ids_of(site, [url for url, _, _ in batch])
            for url, date, fingerprint in batch:
                if url in ids and date > now:
                    future_seconds[ids[url]] = int(date.timestamp())
                elif url in ids and is_believable(date, now) and date.timestamp() >= seconds[ids[url]]:
                    seconds[ids[url]] = int(date.timestamp())
                    fingerprints[ids[url]] = fingerprint
        return seconds, future_seconds, fingerprints


def published_dates(job: Job, site: Site, root: str, places: Sequence[Place]) -> Iterator[_Published]:
    """Each URL at the site's present origin, whichever https or ``www`` twin it was published at."""
    for place in places:
        for url, date in place.our_dates():
            yield urls.on_site(url, root) or url, date, 0
    baseline = Run.baseline(site)
    location = baseline and baseline.location()
    if location and location.scope.root == root:
        return
    yield from _in_state(site.database, root)
    if job.options.state is None:
        # Each address has a default state of its own.
        for path in map(default_state, urls.twins(root)):
            if path.is_file() and path != Path(job.state):
                with Database(str(path), create=False) as database:
                    yield from _in_state(database, root)


def _in_state(database: Database, root: str) -> Iterator[_Published]:
    for site in Site.all(database):
        baseline = Run.baseline(site)
        if baseline and site.purpose is Purpose.CRAWL and urls.on_site(site.root, root) == root:
            for batch in Pages(baseline).details(Outcome.LISTED):
                for each in batch:
                    url = urls.on_site(each.page.url, root)
                    if url and each.page.lastmod:
                        yield url, each.page.lastmod, each.memory.fingerprint or 0


def _moment(seconds: int) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None
