"""The values of an entry: what the protocol accepts, and what a value that it rejects was meant to be."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from unicodedata import normalize

from sitemapcrawler import urls
from sitemapcrawler.dates import read_date, utc, w3c
from sitemapcrawler.sitemap.entry import ChangeFreq

CHANGEFREQS = frozenset(word.value for word in ChangeFreq)
DAY_LENGTH = len("2026-04-23")
EARLIEST_LASTMOD = "1970"
"""A program that has no date writes 0001-01-01 or 1969-12-31. W3C datetimes compare with this as text."""

_W3C_TIME = r"T(?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d+|)|)(?:Z|[+-](?:(?:0\d|1[0-3]):[0-5]\d|14:00))"
_W3C_DATE = re.compile(rf"\d\d\d\d(?:-\d\d(?:-\d\d(?:{_W3C_TIME}|)|)|)", re.ASCII)
_TO_THE_MINUTE = re.compile(r"(?<=T\d\d:\d\d)(?=[Z+-])")
_DECIMAL = re.compile(r"\+?(?:\d++\.?\d*|\.\d+)", re.ASCII)
_SCHEME = re.compile(r"(?i)[a-z][a-z0-9+-]*+:(?!\d+(?:/|$))")
_WEB_SCHEME = re.compile(r"(?i)https?://[^/]")
_DAY_WITH_ZONE = re.compile(r"(\d{4}-\d\d-\d\d)(?:Z|[+-]\d\d:\d\d)")


def web_url(text: str) -> str | None:
    """The normalised URL, if the text has an http(s) scheme and a host. A browser would ask for less."""
    return urls.absolute(text) if _WEB_SCHEME.match(text) else None


def is_relative(text: str) -> bool:
    return not _SCHEME.match(text)


def meant_url(text: str, base: str | None) -> str | None:
    """The normalised URL, resolved against ``base``. A start like ``www.example.com/`` is a host."""
    if base and not text.startswith(("/", "https://")) and _bare_host(urls.origin(base)).match(text):
        text = f"//{text}"
    return urls.absolute(text, base) if text else None


@lru_cache(maxsize=16)
def _bare_host(origin: str) -> re.Pattern[str]:
    host = re.escape(urls.host(f"{origin}/").removeprefix("www."))
    return re.compile(rf"(?i)www\.[\w-]+\.|{host}(?:[:/?]|$)")


def w3c_moment(text: str) -> datetime | None:
    """When a W3C datetime starts; None for any other text."""
    if not _W3C_DATE.fullmatch(text):
        return None
    try:
        if len(text) <= DAY_LENGTH:
            return datetime.fromisoformat(f"{text}-01-01"[:DAY_LENGTH] + "T00:00Z")
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo is UTC and not moment.microsecond else utc(moment)
    except (ValueError, OverflowError):
        return None


def is_older(date: str, other: str) -> bool:
    """Whether one W3C datetime is before another, at the coarser precision of the two."""
    start, other_start = w3c_moment(date), w3c_moment(other)
    if not (start and other_start):
        return False
    if (length := min(len(date), len(other))) <= DAY_LENGTH:
        # A day has no zone, so it must be earlier both in the other's zone and in UTC.
        return date[:length] < other[:length] and w3c(start)[:length] < w3c(other_start)[:length]
    return other_start - start >= timedelta(seconds=60 if _TO_THE_MINUTE.search(date) else 1)


def schema_date(text: str) -> str | None:
    """The date in a form that both the protocol and its schema take; None if it has no single reading."""
    if w3c_moment(text):
        return f"{text}-01-01"[:DAY_LENGTH] if len(text) < DAY_LENGTH else _TO_THE_MINUTE.sub(":00", text)
    if day := _DAY_WITH_ZONE.fullmatch(text):
        text = day[1]
    try:
        written = w3c(read_date(text))
    except ValueError:
        return None
    if ":" in text:
        return written
    return written.removesuffix("T00:00:00Z")


def meant_changefreq(text: str) -> ChangeFreq | None:
    """``daily`` for ``Daily.``; None if it is no word of the protocol."""
    word = normalize("NFKC", text).lower().rstrip(".")
    return ChangeFreq(word) if word in CHANGEFREQS else None


def is_decimal(text: str, most: float) -> bool:
    return bool(_DECIMAL.fullmatch(text)) and float(text) <= most


@lru_cache(maxsize=256)
def is_priority(text: str) -> bool:
    return is_decimal(text, 1.0)


def meant_priority(text: str) -> str | None:
    """``0.8`` for ``0,8``, ``80%`` or ``8e-1``; None if it is not a number from 0 to 1."""
    text = normalize("NFKC", text).replace(",", ".")
    if is_priority(text):
        return text
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        return None
    if text.endswith("%"):
        number /= 100
    text = f"{number:f}".rstrip("0").removesuffix(".")
    return text if is_priority(text) else None
