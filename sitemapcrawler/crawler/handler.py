"""The HTTP client as Scrapy's download handler. It also serves a build folder, and renders pages."""

from dataclasses import replace
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response
from scrapy.responsetypes import responsetypes

from sitemapcrawler import urls
from sitemapcrawler.crawler.context import CrawlContext
from sitemapcrawler.http.client import AsyncClient, with_credentials
from sitemapcrawler.http.folder import BuildFolder
from sitemapcrawler.http.messages import HttpRequest, HttpResponse
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.page import HTML_TYPES, MAX_BODY_BYTES, PAGE_TYPES
from sitemapcrawler.variants import is_same_file

if TYPE_CHECKING:
    from sitemapcrawler.crawler.render.renderer import Renderer


class SiteHandler(BaseDownloadHandler):
    """Under ``scrapy shell`` and ``scrapy fetch`` there is no crawl, and it is just the client."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._context: CrawlContext | None = None
        self._folder: BuildFolder | None = None
        self._renderer: Renderer | None = None
        try:
            context = CrawlContext.of(crawler)
        except NotConfigured:
            self._client = AsyncClient(Options())
            return
        self._context = context
        self._client = AsyncClient(context.options)
        if context.job.folder:
            self._folder = BuildFolder(context.job.folder, context.job.scope.root)
        if context.options.render:
            from sitemapcrawler.crawler.render import renderer

            self._renderer = renderer.Renderer(context, self._send)

    async def download_request(self, request: Request) -> Response:
        visit = request.meta.get("visit")
        # The crawl's own URLs are sent as they are. One that a person typed may lack even its path.
        url = request.url
        if not request.meta.get("verbatim_url"):
            url = urls.resolve(url, url) or url
        sent = HttpRequest(
            url,
            request.method,
            {
                name.decode("latin-1"): _joined(name, values)
                for name, values in dict.items(request.headers)
                if values
            },
            request.body,
            request.meta.get("cookies"),
            request.meta.get("proxy"),
            request.meta.get("max_bytes", MAX_BODY_BYTES),
            reads_type=PAGE_TYPES.__contains__ if visit else None,
        )
        response = await self._send(sent, request.meta.get("signs_in", False))
        target = self._context and self._context.job.live and response.redirect
        if target and is_same_file(target, url):
            # The build will have this page at the address that was asked for, whichever the host prefers.
            response = replace(await self._send(replace(sent, url=target)), url=url)
        request.meta["download_latency"] = response.latency
        if self._renderer and visit:
            is_reload = request.meta.get("is_redirect_hop", False)
            response = await self._renderer.render(visit.url, response, request.meta["cookies"], is_reload)
        return to_scrapy(response, request)

    async def _send(self, request: HttpRequest, signs_in: bool = False) -> HttpResponse:
        if self._folder:
            return self._folder.respond(request)
        if self._context:
            # Credentials are added last, so that they are in no log or cache of Scrapy's, and so that they
            # do not follow a URL that a middleware rewrote.
            options = self._context.options
            if options.user_agent:
                request = replace(request, headers={**request.headers, "User-Agent": options.user_agent})
            if signs_in or not self._context.visitor.location.is_anonymous:
                request = with_credentials(request, options, self._context.visitor.scope.source_origin)
        return await self._client.send(request)

    async def close(self) -> None:
        if self._renderer:
            await self._renderer.close()
        await self._client.close()


def _joined(name: bytes, values: list[bytes]) -> str:
    separator = b"; " if name == b"Cookie" else b", "
    return separator.join(values).decode(errors="surrogateescape")


def to_scrapy(response: HttpResponse, request: Request) -> Response:
    request.meta["page_requests"] = response.page_requests
    headers = {
        name.encode(errors="surrogateescape"): [value.encode(errors="surrogateescape") for value in values]
        for name, values in response.headers.items()
        if name != "content-encoding"  # The body is unpacked already.
    }
    media_type = response.media_type
    kind = HtmlResponse if media_type in HTML_TYPES else responsetypes.from_mimetype(media_type)
    return kind(response.url, response.status, headers, response.body)


def from_scrapy(response: Response) -> HttpResponse:
    headers = {
        name.decode("latin-1").lower(): [value.decode(errors="surrogateescape") for value in values]
        for name, values in dict.items(response.headers)
    }
    page_requests = response.meta.get("page_requests") if response.request else None
    return HttpResponse(response.url, response.status, headers, response.body, page_requests=page_requests)
