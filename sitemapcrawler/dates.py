"""Moments in time as pages, headers and sitemaps write them. All are UTC, to the second.

Also the limit that ``--max-time`` sets on a run.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from functools import lru_cache
from time import monotonic

# Near-ISO 8601 dates that templates write: 20201123T17:03:00Z, 2020-9-24, 12:27:14+02:00CET, 07:55:59CDT.
_NEAR_ISO = re.compile(
    r"(?:(\d{4})(\d\d)(\d\d)|(\d{4})([-/.])(\d\d?)\5(\d\d?))"
    r"(?:(?:T|[A-Z]{3,4}|,?\s+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,:]\d+)?)?"
    r"\s*+(?:(?:Z|GMT|UTC)?([+-]\d\d?)(?::?(\d\d))?)?\s*+([A-Z]{1,4})?)?",
    re.ASCII,
)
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


@lru_cache(maxsize=256)
def parse_date(text: str) -> datetime | None:
    """An ISO 8601, RFC 822 or RFC 850 date; None for anything else."""
    for parse in (datetime.fromisoformat, _parse_near_iso, parsedate_to_datetime):
        try:
            return utc(parse(text.strip()))
        except (ValueError, OverflowError):
            continue
    return None


def _parse_near_iso(text: str) -> datetime:
    match = _NEAR_ISO.fullmatch(text)
    if match is None:
        raise ValueError(text)
    if match[1]:
        year, month, day = map(int, match.group(1, 2, 3))
    else:
        year, month, day = map(int, match.group(4, 6, 7))
    hour, minute, second = (int(number or 0) for number in match.group(8, 9, 10))
    hours, minutes, zone = match.group(11, 12, 13)
    if hours:
        offset = timedelta(hours=int(hours), minutes=int(hours[0] + (minutes or "0")))
    elif zone is None or zone in _ZONE_HOURS:
        offset = timedelta(hours=_ZONE_HOURS[zone or "UTC"])
    else:
        raise ValueError(text)
    return datetime(year, month, day, hour, minute, second, tzinfo=timezone(offset))


def w3c(moment: datetime) -> str:
    """``2026-04-23T09:30:15Z``."""
    return utc(moment).isoformat().replace("+00:00", "Z")


class OutOfTimeError(Exception):
    """The block of ``time_limit`` has run for as long as it may."""


_deadline = ContextVar("deadline", default=math.inf)


@contextmanager
def time_limit(length: timedelta | None) -> Iterator[None]:
    """Whatever waits or reads within the block checks this limit, however deep it is called."""
    token = _deadline.set(monotonic() + length.total_seconds() if length else math.inf)
    try:
        yield
    finally:
        _deadline.reset(token)


def seconds_left() -> float:
    return _deadline.get() - monotonic()


def check_time_limit() -> None:
    if seconds_left() <= 0:
        raise OutOfTimeError
