"""``scrapy crawl``, with the exit codes of ``sitemapcrawler crawl``. Scrapy's own is 0 whatever happens."""

import sys
from argparse import Namespace

from scrapy.commands import crawl
from scrapy.crawler import Crawler

from sitemapcrawler.crawler.arguments import own_run
from sitemapcrawler.crawler.spider import SitemapSpider
from sitemapcrawler.errors import SitemapCrawlerError
from sitemapcrawler.text import printable, without_passwords


class Command(crawl.Command):
    def _create_crawler(self, *args: str) -> Crawler:  # type: ignore[override]
        self._crawler = super()._create_crawler(*args)
        return self._crawler

    def run(self, args: list[str], opts: Namespace) -> None:
        if args != [SitemapSpider.name]:
            super().run(args, opts)
            return
        try:
            with own_run(opts.spargs) as opts.spargs:
                super().run(args, opts)
        except SitemapCrawlerError as error:
            print(printable(without_passwords(str(error))), file=sys.stderr)
            self.exitcode = error.exit_code
            return
        if isinstance(self._crawler.spider, SitemapSpider):
            self.exitcode = self._crawler.spider.exit_code
