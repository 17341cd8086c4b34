"""The one item: what a visit to a URL found, as a user's pipelines see it."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from traceback import walk_stack, walk_tb
from types import FrameType

from scrapy.exceptions import DropItem, IgnoreRequest

from sitemapcrawler.errors import UsageError
from sitemapcrawler.extract.document import tidy
from sitemapcrawler.records.page import Facts, Outcome, Verdict
from sitemapcrawler.records.visit import FinishedVisit, PipelineValues
from sitemapcrawler.sitemap.entry import ChangeFreq

MAX_MESSAGE_LENGTH = 200

_SETTABLE = ("priority", "changefreq", "lastmod")
_HOOKS = ("process_item", "process_request", "process_response", "process_exception")


@dataclass
class PageItem:
    url: str
    status: int | None = None
    title: str | None = None
    last_modified: datetime | None = None
    """The ``Last-Modified`` header, unless that is only the time of the response."""
    priority: float | None = None
    """This and the next two are None until a pipeline sets them. They then win over the crawler's own."""
    changefreq: str | None = None
    lastmod: datetime | None = None

    def __setattr__(self, name: str, value: object) -> None:
        if value is not None and name in _SETTABLE and value != self.__dict__.get(name):
            setter = _component(reversed(list(walk_stack(sys._getframe()))))
            self.__dict__.setdefault("_set_by", {})[name] = setter
        self.__dict__[name] = value

    @classmethod
    def of(cls, finished: FinishedVisit) -> "PageItem":
        facts = finished.facts or Facts()
        item = cls(finished.visit.url, facts.status, facts.title, facts.header_date)
        item.__dict__["_visited_url"] = item.url
        return item

    @property
    def visited_url(self) -> str:
        """Whatever a pipeline has made of ``url``."""
        url: str = self.__dict__.get("_visited_url", self.url)
        return url

    def pipeline_values(self) -> PipelineValues | None:
        if self.priority is None and self.changefreq is None and self.lastmod is None:
            return None
        set_by = self.__dict__.get("_set_by", {})
        lastmod = self.lastmod
        if not (
            self.priority is None or (isinstance(self.priority, int | float) and 0 <= self.priority <= 1)
        ):
            raise self._wrong("priority", "a number from 0 to 1")
        if self.changefreq not in (None, *ChangeFreq):
            raise self._wrong("changefreq", f"one of {', '.join(ChangeFreq)}")
        if not isinstance(lastmod, datetime | None):
            raise self._wrong("lastmod", "a datetime")
        if lastmod and lastmod.tzinfo is None:
            lastmod = lastmod.replace(tzinfo=UTC)
        return PipelineValues(
            self.priority, ChangeFreq(self.changefreq) if self.changefreq else None, lastmod, set_by
        )

    def _wrong(self, name: str, wanted: str) -> UsageError:
        setter = self.__dict__["_set_by"][name]
        return UsageError(
            f"{setter} set the {name} of {self.url} to {getattr(self, name)!r}. It should be {wanted}."
        )


def rejection(error: DropItem | IgnoreRequest) -> Verdict:
    """Scrapy does not tell who raised the error, but its traceback does."""
    action = "dropped" if isinstance(error, DropItem) else "ignored"
    reason = f"{action} by {_component(walk_tb(error.__traceback__))}"
    message = tidy(str(error), MAX_MESSAGE_LENGTH)
    if message:
        reason += f": {message}"
    return Verdict(Outcome.EXCLUDED, reason)


def _component(frames: Iterable[tuple[FrameType, int]]) -> str:
    """The innermost pipeline or middleware among the frames, which come outermost first."""
    component = "a Scrapy component"
    for frame, _ in frames:
        if frame.f_code.co_name in _HOOKS:
            component = f"{frame.f_globals['__name__']}.{frame.f_code.co_qualname.rpartition('.')[0]}"
    return component
