"""The checks on listed pages that can be indexed: their content, their alternates and their media."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sitemapcrawler import variants
from sitemapcrawler.audits.chains import follow
from sitemapcrawler.audits.finding import Finding, some_of
from sitemapcrawler.audits.hreflang import BrokenPair, HreflangChecks, one_for_each_set
from sitemapcrawler.audits.verdicts import Verdicts
from sitemapcrawler.judge.thin_pages import ThinPages
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.page import HTML_TYPES, Facts
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.listings import Listing, Listings
from sitemapcrawler.store.pages import PageDetails
from sitemapcrawler.store.runs import Run
from sitemapcrawler.urls import authority

MAX_LISTS_OF_ONE_TITLE = 20


@dataclass(frozen=True)
class Sitemaps:
    """What the checks on pages need to know of the files that were read."""

    files: Sequence[str]
    is_complete: bool
    """Whether there is a sitemap, and every file was read to its end."""
    has_entries: bool
    """Whether any was read far enough to tell which pages are missing from it."""
    out_of_scope: Container[str]
    """The entries that are reported as out of their sitemap's scope."""
    is_whole: Mapping[str, bool]
    """Of every file, indexes too: whether it was read to its end."""
    are_given: bool
    has_index: bool

    def finding(self, code: str, entry: Listing, message: str, *others: str, line: int = 0) -> Finding:
        """``others`` are the pages that it depends on."""
        return Finding(
            code, self.files[entry.file], line or entry.line, entry.loc, message, depends_on=others
        )


class ContentChecks:
    def __init__(self, run: Run, sitemaps: Sitemaps, verdicts: Verdicts, options: Options) -> None:
        self._listings, self._sitemaps, self._is_rendered = Listings(run), sitemaps, options.render
        self.thin_pages = ThinPages(run, verdicts.scope, options)
        self._by_title: dict[tuple[str | None, str], list[str]] = defaultdict(list)

    def note_title(self, url: str, facts: Facts) -> None:
        if facts.media_type in HTML_TYPES:
            # The British and the American page may both say "en", and differ only in their alternates.
            own_codes = (each.hreflang for each in facts.alternates if each.href == url)
            language = min(own_codes, default=facts.html_lang or "")
            self._by_title[facts.title, language.lower()].append(url)

    def findings(self) -> Iterator[tuple[str, Finding]]:
        """Each with the address of its page."""
        for batch in batches(self._faults(), 500):
            entries = self._listings.find(url for url, *_ in batch)
            for url, code, message, *others in batch:
                yield url, self._sitemaps.finding(code, entries[url], message, *others)

    def _faults(self) -> Iterator[tuple[str, ...]]:
        """An empty page has no other fault."""
        empty, thin_groups = self.thin_pages.found()
        for url, facts in empty.items():
            message = "Besides its name and what the site's other pages show, it has nothing."
            if facts.app_shell and not self._is_rendered:
                message = "It has scripts, but no text and no links. If JavaScript builds it, add --render."
            yield url, "page-empty", message
        for group in thin_groups:
            for url, example, others in _beside_the_others(group):
                yield url, "page-thin", f"But for its name, it says the same as {others}", example
        for (title, _), urls in self._by_title.items():
            group = [url for url in urls if url not in empty]
            if title is None:
                yield from ((url, "title-missing", "It has no title, or an empty one.") for url in group)
            elif len(group) > 1:
                for url, example, others in _beside_the_others(_without_later_pages(group)):
                    yield url, "title-duplicate", f'"{title}" is also the title of {others}', example


def _without_later_pages(group: Sequence[str]) -> list[str]:
    """Google lets the pages of one list share a title."""
    firsts = [url for url in group if variants.page_number(url) <= 1][:MAX_LISTS_OF_ONE_TITLE]
    return [url for url in group if not any(variants.is_later_page(url, first) for first in firsts)]


