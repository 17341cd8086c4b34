"""What the sitemaps list, in this audit and in the last."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import false, func, true

from sitemapcrawler.records.tables import Listing
from sitemapcrawler.store.database import AnyRow
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import listings, pages, urls
from sitemapcrawler.store.sites import atomic

_IS_CURRENT, _IS_KEPT = listings.c.is_kept == false(), listings.c.is_kept == true()
_this_audit = listings.alias("this_audit")


@dataclass(frozen=True, slots=True)
class EarlierListing:
    """What the last audit that met an entry knew of it."""

    lastmod: str | None
    visited_at: datetime | None
    content_key: int | None


class Listings:
    def __init__(self, run: Run) -> None:
        self._run, self.site = run, run.site
        self._entries = self.site.select(*listings.c[Listing.__slots__]).where(_IS_CURRENT)
        self._kept = self.site.select(*listings.c["url", *EarlierListing.__slots__]).where(_IS_KEPT)
        listed_now = self.site.select(_this_audit.c.url).where(_this_audit.c.is_kept == false())
        self._is_listed_now = listed_now.where(_this_audit.c.url == listings.c.url).exists()

    def clear(self) -> None:
        """Forget the previous audit's entries, except for what ``keep`` has kept of them."""
        self.site.delete(listings, _IS_CURRENT)

    def add(self, batch: list[Listing]) -> None:
        """Of two entries for one page, the first stays."""
        self.site.insert_new(listings, list(map(_row, batch)))

    def all(self) -> Iterator[Listing]:
        """In the order of their URLs."""
        return map(_listing, self.site.stream(self._entries))

    def with_media(self) -> Iterator[Listing]:
        return map(_listing, self.site.stream(self._entries.where(listings.c.media.is_not(None))))

    def find(self, wanted: Iterable[str]) -> dict[str, Listing]:
        return {row.url: _listing(row) for row in self.site.among(self._entries, listings.c.url, wanted)}

    def between(self, first: str, last: str) -> dict[str, Listing]:
        rows = self.site.rows(self._entries.where(listings.c.url >= first, listings.c.url <= last))
        return {row.url: _listing(row) for row in rows}

    def kept_between(self, first: str, last: str) -> dict[str, EarlierListing]:
        rows = self.site.rows(self._kept.where(listings.c.url >= first, listings.c.url <= last))
        return {url: EarlierListing(*values) for url, *values in rows}

    def loss(self) -> tuple[int, int, str | None]:
        """How many of the last audit's URLs are no longer listed, how many it had, and one of the lost."""
        counted = self._kept.with_only_columns(func.count(), func.min(listings.c.url))
        ((count, example),) = self.site.rows(counted.where(~self._is_listed_now))
        return count, self.site.value(counted), example

    @atomic
    def keep(self, is_complete: bool) -> None:
        """Hand the entries to the next audit. Those that an unread file may still hold stay as they were."""
        site = self.site
        site.delete(listings, _IS_KEPT, true() if is_complete else self._is_listed_now)
        columns = *listings.c["site_id", "url", "lastmod"], *pages.c["visited_at", "content_key"]
        rows = (
            site.select(*columns, true())
            .join_from(listings, urls, site.owns(urls) & (urls.c.url == listings.c.url))
            .join(pages, site.row_of(pages, urls.c.id, self._run.id))
        )
        names = [*(column.name for column in columns), "is_kept"]
        site.execute(listings.insert().from_select(names, rows.where(_IS_CURRENT)))


def _row(listing: Listing) -> dict[str, object]:
    row = {name: getattr(listing, name) for name in Listing.__slots__}
    return row | {"is_kept": False, "loc": None if listing.loc == listing.url else listing.loc}


def _listing(row: AnyRow) -> Listing:
    url, loc, *others = row
    return Listing(url, loc or url, *others)
