"""A report's URLs, with all that it filters them by. Every total is counted here, from these items."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from sitemapcrawler.records.page import FAILED_OUTCOMES, Outcome
from sitemapcrawler.records.tables import Health, UrlRow
from sitemapcrawler.records.visit import Edit
from sitemapcrawler.reports.html import labels
from sitemapcrawler.reports.html.labels import Coverage, ExtraOutcome

MAX_URLS = 100_000
MAX_REASONS = 10_000
MAX_SECTION_LEVELS = 3
MAX_SECTIONS = 5_000

# A search engine would not index these, though our own crawl would list them.
_OUTCOME_OF_CODE = {
    "page-soft-404": ExtraOutcome.SOFT_404,
    "page-empty": ExtraOutcome.EMPTY,
    "page-blocked": Outcome.ROBOTS_BLOCKED,
}
_COVERAGE_OF_MOVE = {
    Health.ERROR: Coverage.MOVE_FAILED,
    Health.WARNING: Coverage.MOVE_FLAWED,
    Health.UNCHECKED: Coverage.MOVE_UNCHECKED,
}


@dataclass(frozen=True, slots=True)
class UrlChange:
    kind: str
    why: str
    edits: tuple[Edit, ...] = ()


@dataclass(frozen=True, slots=True)
class UrlItem:
    row: UrlRow
    is_listed: bool
    coverage: Coverage
    outcome: str | None
    """A key of ``labels.OUTCOMES``; None if no page was requested at all."""
    age: str
    change: UrlChange | None = None
    is_published: bool = False
    """Whether the sitemap that a refused crawl left in place has it."""

    @property
    def clicks(self) -> str:
        if self.row.depth is None:
            return labels.NO_PATH
        return str(min(self.row.depth, labels.MAX_CLICKS_SHOWN))


def checked_items(rows: Iterator[UrlRow], now: datetime) -> Iterator[UrlItem]:
    """Of ``check``, which knows only what the files say."""
    for row in rows:
        yield UrlItem(row, True, Coverage.LISTED, None, _age(row.lastmod, now))


def audited_items(rows: Iterator[UrlRow], now: datetime) -> Iterator[UrlItem]:
    for row in filter(_is_of_interest, rows):
        codes = row.findings.split()
        outcome: str = row.outcome or ExtraOutcome.UNREQUESTED
        for code in codes:
            outcome = _OUTCOME_OF_CODE.get(code, outcome)
        coverage = _audited_coverage(row, outcome, codes)
        yield UrlItem(row, bool(row.part), coverage, outcome, _age(row.lastmod, now))


def _audited_coverage(row: UrlRow, outcome: str, codes: list[str]) -> Coverage:
    if not row.part:
        if outcome != Outcome.LISTED:
            return _unlisted_coverage(row)
        if "page-missing" in codes:
            return Coverage.MISSING
        return Coverage.UNLISTED
    if outcome == Outcome.LISTED:
        if "page-orphan" in codes:
            return Coverage.ORPHAN
        return Coverage.LISTED
    is_unanswered = row.status is None and outcome not in (Outcome.UNREACHABLE, Outcome.ROBOTS_BLOCKED)
    if is_unanswered or row.health is Health.UNCHECKED:
        return Coverage.UNCHECKED
    return Coverage.FAULTY


def moved_items(rows: Iterator[UrlRow], now: datetime) -> Iterator[UrlItem]:
    """Of ``redirects``: the old URLs, without the stops on their way."""
    for row in rows:
        if row.part:
            old = replace(row, depth=None, linked_from=None, links_in=None, lastmod=None)
            yield UrlItem(old, False, _moved_coverage(row), row.outcome, labels.UNDATED)


def _moved_coverage(row: UrlRow) -> Coverage:
    if row.health in _COVERAGE_OF_MOVE:
        return _COVERAGE_OF_MOVE[row.health]
    if row.hops:
        return Coverage.MOVED
    return Coverage.NOT_MOVED


def crawled_items(
    rows: Iterator[tuple[UrlRow, UrlChange | None]], compares_with_files: bool, now: datetime
) -> Iterator[UrlItem]:
    for row, change in rows:
        if not (change or _is_of_interest(row)):
            continue
        outcome: str = row.outcome or ExtraOutcome.UNLINKED
        is_listed = row.outcome is Outcome.LISTED
        if not is_listed:
            coverage = _unlisted_coverage(row)
        elif row.reason:
            coverage, outcome = Coverage.FAILING, ExtraOutcome.FAILING
        else:
            coverage = Coverage.LISTED
        is_published = compares_with_files and bool(row.part)
        yield UrlItem(row, is_listed, coverage, outcome, _age(row.lastmod, now), change, is_published)


def _is_of_interest(row: UrlRow) -> bool:
    """Links to other sites, and the images that a sitemap names, would drown the site's own URLs."""
    is_media = row.outcome is Outcome.NOT_A_PAGE and row.depth is None
    return bool(row.part or row.findings) or not (row.outcome is Outcome.OUT_OF_SCOPE or is_media)


