"""A run's beginning and end in one crawler process."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast
from uuid import uuid4

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured
from twisted.python.failure import Failure

from sitemapcrawler.crawler.context import Component, CrawlContext
from sitemapcrawler.crawler.rate_limiter import WithdrawnError
from sitemapcrawler.crawler.scheduler import FrontierScheduler
from sitemapcrawler.crawler.spider import SitemapSpider
from sitemapcrawler.crawler.start import StartPageFinder
from sitemapcrawler.errors import EXIT_INTERRUPTED, RefusedError, SitemapCrawlerError, UsageError
from sitemapcrawler.http.start import CannotCrawlError
from sitemapcrawler.options.config import Source, environment, options_by_hand, read_config
from sitemapcrawler.reports.destination import check_outputs, write_crawl_outputs
from sitemapcrawler.runs.begin import check, exclusive_run
from sitemapcrawler.runs.conclude import refuse
from sitemapcrawler.runs.job import Job, nothing_done
from sitemapcrawler.runs.supervise import crawl_live_site, out_of_time

logger = logging.getLogger(__name__)


@contextmanager
def begin_run(arguments: Mapping[str, Any]) -> Iterator[CrawlContext]:
    """The run of a spider that Scrapy or Scrapyd started, from its ``-a`` arguments."""
    # Scrapyd adds _job and _version.
    given = {name: value for name, value in arguments.items() if not name.startswith("_")}
    url, config_file = given.pop("url", None), given.pop("config", None)
    if not url:
        raise UsageError("The spider needs the site's address: -a url=https://example.com/")
    config = read_config(Path(config_file) if config_file else None)
    options, _ = options_by_hand(url, config, [environment(), Source(given, "-a {}")])
    job = Job.of(url, options)
    seconds = options.max_time.total_seconds() if options.max_time else None
    check(job)
    check_outputs(job)
    crawl_live_site(job)
    with exclusive_run(job) as run:
        yield CrawlContext(job, run, uuid4().hex, seconds, writes_report=True)


class RunExtension(Component):
    def __init__(self, crawler: Crawler) -> None:
        if not isinstance(spider := crawler.spider, SitemapSpider):
            raise NotConfigured
        self.exit_code = EXIT_INTERRUPTED
        self._resources = ExitStack()
        self._task: asyncio.Task[None] | None = None
        if not hasattr(spider, "context"):
            spider.context = self._resources.enter_context(begin_run(spider.arguments))
        super().__init__(crawler)
        crawler.signals.connect(self.engine_started, signals.engine_started)
        crawler.signals.connect(self.spider_idle, signals.spider_idle)
        crawler.signals.connect(self.component_failed, signals.item_error)
        crawler.signals.connect(self.component_failed, signals.spider_error)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    def engine_started(self) -> None:
        self._task = asyncio.ensure_future(self._crawl())

    async def _crawl(self) -> None:
        context, engine = self.context, self.crawler.engine
        try:
            await StartPageFinder(self.crawler).find()
            await cast(FrontierScheduler, engine.scheduler).crawl_frontier()
            if not context.error:
                await context.in_store_thread(context.frontier.leave)
        except WithdrawnError:
            context.stop()
        except Exception as error:
            context.fail(error)
        self._task = None
        await engine.close_spider_async(reason="error" if context.error else "finished")

    def spider_idle(self) -> None:
        """Other workers may yet add to the queue, so only ``_crawl`` closes the spider."""
        raise DontCloseSpider

    def component_failed(self, failure: Failure) -> None:
        self.context.fail(failure.value or RuntimeError())

    async def spider_closed(self) -> None:
        context = self.context
        if self._task:
            self._task.cancel()
        with self._resources:
            try:
                await context.in_store_thread(self._end_run)
            except Exception as error:
                context.error = error
        if isinstance(context.error, SitemapCrawlerError):
            logger.error("%s", context.error)
            self.exit_code = context.error.exit_code
        elif context.error:
            logger.error(nothing_done(context.job.purpose, "the crawl met an error."), exc_info=context.error)
            self.exit_code = 1

    def _end_run(self) -> None:
        context = self.context
        if isinstance(context.error, CannotCrawlError):
            refuse(context.job, context.run, nothing_done(context.job.purpose, context.error))
            context.error = None
        summary = None if context.error else context.run.summary()
        if summary is None:
            # If there is a parent process, it reports that the time ran out.
            is_out_of_time = context.options.max_time and context.is_stopping and not context.error
            if context.writes_report and is_out_of_time:
                raise RefusedError(out_of_time(context.run))
            return
        if context.writes_report:
            write_crawl_outputs(context.job, summary)
        if summary.error:
            logger.error("%s", summary.error)
        self.exit_code = RefusedError.exit_code if summary.error else 0
