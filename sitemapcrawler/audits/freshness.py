"""The checks on a listed lastmod: against the page's own date, and against the last audit."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.dates import w3c
from sitemapcrawler.judge.lastmod import build_time, declared_lastmod
from sitemapcrawler.records.page import Facts, LastmodSource
from sitemapcrawler.records.visit import PageState
from sitemapcrawler.sitemap.values import is_older, w3c_moment
from sitemapcrawler.store.listings import EarlierListing, Listing

TOLERANCE = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class _Stale:
    """A finding that depends on a date of the page. It is dropped if that date is a build's time."""

    date: datetime
    finding: Finding
    otherwise: Finding | None = None


class LastmodChecks:
    def __init__(self, now: datetime, last_audit: datetime | None, were_stale: Container[str | None]) -> None:
        self._now, self._last_audit, self._were_stale = now, last_audit, were_stale
        self._findings: list[Finding] = []
        self._stale: list[_Stale] = []
        self._pages = 0
        self._declared_dates: Counter[datetime] = Counter()
        self._header_dates: Counter[datetime] = Counter()

    def check(
        self, file: str, entry: Listing, kept: EarlierListing | None, facts: Facts, memory: PageState
    ) -> None:
        lastmod = entry.lastmod
        if not lastmod:
            return

        def finding(code: str, message: str) -> Finding:
            return Finding(code, file, entry.lastmod_line, entry.loc, message)

        declared = declared_lastmod(facts, self._now)[0]
        header = None
        self._pages += 1
        if declared:
            self._declared_dates[declared] += 1
        elif memory.true_lastmod and memory.true_source is LastmodSource.HEADER:
            # The remembered header, since today's may have moved with a deploy that changed nothing.
            header = memory.true_lastmod
            self._header_dates[header] += 1
        if declared and memory.distrusts_declared:
            declared = memory.true_lastmod if memory.true_source is LastmodSource.DECLARED else None

        since = (kept and kept.visited_at) or self._last_audit
        has_changed = bool(
            since and memory.changed_at and (memory.changed_at > since or memory.changed_at == self._now)
        )
        by_content = None
        if since and has_changed and is_older(lastmod, w3c(since)):
            message = f"lastmod is {lastmod}, and the content has changed since the audit of {w3c(since)}"
            words = f": {memory.changed_words}" if memory.changed_words else ""
            by_content = finding("lastmod-stale", f"{message}{words}.")
        elif (
            entry.loc in self._were_stale and kept and kept.lastmod == lastmod and _is_behind(lastmod, memory)
        ):
            by_content = finding("lastmod-stale", f"lastmod is still {lastmod}, and the content has changed.")
        elif kept and not has_changed and _is_churn(lastmod, kept, memory, declared or header):
            message = f"lastmod moved from {kept.lastmod} to {lastmod}, and the main content is the same."
            by_content = finding("lastmod-churn", message)

        if declared and is_older(lastmod, w3c(declared - TOLERANCE)):
            message = f"lastmod is {lastmod}, and the page says that it changed on {w3c(declared)}."
            self._stale.append(_Stale(declared, finding("lastmod-stale", message), by_content))
        elif by_content:
            self._findings.append(by_content)
        elif header and is_older(lastmod, w3c(header - TOLERANCE)):
            message = f"lastmod is {lastmod}, and the page's Last-Modified is {w3c(header)}."
            self._stale.append(_Stale(header, finding("lastmod-stale", message)))

    def findings(self) -> Iterator[Finding]:
        """A date that most pages share is a build's time, and not a date of any one page."""
        builds = [
            build_time(map(datetime.timestamp, dates.elements()), self._pages)
            for dates in (self._declared_dates, self._header_dates)
        ]
        yield from self._findings
        for stale in self._stale:
            if not any(build and stale.date in build for build in builds):
                yield stale.finding
            elif stale.otherwise:
                yield stale.otherwise


def _is_behind(lastmod: str, memory: PageState) -> bool:
    return memory.changed_at is not None and is_older(lastmod, w3c(memory.changed_at))


def _is_churn(lastmod: str, kept: EarlierListing, memory: PageState, own_date: datetime | None) -> bool:
    if not (kept.lastmod and kept.visited_at) or kept.content_key != memory.content_key:
        return False
    # Catching up with a change that the last audit knew of is the fix for lastmod-stale.
    known_change = max(filter(None, (own_date, memory.changed_at)), default=None)
    is_correction = (
        known_change is not None
        and is_older(kept.lastmod, w3c(known_change))
        and (w3c_moment(lastmod) or kept.visited_at) <= kept.visited_at
    )
    return not is_correction and (is_older(kept.lastmod, lastmod) or is_older(lastmod, kept.lastmod))
