"""The inventory's counts as the bars that the report draws. Each bar links to the URLs that it counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.reports.html import labels
from sitemapcrawler.reports.html.document import shown
from sitemapcrawler.reports.html.inventory import FolderCounts, Inventory

MAX_FOLDERS_SHOWN = 30
MAX_REASONS_SHOWN = 30


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    tone: str
    href: str
    meaning: str = ""


@dataclass(frozen=True)
class Chart:
    title: str
    total: int
    population: str
    """What the total counts."""
    href: str
    bars: list[Bar]


@dataclass(frozen=True)
class PartHealth:
    name: str
    count: int
    href: str
    bars: list[Bar]
    findings: int
    findings_href: str


@dataclass(frozen=True)
class SiteSection:
    name: str
    prefix: str
    count: int
    href: str
    bars: list[Bar]
    children: list[SiteSection]


def link(view: str, **filters: str) -> str:
    """The address of a filtered list, as scripts/route.js reads it."""
    query = urlencode({name: shown(value) for name, value in filters.items()})
    return f"#{view}?{query}" if query else f"#{view}"


def bars(field: str, counts: Mapping[str, int], view: str = "urls", **filters: str) -> list[Bar]:
    """A bar for every value of the field, also for those that no URL has."""
    found = []
    for value, label in labels.LABELS[field].items():
        href = link(view, **filters, **{field: value})
        found.append(Bar(label.name, counts.get(value, 0), label.tone, href, label.meaning))
    return found


def without_empty(found: list[Bar]) -> list[Bar]:
    return [bar for bar in found if bar.count]


def charts(inventory: Inventory) -> Iterator[Chart]:
    if inventory.outcomes:
        by_outcome = sorted(without_empty(bars("outcome", inventory.outcomes)), key=lambda bar: -bar.count)
        yield Chart("Outcomes", inventory.total, "in all, by what was found there", link("urls"), by_outcome)
    # An audit that follows no links knows no depth but the start page's.
    if inventory.clicks.keys() - {"0", labels.NO_PATH}:
        by_clicks = without_empty(bars("clicks", inventory.clicks, outcome=Outcome.LISTED))
        href = link("urls", outcome=Outcome.LISTED)
        yield Chart("Depth", inventory.clicks.total(), "indexable, by clicks from the start", href, by_clicks)
    if inventory.listed:
        by_age = without_empty(bars("age", inventory.ages, listed="yes"))
        href = link("urls", listed="yes")
        yield Chart("Age of lastmod", inventory.listed, "listed, by their last change", href, by_age)


def reasons(inventory: Inventory) -> Iterator[Bar]:
    for (outcome, reason), count in inventory.reasons.most_common(MAX_REASONS_SHOWN):
        label = labels.OUTCOMES[outcome]
        href = link("urls", listed="no", outcome=outcome, reason=reason)
        yield Bar(label.name, count, label.tone, href, reason)


def parts(
    inventory: Inventory, files: Sequence[str], findings: Sequence[Finding], origin: str
) -> list[PartHealth]:
    """The files with errors first. A dead part's finding is at the line of the index that names it."""
    in_file = Counter(name for finding in findings for name in {finding.file, finding.url})
    health = {name: inventory.parts.get(name, Counter[str]()) for name in (*inventory.parts, *files)}
    order = sorted(
        health, key=lambda name: (bool(health[name]), -health[name]["error"], -in_file[name], name)
    )
    return [
        PartHealth(
            name.removeprefix(f"{origin}/"),
            health[name].total(),
            link("urls", part=name),
            bars("health", health[name], part=name),
            in_file[name],
            link("findings", file=name),
        )
        for name in order
    ]


def sections(folder: FolderCounts, prefix: str = "") -> list[SiteSection]:
    """The largest folders. One with a single URL, which is how many sites spell a page, is not a section."""
    ranked = sorted(folder.children.items(), key=lambda pair: (-pair[1].counts.total(), pair[0]))
    found = []
    for name, child in ranked[:MAX_FOLDERS_SHOWN]:
        count, own = child.counts.total(), f"{prefix}{name}/"
        if count > 1 or not prefix:
            split = bars("coverage", child.counts)
            found.append(
                SiteSection(f"{name}/", own, count, link("urls", section=own), split, sections(child, own))
            )
    return found
