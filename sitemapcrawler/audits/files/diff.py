"""What differs between two lists of URLs. Both are sorted on disk, so they may have any size."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.inputs.sitemaps import SitemapFile, page_records
from sitemapcrawler.sitemap.read.records import Kind
from sitemapcrawler.sitemap.values import is_relative, meant_url, w3c_moment
from sitemapcrawler.sitemap.write.sorting import Sorter

_OLD, _NEW = 0, 1

_Listed = tuple[str, int, int, str]
"""The URL, its side, its place there, and its lastmod."""


@dataclass(frozen=True, slots=True)
class Difference:
    change: str
    """``added``, ``removed`` or ``changed``."""
    url: str
    old_lastmod: str | None
    new_lastmod: str | None


def differences(old: tuple[SitemapFile, Fetcher], new: tuple[SitemapFile, Fetcher]) -> Iterator[Difference]:
    """In the order of the URLs. A list that is not read whole is an error, since its URLs would seem gone."""
    with Sorter[_Listed]() as before, Sorter[_Listed]() as after:
        old_has_dates = _fill(before, _OLD, *old)
        new_has_dates = _fill(after, _NEW, *new)
        for url, listings in groupby(heapq.merge(before, after), itemgetter(0)):
            lastmods: dict[int, str] = {}
            for _, side, _, lastmod in listings:
                lastmods.setdefault(side, lastmod)
            was, now = lastmods.get(_OLD) or None, lastmods.get(_NEW) or None
            if _OLD not in lastmods:
                yield Difference("added", url, None, now)
            elif _NEW not in lastmods:
                yield Difference("removed", url, was, None)
            elif old_has_dates and new_has_dates and _moment(was) != _moment(now):
                yield Difference("changed", url, was, now)


def _fill(sorter: Sorter[_Listed], side: int, start: SitemapFile, fetcher: Fetcher) -> bool:
    """Add a list's URLs. Returns False for a plain list or a table with no dates, which are not compared."""
    has_dates = False
    for place, (record, file) in enumerate(page_records(start, fetcher)):
        url = record.loc or ""
        if file.base or not is_relative(url):
            url = meant_url(url, file.base) or url
        sorter.add((url, side, place, record.lastmod or ""), len(url))
        has_dates = has_dates or bool(record.lastmod) or file.kind not in (Kind.TEXT, Kind.TABLE)
    return has_dates


def _moment(lastmod: str | None) -> object:
    return w3c_moment(lastmod or "") or lastmod
