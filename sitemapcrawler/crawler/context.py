"""What the Scrapy components of one crawler process share."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import monotonic
from typing import ParamSpec, Self, TypeVar

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from sitemapcrawler.crawler.items import PageItem
from sitemapcrawler.crawler.rate_limiter import RateLimiter
from sitemapcrawler.crawler.visitor import Visitor
from sitemapcrawler.http.cookies import Cookie, CookieCipher, CookieJar
from sitemapcrawler.http.start import crawl_delay
from sitemapcrawler.judge.review import Reviewer
from sitemapcrawler.records.visit import FinishedVisit, Result, Source, Visit
from sitemapcrawler.runs.job import Job
from sitemapcrawler.store.frontier import Frontier
from sitemapcrawler.store.runs import Location, Run

_P = ParamSpec("_P")
_T = TypeVar("_T")


class CrawlContext:
    def __init__(
        self, job: Job, run: Run, worker: str, seconds: float | None = None, writes_report: bool = False
    ) -> None:
        """Given ``seconds``, this worker stops after about that long, and others finish the run.

        ``writes_report`` is for a run that Scrapy started, which has no parent process to write the report.
        """
        self.writes_report = writes_report
        options = job.options
        self.job, self.options, self.run = job, options, run
        by_level = options.max_depth is not None or options.max_pages is not None
        self.frontier = Frontier(run, worker, job.keys, by_level, options.max_pages)
        self.rate_limiter = RateLimiter(options.concurrency, options.delay)
        self.visitor = Visitor(job, Location(job.scope, None), run.now)
        unlinked = None
        if job.folder and options.unlinked == "list":
            from sitemapcrawler.runs.unlinked import unlinked_pages

            unlinked = partial(unlinked_pages, job.folder)
        self.reviewer = Reviewer(run, options, job.scope.start, job.folder is None, unlinked)
        self.cookies = CookieJar()
        """The start page's or, with ``--cookies keep``, the whole crawl's."""
        self._shared_cookies: list[Cookie] = []
        self._cipher = CookieCipher(
            options.private_headers, f"{run.site.root} {run.id} {run.now.timestamp()}"
        )
        self.batch = Batch()
        self.is_finished = False
        """Whether the run's queue has been found empty."""
        self.has_seen_outage = False
        self.error: BaseException | None = None
        self._deadline = monotonic() + seconds if seconds else float("inf")
        self._store_thread = ThreadPoolExecutor(1, "store")

    @classmethod
    def of(cls, crawler: Crawler) -> "CrawlContext":
        """With another spider, as under ``scrapy shell``, the component that asks is switched off."""
        context = getattr(crawler.spider, "context", None)
        if not isinstance(context, cls):
            raise NotConfigured
        return context

    async def in_store_thread(self, work: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """The store may wait for a lock or a server, and responses must be read meanwhile."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._store_thread, partial(work, *args, **kwargs))

    async def share_cookies(self, only_if_changed: bool = False) -> None:
        """Make this worker's changes to the run's jar, and take those of the others."""
        mine = list(self.cookies)

        def change(stored: bytes) -> bytes:
            jar = self._cipher.decrypt(stored)
            jar.apply_changes(self._shared_cookies, mine)
            return self._cipher.encrypt(jar)

        if mine != self._shared_cookies:
            stored = await self.in_store_thread(self.frontier.change_cookies, change)
        elif only_if_changed:
            return
        else:
            stored = await self.in_store_thread(self.run.get, "cookies") or b""
        self._shared_cookies = list(self._cipher.decrypt(stored))
        self.cookies.apply_changes(mine, self._shared_cookies)

    def move_to(self, location: Location) -> None:
        """Crawl under the scope and the robots.txt of this place from now on."""
        self.visitor = Visitor(self.job, location, self.run.now)
        if not self.job.folder:
            self.rate_limiter.delay = crawl_delay(self.visitor.robots, self.options)

    @property
    def keeps_cookies(self) -> bool:
        """Whether one jar serves the whole crawl. A crawl that does without its login needs none."""
        if self.visitor.location.is_anonymous:
            return self.options.cookies == "keep"
        return self.options.keeps_cookies

    @property
    def is_stopping(self) -> bool:
        return monotonic() >= self._deadline

    def stop(self) -> None:
        """Take no more visits, and hand back those that have not been sent."""
        self._deadline = 0
        self.rate_limiter.allot(0)

    def fail(self, error: BaseException) -> None:
        """Stop with the run unfinished. Running the same job again resumes it."""
        self.error = self.error or error
        self.stop()


class Batch:
    """The visits that Scrapy is working on, and those that have finished since the last commit."""

    def __init__(self) -> None:
        self.out: dict[int, Visit] = {}
        self.finished: list[FinishedVisit] = []
        self.in_pipelines: dict[str, FinishedVisit] = {}
        """By URL."""
        self.withdrawn: dict[int, int] = {}
        """The tries so far of each URL that goes back to the queue."""
        self.progress = asyncio.Event()

    def add(self, finished: FinishedVisit) -> None:
        self.finished.append(finished)
        self._came_back(finished.visit)

    def item_of(self, finished: FinishedVisit) -> PageItem | None:
        """The item for the pipelines. What is no page of the site, or was not asked for, has none."""
        if finished.visit.source is Source.PROBE or finished.result is Result.SKIPPED:
            self.add(finished)
            return None
        self.in_pipelines[finished.visit.url] = finished
        return PageItem.of(finished)

    def withdraw(self, visit: Visit, attempts: int) -> None:
        self.withdrawn[visit.url_id] = attempts
        self._came_back(visit)

    def _came_back(self, visit: Visit) -> None:
        self.out.pop(visit.url_id, None)
        self.progress.set()


class Component:
    """The base of this project's Scrapy components."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.context = CrawlContext.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
