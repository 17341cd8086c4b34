"""What differs between two lists of URLs. Both are sorted on disk, so they may have any size."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.inputs.sitemaps import SitemapFile, page_records
from sitemapcrawler.sitemap.read.records import Kind
from sitemapcrawler.sitemap.values import is_relative, meant_url, w3c_moment
from sitemapcrawler.sitemap.write.sorting import Sorter

_Listed = tuple[str, str, str]
"""The URL, its side (``old`` or ``new``) and its lastmod."""


@dataclass(frozen=True, slots=True)
class Difference:
    change: str
    """``added``, ``removed`` or ``changed``."""
    url: str
    old_lastmod: str | None
    new_lastmod: str | None


def differences(old: tuple[SitemapFile, Fetcher], new: tuple[SitemapFile, Fetcher]) -> Iterator[Difference]:
    """In the order of the URLs. A list that is not read whole is an error, since its URLs would seem gone."""
    with Sorter[_Listed](key=itemgetter(0)) as sorter:
        have_dates = [_fill(sorter, "old", *old), _fill(sorter, "new", *new)]
        for url, listings in groupby(sorter, itemgetter(0)):
            lastmods: dict[str, str | None] = {}
            for _, side, lastmod in listings:
                lastmods.setdefault(side, lastmod or None)
            was, now = lastmods.get("old"), lastmods.get("new")
            if "old" not in lastmods:
                yield Difference("added", url, None, now)
            elif "new" not in lastmods:
                yield Difference("removed", url, was, None)
            elif all(have_dates) and _moment(was) != _moment(now):
                yield Difference("changed", url, was, now)


def _fill(sorter: Sorter[_Listed], side: str, start: SitemapFile, fetcher: Fetcher) -> bool:
    """Add a list's URLs. Returns False for a plain list or a table with no dates, which are not compared."""
    has_dates = False
    for record, file in page_records(start, fetcher):
        url = record.loc or ""
        if file.base or not is_relative(url):
            url = meant_url(url, file.base) or url
        sorter.add((url, side, record.lastmod or ""), len(url))
        has_dates = has_dates or bool(record.lastmod) or file.kind not in (Kind.TEXT, Kind.TABLE)
    return has_dates


def _moment(lastmod: str | None) -> object:
    return w3c_moment(lastmod or "") or lastmod
