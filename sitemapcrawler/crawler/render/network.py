"""The requests that pages make for their scripts, styles and data: which are sent, and with what."""

import asyncio
import logging
from base64 import b64decode
from dataclasses import replace
from typing import Any

from sitemapcrawler import urls
from sitemapcrawler.crawler.context import CrawlContext
from sitemapcrawler.headers import is_passing_failure
from sitemapcrawler.http.client import send_with_retries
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


def wanted_request(sent: dict[str, Any], kind: str) -> HttpRequest | None:
    """What to send for a request of the browser's, as the DevTools protocol gives it, if anything."""
    headers = {name.title(): value for name, value in sent["headers"].items()}
    is_media, is_prefetch = headers.get("Accept", "").startswith(_MEDIA_TYPES), "Sec-Purpose" in headers
    is_reading = sent["method"] in _READING_METHODS and sent["url"].startswith(("http://", "https://"))
    if kind not in _LOADED_KINDS or not is_reading or is_media or is_prefetch:
        return None
    headers = {name: text for name, text in headers.items() if not name.startswith(_UNSENT_HEADERS)}
    body = b"".join(b64decode(part.get("bytes", "")) for part in sent.get("postDataEntries", ()))
    # The browser says which cookies go with a request, so no jar does.
    return HttpRequest(sent["url"], sent["method"], headers, body, reads_type=_is_not_media)


class Network:
    """Follows no redirect: the browser asks for each hop, so each is judged by its own address."""

    def __init__(self, context: CrawlContext, send: Send) -> None:
        self._context, self._options, self._send = context, context.options, send
        self._cache: dict[tuple[str, str | None], HttpResponse] = {}

    async def answer(self, request: HttpRequest, kind: str, record: PageRequests) -> HttpResponse | None:
        """None if the request is not allowed, or fails. Requests to the site are noted in ``record``."""
        scope = self._context.visitor.scope
        url = scope.source_url(scope.published(request.url))
        reason = self._forbids(url)
        if reason:
            logger.debug("Not loaded: %s (%s)", urls.normalise(url), reason)
            return None
        request = replace(request, url=url)
        if urls.origin(url) != scope.source_origin or kind not in _CONTENT_KINDS:
            return await self._load(request, kind)
        # A query often differs at every visit.
        address = urls.normalise(url).partition("?")[0]
        if address not in record.loaded:
            record.waiting.add(address)
        response = await self._load(request, kind)
        record.waiting.discard(address)
        if response is None or is_passing_failure(response.status):
            record.failed.add(address)
        elif response.status < 400:
            record.loaded.add(address)
        return response

    async def _load(self, request: HttpRequest, kind: str) -> HttpResponse | None:
        if kind not in _CACHED_KINDS:
            return await self._fetch(request)
        key = request.url, request.headers.get("Origin")
        response = self._cache.pop(key, None) or await self._fetch(request)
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
            return "outside the folder" if self._context.job.folder else None
        glob = urls.matching_glob(scope.published(address), self._options.exclude)
        if glob:
            return f"matches --exclude '{glob}'"
        origin = Scope.around(f"{scope.source_origin}/")
        rules = OutcomeRules(origin, visitor.robots, self._options, self._context.run.now)
        verdict = rules.forbids(address, 0)
        if verdict and verdict is not TOO_LONG:
            return verdict.reason
        return None

    async def _fetch(self, request: HttpRequest) -> HttpResponse | None:
        is_own = urls.origin(request.url) == self._context.visitor.scope.source_origin
        retries = self._options.retries if is_own and request.method == "GET" else 0
        try:
            return await send_with_retries(self._send, request, retries, asyncio.sleep)
        except NoAnswerError as error:
            logger.debug("Not loaded: %s (%s)", urls.normalise(request.url), error.cause)
            return None


def _is_not_media(media_type: str) -> bool:
    return not media_type.startswith(_MEDIA_TYPES)


def _is_reusable(response: HttpResponse) -> bool:
    is_personal = "set-cookie" in response.headers or "no-store" in (response.header("cache-control") or "")
    return response.status == 200 and not is_personal
