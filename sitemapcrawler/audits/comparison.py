"""One pass over the crawled pages beside the sitemaps' entries."""

from collections import Counter
from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import dataclass, replace

from sitemapcrawler.audits.advice import with_advice
from sitemapcrawler.audits.chains import follow
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.freshness import LastmodChecks
from sitemapcrawler.audits.links import broken_links, how_found, with_links
from sitemapcrawler.audits.page_hreflang import check_page_alternates
from sitemapcrawler.audits.verdicts import PageFault, Verdicts
from sitemapcrawler.judge import outcomes
from sitemapcrawler.records.page import FAILED_OUTCOMES, Facts, Outcome, Page, Verdict
from sitemapcrawler.scope import Scope
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.link_graph import LinkGraph
from sitemapcrawler.store.listings import EarlierListing, Listing, Listings
from sitemapcrawler.store.pages import PageDetails, Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.text import counted
from sitemapcrawler.urls import authority

MAX_NOTES = 10

_LIMITS = (outcomes.TOO_DEEP, outcomes.TOO_MANY)


@dataclass(frozen=True)
class Sitemaps:
    """What the comparison needs to know of the files that were read."""

    files: Sequence[str]
    is_complete: bool
    """Whether there is a sitemap, and every file was read to its end."""
    has_entries: bool
    """Whether any was read far enough to tell which pages are missing from it."""
    out_of_scope: Container[str]
    """The entries that are reported as out of their sitemap's scope."""


