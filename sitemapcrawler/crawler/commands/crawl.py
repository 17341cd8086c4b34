"""``scrapy crawl``, with the exit codes of ``sitemapcrawler crawl``. Scrapy's own is 0 whatever happens."""

from argparse import Namespace

from scrapy.commands import crawl
from scrapy.crawler import Crawler

from sitemapcrawler.crawler.spider import SitemapSpider


class Command(crawl.Command):
    def _create_crawler(self, *args: str) -> Crawler:  # type: ignore[override]
        self._crawler = super()._create_crawler(*args)
        return self._crawler

    def run(self, args: list[str], opts: Namespace) -> None:
        super().run(args, opts)
        if isinstance(self._crawler.spider, SitemapSpider):
            self.exitcode = self._crawler.spider.exit_code
