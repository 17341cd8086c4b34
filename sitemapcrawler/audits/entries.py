"""The checks on ``loc``, ``lastmod``, ``changefreq`` and ``priority``, in an entry and across a file."""

import re
from datetime import datetime, timedelta

from sitemapcrawler import urls
from sitemapcrawler.audits.finding import FileFindings
from sitemapcrawler.sitemap.limits import MAX_URLS_PER_FILE
from sitemapcrawler.sitemap.read.records import Record, quoted
from sitemapcrawler.sitemap.values import (
    CHANGEFREQS,
    EARLIEST_LASTMOD,
    is_priority,
    is_relative,
    schema_date,
    w3c_moment,
    web_url,
)

FUTURE_ALLOWANCE = timedelta(days=1)
MIN_UNIFORM_ENTRIES = 20
MAX_DATE_HINTS = 1_000
"""In a file. Reading a loose date takes many times as long as checking an entry."""

_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9\-._~!$&'()*+,;=:@/?#%]|%(?![0-9A-Fa-f]{2})")
_IPV6_HOST = re.compile(r"^\w+://\[[0-9A-Fa-f:.]+]")
_DOUBLE_ESCAPE = re.compile(r"&amp;|%25[0-9A-Fa-f]{2}")


def check_location(record: Record, findings: FileFindings) -> str | None:
    """The entry's normalised URL, if search engines can use it."""
    loc = record.loc
    if loc and len(loc) <= urls.MAX_URL_LENGTH and urls.is_normal(loc):
        return loc

    def add(code: str, message: str) -> None:
        findings.add(code, record.line_of("loc"), loc, message)

    if not loc:
        add("loc-missing", "The entry has no loc." if loc is None else "The loc is empty.")
        return None
    if is_relative(loc):
        add("loc-relative", "The location has no scheme and host.")
        return None
    url = web_url(loc)
    if not url:
        add("loc-invalid", "The location is not a valid http(s) URL.")
        return None
    length = max(len(loc), len(url))
    if length > urls.MAX_URL_LENGTH:
        add("loc-too-long", f"The location has {length:,} characters.")
        return None
    character = _NEEDS_ESCAPE.search(_IPV6_HOST.sub("", loc))
    if character:
        what = "A space" if character[0] == " " else f"The character {quoted(character[0])}"
        add("loc-unescaped", f"{what} needs an escape: {url}")
    twice = _DOUBLE_ESCAPE.search(loc)
    if twice:
        add("loc-double-escaped", f"{quoted(twice[0].replace('&', '&amp;'))} is escaped twice.")
    if "#" in loc:
        add("loc-fragment", f"The location ends in {quoted(loc[loc.index('#') :])}.")
    clean = urls.without_tracking(url)
    if clean != url:
        add("loc-tracking", f"Without its tracking or session parameters it is {clean}")
    return url


class ValueChecks:
    """For one file."""

    def __init__(self, findings: FileFindings, now: datetime) -> None:
        self.newest: str | None = None
        """The latest lastmod that is valid and not in the future, as written."""
        self._newest_moment: datetime | None = None
        self._findings, self._horizon = findings, now + FUTURE_ALLOWANCE
        self._entries = 0
        self._good_dates: dict[str, datetime] = {}
        """Those that have been checked. The entries of a large file share their dates."""
        # Only whether there is more than one matters, so these stop growing at two.
        self._moments: set[datetime | None] = set()
        self._priorities: set[float | None] = set()

    def check(self, record: Record) -> datetime | None:
        """The entry's lastmod, if it is valid."""
        moment = None
        if record.lastmod is not None:
            moment = self._good_dates.get(record.lastmod) or self._lastmod(record, record.lastmod)
        changefreq, priority = record.changefreq, record.priority
        if changefreq is not None and changefreq not in CHANGEFREQS:
            self._add("changefreq-invalid", record, f"{quoted(changefreq)} is not a valid changefreq.")
        if priority is not None and not is_priority(priority):
            self._add("priority-invalid", record, f"{quoted(priority)} is not a number from 0.0 to 1.0.")
            priority = None
        self._entries += 1
        if len(self._moments) < 2:
            self._moments.add(moment)
        if len(self._priorities) < 2:
            self._priorities.add(float(priority) if priority else None)
        return moment

    def check_variety(self) -> None:
        if self._entries < MIN_UNIFORM_ENTRIES:
            return
        if len(self._moments) == 1 and None not in self._moments:
            self._add_uniform("lastmod", self.newest or next(iter(self._moments)))
        if len(self._priorities) == 1 and None not in self._priorities:
            self._add_uniform("priority", next(iter(self._priorities)))

    def _add_uniform(self, name: str, value: object) -> None:
        message = f"All {self._entries:,} entries have the {name} {value}."
        self._findings.add(f"{name}-uniform", None, None, message)

    def _lastmod(self, record: Record, text: str) -> datetime | None:
        moment = w3c_moment(text)
        if moment is None:
            message = f"{quoted(text)} is not a W3C datetime"
            if len(self._findings) < MAX_DATE_HINTS:
                meant = schema_date(text)
                if meant:
                    message += f"; write {meant}"
            self._add("lastmod-invalid", record, f"{message}.")
        elif text < EARLIEST_LASTMOD:
            self._add("lastmod-invalid", record, f"{quoted(text)} is before 1970. Leave out an unknown date.")
            return None
        elif moment > self._horizon:
            self._add("lastmod-future", record, f"{quoted(text)} is in the future.")
        else:
            if self._entries < MAX_URLS_PER_FILE:
                self._good_dates[text] = moment
            if self._newest_moment is None or moment > self._newest_moment:
                self.newest, self._newest_moment = text, moment
        return moment

    def _add(self, code: str, record: Record, message: str) -> None:
        self._findings.add(code, record.line_of(code.partition("-")[0]), record.loc, message)
