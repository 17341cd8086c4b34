"""Scrapy with none of our code: ``stock URL`` crawls, and ``known FILE`` fetches a list of URLs and ETags."""

import json
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

SETTINGS = {
    "CONCURRENT_REQUESTS": 16,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
    "HTTPERROR_ALLOWED_CODES": [304],
    "LOG_LEVEL": "ERROR",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}
# As ours is, so that a known list shows the floor that Scrapy sets.
TUNED = {
    "CONCURRENT_ITEMS": 1,
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
}


class Stock(CrawlSpider):
    name = "stock"
    allowed_domains = ("127.0.0.1",)
    rules = (Rule(LinkExtractor(allow=r"^http://127\.0\.0\.1:"), callback="parse_page", follow=True),)

    def parse_page(self, response: Response) -> dict[str, str]:
        return {"url": response.url}


class Known(Spider):
    name = "known"

    async def start(self) -> AsyncIterator[Request]:
        for url, etag in json.loads(Path(sys.argv[2]).read_text()).items():
            yield Request(url, headers={"If-None-Match": etag} if etag else None)

    def parse(self, response: Response, **kwargs: Any) -> None:
        pass


if __name__ == "__main__":
    is_stock = sys.argv[1] == "stock"
    process = AsyncCrawlerProcess(SETTINGS if is_stock else SETTINGS | TUNED)
    process.crawl(Stock if is_stock else Known, start_urls=[sys.argv[2]])
    process.start()
