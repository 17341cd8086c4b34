"""The checks on what an entry says: its location, its values, and its images, videos and news."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from sitemapcrawler import urls
from sitemapcrawler.audits.finding import FileFindings
from sitemapcrawler.sitemap.entry import NEWS_NS
from sitemapcrawler.sitemap.extensions import (
    EXTENSIONS,
    Extension,
    FieldRule,
    known_children,
    missing_children,
    objection,
)
from sitemapcrawler.sitemap.limits import MAX_NEWS_AGE, MAX_NEWS_PER_FILE, MAX_URLS_PER_FILE
from sitemapcrawler.sitemap.read.records import Element, Record, quoted
from sitemapcrawler.sitemap.values import (
    CHANGEFREQS,
    DAY_LENGTH,
    EARLIEST_LASTMOD,
    is_priority,
    is_relative,
    schema_date,
    w3c_moment,
    web_url,
)

FUTURE_ALLOWANCE = timedelta(days=1)
MIN_UNIFORM_ENTRIES = 20
MAX_DATE_HINTS = 1_000
"""In a file. Reading a loose date takes many times as long as checking an entry."""

_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9\-._~!$&'()*+,;=:@/?#%]|%(?![0-9A-Fa-f]{2})")
_IPV6_HOST = re.compile(r"^\w+://\[[0-9A-Fa-f:.]+]")
_DOUBLE_ESCAPE = re.compile(r"&amp;|%25[0-9A-Fa-f]{2}")
_RETIRED_ATTRIBUTES = ("autoplay", "allow_embed")
_ADDRESS_TAGS = ("loc", "thumbnail_loc", "content_loc", "player_loc")

_Problem = tuple[str, Element, str]


def check_location(record: Record, findings: FileFindings) -> str | None:
    """The entry's normalised URL, if search engines can use it."""
    loc = record.loc
    if loc and len(loc) <= urls.MAX_URL_LENGTH and urls.is_normal(loc):
        return loc

    def add(code: str, message: str) -> None:
        findings.add(code, record.line_of("loc"), loc, message)

    if not loc:
        add("loc-missing", "The entry has no loc." if loc is None else "The loc is empty.")
        return None
    if is_relative(loc):
        add("loc-relative", "The location has no scheme and host.")
        return None
    url = web_url(loc)
    if not url:
        add("loc-invalid", "The location is not a valid http(s) URL.")
        return None
    length = max(len(loc), len(url))
    if length > urls.MAX_URL_LENGTH:
        add("loc-too-long", f"The location has {length:,} characters.")
        return None
    character = _NEEDS_ESCAPE.search(_IPV6_HOST.sub("", loc))
    if character:
        what = "A space" if character[0] == " " else f"The character {quoted(character[0])}"
        add("loc-unescaped", f"{what} needs an escape: {url}")
    twice = _DOUBLE_ESCAPE.search(loc)
    if twice:
        add("loc-double-escaped", f"{quoted(twice[0].replace('&', '&amp;'))} is escaped twice.")
    if "#" in loc:
        add("loc-fragment", f"The location ends in {quoted(loc[loc.index('#') :])}.")
    clean = urls.without_tracking(url)
    if clean != url:
        add("loc-tracking", f"Without its tracking or session parameters it is {clean}")
    return url


class ValueChecks:
    """For one file."""

    def __init__(self, findings: FileFindings, now: datetime) -> None:
        self.newest: str | None = None
        """The latest lastmod that is valid and not in the future, as written."""
        self._newest_moment: datetime | None = None
        self._findings, self._horizon = findings, now + FUTURE_ALLOWANCE
        self._entries = 0
        self._good_dates: dict[str, datetime] = {}
        """Those that have been checked. The entries of a large file share their dates."""
        # Only whether there is more than one matters, so these stop growing at two.
        self._moments: set[datetime | None] = set()
        self._priorities: set[float | None] = set()

    def check(self, record: Record) -> datetime | None:
        """The entry's lastmod, if it is valid."""
        moment = None
        if record.lastmod is not None:
            moment = self._good_dates.get(record.lastmod) or self._lastmod(record, record.lastmod)
        changefreq, priority = record.changefreq, record.priority
        if changefreq is not None and changefreq not in CHANGEFREQS:
            self._add("changefreq-invalid", record, f"{quoted(changefreq)} is not a valid changefreq.")
        if priority is not None and not is_priority(priority):
            self._add("priority-invalid", record, f"{quoted(priority)} is not a number from 0.0 to 1.0.")
            priority = None
        self._entries += 1
        if len(self._moments) < 2:
            self._moments.add(moment)
        if len(self._priorities) < 2:
            self._priorities.add(float(priority) if priority else None)
        return moment

    def check_variety(self) -> None:
        if self._entries < MIN_UNIFORM_ENTRIES:
            return
        if len(self._moments) == 1 and None not in self._moments:
            self._add_uniform("lastmod", self.newest or next(iter(self._moments)))
        if len(self._priorities) == 1 and None not in self._priorities:
            self._add_uniform("priority", next(iter(self._priorities)))

    def _add_uniform(self, name: str, value: object) -> None:
        message = f"All {self._entries:,} entries have the {name} {value}."
        self._findings.add(f"{name}-uniform", None, None, message)

    def _lastmod(self, record: Record, text: str) -> datetime | None:
        moment = w3c_moment(text)
        if moment is None:
            message = f"{quoted(text)} is not a W3C datetime"
            if len(self._findings) < MAX_DATE_HINTS:
                meant = schema_date(text)
                if meant:
                    message += f"; write {meant}"
            self._add("lastmod-invalid", record, f"{message}.")
        elif text < EARLIEST_LASTMOD:
            self._add("lastmod-invalid", record, f"{quoted(text)} is before 1970. Leave out an unknown date.")
            return None
        elif moment > self._horizon:
            self._add("lastmod-future", record, f"{quoted(text)} is in the future.")
        else:
            if self._entries < MAX_URLS_PER_FILE:
                self._good_dates[text] = moment
            if self._newest_moment is None or moment > self._newest_moment:
                self.newest, self._newest_moment = text, moment
        return moment

    def _add(self, code: str, record: Record, message: str) -> None:
        self._findings.add(code, record.line_of(code.partition("-")[0]), record.loc, message)


