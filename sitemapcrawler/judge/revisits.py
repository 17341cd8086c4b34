"""When a page is visited again, and when its last response may be kept in place of a new one."""

from dataclasses import replace
from datetime import datetime, timedelta

from sitemapcrawler.judge.lastmod import header_lastmod
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.page import Facts
from sitemapcrawler.records.visit import GRACE, EarlierVisit, PageState, Result

WHOLE_FETCH_INTERVAL = timedelta(days=30)
_INTERVAL_AFTER_LEAVING = timedelta(hours=6)
_UNDATED_INTERVAL = timedelta(hours=12)
_FIRST_HUB_INTERVAL = timedelta(days=1)
# A run scheduled for every hour may begin a moment sooner than the last one did.
_EARLINESS = timedelta(seconds=30)


def validators(facts: Facts, now: datetime) -> dict[str, str]:
    """The headers of a conditional request."""
    headers = {}
    if facts.is_page and facts.etag:
        headers["If-None-Match"] = facts.etag
        # Apache adds the coding to the tag of a compressed page, and then matches only the tag without it.
        for suffix in ('-gzip"', '-br"'):
            if facts.etag.endswith(suffix):
                headers["If-None-Match"] += f', {facts.etag.removesuffix(suffix)}"'
    # A platform that stamps every file with 1980 answers 304 to that date for ever.
    if facts.is_page and facts.last_modified and header_lastmod(facts, now)[0]:
        headers["If-Modified-Since"] = facts.last_modified
    return headers


def needs_whole_fetch(was_listed: bool, memory: PageState, now: datetime) -> bool:
    """A 304 says nothing of headers, and its validator may be a holding page's, so it is not trusted long."""
    if not was_listed or memory.fetched_at is None:
        return True
    return not timedelta(0) <= now - memory.fetched_at < WHOLE_FETCH_INTERVAL


def is_contradicted(earlier: Facts, not_modified: Facts) -> bool:
    """Whether the headers of a 304 show that the page is not as it was. Those that it omits say nothing."""
    if not_modified.noindex and not earlier.noindex:
        return True
    for name in ("nofollow", "unavailable_after", "canonical"):
        value = getattr(not_modified, name)
        if value and value != getattr(earlier, name):
            return True
    # Such a server answers 304 for any earlier date, so it misses that an older file was put back.
    old_date, new_date = earlier.header_date, not_modified.header_date
    return old_date is not None and new_date is not None and new_date < old_date


def keeps_entry(response: Facts, earlier: EarlierVisit, now: datetime) -> bool:
    """Whether a page keeps its entry and links in spite of this response."""
    return response.is_stand_in and may_stand(earlier.facts, earlier.memory, now)


def may_stand(earlier: Facts, memory: PageState, now: datetime) -> bool:
    """Whether an earlier response is worth keeping through a bad day. A redirect leads to pages too."""
    return (earlier.is_page or earlier.redirect is not None) and is_in_grace(memory, now)


def is_in_grace(memory: PageState, now: datetime) -> bool:
    return now - failing_since(memory, now) <= GRACE


def failing_since(memory: PageState, now: datetime) -> datetime:
    """A run under a wrong clock may have left a time in the future."""
    return min(memory.failing_since or now, now)


def after_failure(memory: PageState, result: Result | None, now: datetime) -> PageState:
    """A failing page is due in every run during its grace period, and less and less often after it."""
    if result is Result.NOT_DUE:
        return memory
    since = failing_since(memory, now)
    overdue = now - since - GRACE
    if overdue <= timedelta(0):
        return replace(memory, failing_since=since, interval=None)
    return replace(memory, failing_since=since, visited_at=now, interval=overdue / 2)


def after_visit(
    memory: PageState, before: PageState, result: Result | None, has_left: bool, now: datetime
) -> PageState:
    """Notes a whole fetch, and brings forward the next visit to a page that has just left the sitemap."""
    fetched_at, interval = before.fetched_at, memory.interval
    if result is Result.FETCHED:
        fetched_at = now
    if has_left and interval:
        interval = min(interval, _INTERVAL_AFTER_LEAVING)
    return replace(memory, fetched_at=fetched_at, interval=interval)


def is_due(memory: PageState, options: Options, now: datetime, given: datetime | None = None) -> bool:
    if _is_dated_anew(memory, given):
        return True
    if memory.visited_at is None or memory.interval is None or memory.visited_at > now:
        return True
    return now - memory.visited_at >= _bounded(memory.interval, options) - _EARLINESS


def _is_dated_anew(memory: PageState, given: datetime | None) -> bool:
    """Whether a sitemap or feed of ``--start`` gives a date that the last visit did not know of."""
    if given is None:
        return False
    if memory.given_lastmod:
        return given != memory.given_lastmod
    # A date with no time of day stands for all of that day.
    return memory.visited_at is None or given > memory.visited_at - timedelta(days=1)


def next_interval(
    memory: PageState,
    lastmod: datetime | None,
    changed: bool,
    leads_to_news: bool,
    options: Options,
    now: datetime,
) -> timedelta:
    """A change halves the wait, and each quiet visit lengthens it by half of the time that proved quiet."""
    if memory.visited_at is None or memory.interval is None:
        interval = (now - lastmod) / 10 if lastmod else _UNDATED_INTERVAL
        if leads_to_news:
            interval = min(interval, _FIRST_HUB_INTERVAL)
        return _bounded(interval, options)
    if leads_to_news:
        return options.min_interval
    waited = now - memory.visited_at
    if changed:
        return _bounded(min(memory.interval, waited) / 2, options)
    return _bounded(memory.interval + waited / 2, options)


def _bounded(interval: timedelta, options: Options) -> timedelta:
    return min(max(interval, options.min_interval), options.max_interval)
