"""A report's URLs, with all that it filters them by. Every total is counted here, from these items."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from sitemapcrawler.records.page import FAILED_OUTCOMES, Outcome
from sitemapcrawler.records.tables import Health, UrlRow
from sitemapcrawler.records.visit import Edit
from sitemapcrawler.reports.html import labels

MAX_URLS = 100_000
MAX_REASONS = 10_000
MAX_SECTION_LEVELS = 3
MAX_SECTIONS = 5_000
MAX_SECTIONS_SHOWN = 30

_YES_NO = {True: "yes", False: "no"}

# A search engine would not index these, though our own crawl would list them.
_OUTCOME_OF_CODE = {
    "page-soft-404": "soft-404",
    "page-empty": "empty",
    "page-blocked": Outcome.ROBOTS_BLOCKED,
}
_COVERAGE_OF_MOVE = {
    Health.ERROR: "move-failed",
    Health.WARNING: "move-flawed",
    Health.UNCHECKED: "move-unchecked",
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
    coverage: str
    """A key of ``labels.COVERAGE``."""
    outcome: str | None
    """A key of ``labels.OUTCOMES``; None if no page was requested at all."""
    age: str
    change: UrlChange | None = None
    is_published: bool = False
    """Whether the sitemap that a refused crawl left in place has it."""

    def facets(self) -> dict[str, str | None]:
        """The values that it is counted by, under the names by which the page's script filters."""
        depth = self.row.depth
        return {
            "coverage": self.coverage,
            "outcome": self.outcome,
            "listed": _YES_NO[self.is_listed],
            "published": _YES_NO[self.is_published],
            "clicks": labels.NO_PATH if depth is None else str(min(depth, labels.MAX_CLICKS_SHOWN)),
            "age": self.age,
            "change": self.change.kind if self.change else None,
        }


def checked_items(rows: Iterator[UrlRow], now: datetime) -> Iterator[UrlItem]:
    """Of ``check``, which knows only what the files say."""
    for row in rows:
        yield UrlItem(row, True, "listed", None, _age(row.lastmod, now))


def audited_items(rows: Iterator[UrlRow], now: datetime) -> Iterator[UrlItem]:
    for row in filter(_is_of_interest, rows):
        codes = row.findings.split()
        outcome: str = row.outcome or "unrequested"
        for code in codes:
            outcome = _OUTCOME_OF_CODE.get(code, outcome)
        coverage = _audited_coverage(row, outcome, codes)
        yield UrlItem(row, bool(row.part), coverage, outcome, _age(row.lastmod, now))


def _audited_coverage(row: UrlRow, outcome: str, codes: list[str]) -> str:
    if not row.part:
        if outcome != Outcome.LISTED:
            return _unlisted_coverage(row)
        if "page-missing" in codes:
            return "missing"
        return "unlisted"
    if outcome == Outcome.LISTED:
        if "page-orphan" in codes:
            return "orphan"
        return "listed"
    is_unanswered = row.status is None and outcome not in (Outcome.UNREACHABLE, Outcome.ROBOTS_BLOCKED)
    if is_unanswered or row.health is Health.UNCHECKED:
        return "unchecked"
    return "faulty"


def moved_items(rows: Iterator[UrlRow], now: datetime) -> Iterator[UrlItem]:
    """Of ``redirects``: the old URLs, without the stops on their way."""
    for row in rows:
        if row.part:
            old = replace(row, depth=None, linked_from=None, links_in=None, lastmod=None)
            coverage = _COVERAGE_OF_MOVE.get(row.health, "moved" if row.hops else "not-moved")
            yield UrlItem(old, False, coverage, row.outcome, labels.UNDATED)


def crawled_items(
    rows: Iterator[tuple[UrlRow, UrlChange | None]], compares_with_files: bool, now: datetime
) -> Iterator[UrlItem]:
    for row, change in rows:
        if not (change or _is_of_interest(row)):
            continue
        outcome: str = row.outcome or "unlinked"
        is_listed = row.outcome is Outcome.LISTED
        if not is_listed:
            coverage = _unlisted_coverage(row)
        elif row.reason:
            coverage, outcome = "failing", "failing"
        else:
            coverage = "listed"
        is_published = compares_with_files and bool(row.part)
        yield UrlItem(row, is_listed, coverage, outcome, _age(row.lastmod, now), change, is_published)


