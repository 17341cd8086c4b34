"""A site that fails or pushes back: waiting out an outage, trying again, and slowing down."""

import asyncio
from time import monotonic

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitemapcrawler.crawler.context import Component
from sitemapcrawler.crawler.handler import from_scrapy
from sitemapcrawler.crawler.rate_limiter import WithdrawnError
from sitemapcrawler.errors import RefusedError
from sitemapcrawler.headers import is_passing_failure
from sitemapcrawler.http.client import MAX_RETRY_AFTER_SECONDS, asked_wait, retry_wait
from sitemapcrawler.http.messages import NoAnswerError
from sitemapcrawler.http.start import CannotCrawlError
from sitemapcrawler.judge.outcomes import by_status
from sitemapcrawler.records.page import Facts
from sitemapcrawler.records.visit import Source
from sitemapcrawler.runs.job import nothing_done

MAX_FAILURES_IN_A_ROW = 100
MAX_OUTAGE_SECONDS = 600
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30

MAX_LONG_WAITS = 10
MIN_PATIENCE_SECONDS = 10
"""However short the crawl, a few pages that answer 429 at its end are not the whole site."""


class OutageMiddleware(Component):
    """After many failures in a row, it holds the visits back until the start page answers."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._failures_in_a_row = 0
        self._probing = asyncio.Lock()

    async def process_request(self, request: Request) -> None:
        if self._is_outage and _is_visit(request):
            async with self._probing:
                if self._is_outage:
                    await self._wait_for_site()

    def process_response(self, request: Request, response: Response) -> Response:
        self._count(request, Facts(response.status))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if isinstance(exception, NoAnswerError):
            self._count(request, Facts(error=exception.cause))

    @property
    def _is_outage(self) -> bool:
        return self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW and not self.context.options.force

    def _count(self, request: Request, answer: Facts) -> None:
        if not _is_visit(request) or request.meta["visit"].url not in self.context.visitor.scope:
            return
        if answer.is_outage:
            self._failures_in_a_row += 1
        elif not self._probing.locked():
            self._failures_in_a_row = 0

    async def _wait_for_site(self) -> None:
        """The more work a refusal would waste, the longer this waits."""
        context, pause = self.context, _FIRST_PAUSE_SECONDS
        progress = await context.in_store_thread(context.run.progress)
        deadline = monotonic() + min(progress.seconds, MAX_OUTAGE_SECONDS)
        while (answer := await self._probe()).is_outage:
            if monotonic() >= deadline:
                context.fail(
                    CannotCrawlError(
                        f"the site is down. {MAX_FAILURES_IN_A_ROW} pages in a row "
                        f"failed, and so does the start page: {by_status(answer).reason}.\n"
                        "Run this again when the site has recovered."
                    )
                )
                raise WithdrawnError
            await asyncio.sleep(min(pause, deadline - monotonic()))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        self._failures_in_a_row = 0
        context.has_seen_outage = True
        await context.in_store_thread(context.frontier.retry_outage_failures)

    async def _probe(self) -> Facts:
        scope = self.context.visitor.scope
        meta = {"verbatim_url": True, "max_retry_times": 0, "dont_cache": True}
        try:
            response = await self.crawler.engine.download_async(
                Request(scope.source_url(scope.start), meta=meta)
            )
        except NoAnswerError as error:
            return Facts(error=error.cause)
        return Facts(response.status)


def _is_visit(request: Request) -> bool:
    return "visit" in request.meta and not request.meta.get("is_redirect_hop")


class RetryMiddleware(Component):
    """Unlike Scrapy's own, it waits between tries, and for as long as Retry-After asks."""

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if not is_passing_failure(response.status):
            return response
        return self._retry(request, asked_wait(from_scrapy(response))) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(exception, NoAnswerError):
            return self._retry(request, 0)
        return None

    def _retry(self, request: Request, asked_seconds: float) -> Request | None:
        attempts = request.meta.get("attempts", 0)
        wait = retry_wait(attempts, asked_seconds)
        if wait is None or attempts >= request.meta.get("max_retry_times", self.context.options.retries):
            return None
        return request.replace(
            meta=request.meta | {"attempts": attempts + 1, "not_before": monotonic() + wait}
        )


class RateLimitMiddleware(Component):
    """It comes after Scrapy's HTTP cache, so cached responses do not wait for the rate limiter."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._long_waits = 0
        self._first_refusal: tuple[str, float] | None = None
        """The URL and the time, while every page since has been answered 429."""

    async def process_request(self, request: Request) -> None:
        not_before = request.meta.get("not_before", 0)
        request.meta["requests_at_once"] = await self.context.rate_limiter.acquire(not_before)

    async def process_response(self, request: Request, response: Response) -> Response:
        limiter, meta = self.context.rate_limiter, request.meta
        at_once = meta.pop("requests_at_once", None)
        if at_once is None:
            return response
        asked = 0.0
        if response.status in (429, 503):
            if response.status == 429 or not meta.get("attempts"):
                limiter.pace.refused(at_once, is_rate_limit=response.status == 429)
            asked = asked_wait(from_scrapy(response))
            self._obey(asked)
        elif "visit" in meta and meta["visit"].source is not Source.PROBE:
            # robots.txt, a sitemap and a 404 may come at once where every page takes a while.
            limiter.pace.answered(meta.get("download_latency", 0))
        limiter.release()
        if "visit" in meta and response.status == 429:
            await self._stop_if_kept_waiting(request.url, asked)
        elif "visit" in meta:
            self._first_refusal = None
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if request.meta.pop("requests_at_once", None):
            self.context.rate_limiter.release()

    def _obey(self, seconds: float) -> None:
        """One page may ask for a pause of hours. When many do, the site is asking the crawler to leave."""
        if seconds <= MAX_RETRY_AFTER_SECONDS:
            self.context.rate_limiter.pause(seconds)
            return
        self._long_waits += 1
        if self._long_waits == MAX_LONG_WAITS:
            self._stop(f"the site asks for a pause of {seconds:,.0f} seconds (Retry-After).")

    async def _stop_if_kept_waiting(self, url: str, next_wait: float) -> None:
        """As in an outage, the more work has been done, the longer it is worth waiting."""
        context = self.context
        self._first_refusal = first_url, since = self._first_refusal or (url, monotonic())
        waited = monotonic() - since
        if url == first_url or waited < MIN_PATIENCE_SECONDS:
            return
        worked = (await context.in_store_thread(context.run.progress)).seconds - waited
        if waited + next_wait > min(worked, MAX_OUTAGE_SECONDS):
            self._stop(f"the site has answered only 429 (Too Many Requests) for {waited:,.0f} seconds.")
            await context.in_store_thread(context.frontier.retry_outage_failures)

    def _stop(self, cause: str) -> None:
        step = "Run the same command again later to resume. --delay makes the crawl slower."
        self.context.fail(RefusedError(nothing_done(self.context.job.purpose, f"{cause} {step}")))
