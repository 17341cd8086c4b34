"""Downloader middlewares: the pace with its retries, and pages that redirect to themselves."""

from time import monotonic
from typing import Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitemapcrawler import urls
from sitemapcrawler.crawler.handler import NoAnswerError, header
from sitemapcrawler.crawler.spider import SitemapSpider
from sitemapcrawler.errors import RefusedError
from sitemapcrawler.policy.retries import MAX_RETRY_AFTER_SECONDS, asked_wait, retry_wait

MAX_SELF_REDIRECTS = 3
MAX_LONG_WAITS = 10


class _Middleware:
    def __init__(self, spider: SitemapSpider) -> None:
        self._spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast(SitemapSpider, crawler.spider))


class PoliteMiddleware(_Middleware):
    """Every try passes the gate, and every answer tells the gate how the server is doing."""

    _long_waits = 0

    async def process_request(self, request: Request) -> None:
        request.meta["at_once"] = await self._spider.gate.enter(request.meta.get("not_before", 0))
        request.meta["sent_at"] = monotonic()

    def process_response(self, request: Request, response: Response) -> Request | Response:
        gate, meta = self._spider.gate, request.meta
        retry_after = header(response, "Retry-After")
        asked = asked_wait(retry_after, header(response, "Date")) if retry_after else 0
        if response.status in (429, 503):
            if not meta["attempts"] or response.status == 429:
                gate.pace.refused(meta["at_once"], is_rate_limit=response.status == 429)
            self._obey(asked)
        else:
            gate.pace.answered(meta.get("download_latency") or monotonic() - meta["sent_at"])
        gate.leave()
        return self._again(request, retry_wait(response.status, str(asked), meta["attempts"])) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, NoAnswerError):
            return None
        self._spider.gate.leave()
        return self._again(request, retry_wait(None, None, request.meta["attempts"]))

    def _obey(self, seconds: float) -> None:
        """One page may be closed for hours. When many are, it is the crawler that is asked to go."""
        if seconds <= MAX_RETRY_AFTER_SECONDS:
            self._spider.gate.pause(seconds)
            return
        self._long_waits += 1
        if self._long_waits == MAX_LONG_WAITS:
            message = (
                f"Nothing was published: the site asks for a pause of {seconds:,.0f} seconds (Retry-After)."
            )
            self._spider.fail(RefusedError(f"{message} The same command goes on where this one was."))

    def _again(self, request: Request, wait: float | None) -> Request | None:
        attempts = request.meta["attempts"]
        if wait is None or attempts >= request.meta["retries"]:
            return None
        return request.replace(
            meta=request.meta | {"attempts": attempts + 1, "not_before": monotonic() + wait}
        )


class SelfRedirectMiddleware(_Middleware):
    """A redirect that only sets a cookie or a dropped parameter is followed at once, as it was written."""

    def process_response(self, request: Request, response: Response) -> Request | Response:
        visit, hops = request.meta.get("visit"), request.meta.get("self_redirects", 0)
        if visit is None or not 300 <= response.status < 400 or hops >= MAX_SELF_REDIRECTS:
            return response
        scope, dropped = self._spider.scope, self._spider.job.options.dropped_parameters
        target = urls.absolute(header(response, "Location") or "mailto:", request.url)
        if target is None or urls.without_tracking(scope.published(target), dropped) != visit.url:
            return response
        meta = request.meta | {"self_redirects": hops + 1}
        return request.replace(url=scope.source_url(scope.published(target)), meta=meta)
