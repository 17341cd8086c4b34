"""The findings on record, and an audit beside them: what is new, what was fixed, and what went unseen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from sitemapcrawler import urls
from sitemapcrawler.audits.baseline import baseline_of, beside, new_findings
from sitemapcrawler.audits.codes import PAGE_CODES
from sitemapcrawler.audits.files.check import Sitemaps
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.report import Report
from sitemapcrawler.audits.site.chains import RedirectChain, follow
from sitemapcrawler.audits.site.host import Host
from sitemapcrawler.audits.site.verdicts import FAULT_CODES, Verdicts
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.findings import AuditRecord, load_findings, save_findings
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Site

_ABOUT_LINKS = {"link-broken", "link-error", "canonical-broken"}
_NEEDING_LINKS = {
    *("page-missing", "page-orphan", "orphans-inconclusive", "page-duplicate", "page-soft-404", "page-thin"),
    *("title-duplicate", "lastmod-stale", "lastmod-churn", "bot-wall", *_ABOUT_LINKS),
}
"""The checks that a spot check does not make, or not in full."""
_NEEDING_DISCOVERY = {"sitemap-missing", "sitemap-not-in-robots", "robots-line-invalid"}
_NEEDING_SIGNAL = {
    "robots": {"page-blocked", "sitemap-blocked", "robots-unreachable", *_NEEDING_DISCOVERY},
    "noindex": {"page-noindex"},
    "canonical": {"page-not-canonical"},
}
"""By the value of ``--ignore`` that turns them off."""

_ABOUT_SITE = {"robots-unreachable", "orphans-inconclusive", "bot-wall", *_NEEDING_DISCOVERY}
_ABOUT_RESPONSE = {*FAULT_CODES.values(), "page-redirect-broken", "page-soft-404", "page-blocked"}


def record_findings(
    run: Run, findings: Sequence[Finding], files: Sequence[str], unchecked: Sequence[Finding] = ()
) -> None:
    codes = Counter(finding.code for finding in findings)
    save_findings(run, [*findings, *unchecked], AuditRecord(list(files), dict(codes.most_common())))


def recorded_findings(site: Site, about: Sequence[str] | None = None) -> list[Finding]:
    """Those that were open after the site's last audit, or only the ones about these URLs."""
    return [Finding(**stored) for stored in load_findings(site, about)]


