"""Moments in time as pages, headers and sitemaps write them. All are UTC, to the second."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache


def utc(moment: datetime) -> datetime:
    """A moment with no zone is taken as UTC."""
    aware = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return aware.replace(microsecond=0)


def current_time() -> datetime:
    return utc(datetime.now(UTC))


@lru_cache(maxsize=256)
def parse_date(text: str) -> datetime | None:
    """An ISO 8601, RFC 822 or RFC 850 date; None for anything else."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            return utc(parse(text.strip()))
        except (ValueError, OverflowError):
            continue
    return None


def w3c(moment: datetime) -> str:
    """``2026-04-23T09:30:15Z``."""
    return utc(moment).isoformat().replace("+00:00", "Z")
