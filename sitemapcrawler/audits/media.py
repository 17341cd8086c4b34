"""The checks on images, videos and news."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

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
from sitemapcrawler.sitemap.limits import MAX_NEWS_AGE, MAX_NEWS_PER_FILE
from sitemapcrawler.sitemap.read.records import Element, Record
from sitemapcrawler.sitemap.values import DAY_LENGTH, w3c_moment, web_url

_RETIRED_ATTRIBUTES = ("autoplay", "allow_embed")
_ADDRESS_TAGS = ("loc", "thumbnail_loc", "content_loc", "player_loc")

_Problem = tuple[str, Element, str]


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