class Comparison:
    def __init__(
        self,
        run: Run,
        scope: Scope,
        sitemaps: Sitemaps,
        verdicts: Verdicts,
        lastmods: LastmodChecks,
        known: Collection[str],
    ) -> None:
        self._run, self._scope, self._sitemaps = run, scope, sitemaps
        self._verdicts, self._lastmods = verdicts, lastmods
        self._follows_links = run.site.purpose is Purpose.AUDIT
        self._pages = Pages(run)
        self._known = _with_redirect_targets(known, self._pages)
        self._unchecked_known = 0
        self._findings: list[Finding] = []
        self._to_replace: list[tuple[str, Finding]] = []
        self._missing: list[Page] = []
        self._orphans: list[Finding] = []
        self._gone: dict[str, str | None] = {}
        self._listed_and_gone: dict[str, Finding] = {}
        self._unchecked: Counter[str | None] = Counter()
        self._unchecked_hosts = Counter[str]()
        self._past_limits = 0
        self._cut_short: str | None = None

    def findings(self) -> list[Finding]:
        listings = Listings(self._run)
        for batch in self._pages.details():
            span = batch[0].page.url, batch[-1].page.url
            entries, kept = listings.between(*span), listings.kept_between(*span)
            sound = []
            for details in batch:
                url = details.page.url
                if self._compare(details, entries.get(url), kept.get(url)):
                    sound.append(entries[url])
            self._findings += self._bad_alternates([entry for entry in sound if entry.alternates])
            declaring = [details for details in batch if self._declares_alternates(details)]
            if declaring:
                self._findings += check_page_alternates(declaring, self._pages, listings, self._verdicts)
        return [
            *self._findings,
            *with_links(self._run, self._listed_and_gone),
            *self._replacements_and_missing(),
            *self._verdicts.wall.findings(),
            *self._orphans_if_certain(),
            *self._lastmods.findings(),
            *broken_links(self._run, self._gone),
        ]

    def notes(self) -> Iterator[str]:
        start = self._verdicts.start
        if start.response is None:
            yield f"The start page was not requested: {start.page.reason}."
        elif start.response.app_shell:
            yield "The start page has scripts, and no text or links. If JavaScript builds it, add --render."
        for reason, count in self._unchecked.most_common(MAX_NOTES):
            yield f"{counted(count, 'listed URL')} went unchecked: {reason}."
        if self._unchecked_known:
            yield f"{counted(self._unchecked_known, 'URL')} of --known could not be requested."
        for host, count in self._unchecked_hosts.most_common(MAX_NOTES):
            yield f"{counted(count, 'alternate')} went unchecked on another host. Add --host {host}"

    def _compare(self, details: PageDetails, entry: Listing | None, kept: EarlierListing | None) -> bool:
        """Record the page's findings. True if it is listed and can be indexed."""
        page, verdict = details.page, self._verdicts.of(details)
        is_linked = page.depth is not None
        fault = None
        if entry or page.outcome is Outcome.LISTED:
            fault = self._verdicts.fault(details)
        is_sound = fault is None and self._verdicts.covers(page.url) and self._verdicts.was_checked(details)
        if is_linked and page.url in self._scope:
            self._note_if_cut_short(details, verdict)
        if entry is None:
            is_known = page.url in self._known
            if is_known and not self._verdicts.was_checked(details):
                self._unchecked_known += 1
            is_found = is_known or (is_linked and self._follows_links)
            self._compare_unlisted(details, verdict, is_sound and is_found and page.outcome is Outcome.LISTED)
            return False
        if is_sound and details.response:
            self._compare_sound(details, details.response, entry, kept)
        elif fault is None:
            self._unchecked[self._verdicts.why_unchecked(details)] += 1
            if verdict in _LIMITS:
                self._past_limits += 1
                self._cut_short = self._cut_short or f"{page.url} is {verdict.reason}"
        elif self._verdicts.covers(page.url) or entry.loc not in self._sitemaps.out_of_scope:
            self._report(fault, entry)
        return is_sound

    def _note_if_cut_short(self, details: PageDetails, verdict: Verdict) -> None:
        """Remember the first page whose links were not followed, since one may lead to a seeming orphan."""
        page, facts = details.page, details.response
        is_closed_start = page.url == self._scope.start and not (facts and facts.is_page)
        hides_links = (facts and facts.is_outage) or self._verdicts.wall.blocks(facts)
        if not self._cut_short and (verdict in _LIMITS or is_closed_start or hides_links):
            self._cut_short = f"{page.url} had the outcome {verdict.outcome}: {verdict.reason}"

    def _compare_unlisted(self, details: PageDetails, verdict: Verdict, is_wanted: bool) -> None:
        page = details.page
        if is_wanted:
            if self._sitemaps.has_entries:
                self._missing.append(page)
        elif page.url == self._scope.start and verdict.outcome in FAILED_OUTCOMES:
            fault = self._verdicts.fault(details)
            if fault:
                self._findings.append(
                    Finding(fault.code, None, None, page.url, f"This is the start page. {fault.message}")
                )
        elif verdict.outcome is Outcome.NOT_FOUND:
            self._gone[page.url] = verdict.reason

    def _compare_sound(
        self, details: PageDetails, facts: Facts, entry: Listing, kept: EarlierListing | None
    ) -> None:
        if details.page.depth is None and self._follows_links and entry.url in self._scope:
            self._orphans.append(
                self._at(entry, "page-orphan", "No chain of links from the start page reaches it.")
            )
        if facts.needs_cookie:
            message = "Without a cookie, the request is refused or redirected."
            self._findings.append(self._at(entry, "page-needs-cookie", message))
        if facts.is_page:
            self._lastmods.check(self._sitemaps.files[entry.file], entry, kept, facts, details.memory)
        self._count_alternates_elsewhere(facts, entry)
        declared = {each.hreflang.lower(): each.href for each in reversed(facts.alternates)}
        for code, href, line in entry.alternates:
            own = declared.get(code.lower(), href)
            if own != href:
                message = f"For {code} the sitemap names {href} and the page names {own}"
                self._findings.append(replace(self._at(entry, "hreflang-page-mismatch", message), line=line))

    def _count_alternates_elsewhere(self, facts: Facts, entry: Listing) -> None:
        alternates = {href for _, href, _ in entry.alternates}
        alternates.update(each.href for each in facts.declared_alternates if each.href)
        for href in alternates:
            if not self._verdicts.covers(href) and authority(href) != authority(self._scope.root):
                self._unchecked_hosts[authority(href)] += 1

    def _declares_alternates(self, details: PageDetails) -> bool:
        """Search engines read the alternates only of a page that they index."""
        if not (details.response and details.response.declared_alternates):
            return False
        return self._verdicts.fault(details) is None

    def _bad_alternates(self, entries: list[Listing]) -> Iterator[Finding]:
        targets = self._pages.find({href for entry in entries for _, href, _ in entry.alternates})
        faults = {url: self._verdicts.fault(details) for url, details in targets.items()}
        for entry in entries:
            for code, href, line in entry.alternates:
                fault = faults.get(href)
                if fault:
                    message = f"The alternate {href} for {code} cannot be listed. {fault.message}"
                    yield replace(self._at(entry, "hreflang-target-bad", message), line=line)

    def _at(self, entry: Listing, code: str, message: str) -> Finding:
        return Finding(code, self._sitemaps.files[entry.file], entry.line, entry.loc, message)

    def _report(self, fault: PageFault, entry: Listing) -> None:
        finding = self._at(entry, fault.code, fault.message)
        if fault.target:
            self._to_replace.append((entry.url, finding))
        elif fault.code == "page-not-found":
            self._listed_and_gone[entry.url] = finding
        else:
            self._findings.append(finding)

    def _replacements_and_missing(self) -> Iterator[Finding]:
        """A page that a finding already says to list is not also missing."""
        named = set()
        for finding, end in with_advice(self._to_replace, self._pages, self._verdicts):
            named.add(end)
            yield finding
        lack = "No sitemap lists it."
        if not self._sitemaps.is_complete:
            lack = "No sitemap that could be read lists it."
        graph = LinkGraph(self._run)
        for batch in batches((page for page in self._missing if page.url not in named), 500):
            kinds = graph.kinds({page.url: page.linked_from for page in batch if page.linked_from})
            for page in batch:
                if page.url == self._scope.start:
                    source = "It is the start page."
                elif page.linked_from and page.depth is not None:
                    source = how_found(page.linked_from, kinds.get(page.url))
                else:
                    source = "It was given with --known, and the site serves it."
                yield Finding("page-missing", None, None, page.url, f"{lack} {source}")

    def _orphans_if_certain(self) -> list[Finding]:
        if not (self._follows_links and self._cut_short and (self._orphans or self._past_limits)):
            return self._orphans
        doubtful = counted(len(self._orphans) + self._past_limits, "listed page")
        message = f"The crawl did not reach {doubtful} by links, but it was cut short: {self._cut_short}."
        return [Finding("orphans-inconclusive", None, None, self._scope.root, message)]


def _with_redirect_targets(known: Collection[str], pages: Pages) -> set[str]:
    """Analytics count visits to old addresses too, and a sitemap should list the page behind each."""
    return {chain.end.url for batch in batches(known, 500) for chain in follow(pages, batch).values()}