class MediaChecks:
    """For one file."""

    def __init__(self, findings: FileFindings, now: datetime) -> None:
        self._findings, self._now = findings, now
        self._articles = 0

    def check(self, record: Record, page: str | None) -> None:
        for code, element, message in self._problems(record, page):
            subject = f"<{EXTENSIONS[element.namespace].name}:{element.name}>"
            self._findings.add(code, element.line, record.loc, f"{subject} {message}.")

    def _problems(self, record: Record, page: str | None) -> Iterator[_Problem]:
        counts: Counter[str] = Counter()
        for element in record.extensions:
            extension = EXTENSIONS.get(element.namespace)
            if not extension:
                continue
            if element.name != extension.name:
                yield extension.invalid_code, element, f"is outside <{extension.name}:{extension.name}>"
                continue
            counts[element.name] += 1
            if counts[element.name] == extension.rule.most + 1:
                yield extension.too_many_code, element, extension.rule.too_often
            yield from _within(element, extension.rule, extension, page)
            if element.namespace == NEWS_NS and counts[element.name] == 1:
                yield from self._article(element)

    def _article(self, news: Element) -> Iterator[_Problem]:
        self._articles += 1
        if self._articles == MAX_NEWS_PER_FILE + 1:
            yield "news-too-many", news, f"comes more than {MAX_NEWS_PER_FILE:,} times in the file"
        date = news.find("publication_date")
        if date is None or len(date.text) < DAY_LENGTH:
            return
        published = w3c_moment(date.text)
        if published is None:
            return
        if len(date.text) == DAY_LENGTH and published < self._now:
            # A date with no time may mean the very end of that day.
            published += timedelta(days=1)
        if self._now - published > MAX_NEWS_AGE:
            yield "news-too-old", date, f"is {date.text}, over {MAX_NEWS_AGE.days} days ago"


def media_of(record: Record) -> Iterator[tuple[str, int]]:
    """The address and the line of each image, thumbnail and video of an entry."""
    for element in record.extensions:
        for child in element.children if element.namespace in EXTENSIONS else ():
            url = child.name in _ADDRESS_TAGS and web_url(child.text)
            if url:
                yield url, child.line


def _within(parent: Element, rule: FieldRule, extension: Extension, page: str | None) -> Iterator[_Problem]:
    missing = missing_children(parent, rule)
    for name in missing:
        yield extension.missing_code, parent, f"has no {name}"
    counts: Counter[str] = Counter()
    children = list(known_children(parent, rule))
    for child, its_rule in children:
        counts[child.name] += 1
        if its_rule.retired:
            yield "tag-retired", child, "is no longer read"
        elif counts[child.name] == its_rule.most + 1:
            yield extension.invalid_code, child, its_rule.too_often
        elif not child.text and not child.children and any(child.name in names.split() for names in missing):
            continue
        elif its_rule.children:
            yield from _within(child, its_rule, extension, page)
        elif wrong := objection(child, its_rule, page):
            yield extension.invalid_code, child, wrong
        retired = [name for name in _RETIRED_ATTRIBUTES if name in child.attributes]
        if retired:
            yield "tag-retired", child, f"has {' and '.join(retired)}, which Google no longer reads"
    yield from _misplaced([child for child, _ in children], list(rule.children))


def _misplaced(children: list[Element], order: list[str]) -> Iterator[_Problem]:
    for before, child in pairwise(children):
        if order.index(child.name) < order.index(before.name):
            yield "element-order", child, f"should come before {before.name}"
            return
