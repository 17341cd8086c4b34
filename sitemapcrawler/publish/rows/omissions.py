"""What was left out, counted by reason for the summary."""

from collections import Counter
from enum import Enum

from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.summary import Reason
from sitemapcrawler.text import one_line

MAX_EXAMPLE_LENGTH = 120


class Omission(Enum):
    """With an outcome, the whole row is left out. With None, only a value is."""

    NO_URL = (Outcome.EXCLUDED, "no URL")
    NOT_A_URL = (Outcome.EXCLUDED, "not an http(s) URL or a path")
    TOO_LONG = (Outcome.OVER_LIMIT, "a URL of 2,048 characters or more")
    OUTSIDE = (Outcome.OUT_OF_SCOPE, "outside --public-url")
    NOT_INDEXABLE = (Outcome.NOINDEX, "marked as not indexable in the table")
    REPEAT = (Outcome.DUPLICATE, "a repeat of an earlier URL")
    LASTMOD = (None, "a lastmod that is not a whole date with a known zone")
    IMPLAUSIBLE = (None, "a lastmod in the future or before 1970")
    CHANGEFREQ = (None, "a changefreq other than always, hourly, daily, weekly, monthly, yearly or never")
    PRIORITY = (None, "a priority that is not a number from 0.0 to 1.0")
    IMAGE = (None, "an image with no valid address, or past the 1,000 that a page may have")
    VIDEO = (None, "a video that lacks a thumbnail, title, description or address of its own")
    ALTERNATE = (None, "an alternate with an invalid language code or address")
    NEWS = (None, "news that lacks a name, a title or a valid language")

    def __init__(self, outcome: Outcome | None, description: str) -> None:
        self.outcome = outcome
        self.description = description


class Omissions:
    def __init__(self) -> None:
        self._counts = Counter[Omission]()
        self._examples: dict[Omission, str] = {}

    def add(self, omission: Omission, value: object, line: int | None = None) -> None:
        if omission not in self._examples:
            example = one_line(str(value).encode(errors="replace").decode())
            if len(example) > MAX_EXAMPLE_LENGTH:
                example = example[:MAX_EXAMPLE_LENGTH] + "…"
            if line:
                example = f"{example} (line {line})".lstrip()
            self._examples[omission] = example
        self._counts[omission] += 1

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return tuple(
            Reason(omission.outcome, omission.description, count, self._examples[omission])
            for omission, count in self._counts.most_common()
            if omission.outcome
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        warnings = []
        for omission, count in self._counts.most_common():
            if omission.outcome is None:
                times = "once" if count == 1 else f"{count:,} times, first"
                warnings.append(f"Left out {omission.description}, {times}: {self._examples[omission]}")
        return tuple(warnings)
