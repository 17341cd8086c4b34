"""One thing that is wrong, and the health that findings leave to each URL and each part."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sitemapcrawler.audits.codes import CODES, Severity
from sitemapcrawler.records.tables import Health, LinkRow, PartRow
from sitemapcrawler.text import shortened

FIELDS = ("code", "severity", "file", "line", "url", "message", "fix", "is_new")
"""What the JSON and CSV reports give of each finding."""

MAX_NAMED = 5
MAX_TEXT_LENGTH = 5_000
"""A location can have millions of characters, and every finding is held until the end."""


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


class FileFindings(list[Finding]):
    """The findings of one file, which each family of checks adds to."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.characters = 0
        """Of all their URLs and messages, before any was shortened."""

    def add(self, code: str, line: int | None, url: str | None, message: str) -> None:
        self.characters += len(url or "") + len(message)
        url, message = url and shortened(url, MAX_TEXT_LENGTH), shortened(message, MAX_TEXT_LENGTH)
        self.append(Finding(code, self.file, line, url or None, message))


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
    """The findings by the URL, or else the file, that they are about."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self._by_subject: dict[str | None, list[Finding]] = defaultdict(list)
        for finding in findings:
            self._by_subject[finding.url or finding.file].append(finding)

    def about(self, *spellings: str) -> list[Finding]:
        return [each for name in dict.fromkeys(spellings) for each in self._by_subject.get(name, ())]

    def part_rows(
        self, files: Sequence[str], entries: Iterable[tuple[str, Health, bool]]
    ) -> Iterator[PartRow]:
        """Each of ``files`` gets a row, even an unreadable one with no entries.

        Each entry says whether ``--sample`` drew it. One that was not drawn may still have a finding on its
        markup, and counting that would make the share too high.
        """
        drawn: dict[str, Counter[Health]] = defaultdict(Counter)
        counts: dict[str, Counter[Health]] = {name: Counter() for name in files}
        for part, health, was_drawn in entries:
            counts.setdefault(part, Counter())[health] += 1
            drawn[part][health] += was_drawn
        for part, count in counts.items():
            faults = drawn[part][Health.WARNING] + drawn[part][Health.ERROR]
            checked = faults + drawn[part][Health.HEALTHY]
            yield PartRow(
                part=part,
                urls=count.total(),
                healthy=count[Health.HEALTHY],
                warnings=count[Health.WARNING],
                errors=count[Health.ERROR],
                unchecked=count[Health.UNCHECKED],
                checked=checked,
                fault_share=round(faults / checked, 6) if checked else None,
                findings=codes_of(self.about(part)),
            )
