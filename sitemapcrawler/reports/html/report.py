"""The report of a check, an audit or a crawl: what to fix, every URL, and the site as a tree."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from sitemapcrawler import urls
from sitemapcrawler.audits.codes import CODES, Severity
from sitemapcrawler.audits.report import Command, Report
from sitemapcrawler.audits.site.sample import estimate
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.reports.html import charts, labels
from sitemapcrawler.reports.html.data import page_data
from sitemapcrawler.reports.html.document import render_document
from sitemapcrawler.reports.html.inventory import Inventory, audited_items, checked_items, moved_items
from sitemapcrawler.text import counted

MAX_SECTION_CHOICES = 300

_SCRIPTS = ("elements", "data", "route", "query", "takeaway", "columns", "list", "tree", "report")
_TITLES = {
    Command.CHECK: "Sitemap check",
    Command.AUDIT: "Sitemap audit",
    Command.CRAWL: "Sitemap crawl",
    Command.REDIRECTS: "Redirect check",
}
_CRAWL_TITLES = {
    Status.PUBLISHED: "{} published",
    Status.UNCHANGED: "{} listed, no file changed",
    Status.DRY_RUN: "{} would be published",
}
_ITEMS = {Command.CHECK: checked_items, Command.AUDIT: audited_items, Command.REDIRECTS: moved_items}
# An audit's words for these codes speak of a listed URL. A crawl meets them on any page.
_CODES_OF_CRAWL = {
    name: replace(CODES[name], when=when, fix=fix)
    for name, when, fix in (
        ("page-error", "A page gives an error, or a holding page.", "Repair the page, or the links to it."),
        ("page-unreachable", "A page gives no answer.", "Check the server, or the links to it."),
        ("link-broken", "An internal link leads to a 404 or 410.", CODES["link-broken"].fix),
    )
}


def render(report: Report) -> Iterator[str]:
    items = _ITEMS[report.command](report.tables.urls(), report.now) if report.tables else ()
    return render_page(report, Inventory(items), None)


def render_page(report: Report, inventory: Inventory, summary: Summary | None) -> Iterator[str]:
    """``summary`` is that of a crawl."""
    groups, headline = report.groups, _findings_headline(report)
    if summary:
        groups = [(_CODES_OF_CRAWL.get(code.name, code), found) for code, found in groups]
        headline = _crawl_headline(summary, inventory.count(coverage="failing"))
    is_withheld = summary is not None and summary.status in (Status.REFUSED, Status.DRY_RUN)
    origin = _origin(report, inventory)
    parts = []
    if report.tables and report.command is not Command.REDIRECTS and not is_withheld:
        parts = charts.parts(inventory, report.tables.files, report.findings)
    return render_document(
        "report/page.html",
        _SCRIPTS,
        report=report,
        summary=summary,
        title=_TITLES[report.command],
        headline=headline,
        is_withheld=is_withheld,
        groups=groups,
        inventory=inventory,
        views=_views(report, inventory),
        choices=_choices(report, inventory, origin),
        change_totals=_change_totals(inventory, summary),
        coverage=charts.divided(inventory, "coverage"),
        charts=list(charts.charts(inventory)),
        parts=parts,
        estimates=list(map(estimate, report.sampled_parts)),
        reasons=list(charts.reasons(inventory)),
        sections=inventory.root.sections,
        origin=origin,
        bars=charts.bars,
        link=charts.link,
        data=page_data(report, groups, inventory.items, origin),
    )


def _origin(report: Report, inventory: Inventory) -> str:
    """The one that most URLs have, which the page leaves off their addresses."""
    # A bare path in a redirect check would seem to be of the new site, which its heading names.
    if inventory.root.sections and report.command is not Command.REDIRECTS:
        return inventory.root.sections[0].prefix.removesuffix("/")
    address = urls.absolute(report.subject)
    return urls.origin(address) if address else "sitemap://"


def _views(report: Report, inventory: Inventory) -> dict[str, str]:
    views = (
        ("findings", "Findings", report.findings),
        ("fixed", "Fixed", report.fixed),
        ("changes", "Changes", inventory.counts("change")),
        ("urls", "URLs", inventory.total),
        ("tree", "Site tree", any(item.row.depth for item in inventory.items)),
    )
    return {view: name for view, name, has_content in views if has_content}


def _choices(report: Report, inventory: Inventory, origin: str) -> dict[str, dict[str, str]]:
    """The options of each filter's menu: the values that occur."""
    found: dict[str, Container[str]] = {
        "severity": {finding.severity for finding in report.findings},
        "since": labels.SINCE if report.since else (),
        **{field: inventory.counts(field) for field in ("change", "coverage", "outcome")},
    }
    choices = {
        field: {value: label.name for value, label in labels.LABELS[field].items() if value in values}
        for field, values in found.items()
    }
    choices["code"] = {code.name: code.name for code, _ in report.groups}
    choices["part"] = {name: name.removeprefix(f"{origin}/") for name in sorted(inventory.parts)}
    # Breadth first, so that the limit cuts off the deepest folders.
    offered = list(inventory.root.sections)
    for section in offered:
        offered += section.sections
    prefixes = sorted(section.prefix for section in offered[:MAX_SECTION_CHOICES])
    choices["section"] = {prefix: prefix.removeprefix(origin) for prefix in prefixes}
    return choices


