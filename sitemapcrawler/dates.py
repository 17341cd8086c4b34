"""Moments in time as pages, headers, sitemaps and people write them. All are UTC, to the second.

Also the limit that ``--max-time`` sets on a run.
"""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from time import monotonic
from unicodedata import normalize

MAX_DATE_LENGTH = 80

# All of an RFC 822 date, whose American zones have one meaning.
_RFC_822 = re.compile(
    r"(?:\w{3,9}, [^:]*|\d\d? [A-Za-z]{3,9} \d{4} \d\d?):[0-9:]* (?:GMT|UTC?|[ECMP][SD]T|[+-][0-9]{4})"
)
# Six digits are three numbers of two, in any order.
_YEAR_FIRST = re.compile(r"[0-9]{4}(?![0-9]{2}\b)")
_NOISE = re.compile(
    # dateutil reads GMT+2 as POSIX does, two hours west. Spreadsheets and JavaScript mean east.
    r"(?<![A-Za-z])(?:GMT|UTC|Z)(?=[+-])|\([^()]*\)$"
    # Templates put a zone's name after its offset or in place of the T, and a colon before milliseconds.
    r"|(?<=[+-]\d\d:\d\d) ?[A-Z]{1,4}$|(?<=[+-]\d{4}) ?[A-Z]{1,4}$|(?<=\d)[A-Z]{3,4}(?=\d\d?:)"
    r"|(?<=:\d\d:\d\d):\d+"
)
# A part that the text lacks is taken from the default, so two defaults show it.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001
# The zone names of RFC 822, and others with only one meaning. BST, CST and IST have several.
_ZONE_HOURS = {
    "Z": 0,
    "UT": 0,
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "MEZ": 1,
    "MESZ": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}


def utc(moment: datetime) -> datetime:
    """A moment with no zone is taken as UTC."""
    if moment.tzinfo:
        aware = moment.astimezone(UTC)
    else:
        aware = moment.replace(tzinfo=UTC)
    return aware.replace(microsecond=0)


def current_time() -> datetime:
    return utc(datetime.now(UTC))


class AmbiguousDateError(ValueError):
    def __init__(self, readings: Iterable[datetime]) -> None:
        super().__init__(" or ".join(reading.date().isoformat() for reading in sorted(readings)))


def parse_date(text: str) -> datetime | None:
    """None unless the text is a whole date with one meaning: 03/04/2020 has two."""
    try:
        return read_date(text)
    except ValueError:
        return None


def read_date(text: str) -> datetime:
    """The same, but it raises ValueError, or AmbiguousDateError with the meanings."""
    readings = _readings(normalize("NFKC", text).strip()) if len(text) <= MAX_DATE_LENGTH else ()
    if len(readings) > 1:
        raise AmbiguousDateError(readings)
    if not readings:
        raise ValueError(text)
    return readings[0]


@lru_cache(maxsize=16_384)
def _readings(text: str) -> tuple[datetime, ...]:
    """What the text means: by a standard, or else with the month, the day and the year first."""
    if not text:
        return ()
    parse_standard = parsedate_to_datetime if _RFC_822.fullmatch(text) else datetime.fromisoformat
    with suppress(ValueError, OverflowError):
        return (utc(parse_standard(text)),)
    from dateutil import parser  # It is slow, and most dates are standard.

    text = _NOISE.sub(" ", text)
    orders = [(False, False), (True, False), (False, True)]
    if _YEAR_FIRST.match(text):
        orders = [(False, True)]
    readings = set()
    for day_first, year_first in orders:
        with suppress(ValueError, ArithmeticError):
            one, other = (
                parser.parse(text, default=default, dayfirst=day_first, yearfirst=year_first, tzinfos=_zone)
                for default in _DEFAULTS
            )
            if one == other:
                readings.add(utc(one))
    return tuple(readings)


def _zone(name: str | None, offset: int | None) -> int:
    if offset is not None or name is None:
        return offset or 0
    if name not in _ZONE_HOURS:
        raise ValueError(name)
    return _ZONE_HOURS[name] * 3600


def w3c(moment: datetime) -> str:
    """``2026-04-23T09:30:15Z``."""
    return utc(moment).isoformat().replace("+00:00", "Z")


class OutOfTimeError(Exception):
    """The block of ``time_limit`` has run for as long as it may."""


_deadline = ContextVar("deadline", default=math.inf)


@contextmanager
def time_limit(length: timedelta | None) -> Iterator[None]:
    """Whatever waits or reads within the block checks this limit, however deep it is called."""
    token = _deadline.set(math.inf if length is None else monotonic() + length.total_seconds())
    try:
        yield
    finally:
        _deadline.reset(token)


def seconds_left() -> float:
    return _deadline.get() - monotonic()


def check_time_limit() -> None:
    if seconds_left() <= 0:
        raise OutOfTimeError
