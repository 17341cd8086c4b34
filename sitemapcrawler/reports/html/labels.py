"""What the report calls each value that URLs are counted and filtered by, in the order shown."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from sitemapcrawler.audits.codes import Severity
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.tables import Health
from sitemapcrawler.text import counted

MAX_CLICKS_SHOWN = 7


@dataclass(frozen=True)
class Label:
    name: str
    tone: str = "plain"
    """A class of styles/base.css."""
    meaning: str = ""


class Coverage(StrEnum):
    """How a URL relates to the sitemap. Every URL has exactly one of these."""

    LISTED = "listed"
    ORPHAN = "orphan"
    FAULTY = "faulty"
    FAILING = "failing"
    UNCHECKED = "unchecked"
    MISSING = "missing"
    UNLISTED = "unlisted"
    BROKEN = "broken"
    LEFT_OUT = "left-out"
    # Of a redirect check, whose URLs are those of the old site.
    MOVED = "moved"
    NOT_MOVED = "not-moved"
    MOVE_FLAWED = "move-flawed"
    MOVE_FAILED = "move-failed"
    MOVE_UNCHECKED = "move-unchecked"


class ExtraOutcome(StrEnum):
    """What the report tells apart, beyond a page's outcome."""

    FAILING = "failing"
    SOFT_404 = "soft-404"
    EMPTY = "empty"
    UNLINKED = "unlinked"
    UNREQUESTED = "unrequested"


COVERAGE: dict[str, Label] = {
    Coverage.LISTED: Label("Listed and indexable", "good", "Search engines can index it."),
    Coverage.ORPHAN: Label("Listed, with no link to it", "warning", "No click path reaches it."),
    Coverage.FAULTY: Label("Listed, but not indexable", "error", "It fails, is empty, moved or opts out."),
    Coverage.FAILING: Label("Listed, but failing", "error", "It keeps its entry for a grace period."),
    Coverage.UNCHECKED: Label("Listed, not checked", "unknown", "The notes say why."),
    Coverage.MISSING: Label("Missing from the sitemap", "unlisted", "Linked and indexable, but not listed."),
    Coverage.UNLISTED: Label(
        "Indexable, with no entry",
        "notice",
        "Not counted as missing: another finding says to list it, or the check was skipped.",
    ),
    Coverage.BROKEN: Label("Broken", "broken", "Not listed, and gone or failing."),
    Coverage.LEFT_OUT: Label("Left out", "plain", "It redirects, opts out, or a rule or limit excludes it."),
    Coverage.MOVED: Label("Redirects correctly", "good", "One permanent redirect to an indexable page."),
    Coverage.NOT_MOVED: Label("Needs no redirect", "notice", "It is on the new site, or the map drops it."),
    Coverage.MOVE_FLAWED: Label(
        "Redirects, with a flaw", "warning", "Temporary, in several hops, or to the home page."
    ),
    Coverage.MOVE_FAILED: Label("Lost", "error", "It does not arrive at a good page of the new site."),
    Coverage.MOVE_UNCHECKED: Label("Not checked", "unknown", "The notes say why."),
}

OUTCOMES: dict[str, Label] = {
    Outcome.LISTED: Label("Indexable", "good"),
    ExtraOutcome.FAILING: Label("Failing", "error"),
    Outcome.NOT_FOUND: Label("Gone", "error"),
    ExtraOutcome.SOFT_404: Label("Soft 404", "error"),
    ExtraOutcome.EMPTY: Label("Empty", "error"),
    Outcome.HTTP_ERROR: Label("HTTP error", "error"),
    Outcome.UNREACHABLE: Label("No answer", "error"),
    Outcome.REDIRECT: Label("Redirect"),
    Outcome.NOINDEX: Label("Not to be indexed"),
    Outcome.CANONICAL_ELSEWHERE: Label("Other canonical"),
    Outcome.DUPLICATE: Label("Duplicate"),
    Outcome.NOT_A_PAGE: Label("Not a page"),
    Outcome.ROBOTS_BLOCKED: Label("Blocked"),
    Outcome.EXCLUDED: Label("Excluded"),
    Outcome.OUT_OF_SCOPE: Label("Outside the site"),
    Outcome.TRAP: Label("Endless space"),
    Outcome.OVER_LIMIT: Label("Past a limit"),
    ExtraOutcome.UNLINKED: Label("No longer linked"),
    ExtraOutcome.UNREQUESTED: Label("Not requested"),
}

HEALTH: dict[str, Label] = {
    Health.HEALTHY: Label("Healthy", "good"),
    Health.WARNING: Label("Warning", "warning"),
    Health.ERROR: Label("Error", "error"),
    Health.UNCHECKED: Label("Unchecked", "unknown"),
}

CHANGES = {
    "added": Label("Added", "good"),
    "changed": Label("Changed", "notice"),
    "removed": Label("Removed", "error"),
}

SINCE = {"new": Label("New", "error"), "open": Label("Still open", "warning")}

SEVERITIES: dict[str, Label] = {severity: Label(severity.capitalize(), severity) for severity in Severity}

NO_PATH = "none"
CLICKS = {
    "0": Label("Start page", "good"),
    **{str(clicks): Label(counted(clicks, "click"), "good") for clicks in range(1, MAX_CLICKS_SHOWN)},
    str(MAX_CLICKS_SHOWN): Label(f"{MAX_CLICKS_SHOWN} or more", "good"),
    NO_PATH: Label("No link found", "warning"),
}

UNDATED = "none"
MAX_AGES = {
    "future": timedelta(days=-1),
    "week": timedelta(days=7),
    "month": timedelta(days=31),
    "half-year": timedelta(days=183),
    "year": timedelta(days=366),
    "older": timedelta.max,
}
AGES = {
    "future": Label("In the future", "error"),
    "week": Label("Up to a week", "good"),
    "month": Label("Up to a month", "good"),
    "half-year": Label("Up to 6 months", "good"),
    "year": Label("Up to a year", "good"),
    "older": Label("Over a year", "good"),
    UNDATED: Label("No valid date"),
}

LABELS = {
    "coverage": COVERAGE,
    "outcome": OUTCOMES,
    "health": HEALTH,
    "change": CHANGES,
    "severity": SEVERITIES,
    "since": SINCE,
    "clicks": CLICKS,
    "age": AGES,
}
