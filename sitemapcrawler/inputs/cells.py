"""Reading a cell as a date, a priority or a changefreq."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from unicodedata import normalize

from sitemapcrawler.dates import read_date as read_moment
from sitemapcrawler.dates import w3c
from sitemapcrawler.sitemap.entry import ChangeFreq
from sitemapcrawler.sitemap.values import meant_priority

NO_VALUE = frozenset({"", "NULL", "null", "Null", r"\N"})

# What most programs print. It needs no arithmetic, which makes it several times quicker to read.
_UTC_TIME = re.compile(
    r"([12]\d{3}-\d\d-\d\d)(?:[T ]((?!24)\d\d:\d\d:\d\d)(?:\.\d+)?(?:Z|\+00(?::00)?)?)?", re.ASCII
)
_MYSQL_NO_DATE = "0000-00-00"
_UNIX_TIME = re.compile(r"([0-9]{9,10})(?:[0-9]{3}|\.[0-9]+)?")
# A spreadsheet's date that has lost its format: days since the epoch, here from 1982 to 2064.
_SERIAL_DATE = re.compile(r"[345][0-9]{4}(?:[.,][0-9]+)?")
_SERIAL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def read_date(text: str) -> str:
    """In UTC and W3C form, or empty for no value. Raises ValueError if the text is not a date."""
    written = _utc_time(text)
    if written:
        datetime.fromisoformat(written)  # There may be no such day.
        return written
    text = normalize("NFKC", text)
    if text in NO_VALUE or text.startswith(_MYSQL_NO_DATE):
        return ""
    seconds = _UNIX_TIME.fullmatch(text)
    if seconds:
        return w3c(datetime.fromtimestamp(int(seconds[1]), UTC))
    if _SERIAL_DATE.fullmatch(text):
        days = timedelta(days=float(text.replace(",", ".")))
        return w3c(_SERIAL_EPOCH + timedelta(seconds=round(days.total_seconds())))
    return w3c(read_moment(text))


def _utc_time(text: str) -> str | None:
    if len(text) == 20 and text[4::3] == "--T::Z" and text[11:13] != "24" and text.isascii():
        return text
    match = _UTC_TIME.fullmatch(text)
    return match and f"{match[1]}T{match[2] or '00:00:00'}Z"


@lru_cache(maxsize=1024)
def read_hints(changefreq: str, priority: str) -> tuple[ChangeFreq | None, float | None]:
    """Each is None if it is missing or invalid. A file has few distinct pairs, so they are read as one."""
    often, weight = None, None
    with suppress(ValueError):
        often = ChangeFreq(normalize("NFKC", changefreq).lower().rstrip("."))
    number = meant_priority(priority)
    if number:
        weight = float(number)
    return often, weight
