"""Scrapy's log, less the dump of every item."""

from typing import Any

from scrapy.logformatter import LogFormatter, LogFormatterResult


class BriefFormatter(LogFormatter):
    def dropped(self, *args: Any, **kwargs: Any) -> LogFormatterResult | None:  # type: ignore[override]
        return None