def _change_totals(inventory: Inventory, summary: Summary | None) -> list[charts.Bar]:
    """A first crawl has nothing to compare with."""
    changes, published = inventory.counts("change"), inventory.count(published="yes")
    if summary is None or not inventory.total:
        return []
    if not (changes or published) and summary.added == summary.listed:
        return []
    totals = charts.bars("change", changes, view="changes")
    if published:
        still = charts.total(inventory, "Still published", published="yes")
        return [still, charts.total(inventory, "Would be listed", listed="yes"), *totals]
    return totals


@dataclass(frozen=True)
class Headline:
    tone: str
    title: str
    text: str


def _findings_headline(report: Report) -> Headline:
    new = "new " if report.known or report.only else ""
    text = _what_was_read(report)
    errors, warnings = report.counts[Severity.ERROR], report.counts[Severity.WARNING]
    if report.only == "fixed":
        return Headline("good", f"{counted(len(report.fixed), 'finding')} fixed", text)
    if errors:
        return Headline("error", f"{counted(errors, f'{new}error')} to fix", text)
    if warnings:
        return Headline("warning", f"{counted(warnings, f'{new}warning')} to review", text)
    if report.notes or report.unchecked:
        return Headline("notice", f"No {new}errors or warnings in what was checked", text)
    return Headline("good", f"No {new}errors or warnings", text)


def _what_was_read(report: Report) -> str:
    """Entries, which can be more than the URLs that the overview counts."""
    entries = "1 entry" if report.entries == 1 else f"{report.entries:,} entries"
    text = f"Read {counted(report.files, 'file')} with {entries}."
    if report.known:
        text += (
            f" The baseline hides {counted(report.known, 'known finding')}; the figures below include them."
        )
    if report.skipped:
        text += f" --skip left out {counted(report.skipped, 'finding')}."
    if report.narrowed:
        text += f" --only left out {counted(report.narrowed, 'open finding')}."
    return text


def _crawl_headline(summary: Summary, failing: int) -> Headline:
    """``failing`` counts the listed pages that are in their days of grace."""
    if summary.error:
        title = "The crawl was refused" if summary.status is Status.REFUSED else "The crawl failed"
        return Headline("error", title, summary.error)
    title = _CRAWL_TITLES[summary.status].format(counted(summary.listed, "URL"))
    text = f"The crawl made {counted(summary.requests, 'request')} in {summary.seconds:,.1f} seconds."
    if failing:
        return Headline("warning", f"{title}; {failing:,} failing", text)
    return Headline("warning" if summary.warnings or summary.failing else "good", title, text)
