"""One tab's requests, held by the DevTools protocol and answered by the crawler.

Playwright's own routing does not show the hops of a redirect, and sends a request's headers on to each.
"""

import asyncio
from base64 import b64encode
from collections import defaultdict
from contextlib import suppress
from time import monotonic
from typing import Any

from playwright.async_api import CDPSession, Error

from sitemapcrawler import urls
from sitemapcrawler.crawler.render.network import Network, wanted_request
from sitemapcrawler.http.messages import HttpRequest, HttpResponse, PageRequests

MAX_REQUESTS_PER_PAGE = 2_000
MAX_AT_ONCE_PER_ORIGIN = 6

# Bodies arrive unpacked.
_TRANSFER_HEADERS = {"content-encoding", "content-length", "transfer-encoding"}


class Traffic:
    def __init__(self, devtools: CDPSession, document: HttpResponse, network: Network) -> None:
        self.last_answer = monotonic()
        """When a request last ended."""
        self.last_new_path = self.last_answer
        """When the first request for some path last ended. A repeated poll does not move this."""
        self.requests = PageRequests()
        self._devtools, self._network = devtools, network
        self._document: HttpResponse | None = document
        self._replies: set[asyncio.Task[None]] = set()
        self._is_new_path: dict[asyncio.Task[HttpResponse | None], bool] = {}
        self._paths: set[str] = set()
        self._allowance = MAX_REQUESTS_PER_PAGE
        self._lanes: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(MAX_AT_ONCE_PER_ORIGIN)
        )

    @property
    def is_busy(self) -> bool:
        return bool(self._is_new_path)

    @property
    def awaits_new_path(self) -> bool:
        return any(self._is_new_path.values())

    def cut_off(self) -> None:
        """Fail the requests that are out, and all that follow."""
        self._allowance = 0
        for fetch in self._is_new_path:
            fetch.cancel()

    def on_request(self, event: dict[str, Any]) -> None:
        reply = asyncio.create_task(self._reply(event))
        self._replies.add(reply)
        reply.add_done_callback(self._replies.discard)

    async def _reply(self, event: dict[str, Any]) -> None:
        response, kind = None, event["resourceType"]
        if self._document:
            # Any other request before the document's is a late one of the tab's last page.
            if kind == "Document":
                response, self._document = self._document, None
        elif self._allowance and (request := wanted_request(event["request"], kind)):
            self._allowance -= 1
            response = await self._watch(request, kind)
        held = {"requestId": event["requestId"]}
        if response:
            with suppress(Error):
                await self._devtools.send("Fetch.fulfillRequest", held | _fulfilment(response))
                return
        # An aborted navigation leaves the page as it is, where any other failure shows an error page.
        with suppress(Error):
            await self._devtools.send("Fetch.failRequest", held | {"errorReason": "Aborted"})

    async def _watch(self, request: HttpRequest, kind: str) -> HttpResponse | None:
        path = request.url.partition("?")[0]
        fetch = asyncio.create_task(self._fetch(request, kind))
        self._is_new_path[fetch] = path not in self._paths
        self._paths.add(path)
        await asyncio.wait([fetch])
        self.last_answer = monotonic()
        if self._is_new_path.pop(fetch):
            self.last_new_path = self.last_answer
        if fetch.cancelled():
            return None
        return fetch.result()

    async def _fetch(self, request: HttpRequest, kind: str) -> HttpResponse | None:
        async with self._lanes[urls.origin(request.url)]:
            return await self._network.answer(request, kind, self.requests)


def _fulfilment(response: HttpResponse) -> dict[str, Any]:
    lines = (
        f"{name}: {value}".encode(errors="surrogateescape")
        for name, values in response.headers.items()
        if name not in _TRANSFER_HEADERS
        for value in values
    )
    return {
        "responseCode": response.status,
        # Chromium refuses a status that it has no phrase for.
        "responsePhrase": "Answered",
        "binaryResponseHeaders": b64encode(b"\0".join(lines)).decode(),
        "body": b64encode(response.body).decode(),
    }
