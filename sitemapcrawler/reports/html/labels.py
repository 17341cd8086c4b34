"""What the report calls each value that URLs are counted and filtered by, in the order shown."""

from dataclasses import dataclass
from datetime import timedelta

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


# How a URL relates to the sitemap. Every URL has exactly one of these.
COVERAGE: dict[str, Label] = {
    "listed": Label("Listed and indexable", "good", "Search engines can index it."),
    "orphan": Label("Listed, with no link to it", "warning", "No click path reaches it."),
    "faulty": Label("Listed, but not indexable", "error", "It fails, is empty, moved or opts out."),
    "failing": Label("Listed, but failing", "error", "It keeps its entry for a grace period."),
    "unchecked": Label("Listed, not checked", "unknown", "The notes say why."),
    "missing": Label("Missing from the sitemap", "unlisted", "Linked and indexable, but not listed."),
    "unlisted": Label(
        "Indexable, with no entry",
        "notice",
        "Not counted as missing: another finding says to list it, or the check was skipped.",
    ),
    "broken": Label("Broken", "broken", "Not listed, and gone or failing."),
    "left-out": Label("Left out", "plain", "It redirects, opts out, or a rule or limit excludes it."),
    # Of a redirect check, whose URLs are those of the old site.
    "moved": Label("Redirects correctly", "good", "One permanent redirect to an indexable page."),
    "not-moved": Label("Needs no redirect", "notice", "It is on the new site, or the map drops it."),
    "move-flawed": Label(
        "Redirects, with a flaw", "warning", "Temporary, in several hops, or to the home page."
    ),
    "move-failed": Label("Lost", "error", "It does not arrive at a good page of the new site."),
    "move-unchecked": Label("Not checked", "unknown", "The notes say why."),
}

# The report tells a few more apart than a page's outcome does.
OUTCOMES: dict[str, Label] = {
    Outcome.LISTED: Label("Indexable", "good"),
    "failing": Label("Failing", "error"),
    Outcome.NOT_FOUND: Label("Gone", "error"),
    "soft-404": Label("Soft 404", "error"),
    "empty": Label("Empty", "error"),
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
    "unlinked": Label("No longer linked"),
    "unrequested": Label("Not requested"),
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
