"""The priority and changefreq of a listed page, which depend on whether it is a post or an archive."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from dateutil.relativedelta import relativedelta

from sitemapcrawler import urls
from sitemapcrawler.options.fields import Options, Rule
from sitemapcrawler.records.page import Facts, Values
from sitemapcrawler.scope import Scope
from sitemapcrawler.sitemap.entry import ChangeFreq

_FREQUENCY_BY_AGE = (
    (timedelta(days=3), ChangeFreq.HOURLY),
    (timedelta(days=15), ChangeFreq.DAILY),
    (timedelta(days=45), ChangeFreq.WEEKLY),
)
_POST_PRIORITY_BY_AGE = (
    (relativedelta(days=15), 0.9),
    (relativedelta(months=1), 0.8),
    (relativedelta(months=3), 0.7),
    (relativedelta(months=6), 0.6),
    (relativedelta(years=1), 0.5),
    (relativedelta(years=2), 0.4),
)
_OLD_POST_PRIORITY = 0.3
_ARCHIVE_PRIORITY = 0.1
_PRIORITY_BY_STEPS = (0.9, 0.9, 0.8, 0.7, 0.6)


_YEAR, _MONTH, _DAY = r"((?:19|20)\d\d)", r"(0?[1-9]|1[0-2])", r"(0?[1-9]|[12]\d|3[01])"
_DATE_PATH = re.compile(rf"/{_YEAR}(?:/{_MONTH}(?:/{_DAY})?)?(/page/\d+)?/?$")
_DATE_QUERY = re.compile(rf"[?&]m={_YEAR}(\d\d)?(\d\d)?")
_LIST_PATH = re.compile(r"/(?:page/\d+|tag/[^/]+|author/[^/]+|category/.+)/?$")
_LIST_QUERY = re.compile(r"[?&](?:cat|tag|author|paged)=")
_POST_PATH = re.compile(rf"/{_YEAR}/(\d\d)/(\d\d)/[^/]")


@dataclass(frozen=True)
class Archive:
    period: tuple[int, ...] = ()
    """Its year, month and day, as far as it has them."""

    def is_current(self, now: datetime) -> bool:
        return bool(self.period) and self.period == self._today(now)

    def is_past(self, now: datetime) -> bool:
        return self.period < self._today(now)

    def _today(self, now: datetime) -> tuple[int, ...]:
        return (now.year, now.month, now.day)[: len(self.period)]


def archive_of(url: str, facts: Facts, scope: Scope) -> Archive | None:
    if facts.published:
        return None
    path = urls.path_of(url)
    date = _DATE_PATH.search(path)
    if date:
        is_first_segment = date.start() == 0 or scope.segments(url)[:1] == [date[1]]
        if date[2] or date[4] or is_first_segment or facts.links_beneath:
            return _dated(date)
    date = _DATE_QUERY.search(url)
    if date:
        return _dated(date)
    if _LIST_PATH.search(path) or _LIST_QUERY.search(url):
        return Archive()
    return None


def _dated(date: re.Match[str]) -> Archive:
    return Archive(tuple(int(part) for part in date.groups()[:3] if part))


def publication_date(url: str, facts: Facts) -> datetime | None:
    """The date of a post, or None if the page is not one. Not for archives."""
    published = facts.published or facts.marked_published
    if published:
        return published
    try:
        date = _POST_PATH.search(urls.path_of(url))
        return date and datetime(int(date[1]), int(date[2]), int(date[3]), tzinfo=UTC)
    except ValueError:
        return None


@dataclass(frozen=True)
class ValueRules:
    scope: Scope
    options: Options
    now: datetime

    def values(
        self, url: str, facts: Facts, depth: int | None, lastmod: datetime | None, is_start: bool
    ) -> Values:
        rules = [rule for rule in self.options.rule if rule.applies_to(url, facts.tags)]
        archive = archive_of(url, facts, self.scope)
        priority = self._priority(rules, is_start, archive, url, facts, depth)
        return Values(*priority, *self._changefreq(rules, is_start, archive, lastmod))

    def _priority(
        self,
        rules: list[Rule],
        is_start: bool,
        archive: Archive | None,
        url: str,
        facts: Facts,
        depth: int | None,
    ) -> tuple[float | None, str | None]:
        if self.options.priority == "none":
            return None, None
        for rule in rules:
            if rule.priority is not None:
                return rule.priority, _named(rule)
        if is_start:
            return 1.0, "start page"
        if archive:
            return _ARCHIVE_PRIORITY, "archive"
        published = publication_date(url, facts)
        if published:
            by_age = (priority for oldest, priority in self._post_limits if published >= oldest)
            return next(by_age, _OLD_POST_PRIORITY), f"post of {published:%Y-%m-%d}"
        steps = depth
        if self.options.priority == "path":
            steps = len(self.scope.segments(url))
        last = len(_PRIORITY_BY_STEPS) - 1
        return _PRIORITY_BY_STEPS[last if steps is None else min(steps, last)], self.options.priority

    @cached_property
    def _post_limits(self) -> list[tuple[datetime, float]]:
        return [(self.now - age, priority) for age, priority in _POST_PRIORITY_BY_AGE]

    def _changefreq(
        self, rules: list[Rule], is_start: bool, archive: Archive | None, lastmod: datetime | None
    ) -> tuple[ChangeFreq | None, str | None]:
        if self.options.changefreq == "none":
            return None, None
        for rule in rules:
            if rule.changefreq:
                return rule.changefreq, _named(rule)
        if is_start:
            return ChangeFreq.HOURLY, "start page"
        if archive and archive.is_current(self.now):
            return ChangeFreq.HOURLY, "current archive"
        if archive and archive.is_past(self.now):
            return ChangeFreq.MONTHLY, "earlier archive"
        if lastmod is None:
            return None, None
        by_age = (frequency for limit, frequency in _FREQUENCY_BY_AGE if self.now - lastmod <= limit)
        return next(by_age, ChangeFreq.MONTHLY), "age"


def _named(rule: Rule) -> str:
    return f"[[rule]] for {rule.match or rule.tag}"
