"""The requests that pages make for their scripts, styles and data: which are sent, and with what."""

import asyncio
import logging
from dataclasses import dataclass

from sitemapcrawler import urls
from sitemapcrawler.crawler.context import CrawlContext
from sitemapcrawler.http.client import is_worth_retrying, send_with_retries
from sitemapcrawler.http.messages import HttpRequest, HttpResponse, NoAnswerError, PageRequests, Send
from sitemapcrawler.judge.outcomes import TOO_LONG, OutcomeRules
from sitemapcrawler.scope import Scope

logger = logging.getLogger(__name__)

MAX_CACHE_BYTES = 64 * 1024 * 1024

# Chromium's names. A worker's script is "Other". A frame is a link, and is visited as a page of its own.
_LOADED_KINDS = {"Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other"}
_CONTENT_KINDS = {"Script", "XHR", "Fetch"}
_CACHED_KINDS = {"Script", "Stylesheet"}
# Apps read by POST too, as GraphQL does.
_READING_METHODS = {"GET", "HEAD", "OPTIONS", "POST"}
_MEDIA_TYPES = ("image/", "font/", "audio/", "video/")
_UNSENT_HEADERS = ("Accept-Language", "Accept-Encoding", "Content-Length", "Sec-Ch-")


@dataclass(frozen=True, slots=True)
class Subrequest:
    url: str
    kind: str
    method: str
    headers: dict[str, str]
    """Their names in title case."""
    body: bytes

    @property
    def is_wanted(self) -> bool:
        is_media = self.headers.get("Accept", "").startswith(_MEDIA_TYPES)
        is_prefetch = "Sec-Purpose" in self.headers
        return (
            self.kind in _LOADED_KINDS and self.method in _READING_METHODS and not (is_media or is_prefetch)
        )


class Network:
    """Follows no redirect: the browser asks for each hop, so each is judged by its own address."""

    def __init__(self, context: CrawlContext, send: Send) -> None:
        self._context, self._options, self._send = context, context.options, send
        self._cache: dict[tuple[str, str | None], HttpResponse] = {}

    async def answer(self, request: Subrequest, record: PageRequests) -> HttpResponse | None:
        """None if the request is not allowed, or fails. Requests to the site are noted in ``record``."""
        scope = self._context.visitor.scope
        url = scope.source_url(scope.published(request.url))
        reason = self._forbids(url)
        if reason:
            logger.debug("Not loaded: %s (%s)", urls.normalise(url), reason)
            return None
        if urls.origin(url) != scope.source_origin or request.kind not in _CONTENT_KINDS:
            return await self._load(url, request)
        # A query often differs at every visit.
        address = urls.normalise(url).partition("?")[0]
        if address not in record.loaded:
            record.waiting.add(address)
        response = await self._load(url, request)
        record.waiting.discard(address)
        if response is None or is_worth_retrying(response.status):
            record.failed.add(address)
        elif response.status < 400:
            record.loaded.add(address)
        return response

    async def _load(self, url: str, request: Subrequest) -> HttpResponse | None:
        if request.kind not in _CACHED_KINDS:
            return await self._fetch(url, request)
        key = url, request.headers.get("Origin")
        response = self._cache.pop(key, None) or await self._fetch(url, request)
        if response and _is_reusable(response):
            self._cache[key] = response
            while sum(len(kept.body) for kept in self._cache.values()) > MAX_CACHE_BYTES:
                del self._cache[next(iter(self._cache))]
        return response

    def _forbids(self, url: str) -> str | None:
        """The crawl's rules hold on the site's whole origin, above the crawled directory too."""
        visitor, address = self._context.visitor, urls.normalise(url)
        scope = visitor.scope
        if urls.origin(address) != scope.source_origin:
            if not self._context.job.folder:
                return None
            return "outside the folder"
        glob = urls.matching_glob(scope.published(address), self._options.exclude)
        if glob:
            return f"matches --exclude '{glob}'"
        origin = Scope.around(f"{scope.source_origin}/")
        rules = OutcomeRules(origin, visitor.robots, self._options, self._context.run.now)
        verdict = rules.forbids(address, 0)
        if verdict and verdict is not TOO_LONG:
            return verdict.reason
        return None

    async def _fetch(self, url: str, request: Subrequest) -> HttpResponse | None:
        """The browser says which cookies go with a request, so no jar does."""
        headers = {
            name: text for name, text in request.headers.items() if not name.startswith(_UNSENT_HEADERS)
        }
        sent = HttpRequest(url, request.method, headers, request.body, reads_type=_is_not_media)
        is_own = urls.origin(url) == self._context.visitor.scope.source_origin
        retries = 0
        if is_own and request.method == "GET":
            retries = self._options.retries
        try:
            return await send_with_retries(self._send, sent, retries, asyncio.sleep)
        except NoAnswerError as error:
            logger.debug("Not loaded: %s (%s)", urls.normalise(url), error.cause)
            return None


def _is_not_media(media_type: str) -> bool:
    return not media_type.startswith(_MEDIA_TYPES)


def _is_reusable(response: HttpResponse) -> bool:
    is_personal = "set-cookie" in response.headers or "no-store" in (response.header("cache-control") or "")
    return response.status == 200 and not is_personal