def _is_of_interest(row: UrlRow) -> bool:
    """Links to other sites, and the images that a sitemap names, would drown the site's own URLs."""
    is_media = row.outcome is Outcome.NOT_A_PAGE and row.depth is None
    return bool(row.part or row.findings) or not (row.outcome is Outcome.OUT_OF_SCOPE or is_media)


def _unlisted_coverage(row: UrlRow) -> str:
    if row.outcome in FAILED_OUTCOMES:
        return "broken"
    return "left-out"


def _age(lastmod: datetime | None, now: datetime) -> str:
    if lastmod is None:
        return labels.UNDATED
    return next(name for name, limit in labels.MAX_AGES.items() if now - lastmod <= limit)


@dataclass
class Folder:
    """An origin or a folder, with the coverage of all that is below it."""

    name: str = ""
    prefix: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    children: dict[str, Folder] = field(default_factory=dict)

    @cached_property
    def sections(self) -> list[Folder]:
        """The largest in it. One with a single URL, which is how many sites spell a page, is no section."""
        ranked = sorted(self.children.values(), key=lambda child: (-child.counts.total(), child.name))
        return [child for child in ranked[:MAX_SECTIONS_SHOWN] if child.counts.total() > 1 or not self.prefix]


class Inventory:
    """Counts every URL, and keeps at most MAX_URLS of them: those with a finding or a change first."""

    def __init__(self, items: Iterable[UrlItem]) -> None:
        self.reasons: Counter[tuple[str, str]] = Counter()
        """The outcome and reason of the URLs that are not listed."""
        self.parts: dict[str, Counter[str]] = defaultdict(Counter)
        self.root = Folder()
        self._folders = 0
        self._by_facets: Counter[frozenset[tuple[str, str | None]]] = Counter()
        notable: list[UrlItem] = []
        others: list[UrlItem] = []
        for item in items:
            self._add(item)
            if item.change or item.row.findings:
                notable.append(item)
            else:
                others.append(item)
            if len(notable) + len(others) > MAX_URLS:
                (others or notable).pop()
        self.items = notable + others
        self.total, self.listed = self.count(), self.count(listed="yes")
        self.omitted = self.total - len(self.items)

    def count(self, **facets: str) -> int:
        """How many URLs have these values."""
        return sum(count for each, count in self._by_facets.items() if each.issuperset(facets.items()))

    def counts(self, field: str, **facets: str) -> dict[str, int]:
        """The same for each value of the field that any of them has."""
        counts = {value: self.count(**facets, **{field: value}) for value in labels.LABELS[field]}
        return {value: count for value, count in counts.items() if count}

    def _add(self, item: UrlItem) -> None:
        row = item.row
        self._by_facets[frozenset(item.facets().items())] += 1
        if row.part:
            self.parts[row.part][row.health] += 1
        if not item.is_listed and item.outcome and row.reason:
            cause = item.outcome, row.reason
            if cause in self.reasons or len(self.reasons) < MAX_REASONS:
                self.reasons[cause] += 1
        path = row.url.partition("?")[0]
        if path.startswith(("http://", "https://")) and path.count("/") >= 3:
            self._add_to_folders(path, item.coverage)

    def _add_to_folders(self, path: str, coverage: str) -> None:
        scheme, _, host, *names, _ = path.split("/", MAX_SECTION_LEVELS + 3)
        folder = self.root
        for level, name in enumerate((f"{scheme}//{host}", *names)):
            if name not in folder.children:
                # First folders have room of their own, so that a wide one cannot crowd the others out.
                if len(folder.children) >= MAX_SECTIONS or (level > 1 and self._folders >= MAX_SECTIONS):
                    return
                folder.children[name] = Folder(name, f"{folder.prefix}{name}/")
                self._folders += 1
            folder = folder.children[name]
            folder.counts[coverage] += 1
