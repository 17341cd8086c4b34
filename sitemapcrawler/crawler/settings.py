"""Scrapy's settings. Whatever a user may choose is an option, not a setting."""

BOT_NAME = "sitemapcrawler"
SPIDER_MODULES = ["sitemapcrawler.crawler.spider"]
COMMANDS_MODULE = "sitemapcrawler.crawler.commands"

ITEM_PIPELINES = {
    "sitemapcrawler.crawler.pipelines.StorePipeline": 800,
    "sitemapcrawler.crawler.pipelines.PublishPipeline": 900,
}
CONCURRENT_ITEMS = 1

# Only http(s), and every answer is a result: the stock middlewares follow, drop or filter some.
DOWNLOAD_HANDLERS_BASE: dict[str, str] = {}
DOWNLOAD_HANDLERS = dict.fromkeys(("http", "https"), "sitemapcrawler.crawler.handler.SiteHandler")
DOWNLOADER_MIDDLEWARES_BASE: dict[str, int] = {}
DOWNLOADER_MIDDLEWARES = {
    "sitemapcrawler.crawler.middlewares.SelfRedirectMiddleware": 600,
    "sitemapcrawler.crawler.middlewares.PoliteMiddleware": 900,
}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}

# The store is the queue and the seen set, and the gate sets the pace.
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
SCHEDULER_MEMORY_QUEUE = "scrapy.squeues.FifoMemoryQueue"
DUPEFILTER_CLASS = "scrapy.dupefilters.BaseDupeFilter"
CONCURRENT_REQUESTS = CONCURRENT_REQUESTS_PER_DOMAIN = 4096

TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
WARN_ON_GENERATOR_RETURN_VALUE = False
LOG_FORMATTER = "sitemapcrawler.crawler.log.BriefFormatter"
LOG_LEVEL = "INFO"
