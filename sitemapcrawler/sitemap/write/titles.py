"""Page titles as the HTML sitemap shows, sorts and indexes them."""

import re
from collections import Counter
from math import ceil
from unicodedata import normalize

from sitemapcrawler.text import shortened

MAX_TITLE_LENGTH = 200
MIN_TITLES_WITH_NAME = 3

_MAX_CANDIDATES = 20_000
_SEPARATOR = re.compile(r" (?:[-|/>~–—·•«»‹›]|::|--) |: |[|｜]")
_UNSHOWABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_DIGITS = re.compile("[0-9]+")
_ACCENTS = re.compile("[\u0300-\u036f]")


MIN_LINKS_FOR_INDEX = 60
MAX_INITIALS = 64
MAX_GUIDE_TITLES = 30
MIN_LINKS_PER_GUIDE_TITLE = 25
GUIDE_TITLE_LENGTH = 24


def readable(text: str) -> str:
    return " ".join(_UNSHOWABLE.sub("", text).split())


def sort_key(title: str) -> str:
    """As people sort: without regard to case, accents or opening quotes, and with 2 before 10."""
    plain = _ACCENTS.sub("", normalize("NFKD", title)).casefold().lstrip("\"'“‘„«¿¡([")
    return _DIGITS.sub(lambda digits: digits[0].zfill(8), plain)


class SiteName:
    """Finds the site's name: what most titles begin or end with, beyond a separator."""

    def __init__(self) -> None:
        self._titles = 0
        self._prefixes: Counter[str] = Counter()
        self._suffixes: Counter[str] = Counter()

    def learn(self, title: str) -> None:
        self._titles += 1
        for separator in _SEPARATOR.finditer(title):
            self._prefixes[title[: separator.start()]] += 1
            self._suffixes[title[separator.end() :]] += 1
        for candidates in (self._prefixes, self._suffixes):
            # Most candidates occur once. What half of all titles have survives every clearing.
            if len(candidates) > _MAX_CANDIDATES:
                commonest = dict(candidates.most_common(100))
                candidates.clear()
                candidates.update(commonest)

    def remove_from(self, title: str) -> str:
        """Call this once every title is learned. A title that is only the name stays."""
        start, end = 0, len(title)
        for separator in _SEPARATOR.finditer(title):
            if self._is_common(self._suffixes[title[separator.end() :]]):
                end = separator.start()
                break
            if self._is_common(self._prefixes[title[: separator.start()]]):
                start = separator.end()
        return title[start:end].strip() or title

    def _is_common(self, count: int) -> bool:
        return count >= MIN_TITLES_WITH_NAME and 2 * count > self._titles


class SectionIndex:
    """Takes a section's titles in order, and gives the headings that divide it.

    These are initials where they help. Where most titles begin alike, or in a script with thousands of
    characters, they are titles at even steps, like the guide words of a dictionary.
    """

    def __init__(self, link_count: int) -> None:
        self._link_count = link_count
        self._step = max(MIN_LINKS_PER_GUIDE_TITLE, ceil(link_count / MAX_GUIDE_TITLES))
        self._initial_counts: Counter[str] = Counter()
        self._initials: dict[int, str] = {}
        self._guide_titles: dict[int, str] = {}
        self._added = 0

    def add(self, position: int, title: str, sort_key: str) -> None:
        initial = _initial(sort_key)
        if initial not in self._initial_counts:
            self._initials[position] = initial
        self._initial_counts[initial] += 1
        if self._added % self._step == 0:
            self._guide_titles[position] = shortened(title, GUIDE_TITLE_LENGTH)
        self._added += 1

    def headings(self) -> dict[int, str]:
        """Each by the position of its first link."""
        if self._link_count < MIN_LINKS_FOR_INDEX:
            return {}
        if len(self._initials) > MAX_INITIALS or 2 * max(self._initial_counts.values()) > self._link_count:
            return self._guide_titles
        return self._initials


def _initial(sort_key: str) -> str:
    if sort_key[:1].isalpha():
        return sort_key[0].upper()
    return "#"
