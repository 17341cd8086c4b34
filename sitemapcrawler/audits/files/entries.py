"""The checks on what an entry says: its location, its values, and its images, videos and news."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from sitemapcrawler import urls
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.sitemap import extensions, values
from sitemapcrawler.sitemap.entry import IMAGE_NS, NEWS_NS, PREFIX_OF, VIDEO_NS
from sitemapcrawler.sitemap.extensions import EXTENSIONS, FieldRule
from sitemapcrawler.sitemap.limits import MAX_NEWS_AGE, MAX_NEWS_PER_FILE
from sitemapcrawler.sitemap.read.records import Element, Record
from sitemapcrawler.text import quoted, shortened

FUTURE_ALLOWANCE = timedelta(days=1)
MIN_UNIFORM_ENTRIES = 20
MAX_DATE_HINTS = 1_000
"""In a file. Reading a loose date takes many times as long as checking an entry."""
MAX_TEXT_LENGTH = 5_000
"""A location can have millions of characters, and every finding is held until the end."""

_MISSING = {IMAGE_NS: "image-invalid", VIDEO_NS: "video-missing-tag", NEWS_NS: "news-missing-tag"}
_INVALID = {IMAGE_NS: "image-invalid", VIDEO_NS: "video-invalid-value", NEWS_NS: "news-invalid-value"}
_TOO_MANY = {IMAGE_NS: "image-too-many", VIDEO_NS: "video-invalid-value", NEWS_NS: "news-too-many"}

_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9\-._~!$&'()*+,;=:@/?#%]|%(?![0-9A-Fa-f]{2})")
_IPV6_HOST = re.compile(r"^\w+://\[[0-9A-Fa-f:.]+]")
_DOUBLE_ESCAPE = re.compile(r"&amp;|%25[0-9A-Fa-f]{2}")
_RETIRED_ATTRIBUTES = ("autoplay", "allow_embed")
_ADDRESS_TAGS = ("loc", "thumbnail_loc", "content_loc", "player_loc")

_MediaFault = tuple[str, Element, str]


class EntryChecks:
    """The findings of one file. Other checks add theirs too."""

    def __init__(self, file: str, now: datetime) -> None:
        self.file, self._now, self._horizon = file, now, now + FUTURE_ALLOWANCE
        self.findings: list[Finding] = []
        self.characters = 0
        """Of all the findings' URLs and messages, before any was shortened."""
        self._entries = self._articles = 0
        self._good_dates: dict[str, datetime] = {}
        """Those that are valid and not in the future. The entries of a large file share their dates."""
        # Each value that was met, a lastmod with its first spelling. None is a missing or invalid one.
        self._lastmods: dict[datetime | None, str | None] = {}
        self._priorities: set[float | None] = set()

    def add(self, code: str, line: int | None, url: str | None, message: str) -> None:
        self.characters += len(url or "") + len(message)
        url, message = url and shortened(url, MAX_TEXT_LENGTH), shortened(message, MAX_TEXT_LENGTH)
        self.findings.append(Finding(code, self.file, line, url or None, message))

    def _add_at(self, record: Record, code: str, message: str) -> None:
        """At the line of the field that the code begins with."""
        self.add(code, record.line_of(code.partition("-")[0]), record.loc, message)

    def check_location(self, record: Record) -> str | None:
        """The entry's normalised URL, if search engines can use it."""
        loc = record.loc
        if not loc:
            message = "The entry has no loc." if loc is None else "The loc is empty."
            self._add_at(record, "loc-missing", message)
        elif len(loc) <= urls.MAX_URL_LENGTH and urls.is_normal(loc):
            return loc
        elif values.is_relative(loc):
            self._add_at(record, "loc-relative", "The location has no scheme and host.")
        elif not (url := values.web_url(loc)):
            self._add_at(record, "loc-invalid", "The location is not a valid http(s) URL.")
        elif (length := max(len(loc), len(url))) > urls.MAX_URL_LENGTH:
            self._add_at(record, "loc-too-long", f"The location has {length:,} characters.")
        else:
            for code, message in _untidiness(loc, url):
                self._add_at(record, code, message)
            return url
        return None

    def check_values(self, record: Record) -> str | None:
        """The entry's lastmod, if it is valid."""
        lastmod, changefreq, priority = record.lastmod, record.changefreq, record.priority
        moment = None
        if lastmod is not None:
            moment = self._good_dates.get(lastmod) or self._check_lastmod(record, lastmod)
        if changefreq is not None and changefreq not in values.CHANGEFREQS:
            self._add_at(record, "changefreq-invalid", f"{quoted(changefreq)} is not a valid changefreq.")
        if priority is not None and not values.is_priority(priority):
            self._add_at(record, "priority-invalid", f"{quoted(priority)} is not a number from 0.0 to 1.0.")
            priority = None
        self._entries += 1
        lastmod = lastmod if moment else None
        self._lastmods.setdefault(moment, lastmod)
        self._priorities.add(float(priority) if priority else None)
        return lastmod

    def _check_lastmod(self, record: Record, text: str) -> datetime | None:
        moment = values.w3c_moment(text)
        if moment is None:
            meant = len(self.findings) < MAX_DATE_HINTS and values.schema_date(text)
            hint = f"; write {meant}" if meant else ""
            self._add_at(record, "lastmod-invalid", f"{quoted(text)} is not a W3C datetime{hint}.")
        elif text < values.EARLIEST_LASTMOD:
            message = f"{quoted(text)} is before 1970. Leave out an unknown date."
            self._add_at(record, "lastmod-invalid", message)
            return None
        elif moment > self._horizon:
            self._add_at(record, "lastmod-future", f"{quoted(text)} is in the future.")
        else:
            self._good_dates[text] = moment
        return moment

    def check_variety(self) -> None:
        for name, met in (("lastmod", list(self._lastmods.values())), ("priority", list(self._priorities))):
            if self._entries >= MIN_UNIFORM_ENTRIES and len(met) == 1 and met[0] is not None:
                message = f"All {self._entries:,} entries have the {name} {met[0]}."
                self.add(f"{name}-uniform", None, None, message)

    def newest_lastmod(self) -> str | None:
        return max(self._good_dates, key=self._good_dates.__getitem__, default=None)

    def check_media(self, record: Record, page: str | None) -> None:
        for code, element, message in self._media_faults(record, page):
            subject = f"<{PREFIX_OF[element.namespace]}:{element.name}>"
            self.add(code, element.line, record.loc, f"{subject} {message}.")

    def _media_faults(self, record: Record, page: str | None) -> Iterator[_MediaFault]:
        counts: Counter[str] = Counter()
        for element in record.extensions:
            namespace = element.namespace
            if namespace not in EXTENSIONS:
                continue
            name, rule = PREFIX_OF[namespace], EXTENSIONS[namespace]
            if element.name != name:
                yield _INVALID[namespace], element, f"is outside <{name}:{name}>"
                continue
            counts[name] += 1
            if counts[name] == rule.most + 1:
                yield _TOO_MANY[namespace], element, rule.too_often
            yield from _faults_within(element, rule, page)
            if namespace == NEWS_NS and counts[name] == 1:
                yield from self._article_faults(element)

    def _article_faults(self, news: Element) -> Iterator[_MediaFault]:
        self._articles += 1
        if self._articles == MAX_NEWS_PER_FILE + 1:
            yield "news-too-many", news, f"comes more than {MAX_NEWS_PER_FILE:,} times in the file"
        date = news.find("publication_date")
        if date and len(date.text) >= values.DAY_LENGTH and (published := values.w3c_moment(date.text)):
            # A date with no time may mean the very end of that day.
            slack = timedelta(days=1 if len(date.text) == values.DAY_LENGTH else 0)
            if self._now - published > MAX_NEWS_AGE + slack:
                yield "news-too-old", date, f"is {date.text}, over {MAX_NEWS_AGE.days} days ago"


