"""Every try waits for the rate limiter, and every response tells it how the server is doing."""

from time import monotonic

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitemapcrawler.crawler.component import Component
from sitemapcrawler.crawler.handler import from_scrapy
from sitemapcrawler.crawler.middlewares.outages import MAX_OUTAGE_SECONDS
from sitemapcrawler.errors import RefusedError
from sitemapcrawler.policy.retries import MAX_RETRY_AFTER_SECONDS, asked_wait
from sitemapcrawler.runs.refusals import nothing_done

MAX_LONG_WAITS = 10
MIN_PATIENCE_SECONDS = 10
"""However short the crawl, a few pages that answer 429 at its end are not the whole site."""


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
            refusal = from_scrapy(response)
            asked = asked_wait(refusal.header("retry-after"), refusal.header("date"))
            self._obey(asked)
        else:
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
