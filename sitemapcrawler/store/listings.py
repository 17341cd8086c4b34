"""What the sitemaps list, in this audit and in the last."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, and_, exists, false, func, select, true

from sitemapcrawler.store.database import AnyRow, Query, batches, retry_on_disconnect
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import listings, pages, urls

_this_audit = listings.alias("this_audit")


@dataclass(frozen=True, slots=True)
class Listing:
    url: str
    """The address at which the crawl knows the entry's page."""
    loc: str
    file: int
    """The file's number within the audit."""
    line: int
    lastmod: str | None
    lastmod_line: int
    alternates: tuple[tuple[str, str, int], ...] = ()
    """The code, page address and line of each."""
    media: tuple[tuple[str, int], ...] = ()
    """The address and line of each image, thumbnail and video."""


@dataclass(frozen=True, slots=True)
class EarlierListing:
    """What the last audit that met an entry knew of it."""

    lastmod: str | None
    visited_at: datetime | None
    content_key: int | None


class Listings:
    def __init__(self, run: Run) -> None:
        self._run, self._site = run, run.site
        self._current, self._kept = self._rows(listings, false()), self._rows(listings, true())
        self._is_listed_now = exists().where(
            self._rows(_this_audit, false()), _this_audit.c.url == listings.c.url
        )

    def _rows(self, table: Any, is_kept: ColumnElement[bool]) -> ColumnElement[bool]:
        return and_(self._site.owns(table), table.c.is_kept == is_kept)

    @retry_on_disconnect
    def clear(self) -> None:
        """Forget the previous audit's entries, except for what ``keep`` has kept of them."""
        with self._site.write() as connection:
            connection.execute(listings.delete().where(self._current))

    @retry_on_disconnect
    def add(self, batch: list[Listing]) -> None:
        """Of two entries for one page, the first stays."""
        site = self._site
        rows = [
            {
                "site_id": site.id,
                "is_kept": False,
                "url": each.url,
                "loc": None if each.loc == each.url else each.loc,
                "file": each.file,
                "line": each.line,
                "lastmod": each.lastmod,
                "lastmod_line": each.lastmod_line,
                "alternates": json.dumps(each.alternates) if each.alternates else None,
                "media": json.dumps(each.media) if each.media else None,
            }
            for each in batch
        ]
        with site.write() as connection:
            connection.execute(site.database.insert(listings).on_conflict_do_nothing(), rows)

    def all(self) -> Iterator[Listing]:
        """In the order of their URLs."""
        for batch in self._site.stream(self._entries(), listings.c.url):
            yield from map(_listing, batch)

    def with_media(self) -> Iterator[Listing]:
        for batch in self._site.stream(self._entries().where(listings.c.media.is_not(None)), listings.c.url):
            yield from map(_listing, batch)

    def find(self, wanted: Iterable[str]) -> dict[str, Listing]:
        queries = (self._entries().where(listings.c.url.in_(batch)) for batch in batches(wanted))
        return {row.url: _listing(row) for query in queries for row in self._site.rows(query)}

    def between(self, first: str, last: str) -> dict[str, Listing]:
        query = self._span(first, last, *Listing.__slots__[1:]).where(self._current)
        return {row.url: _listing(row) for row in self._site.rows(query)}

    def _entries(self) -> Query:
        return select(*(listings.c[name] for name in Listing.__slots__)).where(self._current)

    def kept_between(self, first: str, last: str) -> dict[str, EarlierListing]:
        query = self._span(first, last, *EarlierListing.__slots__).where(self._kept)
        return {url: EarlierListing(*values) for url, *values in self._site.rows(query)}

    def _span(self, first: str, last: str, *names: str) -> Query:
        columns = (listings.c[name] for name in names)
        return select(listings.c.url, *columns).where(listings.c.url >= first, listings.c.url <= last)

    def loss(self) -> tuple[int, int, str | None]:
        """How many of the last audit's URLs are no longer listed, how many it had, and one of the lost."""
        lost = select(func.count(), func.min(listings.c.url)).where(self._kept, ~self._is_listed_now)
        ((count, example),) = self._site.rows(lost)
        return count, self._site.rows(select(func.count()).where(self._kept))[0][0], example

    @retry_on_disconnect
    def keep(self, is_complete: bool) -> None:
        """Hand the entries to the next audit. Those that an unread file may still hold stay as they were."""
        site = self._site
        page = and_(site.owns(pages), pages.c.run_id == self._run.id, pages.c.url_id == urls.c.id)
        tables = listings.join(urls, and_(site.owns(urls), urls.c.url == listings.c.url)).join(pages, page)
        values = listings.c.site_id, true(), listings.c.url, listings.c.lastmod
        rows = select(*values, pages.c.visited_at, pages.c.content_key).select_from(tables)
        names = ["site_id", "is_kept", "url", *EarlierListing.__slots__]
        with site.write() as connection:
            connection.execute(
                listings.delete().where(self._kept, true() if is_complete else self._is_listed_now)
            )
            connection.execute(listings.insert().from_select(names, rows.where(self._current)))


def _listing(row: AnyRow) -> Listing:
    url, loc, file, line, lastmod, lastmod_line, alternates, media = row
    return Listing(url, loc or url, file, line, lastmod, lastmod_line, _tuples(alternates), _tuples(media))


def _tuples(text: str | None) -> tuple[Any, ...]:
    return tuple(map(tuple, json.loads(text))) if text else ()
