"""The checks on a listed lastmod: against the page's own date, and against the last audit."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.listed import Sitemaps
from sitemapcrawler.dates import w3c
from sitemapcrawler.judge.lastmod import build_time, declared_lastmod
from sitemapcrawler.records.page import Facts, LastmodSource
from sitemapcrawler.records.visit import PageState
from sitemapcrawler.sitemap.values import is_older, w3c_moment
from sitemapcrawler.store.findings import last_audited
from sitemapcrawler.store.listings import EarlierListing, Listing
from sitemapcrawler.store.runs import Run

TOLERANCE = timedelta(days=1)


_Claim = tuple[str, str, datetime | None]
"""A finding's code and message, and the date of the page that it rests on, if any."""


class LastmodChecks:
    def __init__(self, run: Run, sitemaps: Sitemaps, earlier: Iterable[Finding]) -> None:
        self._now, self._sitemaps, self._last_audit = run.now, sitemaps, last_audited(run.site)
        self._were_stale = {finding.url for finding in earlier if finding.code == "lastmod-stale"}
        self._claims: list[tuple[Listing, list[_Claim]]] = []
        self._pages = 0
        self._declared_dates: Counter[datetime] = Counter()
        self._header_dates: Counter[datetime] = Counter()

    def check(self, entry: Listing, kept: EarlierListing | None, facts: Facts, memory: PageState) -> None:
        lastmod = entry.lastmod
        if not lastmod:
            return
        declared, header = declared_lastmod(facts, self._now)[0], None
        self._pages += 1
        if declared:
            self._declared_dates[declared] += 1
        elif memory.true_lastmod and memory.true_source is LastmodSource.HEADER:
            # The remembered header, since today's may have moved with a deploy that changed nothing.
            header = memory.true_lastmod
            self._header_dates[header] += 1
        if declared and memory.distrusts_declared:
            declared = memory.true_lastmod if memory.true_source is LastmodSource.DECLARED else None

        claims: list[_Claim] = []
        if declared and is_older(lastmod, w3c(declared - TOLERANCE)):
            message = f"lastmod is {lastmod}, and the page says that it changed on {w3c(declared)}."
            claims.append(("lastmod-stale", message, declared))
        since, changed_at = (kept and kept.visited_at) or self._last_audit, memory.changed_at
        if since and changed_at and (changed_at > since or changed_at == self._now):
            if is_older(lastmod, w3c(since)):
                message = f"lastmod is {lastmod}, and the content has changed since the audit of {w3c(since)}"
                words = f": {memory.changed_words}" if memory.changed_words else ""
                claims.append(("lastmod-stale", f"{message}{words}.", None))
        elif kept and kept.lastmod == lastmod:
            if entry.loc in self._were_stale and changed_at and is_older(lastmod, w3c(changed_at)):
                claims.append(
                    ("lastmod-stale", f"lastmod is still {lastmod}, and the content has changed.", None)
                )
        elif kept and _is_churn(lastmod, kept, memory, declared or header):
            message = f"lastmod moved from {kept.lastmod} to {lastmod}, and the main content is the same."
            claims.append(("lastmod-churn", message, None))
        if header and is_older(lastmod, w3c(header - TOLERANCE)):
            message = f"lastmod is {lastmod}, and the page's Last-Modified is {w3c(header)}."
            claims.append(("lastmod-stale", message, header))
        if claims:
            self._claims.append((entry, claims))

    def findings(self) -> Iterator[Finding]:
        """An entry's first claim that holds. A date that most pages share is a build's time."""
        builds = [
            build_time(map(datetime.timestamp, dates.elements()), self._pages)
            for dates in (self._declared_dates, self._header_dates)
        ]
        for entry, claims in self._claims:
            for code, message, date in claims:
                if not any(date and build and date in build for build in builds):
                    yield self._sitemaps.finding(code, entry, message, line=entry.lastmod_line)
                    break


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
