"""The inventory's counts as the bars that the report draws. Each bar links to the URLs that it counts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.reports.html import labels
from sitemapcrawler.reports.html.document import shown
from sitemapcrawler.reports.html.inventory import Inventory

MAX_REASONS_SHOWN = 30


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    href: str
    tone: str = "plain"
    meaning: str = ""


def link(view: str, **filters: str) -> str:
    """The address of a filtered list, as scripts/route.js reads it."""
    query = urlencode({name: shown(value) for name, value in filters.items()})
    return f"#{view}?{query}" if query else f"#{view}"


def bars(field: str, counts: Mapping[str, int], view: str = "urls", **filters: str) -> list[Bar]:
    """A bar for every value of the field, also for those that no URL has."""
    found = []
    for value, label in labels.LABELS[field].items():
        href = link(view, **filters, **{field: value})
        found.append(Bar(label.name, counts.get(value, 0), href, label.tone, label.meaning))
    return found


def total(inventory: Inventory, label: str, meaning: str = "", **facets: str) -> Bar:
    return Bar(label, inventory.count(**facets), link("urls", **facets), meaning=meaning)


def divided(inventory: Inventory, field: str, **facets: str) -> list[Bar]:
    """The URLs with these facets, by the values of the field that they have."""
    return [bar for bar in bars(field, inventory.counts(field, **facets), **facets) if bar.count]


def charts(inventory: Inventory) -> Iterator[tuple[Bar, list[Bar]]]:
    """Each is a total, and how it divides."""
    by_outcome = sorted(divided(inventory, "outcome"), key=lambda bar: -bar.count)
    if by_outcome:
        yield total(inventory, "Outcomes", "in all, by what was found there"), by_outcome
    # An audit that follows no links knows no depth but the start page's.
    if inventory.counts("clicks", outcome=Outcome.LISTED).keys() - {"0", labels.NO_PATH}:
        indexable = total(inventory, "Depth", "indexable, by clicks from the start", outcome=Outcome.LISTED)
        yield indexable, divided(inventory, "clicks", outcome=Outcome.LISTED)
    if inventory.listed:
        listed = total(inventory, "Age of lastmod", "listed, by their last change", listed="yes")
        yield listed, divided(inventory, "age", listed="yes")


def reasons(inventory: Inventory) -> Iterator[Bar]:
    for (outcome, reason), count in inventory.reasons.most_common(MAX_REASONS_SHOWN):
        label = labels.OUTCOMES[outcome]
        href = link("urls", listed="no", outcome=outcome, reason=reason)
        yield Bar(label.name, count, href, label.tone, reason)


def parts(
    inventory: Inventory, files: Sequence[str], findings: Sequence[Finding]
) -> list[tuple[str, Counter[str], int]]:
    """Each file, the health of its URLs, and the number of its findings. Those with errors come first.

    A dead part's finding is at the line of the index that names it.
    """
    in_file = Counter(name for finding in findings for name in {finding.file, finding.url})
    health = {name: inventory.parts.get(name, Counter[str]()) for name in (*inventory.parts, *files)}
    order = sorted(
        health, key=lambda name: (bool(health[name]), -health[name]["error"], -in_file[name], name)
    )
    return [(name, health[name], in_file[name]) for name in order]
