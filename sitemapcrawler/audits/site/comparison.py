"""One pass over the crawled pages beside the sitemaps' entries."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from sitemapcrawler import urls
from sitemapcrawler.audits.files.check import Sitemaps
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.site.chains import follow, with_advice
from sitemapcrawler.audits.site.links import broken_links, with_links, with_origins
from sitemapcrawler.audits.site.listed import AlternateChecks, ContentChecks, LastmodChecks, broken_media
from sitemapcrawler.audits.site.verdicts import PageFault, Verdicts
from sitemapcrawler.judge import outcomes
from sitemapcrawler.publish.guard import is_large_loss
from sitemapcrawler.records.page import FAILED_OUTCOMES, Facts, Outcome, Page, Verdict
from sitemapcrawler.records.tables import Listing
from sitemapcrawler.store.listings import EarlierListing
from sitemapcrawler.store.pages import PageDetails
from sitemapcrawler.text import counted

MAX_NOTES = 10

_LIMITS = (outcomes.TOO_DEEP, outcomes.TOO_MANY)
_SPOT_CHECK = "No link was followed, so links, unlinked or unlisted pages and soft 404s went unchecked."
_NONE_READ = "No sitemap could be read, so no page is reported as unlisted."
_UNREAD = (
    "A sitemap was not read whole, so a page reported as unlisted may be in it, and no loss is measured."
)


class Comparison:
    def __init__(self, sitemaps: Sitemaps, verdicts: Verdicts, earlier: Sequence[Finding]) -> None:
        self._sitemaps, self._verdicts = sitemaps, verdicts
        self._run, self._scope = verdicts.run, verdicts.scope
        self._lastmods = LastmodChecks(verdicts.run, sitemaps, earlier)
        self._content = ContentChecks(sitemaps, verdicts)
        self._alternates = AlternateChecks(sitemaps, verdicts)
        self._follows_links = not verdicts.options.is_spot_check
        # Whether any sitemap was read far enough to tell which pages are missing from it.
        self._has_entries = sitemaps.is_complete or sitemaps.entries > 0
        strays = (finding for finding in sitemaps.findings if finding.code == "loc-out-of-scope")
        self._out_of_scope = {urls.absolute(finding.url or "") for finding in strays}
        self._known: set[str] = set()
        self._unchecked_known = self._past_limits = 0
        self._unchecked: Counter[str | None] = Counter()
        self._findings: list[Finding] = []
        self._to_replace: dict[str, Finding] = {}
        self._listed_and_gone: dict[str, Finding] = {}
        self._missing: list[Page] = []
        self._orphans: list[Finding] = []
        self._failed: dict[str, Verdict] = {}
        self.cut_short: str | None = None
        """Of the first page whose links were not followed, since one may lead to a seeming orphan."""

    def findings(self, known: Collection[str]) -> list[Finding]:
        pages, listings = self._verdicts.pages, self._verdicts.listings
        # Analytics count visits to old addresses too, and a sitemap should list the page behind each.
        self._known = {chain.end.url for chain in follow(pages, known)}
        for batch in pages.details():
            span = batch[0].page.url, batch[-1].page.url
            self._compare_batch(batch, listings.between(*span), listings.kept_between(*span))
        for url, finding in self._content.findings():
            self._findings.append(finding)
            # An app's bare shell is the same at every address, and being a copy is the least of its faults.
            self._to_replace.pop(url, None)
        return [
            *self._findings,
            *self._alternates.findings(),
            *with_links(self._run, self._listed_and_gone),
            *self._replacements_and_missing(),
            *self._verdicts.wall.findings(),
            *self._orphans_if_certain(),
            *self._lastmods.findings(),
            *broken_links(self._run, self._failed),
            *broken_media(self._sitemaps, self._verdicts),
            *self._dropped(),
        ]

    def notes(self) -> Iterator[str]:
        if not self._follows_links:
            yield _SPOT_CHECK
        elif not self._sitemaps.is_complete:
            yield _UNREAD if self._has_entries else _NONE_READ
        start = self._verdicts.start
        if start.response is None:
            yield f"The start page was not requested: {start.page.reason}."
        elif start.response.app_shell and self._verdicts.was_checked(start):
            yield "The start page has scripts, and no text or links. If JavaScript builds it, add --render."
        for reason, count in self._unchecked.most_common(MAX_NOTES):
            yield f"{counted(count, 'listed URL')} went unchecked: {reason}."
        if self._unchecked_known:
            yield f"{counted(self._unchecked_known, 'URL')} of --known could not be requested."
        yield from notes_on_other_hosts(self._alternates.unchecked_hosts, "alternate")

    def _compare_batch(
        self, batch: list[PageDetails], entries: dict[str, Listing], kept: dict[str, EarlierListing]
    ) -> None:
        to_read, with_alternates = [], []
        for details in batch:
            url, facts, entry = details.page.url, details.response, entries.get(details.page.url)
            is_sound = self._compare(details, entry, kept.get(url))
            if facts is None:
                continue
            if entry and (is_sound or (details.page.outcome is Outcome.DUPLICATE and not facts.has_text)):
                to_read.append(details)
            if is_sound and facts.conflicting_canonicals:
                message = "It names both {} and {}".format(*facts.conflicting_canonicals)
                self._findings.append(Finding("canonical-conflict", None, None, url, message))
            if is_sound and (facts.declared_alternates or (entry and entry.alternates)):
                with_alternates.append((url, facts, entry))
        self._content.thin_pages.add(to_read)
        self._alternates.check(with_alternates)

    def _compare(self, details: PageDetails, entry: Listing | None, kept: EarlierListing | None) -> bool:
        """Record what keeps the page out of an index or the sitemap. True if it can be indexed."""
        verdicts, page = self._verdicts, details.page
        verdict = verdicts.of(details)
        fault = verdicts.fault(details)
        was_checked = verdicts.was_checked(details)
        is_sound = fault is None and was_checked and verdicts.covers(page.url)
        if page.depth is not None and page.url in self._scope and not self.cut_short:
            self._note_if_cut_short(details, verdict)
        if entry is None:
            is_known = page.url in self._known
            self._unchecked_known += is_known and not was_checked
            is_found = is_known or (page.depth is not None and self._follows_links)
            if is_sound and is_found and page.outcome is Outcome.LISTED and self._has_entries:
                self._missing.append(page)
            elif was_checked and verdict.outcome in FAILED_OUTCOMES:
                self._note_failure(details, verdict, fault)
        elif is_sound and details.response:
            self._compare_sound(details, details.response, entry, kept)
        elif fault is None:
            self._unchecked[verdicts.why_unchecked(details)] += 1
            if verdict in _LIMITS:
                self._past_limits += 1
                self.cut_short = self.cut_short or f"{page.url} is {verdict.reason}"
        elif verdicts.covers(page.url) or entry.loc not in self._out_of_scope:
            self._report(fault, entry)
        return is_sound

    def _note_if_cut_short(self, details: PageDetails, verdict: Verdict) -> None:
        page, facts = details.page, details.response
        is_closed_start = page.url == self._scope.start and not (facts and facts.is_page)
        hides_links = (facts and facts.is_outage) or self._verdicts.wall.blocks(facts)
        if verdict in _LIMITS or is_closed_start or hides_links:
            self.cut_short = f"{page.url} {outcomes.in_words(verdict)}"

    def _note_failure(self, details: PageDetails, verdict: Verdict, fault: PageFault | None) -> None:
        """Of a URL that no sitemap lists. A link to a page that wants a login, or less haste, is no fault."""
        url, status = details.page.url, details.page.status
        if url == self._scope.start and fault:
            message = f"This is the start page. {fault.message}"
            self._findings.append(Finding(fault.code, None, None, url, message))
        elif verdict.outcome is Outcome.NOT_FOUND or status is None or 500 <= status < 600:
            self._failed[url] = verdict

    def _compare_sound(
        self, details: PageDetails, facts: Facts, entry: Listing, kept: EarlierListing | None
    ) -> None:
        if details.page.depth is None and self._follows_links and entry.url in self._scope:
            message = "No chain of links from the start page reaches it."
            self._orphans.append(self._sitemaps.finding("page-orphan", entry, message))
        if facts.needs_cookie:
            message = "Without a cookie, the request is refused or redirected."
            self._findings.append(self._sitemaps.finding("page-needs-cookie", entry, message))
        if facts.is_page:
            self._lastmods.check(entry, kept, facts, details.memory)
            self._content.note_title(entry.url, facts)

    def _report(self, fault: PageFault, entry: Listing) -> None:
        finding = self._sitemaps.finding(fault.code, entry, fault.message)
        if fault.target:
            self._to_replace[entry.url] = finding
        elif fault.code in ("page-not-found", "page-soft-404"):
            self._listed_and_gone[entry.url] = finding
        else:
            self._findings.append(finding)

    def _replacements_and_missing(self) -> Iterator[Finding]:
        """A page that a finding already says to list is not also missing."""
        named = set()
        for finding, end in with_advice(self._to_replace, self._verdicts):
            named.add(end)
            yield finding
        readable = "" if self._sitemaps.is_complete else " that could be read"
        missing = (page for page in self._missing if page.url not in named)
        for page, origin in with_origins(self._run, missing):
            if page.url == self._scope.start:
                origin = "It is the start page."
            origin = origin or "It was given with --known, and the site serves it."
            message = f"No sitemap{readable} lists it. {origin}"
            sources = (page.linked_from,) if page.linked_from else ()
            yield Finding("page-missing", None, None, page.url, message, depends_on=sources)

    def _orphans_if_certain(self) -> list[Finding]:
        if not (self._follows_links and self.cut_short and (self._orphans or self._past_limits)):
            return self._orphans
        doubtful = counted(len(self._orphans) + self._past_limits, "listed page")
        message = f"The crawl did not reach {doubtful} by links, but it was cut short: {self.cut_short}."
        return [Finding("orphans-inconclusive", None, None, self._scope.root, message)]

    def _dropped(self) -> Iterator[Finding]:
        if self._follows_links and self._sitemaps.is_complete:
            lost, before, example = self._verdicts.listings.loss()
            if is_large_loss(lost, before):
                message = f"{lost:,} of the last audit's {counted(before, 'URL')} are gone, such as {example}"
                yield Finding("urls-dropped", None, None, self._scope.root, message)


def notes_on_other_hosts(counts: Counter[str], noun: str) -> Iterator[str]:
    for host, count in counts.most_common(MAX_NOTES):
        yield f"{counted(count, noun)} went unchecked on another host. Add --host {host}"