class Recheck:
    """Whether an earlier finding that this audit lacks is fixed, or only went unseen."""

    def __init__(
        self, host: Host, sitemaps: Sitemaps, verdicts: Verdicts, are_given: bool, is_cut_short: bool
    ) -> None:
        """``are_given`` is whether the user named the sitemaps."""
        self._listings, self._verdicts, self._address_of = verdicts.listings, verdicts, host.address_of
        self._chains: dict[str, RedirectChain] = {}
        is_full, blocked = not host.options.is_spot_check, verdicts.wall.blocked_files
        whole = {file.name: True for file in sitemaps.files} | dict.fromkeys(sitemaps.unread | blocked, False)
        self._is_whole = whole | {host.place_of(name): whole[name] for name in whole}
        # With all files read, any other is no longer the site's. An export in their place says no such thing.
        are_the_sites = any(file.index for file in sitemaps.files) or not are_given
        self._has_all_files = is_full and sitemaps.is_complete and are_the_sites and not blocked
        # With all pages met, any other is no longer linked to.
        self._has_all_pages = is_full and not is_cut_short
        self._unmade_checks = set() if is_full else set(_NEEDING_LINKS)
        if are_given or not sitemaps.files:
            self._unmade_checks |= _NEEDING_DISCOVERY
        robots = host.file_facts.get(f"{urls.origin(host.scope.root)}/robots.txt")
        lacks_robots = robots is None or robots.is_outage or verdicts.wall.blocks(robots)
        for signal, codes in _NEEDING_SIGNAL.items():
            if signal in host.options.ignore or (signal == "robots" and lacks_robots):
                self._unmade_checks |= codes

    def fixed_among(self, earlier: Sequence[Finding], current: Sequence[Finding]) -> Iterator[Finding]:
        faulty = {self._address_of(finding.url) for finding in current if finding.url}
        for batch in batches(earlier, 500):
            addresses = [self._address_of(finding.url or "") for finding in batch]
            others = {url for finding in batch for url in finding.depends_on}
            chains = follow(self._verdicts.pages, {*addresses, *others, self._verdicts.scope.start})
            self._chains = {chain.start.url: chain for chain in chains}
            listed = self._listings.find(addresses)
            for finding, url in zip(batch, addresses, strict=True):
                if self._is_fixed(finding, url, url in listed, url in faulty):
                    yield finding

    def _is_fixed(self, finding: Finding, url: str, is_listed: bool, has_finding: bool) -> bool:
        code, chain = finding.code, self._chains[url]
        if code in self._unmade_checks:
            return False
        if code in _ABOUT_SITE:
            return self._has_answered(url if chain.end.details else self._verdicts.scope.start)
        if finding.file:
            was_read = self._is_whole.get(finding.file, self._has_all_files)
            if code not in PAGE_CODES:
                return was_read and self._is_whole.get(finding.url or "", True)
            if was_read and not (url in self._listed_media if code == "media-broken" else is_listed):
                return True
        elif code == "page-missing" and is_listed:
            return True
        details = chain.start.details
        are_others_seen = all(map(self._is_accounted_for, finding.depends_on))
        if details is None:
            # The links to it are gone, if the pages that had them were read.
            if finding.depends_on and code in (*_ABOUT_LINKS, "page-missing"):
                return are_others_seen
            return self._has_all_pages and not finding.file and code != "page-missing"
        if not self._has_answered(url) or (has_finding and (chain.end.is_gone or chain.is_endless)):
            return False
        if code in _ABOUT_LINKS or code == "media-broken":
            return not chain.end.is_gone or (are_others_seen and not finding.file)
        fault = self._verdicts.fault(details)
        if fault:
            # A page that cannot be indexed gets no further check.
            return not finding.file or (code in _ABOUT_RESPONSE and fault.code not in (code, "page-error"))
        if code == "page-orphan":
            return details.page.depth is not None
        was_compared = is_listed or not finding.file or code in _ABOUT_RESPONSE
        return was_compared and are_others_seen and code != "page-missing"

    def _is_accounted_for(self, url: str) -> bool:
        return self._has_answered(url) if self._chains[url].start.details else self._has_all_pages

    def _has_answered(self, url: str) -> bool:
        """With the page, or the news that it has moved or is gone. Another site need not answer too."""
        for hops, stop in enumerate(self._chains[url].stops):
            facts = stop.details.response if stop.details else None
            if facts is None:
                return hops > 0 and not self._verdicts.covers(stop.url)
            if self._verdicts.wall.blocks(facts) or (facts.is_stand_in and not stop.is_gone):
                return False
        return True

    @cached_property
    def _listed_media(self) -> set[str]:
        return {url for entry in self._listings.with_media() for url, _ in entry.media}


def compared(report: Report, earlier: Sequence[Finding], recheck: Recheck | None) -> Report:
    """With no ``recheck``, no page was crawled and so nothing is fixed."""
    # A loss is the news of one day. The next audit lacks it whether or not the URLs are back.
    earlier = [finding for finding in earlier if finding.code != "urls-dropped"]
    marked = beside(report.findings, baseline_of(earlier))
    findings = tuple(replace(finding, is_new=is_new) for finding, is_new in marked)
    lacking = [replace(finding, is_new=False) for finding in new_findings(earlier, baseline_of(findings))]
    fixed = tuple(recheck.fixed_among(lacking, findings)) if recheck else ()
    unchecked = tuple((Counter(lacking) - Counter(fixed)).elements())
    return replace(report, findings=findings, fixed=fixed, unchecked=unchecked)