def _beside_the_others(group: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """Each URL, with one of the others, and all of them in words."""
    for url in group if len(group) > 1 else ():
        example = group[1] if url == group[0] else group[0]
        yield url, example, example + (f" and {len(group) - 2:,} more" if len(group) > 2 else "")


class AlternateChecks:
    """A page's entry in a sitemap counts as part of what it declares, and has been checked by itself."""

    def __init__(self, run: Run, sitemaps: Sitemaps, verdicts: Verdicts) -> None:
        self._listings, self._sitemaps, self._verdicts = Listings(run), sitemaps, verdicts
        self._hreflang = HreflangChecks()
        self._findings: list[Finding] = []
        self._pairs: list[BrokenPair] = []
        self.unchecked_hosts = Counter[str]()

    def check(self, pages: Sequence[tuple[str, Facts, Listing | None]]) -> None:
        """Search engines read the alternates only of a page that they index, so give it no other."""
        addresses = {href for _, facts, entry in pages for href in _named_by(facts, entry)}
        targets, entries = self._verdicts.pages.find(addresses), self._listings.find(addresses)
        own_host = authority(self._verdicts.scope.root)
        for url, facts, entry in pages:
            if entry:
                self._check_entry(entry, facts, targets)
                unchecked = (
                    authority(href) for href in _named_by(facts, entry) if not self._verdicts.covers(href)
                )
                self.unchecked_hosts.update(host for host in unchecked if host != own_host)
            if facts.declared_alternates:
                for hreflang, href in self._usable_in_page(url, facts, entry):
                    if href in targets:
                        self._check_pair(url, hreflang, targets[href], entries.get(href))

    def findings(self) -> list[Finding]:
        return [*self._findings, *one_for_each_set(self._pairs)]

    def _check_entry(self, entry: Listing, facts: Facts, targets: dict[str, PageDetails]) -> None:
        declared = {each.hreflang.lower(): each.href for each in reversed(facts.alternates)}
        for code, href, line in entry.alternates:
            own = declared.get(code.lower(), href)
            if own != href:
                message = f"For {code} the sitemap names {href} and the page names {own}."
                self._pairs.append(
                    (self._sitemaps.finding("hreflang-page-mismatch", entry, message, line=line), href)
                )
            fault = href in targets and self._verdicts.fault(targets[href])
            if fault:
                message = f"The alternate {href} for {code} cannot be listed. {fault.message}"
                finding = self._sitemaps.finding("hreflang-target-bad", entry, message, href, line=line)
                self._pairs.append((finding, href))

    def _usable_in_page(self, url: str, facts: Facts, entry: Listing | None) -> list[tuple[str, str]]:
        """Report the faults within the page's own set, and give the alternates that its entry lacks."""
        named = _named_by(facts, entry)
        declared = [(each.hreflang, each.href, 0) for each in facts.declared_alternates]
        usable, faults = self._hreflang.sort_out(declared, named)
        self._findings += (Finding(code, None, None, url, f"In the page: {said}") for code, _, said in faults)
        if url not in named:
            message = "None of the page's alternates is the page itself."
            self._findings.append(Finding("hreflang-no-self", None, None, url, message))
        known = {url, *_named_by(None, entry)}
        return [
            (code, href)
            for href, code in {href: code for code, href, _ in usable}.items()
            if href not in known
        ]

    def _check_pair(self, url: str, hreflang: str, target: PageDetails, its_entry: Listing | None) -> None:
        href, fault = target.page.url, self._verdicts.fault(target)
        if fault:
            code, said = "hreflang-target-bad", f"for {hreflang} cannot be listed. {fault.message}"
        elif self._verdicts.was_checked(target) and url not in _named_by(target.response, its_entry):
            code, said = "hreflang-no-return", "does not name this page back."
        else:
            return
        finding = Finding(code, None, None, url, f"The page's alternate {href} {said}", depends_on=(href,))
        self._pairs.append((finding, href))


def _named_by(facts: Facts | None, entry: Listing | None) -> set[str]:
    declared = {each.href for each in facts.declared_alternates if each.href} if facts else set()
    return declared.union(href for _, href, _ in (entry.alternates if entry else ()))


def broken_media(run: Run, sitemaps: Sitemaps, verdicts: Verdicts) -> Iterator[Finding]:
    """One finding for a file, at the first of the entries that name it."""
    uses: dict[str, list[tuple[Listing, int]]] = defaultdict(list)
    answers = {}
    media = ((url, entry, line) for entry in Listings(run).with_media() for url, line in entry.media)
    for batch in batches(media, 500):
        chains = follow(verdicts.pages, (url for url, _, _ in batch))
        for url, entry, line in batch:
            if chains[url].end.is_gone:
                uses[url].append((entry, line))
                answers[url] = chains[url]
    for url, ((first, line), *others) in uses.items():
        pages = list(dict.fromkeys(entry.loc for entry, _ in [(first, line), *others]))
        message = f"It is gone: {answers[url]}. The sitemap names it for {some_of(pages)}"
        yield Finding("media-broken", sitemaps.files[first.file], line, url, message)