def _unlisted_coverage(row: UrlRow) -> Coverage:
    if row.outcome in FAILED_OUTCOMES:
        return Coverage.BROKEN
    return Coverage.LEFT_OUT


def _age(lastmod: datetime | None, now: datetime) -> str:
    if lastmod is None:
        return labels.UNDATED
    return next(name for name, limit in labels.MAX_AGES.items() if now - lastmod <= limit)


@dataclass
class FolderCounts:
    """An origin or a folder, with the coverage of all that is below it."""

    counts: Counter[str] = field(default_factory=Counter)
    children: dict[str, FolderCounts] = field(default_factory=dict)


class Folders:
    def __init__(self) -> None:
        self.root = FolderCounts()
        self._count = 0

    def add(self, url: str, coverage: str) -> None:
        if not url.startswith(("http://", "https://")) or url.partition("?")[0].count("/") < 3:
            return
        scheme, _, host, *names, _ = url.partition("?")[0].split("/", MAX_SECTION_LEVELS + 3)
        folder = self.root
        for level, name in enumerate((f"{scheme}//{host}", *names)):
            if name not in folder.children:
                # First folders have room of their own, so that a wide one cannot crowd the others out.
                if len(folder.children) >= MAX_SECTIONS or (level > 1 and self._count >= MAX_SECTIONS):
                    return
                folder.children[name] = FolderCounts()
                self._count += 1
            folder = folder.children[name]
            folder.counts[coverage] += 1


class Inventory:
    """Counts every URL, and keeps at most MAX_URLS of them: those with a finding or a change first."""

    def __init__(self, items: Iterable[UrlItem]) -> None:
        self.total = self.listed = self.published = 0
        self.coverage: Counter[str] = Counter()
        self.outcomes: Counter[str] = Counter()
        self.changes: Counter[str] = Counter()
        self.clicks: Counter[str] = Counter()
        """Of the indexable pages."""
        self.ages: Counter[str] = Counter()
        """Of the listed URLs."""
        self.reasons: Counter[tuple[str, str]] = Counter()
        """The outcome and reason of the URLs that are not listed."""
        self.parts: dict[str, Counter[str]] = defaultdict(Counter)
        self.folders = Folders()
        self._notable: list[UrlItem] = []
        self._others: list[UrlItem] = []
        for item in items:
            self._count(item)
            self._keep(item)
        self.items = self._notable + self._others
        self.omitted = self.total - len(self.items)

    def _count(self, item: UrlItem) -> None:
        row = item.row
        self.total += 1
        self.published += item.is_published
        self.coverage[item.coverage] += 1
        self.folders.add(row.url, item.coverage)
        if item.outcome:
            self.outcomes[item.outcome] += 1
        if item.outcome == Outcome.LISTED:
            self.clicks[item.clicks] += 1
        if item.change:
            self.changes[item.change.kind] += 1
        if row.part:
            self.parts[row.part][row.health] += 1
        if item.is_listed:
            self.listed += 1
            self.ages[item.age] += 1
        elif item.outcome and row.reason:
            cause = item.outcome, row.reason
            if cause in self.reasons or len(self.reasons) < MAX_REASONS:
                self.reasons[cause] += 1

    def _keep(self, item: UrlItem) -> None:
        is_full = len(self._notable) + len(self._others) >= MAX_URLS
        if item.change or item.row.findings:
            if is_full and not self._others:
                return
            if is_full:
                self._others.pop()
            self._notable.append(item)
        elif not is_full:
            self._others.append(item)
