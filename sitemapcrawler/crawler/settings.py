"""Scrapy's settings. A project of your own may import them all, and add its components to them."""

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from sitemapcrawler.version import VERSION

BOT_NAME = "sitemapcrawler"
SPIDER_MODULES = ["sitemapcrawler.crawler.spider"]
COMMANDS_MODULE = "sitemapcrawler.crawler.commands"

USER_AGENT = f"sitemapcrawler/{VERSION}"
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
# These speak of one moment or of one state, so a cache must not play them again.
HTTPCACHE_IGNORE_HTTP_CODES = [304, 429, 500, 502, 503, 504]

# With any other spider, as under `scrapy shell`, the handler works alone and the rest switch themselves off.
DOWNLOAD_HANDLERS = dict.fromkeys(("http", "https"), "sitemapcrawler.crawler.handler.SiteHandler")
DOWNLOADER_MIDDLEWARES = {
    "sitemapcrawler.crawler.middlewares.failures.OutageMiddleware": 560,
    "sitemapcrawler.crawler.middlewares.redirects.RedirectMiddleware": 610,
    "sitemapcrawler.crawler.middlewares.failures.RetryMiddleware": 620,
    "sitemapcrawler.crawler.middlewares.failures.RateLimitMiddleware": 990,
}
ITEM_PIPELINES = {
    "sitemapcrawler.crawler.pipelines.SitemapPipeline": 900,
}
EXTENSIONS = {"sitemapcrawler.crawler.extension.RunExtension": -10}

TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
LOG_LEVEL = "INFO"

# Scrapy's other middlewares follow redirects out of sight, drop 304s and errors, take depth from the first
# path found, and allow everything when robots.txt fails.
_STOCK_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
    "scrapy.downloadermiddlewares.stats.DownloaderStats": 850,
    "scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900,
}


def apply_spider_settings(settings: BaseSettings) -> None:
    """What the spider needs in any project. Its components go in the ``_BASE`` settings, under the user's."""
    needed = {
        "SCHEDULER": "sitemapcrawler.crawler.scheduler.FrontierScheduler",
        "DOWNLOAD_HANDLERS_BASE": DOWNLOAD_HANDLERS,
        "DOWNLOADER_MIDDLEWARES_BASE": _STOCK_MIDDLEWARES | DOWNLOADER_MIDDLEWARES,
        "SPIDER_MIDDLEWARES_BASE": {},
        "ITEM_PIPELINES_BASE": ITEM_PIPELINES,
        "EXTENSIONS_BASE": settings.getdict("EXTENSIONS_BASE") | EXTENSIONS,
        # The rate limiter sets the pace, and requests wait for it inside the downloader.
        "CONCURRENT_REQUESTS": 4096,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 4096,
        "CONCURRENT_ITEMS": 1,
        "WARN_ON_GENERATOR_RETURN_VALUE": False,
    }
    settings.setdict(needed, "spider")
    preferred = {
        "USER_AGENT": USER_AGENT,
        "DEFAULT_REQUEST_HEADERS": DEFAULT_REQUEST_HEADERS,
        "HTTPCACHE_IGNORE_HTTP_CODES": HTTPCACHE_IGNORE_HTTP_CODES,
    }
    for name, value in preferred.items():
        if settings.getpriority(name) == SETTINGS_PRIORITIES["default"]:
            settings.set(name, value, "spider")
    # Feeds get the judged pages at the end, and not the items.
    feeds = settings.getdict("FEEDS")
    only_pages = {uri: {"item_classes": ["sitemapcrawler.Page"], **feed} for uri, feed in feeds.items()}
    # Scrapy applies the command line's settings once more after this.
    settings.set("FEEDS", only_pages, SETTINGS_PRIORITIES["cmdline"] + 1)
