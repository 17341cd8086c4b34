"""What a search engine would make of a crawled URL, whatever the crawl's own options left out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from sitemapcrawler import urls
from sitemapcrawler.audits.files.check import GOOGLEBOT
from sitemapcrawler.audits.site.walls import BotWall
from sitemapcrawler.judge.outcomes import OutcomeRules, in_words
from sitemapcrawler.records.page import FAILED_OUTCOMES, Facts, Outcome, StandIn, Verdict
from sitemapcrawler.robots import Robots
from sitemapcrawler.runs.job import Job
from sitemapcrawler.scope import Scope
from sitemapcrawler.store.listings import Listings
from sitemapcrawler.store.pages import PageDetails, Pages
from sitemapcrawler.store.runs import Location, Run
from sitemapcrawler.store.sites import Purpose

DEAD_ENDS = ("page-not-found", "page-error", "page-unreachable", "page-soft-404", "page-redirect")
"""The faults that make a chain's last URL a dead end. A redirect there is one with no target."""

FAULT_CODES = {
    Outcome.NOT_FOUND: "page-not-found",
    Outcome.HTTP_ERROR: "page-error",
    Outcome.UNREACHABLE: "page-unreachable",
    Outcome.NOINDEX: "page-noindex",
    Outcome.REDIRECT: "page-redirect",
    Outcome.CANONICAL_ELSEWHERE: "page-not-canonical",
    Outcome.DUPLICATE: "page-duplicate",
    Outcome.NOT_A_PAGE: "page-type",
}

_HIDDEN = (Outcome.EXCLUDED, Outcome.TRAP, Outcome.OVER_LIMIT)
# Search engines index these, though a crawl lists only HTML and PDF.
_DOCUMENTS = (
    *("text/plain", "text/csv", "text/rtf", "application/rtf", "application/postscript", "application/epub"),
    *("application/msword", "application/vnd.ms-excel", "application/vnd.ms-powerpoint"),
    *("application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."),
)


@dataclass(frozen=True, slots=True)
class PageFault:
    code: str
    message: str
    target: str | None = None


class Verdicts:
    def __init__(self, run: Run, location: Location, job: Job, file_facts: Mapping[str, Facts]) -> None:
        self.run, self.scope, self.options = run, location.scope, job.options
        self.pages, self.listings = Pages(run), Listings(run)
        other_hosts = {name: Robots(text.encode(), GOOGLEBOT) for name, text in job.other_hosts}
        robots = Robots(b"" if "robots" in job.options.ignore else location.robots or b"", GOOGLEBOT)
        options = job.options.but(include=(), archives="list")
        self._rules = OutcomeRules(self.scope, robots, options, run.now, other_hosts)
        self.covers = self._rules.covers
        self.start = self.pages.find([self.scope.start])[self.scope.start]
        self.wall = BotWall(self.pages, self.start.response, file_facts)
        self._kept_by_crawl = _kept_by_crawl(run)

    def was_checked(self, details: PageDetails) -> bool:
        facts = details.response
        if facts is None or self.wall.blocks(facts):
            return False
        # Of a twin of the site, only a redirect is kept.
        return self.covers(details.page.url) or facts.redirect is not None

    def why_unchecked(self, details: PageDetails | None) -> str | None:
        if details is None:
            return "a spot check requests only listed URLs"
        if self.was_checked(details):
            return None
        if not self.covers(details.page.url):
            return f"{details.page.reason}, and not on a --host"
        return details.page.reason

    def of(self, details: PageDetails) -> Verdict:
        page = details.page
        if details.response and self._rules.is_on_other_host(page.url):
            its_host = Scope.around(f"{urls.origin(page.url)}/")
            return replace(self._rules, scope=its_host).by_response(page.url, details.response)
        if details.response and (details.failure or page.outcome in _HIDDEN):
            return self._rules.by_response(page.url, details.response)
        return Verdict(page.outcome, page.reason, page.target)

    def fault(self, details: PageDetails | None) -> PageFault | None:
        """The one thing that keeps the URL out of an index; None also if it was never seen."""
        if details and self.covers(url := details.page.url):
            robots = self._rules.robots if url in self.scope else self._rules.other_hosts[urls.authority(url)]
            if rule := robots.blocking_rule(self.scope.source_url(url)):
                return PageFault("page-blocked", f"For Googlebot, robots.txt says {rule}")
        return self.answer_fault(details)

    def answer_fault(self, details: PageDetails | None) -> PageFault | None:
        """Like ``fault``, but by the response alone, without robots.txt."""
        if details is None or details.response is None or self.wall.blocks(details.response):
            return None
        facts, verdict = details.response, self.of(details)
        if verdict.outcome is Outcome.NOT_A_PAGE and (facts.media_type or "").startswith(_DOCUMENTS):
            return None
        if facts.stand_in is StandIn.SOFT_404:
            return PageFault("page-soft-404", "It has the content that the site gives for a made-up address.")
        if facts.stand_in:
            return PageFault("page-error", f"It answers with {verdict.reason}.")
        if verdict.outcome not in FAULT_CODES:
            return None
        if details.page.url in self._kept_by_crawl and verdict.outcome not in FAILED_OUTCOMES:
            return PageFault("page-error", "It answers with what the last crawl found to be a passing fault.")
        return PageFault(FAULT_CODES[verdict.outcome], f"It {in_words(verdict)}.", verdict.target)


def _kept_by_crawl(audit: Run) -> set[str]:
    """The listed pages that gave the site's last crawl a stand-in. A first audit has no other way to know."""
    site = audit.site.beside(Purpose.CRAWL)
    crawl = site and Run.baseline(site)
    if crawl and abs(audit.now - crawl.now) <= timedelta(days=1):
        return {page.url for page in Pages(crawl).all(Outcome.LISTED) if page.reason}
    return set()