def _untidiness(loc: str, url: str) -> Iterator[tuple[str, str]]:
    """The code and message of each fault of a location that can be used."""
    if character := _NEEDS_ESCAPE.search(_IPV6_HOST.sub("", loc)):
        what = "A space" if character[0] == " " else f"The character {quoted(character[0])}"
        yield "loc-unescaped", f"{what} needs an escape: {url}"
    if twice := _DOUBLE_ESCAPE.search(loc):
        yield "loc-double-escaped", f"{quoted(twice[0].replace('&', '&amp;'))} is escaped twice."
    if "#" in loc:
        yield "loc-fragment", f"The location ends in {quoted(loc[loc.index('#') :])}."
    clean = urls.without_tracking(url)
    if clean != url:
        yield "loc-tracking", f"Without its tracking or session parameters it is {clean}"


def _faults_within(parent: Element, rule: FieldRule, page: str | None) -> Iterator[_MediaFault]:
    missing = extensions.missing_children(parent, rule)
    for name in missing:
        yield _MISSING[parent.namespace], parent, f"has no {name}"
    counts: Counter[str] = Counter()
    children = dict(extensions.known_children(parent, rule))
    for child, its_rule in children.items():
        counts[child.name] += 1
        if its_rule.retired:
            yield "tag-retired", child, "is no longer read"
        elif counts[child.name] == its_rule.most + 1:
            yield _INVALID[parent.namespace], child, its_rule.too_often
        elif not child.text and not child.children and any(child.name in names.split() for names in missing):
            continue
        elif its_rule.children:
            yield from _faults_within(child, its_rule, page)
        elif wrong := extensions.objection(child, its_rule, page):
            yield _INVALID[parent.namespace], child, wrong
        retired = [name for name in _RETIRED_ATTRIBUTES if name in child.attributes]
        if retired:
            yield "tag-retired", child, f"has {' and '.join(retired)}, which Google no longer reads"
    order = list(rule.children)
    for before, child in pairwise(children):
        if order.index(child.name) < order.index(before.name):
            yield "element-order", child, f"should come before {before.name}"
            break


def media_of(record: Record) -> Iterator[tuple[str, int]]:
    """The address and the line of each image, thumbnail and video of an entry."""
    for element in record.extensions:
        for child in element.children if element.namespace in EXTENSIONS else ():
            url = child.name in _ADDRESS_TAGS and values.web_url(child.text)
            if url:
                yield url, child.line
