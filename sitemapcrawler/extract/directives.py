"""What a page tells robots and browsers to do: robots rules and refreshes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from turbohtml import Element

from sitemapcrawler.dates import parse_date

QUICK_REFRESH_SECONDS = 10
MAX_RULES_LENGTH = 2_048

_OBEYED_ROBOTS = ("robots", "googlebot")
_VALUED_RULES = "max-snippet|max-image-preview|max-video-preview|unavailable_after"
_ROBOT_NAME = re.compile(rf"(?:^|,)\s*+(?!{_VALUED_RULES})([a-z][\w-]*+)\s*+:")
_RULE_WITH_VALUE = re.compile(r"max-[\w-]{1,40}+\s*+:\s*+[\w-]*+")
_UNAVAILABLE_AFTER = re.compile(r"unavailable_after\s*:\s*((?:[a-z]+,)?[^,;]*)")
# The HTML Standard's "shared declarative refresh steps".
_REFRESH = re.compile(
    r"\s*+(?=[\d.])(\d*+)[\d.]*+(?:\Z|(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(.*))",
    re.ASCII | re.IGNORECASE | re.DOTALL,
)


@dataclass(slots=True)
class RobotsRules:
    """The strictest of all the rules read so far."""

    noindex: str | None = None
    nofollow: bool = False
    unavailable_after: datetime | None = None

    def read_headers(self, values: Iterable[str]) -> None:
        """A robot's name in ``X-Robots-Tag`` holds for the rules after it in that header."""
        for value in values:
            pieces = ["robots", *_ROBOT_NAME.split(value[:MAX_RULES_LENGTH].lower())]
            for robot, rules in zip(pieces[::2], pieces[1::2], strict=True):
                if robot in _OBEYED_ROBOTS:
                    self._read(rules, "X-Robots-Tag")

    def read_metas(self, metas: Iterable[Element]) -> None:
        for meta in metas:
            robot = (meta.attr("name") or "").strip().lower()
            if robot in _OBEYED_ROBOTS:
                self._read((meta.attr("content") or "")[:MAX_RULES_LENGTH].lower(), f"meta {robot}")

    def _read(self, rules: str, source: str) -> None:
        names = set(re.split(r"[\s,;]+", _RULE_WITH_VALUE.sub("", rules)))
        if names & {"noindex", "none"}:
            self.noindex = self.noindex or source
        if names & {"nofollow", "none"}:
            self.nofollow = True
        for text in _UNAVAILABLE_AFTER.findall(rules):
            moment = parse_date(text.upper())
            if moment:
                self.unavailable_after = min(moment, self.unavailable_after or moment)


@dataclass(frozen=True, slots=True)
class Refresh:
    href: str
    """Empty when the page reloads itself."""
    is_quick: bool


def first_refresh(contents: Iterable[str]) -> Refresh | None:
    """A browser acts on the first refresh that it can read."""
    for match in filter(None, map(_REFRESH.match, contents)):
        href = match[2] or ""
        if href.startswith(("'", '"')):
            href = href[1:].partition(href[0])[0]
        return Refresh(href, is_quick=float(match[1] or 0) <= QUICK_REFRESH_SECONDS)
    return None
