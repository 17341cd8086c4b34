"""One thing that is wrong, and the health that findings leave to a URL."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sitemapcrawler import urls
from sitemapcrawler.audits.codes import CODES, Severity
from sitemapcrawler.records.tables import Health, LinkRow

FIELDS = ("code", "severity", "file", "line", "url", "message", "fix", "is_new")
"""What the JSON and CSV reports give of each finding."""

MAX_NAMED = 5


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity = field(init=False)
    file: str | None
    line: int | None
    url: str | None
    message: str
    fix: str = field(init=False, repr=False)
    links: tuple[LinkRow, ...] = field(default=(), repr=False)
    """The links to a dead URL as they are written, up to a limit."""
    linking_pages: tuple[tuple[str, int], ...] = field(default=(), repr=False)
    """Every page that has such a link, with how many it has."""
    depends_on: tuple[str, ...] = field(default=(), repr=False)
    """The other pages that a later audit must see before it calls this fixed."""
    is_new: bool | None = None
    """Whether the last full audit lacked it. None in a check, a crawl or a redirect check."""

    def __post_init__(self) -> None:
        # As fields, and not properties, these become columns of a DataFrame.
        object.__setattr__(self, "severity", CODES[self.code].severity)
        object.__setattr__(self, "fix", CODES[self.code].fix)

    @property
    def place(self) -> str:
        """``sitemap.xml:12``, as editors read it."""
        return ":".join(str(part) for part in (self.file, self.line) if part)


def some_of(names: Sequence[str], total: int | None = None) -> str:
    """The first few for a message, and how many more there are."""
    more = (total or len(names)) - MAX_NAMED
    return "; ".join(names[:MAX_NAMED]) + (f"; and {more:,} more" if more > 0 else "")


def health_of(findings: Iterable[Finding], is_checked: bool) -> Health:
    severities = {finding.severity for finding in findings}
    if Severity.ERROR in severities:
        return Health.ERROR
    if Severity.WARNING in severities:
        return Health.WARNING
    if is_checked:
        return Health.HEALTHY
    return Health.UNCHECKED


def codes_of(findings: Iterable[Finding]) -> str:
    return " ".join(dict.fromkeys(finding.code for finding in findings))


class FindingIndex:
    """The findings by the URL, however a sitemap spells it, or else by the file that they are about."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self._by_subject: dict[str | None, list[Finding]] = defaultdict(list)
        for finding in findings:
            url = finding.url and (urls.absolute(finding.url) or finding.url)
            self._by_subject[url or finding.file].append(finding)

    def about(self, *names: str) -> list[Finding]:
        return [each for name in dict.fromkeys(names) for each in self._by_subject.get(name, ())]
