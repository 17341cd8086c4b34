"""``scrapy crawl``, with the exit codes of ``sitemapcrawler crawl``. Scrapy's own is 0 whatever happens."""

import sys
from argparse import Namespace

from scrapy.commands import crawl

from sitemapcrawler.crawler.extension import RunExtension, begin_run
from sitemapcrawler.crawler.spider import SitemapSpider
from sitemapcrawler.errors import SitemapCrawlerError
from sitemapcrawler.text import printable, without_passwords


class Command(crawl.Command):
    def run(self, args: list[str], opts: Namespace) -> None:
        process = self.crawler_process
        assert process is not None
        if len(args) != 1 or not issubclass(process.spider_loader.load(args[0]), SitemapSpider):
            super().run(args, opts)
            return
        try:
            with begin_run(opts.spargs) as context:
                crawler = process.create_crawler(args[0])
                process.crawl(crawler, context=context)
                process.start()
        except SitemapCrawlerError as error:
            print(printable(without_passwords(str(error))), file=sys.stderr)
            self.exitcode = error.exit_code
            return
        extension = None if process.bootstrap_failed else crawler.get_extension(RunExtension)
        self.exitcode = extension.exit_code if extension else 1
