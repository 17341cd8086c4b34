"""What a crawl added to the sitemap, changed and removed, and why."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sitemapcrawler.audits.links import how_found
from sitemapcrawler.publish.published import locations_on_site
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.records.tables import UrlRow
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.history import changed_words
from sitemapcrawler.store.pages import Change, PageDetails, Pages
from sitemapcrawler.store.runs import Run

MAX_PAGES_QUOTED = 100_000

_UNLINKED = "No page links to it any more."


@dataclass(frozen=True, slots=True)
class UrlChange:
    kind: Change
    why: str


class CrawlChanges:
    """Compares with the last published run, or with the files in ``out`` while they are still its own.

    The files come first for a refused crawl, since ``--force`` would replace them whatever the state holds.
    """

    def __init__(self, run: Run, summary: Summary, out: Path) -> None:
        self._run, self._pages = run, Pages(run)
        has_baseline = summary.added < summary.listed or any(self._pages.with_change(Change.REMOVED))
        is_withheld = summary.status is Status.REFUSED or (
            summary.status is Status.DRY_RUN and not has_baseline
        )
        self.compares_with_files = is_withheld and any(locations_on_site(out, summary.site))
        self._words = changed_words(run, MAX_PAGES_QUOTED)
        # By hash, since a million URLs may have changed.
        self._kinds: dict[int, Change] = {}
        if has_baseline:
            self._kinds = {hash(url): kind for kind in Change for url in self._pages.with_change(kind)}

    def beside(self, rows: Iterable[UrlRow]) -> Iterator[tuple[UrlRow, UrlChange | None]]:
        """Each row with its change, and then a row for each URL that left because no link leads to it."""
        for batch in batches(rows):
            kinds = [self._take_kind(row) for row in batch]
            changed = self._pages.find(
                row.url for row, kind in zip(batch, kinds, strict=True) if kind is Change.CHANGED
            )
            for row, kind in zip(batch, kinds, strict=True):
                if kind is None:
                    yield row, None
                elif kind is Change.CHANGED:
                    yield row, UrlChange(kind, self._why_changed(changed[row.url]))
                else:
                    yield row, UrlChange(kind, _why_added_or_removed(row))
        if not self.compares_with_files:
            for url in self._pages.with_change(Change.REMOVED):
                if hash(url) in self._kinds:
                    yield UrlRow(url), UrlChange(Change.REMOVED, _UNLINKED)

    def _take_kind(self, row: UrlRow) -> Change | None:
        kind = self._kinds.pop(hash(row.url), None)
        if not self.compares_with_files:
            return kind
        is_listed = row.outcome is Outcome.LISTED
        if is_listed and not row.part:
            return Change.ADDED
        if row.part and not is_listed:
            return Change.REMOVED
        if kind is Change.CHANGED:
            return kind
        return None

    def _why_changed(self, details: PageDetails) -> str:
        if details.page.url in self._words:
            return f"Its content changed: {self._words[details.page.url]}"
        if details.memory.changed_at != self._run.now:
            return (
                f"Its content is the same, but its date moved. The source is: {details.page.lastmod_source}."
            )
        return "Its content changed."


def _why_added_or_removed(row: UrlRow) -> str:
    if row.outcome is None:
        return _UNLINKED
    if row.outcome is Outcome.LISTED:
        if row.linked_from:
            return f"It is indexable. {how_found(row.linked_from, row.found_by)}"
        return "It is indexable, and was not listed before."
    why = f"It cannot be listed any more: {row.reason or row.outcome}."
    for target in (row.canonical, row.final_url):
        if target and target != row.url:
            return f"{why} It is replaced by {target}"
    return why
