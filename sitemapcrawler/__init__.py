"""Crawl a site, publish sitemaps that are right, and audit the ones it has.

These names are the whole public API. Each is imported when first used, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Alternate",
    "AuditResult",
    "ChangeFreq",
    "Entry",
    "Finding",
    "Health",
    "HopRow",
    "LinkKind",
    "LinkRow",
    "News",
    "Outcome",
    "Page",
    "PartRow",
    "RefusedError",
    "Severity",
    "SitemapCrawlerError",
    "Summary",
    "UrlRow",
    "UsageError",
    "Video",
    "audit",
    "check",
    "crawl",
    "crawl_async",
    "pages",
    "read_sitemap",
    "write_sitemap",
]

_MODULES = (
    "errors",
    "sitemap.entry",
    "records.page",
    "records.summary",
    "records.tables",
    "audits.finding",
    "inputs.entries",
    "runs.build",
    "api",
)

if TYPE_CHECKING:
    from sitemapcrawler.api import AuditResult, audit, check, crawl, crawl_async, pages
    from sitemapcrawler.audits.codes import Severity
    from sitemapcrawler.audits.finding import Finding
    from sitemapcrawler.errors import RefusedError, SitemapCrawlerError, UsageError
    from sitemapcrawler.inputs.entries import read_sitemap
    from sitemapcrawler.records.page import LinkKind, Outcome, Page
    from sitemapcrawler.records.summary import Summary
    from sitemapcrawler.records.tables import Health, HopRow, LinkRow, PartRow, UrlRow
    from sitemapcrawler.runs.build import write_sitemap
    from sitemapcrawler.sitemap.entry import Alternate, ChangeFreq, Entry, News, Video
else:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in _MODULES:
                found = getattr(import_module(f"sitemapcrawler.{module}"), name, None)
                if found:
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
