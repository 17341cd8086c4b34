"""The item pipeline, which turns the stored pages into values and files."""

import asyncio

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from sitemapcrawler.crawler.context import Component
from sitemapcrawler.crawler.items import PageItem, rejection
from sitemapcrawler.errors import UsageError
from sitemapcrawler.records.visit import FinishedVisit
from sitemapcrawler.runs.conclude import conclude
from sitemapcrawler.store.pages import Pages

_STANDBY_SECONDS = 0.1


class SitemapPipeline(Component):
    """A page's outcome, depth and priority depend on the whole site, so its work is done at the end."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self.item_scraped, signals.item_scraped)
        crawler.signals.connect(self.item_dropped, signals.item_dropped)

    def item_scraped(self, item: object) -> None:
        """The item has passed every pipeline, so its visit goes to the store with the next batch."""
        finished = self._visit_of(item)
        if finished is None:
            return
        try:
            finished.pipeline_values = item.pipeline_values() if isinstance(item, PageItem) else None
            self.context.batch.add(finished)
        except UsageError as error:
            self.context.fail(error)

    def item_dropped(self, item: object, exception: DropItem) -> None:
        """The page is left out, and its links are still followed."""
        finished = self._visit_of(item)
        if finished:
            finished.verdict, finished.is_listable = rejection(exception), False
            self.context.batch.add(finished)

    def _visit_of(self, item: object) -> FinishedVisit | None:
        """A last pipeline may turn the item into a dictionary, for a database of its own."""
        url = None
        if isinstance(item, PageItem):
            url = item.visited_url
        elif isinstance(item, dict):
            url = item.get("url")
        return self.context.batch.in_pipelines.pop(url or "", None)

    async def close_spider(self) -> None:
        context = self.context
        # Scrapy also closes after Ctrl-C, an error or a CLOSESPIDER limit.
        if not context.is_finished or context.error:
            return
        try:
            # The other workers wait here, in case the one that is concluding the run is killed.
            while not await context.in_store_thread(conclude, context.job, context.run):
                if context.is_stopping:
                    return
                await asyncio.sleep(_STANDBY_SECONDS)
            if self.crawler.settings.getdict("FEEDS"):
                await self._export_pages()
        except Exception as error:
            context.fail(error)
            raise

    async def _export_pages(self) -> None:
        """Feeds get the judged pages in place of the items. No download is left to wait for the store."""
        run, crawler = self.context.run, self.crawler
        if run.site.state().latest_run != run.id:
            return
        for page in Pages(run).all():
            await crawler.signals.send_catch_log_async(
                signals.item_scraped, item=page, response=None, spider=crawler.spider
            )
