"""The beginning of a crawl: one worker follows the start URL, and the others wait for what it finds."""

import asyncio
from typing import cast

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from sitemapcrawler.crawler.component import Component
from sitemapcrawler.crawler.handler import from_scrapy
from sitemapcrawler.crawler.items import PageItem
from sitemapcrawler.crawler.rate_limiter import WithdrawnError
from sitemapcrawler.crawler.rejections import rejection
from sitemapcrawler.crawler.spider import SitemapSpider
from sitemapcrawler.http.cookies import CookieJar
from sitemapcrawler.http.messages import HttpRequest, HttpResponse, NoAnswerError
from sitemapcrawler.http.start import CannotCrawlError, RobotsFile, find_start, read_robots
from sitemapcrawler.records.page import Facts
from sitemapcrawler.records.visit import CookieNeed, Result, Visit
from sitemapcrawler.runs.own_sitemap import queue_own_sitemap
from sitemapcrawler.runs.remembered_robots import location_under
from sitemapcrawler.runs.review import queue_made_up_url
from sitemapcrawler.scope import Scope
from sitemapcrawler.store.leases import LEASE_SECONDS
from sitemapcrawler.store.runs import Location

_POLL_SECONDS = 0.05


class StartPageFinder(Component):
    async def find(self) -> None:
        """Afterwards the run's queue is open, and the context knows the scope, robots.txt and cookies."""
        context, frontier = self.context, self.context.frontier
        while (location := await context.in_store_thread(context.run.location)) is None:
            if context.is_stopping or not await self._renew_lease():
                raise WithdrawnError
            if await context.in_store_thread(frontier.claim_start):
                await self._follow_start_url()
                return
            await asyncio.sleep(_POLL_SECONDS)
        context.move_to(location)
        context.cookies = CookieJar(await context.share_cookies((), ()))

    async def _renew_lease(self) -> bool:
        """False once the run has ended."""
        context = self.context
        busy = context.rate_limiter.slots
        share = await context.in_store_thread(context.frontier.report, [], lambda url: False, 0, busy, 0)
        return share.is_open

    async def _keep_lease(self) -> None:
        while await self._renew_lease():
            await asyncio.sleep(LEASE_SECONDS / 10)

    async def _follow_start_url(self) -> None:
        context = self.context
        context.rate_limiter.allot(1)
        self._items: dict[str, PageItem] = {}
        keeper = asyncio.create_task(self._keep_lease())
        try:
            scope, robots = await find_start(context.job.scope, context.options, self._robots, self._visit)
            if robots.failure and "robots" not in context.options.ignore:
                raise CannotCrawlError(f"{robots.failure}\n{robots.next_step}")
            location = await self._location(scope, robots)
            await self._queue_own_sitemap(location)
        finally:
            keeper.cancel()
        # A start URL that answers 404 until it has its trailing slash is not part of the site.
        items = [
            item
            for item in self._items.values()
            if item.url == scope.start or (item.facts and item.facts.redirect)
        ]
        await context.share_cookies([], list(context.cookies))
        await context.in_store_thread(queue_made_up_url, context.job, context.run, scope)
        await context.in_store_thread(context.frontier.open, location, [item.visit for item in items])
        for item in items:
            context.batch.out[item.visit.url_id] = item.visit
            if item.result is Result.SKIPPED:
                context.batch.add(item)
            else:
                await self.crawler.engine.scraper.start_itemproc_async(item, response=None)

    async def _queue_own_sitemap(self, location: Location) -> None:
        """In a thread, since a large one takes seconds to read, and the lease must be renewed meanwhile."""
        context, loop = self.context, asyncio.get_running_loop()

        def send(request: HttpRequest) -> HttpResponse:
            return asyncio.run_coroutine_threadsafe(self._send(request), loop).result()

        await asyncio.to_thread(queue_own_sitemap, context.job, context.run, location, send)

    async def _robots(self, scope: Scope) -> RobotsFile:
        self.context.move_to(Location(scope, None))
        return await read_robots(scope.source_origin, self._send)

    async def _send(self, request: HttpRequest) -> HttpResponse:
        meta = {"verbatim_url": True, "cookies": request.cookies, "max_bytes": request.max_bytes}
        try:
            return from_scrapy(await self.crawler.engine.download_async(Request(request.url, meta=meta)))
        except IgnoreRequest as error:
            raise NoAnswerError(request.url, f"it was {rejection(error).reason}") from None

    async def _visit(self, scope: Scope, robots: RobotsFile) -> Facts | None:
        context = self.context
        context.move_to(await self._location(scope, robots))
        visit = await context.in_store_thread(context.frontier.start_visit, scope.start)
        item = context.visitor.without_request(visit, ()) or await self._download(visit)
        self._items[visit.url] = item
        return item.facts

    async def _download(self, visit: Visit) -> PageItem:
        """The way to the start page is one visit, with one jar."""
        context, spider = self.context, cast(SitemapSpider, self.crawler.spider)
        request = spider.request_for(visit)
        request.meta["cookies"] = context.cookies
        if visit.url in self._items and context.cookies:
            request.meta.update(cookie_need=CookieNeed.REDIRECTS, dont_cache=True)
        try:
            response = await self.crawler.engine.download_async(request)
        except NoAnswerError as error:
            return context.visitor.unanswered(visit, error.cause)
        except IgnoreRequest as error:
            return PageItem(visit, Result.SKIPPED, verdict=rejection(error))
        return spider.item_for(response)

    async def _location(self, scope: Scope, robots: RobotsFile) -> Location:
        context = self.context
        return await context.in_store_thread(location_under, robots, context.job, context.run.site, scope)
