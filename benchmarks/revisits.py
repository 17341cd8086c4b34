"""Ninety simulated days of ``--due`` every hour, through the revisit policy itself. Times are in hours."""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate, count, repeat, takewhile
from pathlib import Path
from statistics import fmean

from benchmarks.measure import Figure
from sitemapcrawler.judge import revisits
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.visit import PageState

_DAY = 24
_SPAN = 90 * _DAY
# Visits go on uncounted after the span, until its last change has been noticed.
_END = _SPAN + 61 * _DAY
_FIRST_CRAWL = datetime(2026, 1, 1, tzinfo=UTC)
_MIX = (
    # pages, mean hours between changes, whether a change is a link to a new page
    (10, 2 * _DAY, True),
    (20, 6, False),
    (70, 2 * _DAY, False),
    (200, 14 * _DAY, False),
    (500, 90 * _DAY, False),
    (1_200, 1_000 * _DAY, False),
)
_KINDS = (
    # name, whether pages have dates, whether a sitemap with true dates is given with --start
    ("dated", True, False),
    ("undated", False, False),
    ("with a sitemap", True, True),
)


@dataclass(frozen=True)
class _Page:
    age: float
    """Since the last change before the first crawl."""
    changes: list[float]
    is_hub: bool


def _site(chance: random.Random) -> Iterator[_Page]:
    for pages, gap, is_hub in _MIX:
        for _ in range(pages):
            moments = accumulate(map(chance.expovariate, repeat(1 / gap)))
            changes = list(takewhile(lambda hour: hour < _END, moments))
            yield _Page(chance.expovariate(1 / gap), changes, is_hub)


def _given_date(page: _Page, hour: int) -> datetime:
    """What a sitemap with true dates says of the page."""
    changes = bisect_right(page.changes, hour)
    return _FIRST_CRAWL + timedelta(hours=page.changes[changes - 1] if changes else -page.age)


def _due_visits(page: _Page, is_dated: bool, has_sitemap: bool) -> Iterator[float]:
    options, memory, seen = Options(), PageState(), 0
    lastmod = _FIRST_CRAWL - timedelta(hours=page.age) if is_dated else None
    for hour in range(_END + 1):
        now = _FIRST_CRAWL + timedelta(hours=hour)
        given = _given_date(page, hour) if has_sitemap else None
        if revisits.is_due(memory, options, now, given):
            before, seen = seen, bisect_right(page.changes, hour)
            leads_to_news = page.is_hub and (seen > before or not hour)
            interval = revisits.next_interval(memory, lastmod, seen > before, leads_to_news, options, now)
            memory = PageState(visited_at=now, interval=interval, given_lastmod=given)
            yield hour


def _fixed_visits(interval: float, chance: random.Random) -> list[float]:
    return list(takewhile(lambda hour: hour <= _END, count(chance.uniform(0, interval), interval)))


def _delays(page: _Page, visits: list[float]) -> list[float]:
    return [visits[bisect_left(visits, change)] - change for change in page.changes if change < _SPAN]


def due(folder: Path) -> Iterator[Figure]:
    chance = random.Random(1)
    site = list(_site(chance))
    for name, is_dated, has_sitemap in _KINDS:
        learned = [list(_due_visits(page, is_dated, has_sitemap)) for page in site]
        requests, hourly = sum(bisect_left(visits, _SPAN) for visits in learned), len(site) * _SPAN
        detail = f"{requests:,} / {hourly:,}"
        yield Figure(
            f"90 days, {name}: --due / hourly crawls", 100 * requests / hourly, "%", detail, at_most=10
        )
        fixed = [_fixed_visits(hourly / requests, chance) for _ in site]
        delays = [list(map(_delays, site, visits)) for visits in (learned, fixed)]
        ours, theirs = (fmean(delay for page in pages for delay in page) for pages in delays)
        detail = f"{ours:.1f} h / {theirs:.1f} h"
        yield Figure(f"90 days, {name}: delay of a change / fixed", ours / theirs, "x", detail, at_most=1)
        ours, theirs = (fmean(fmean(page) for page in pages if page) for pages in delays)
        detail = f"{ours:.1f} h / {theirs:.1f} h"
        yield Figure(f"90 days, {name}: the same, each page counted once", ours / theirs, "x", detail)
