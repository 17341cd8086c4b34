"""The checks on a set of alternates. Every page of a set repeats it, so each fault is reported once a set."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence, Set
from dataclasses import replace

from sitemapcrawler import urls
from sitemapcrawler.audits.files.entries import EntryChecks
from sitemapcrawler.audits.finding import Finding, some_of
from sitemapcrawler.sitemap.extensions import is_alternate
from sitemapcrawler.sitemap.languages import is_hreflang, meant_hreflang
from sitemapcrawler.sitemap.read.records import Record
from sitemapcrawler.sitemap.values import web_url
from sitemapcrawler.text import quoted

ListedAlternate = tuple[str, str, int]
"""The code, the normalised address or else nothing, and the line."""

BrokenPair = tuple[Finding, str]
"""A finding on a page, and the alternate that it is about."""


class HreflangChecks:
    """For all the files of an audit, since a page and its alternate may be in different ones."""

    def __init__(self) -> None:
        self._named: dict[str, set[str | None]] = {}
        self._claims: list[tuple[str, str, tuple[ListedAlternate, ...]]] = []
        self._reported: set[int] = set()

    def check(self, record: Record, page: str | None, checks: EntryChecks) -> tuple[ListedAlternate, ...]:
        """The entry's alternates that search engines can use."""
        alternates = []
        # A link with a fault of its own still counts as naming its page, so that it is reported once.
        named: set[str | None] = set()
        for link in filter(is_alternate, record.extensions):
            written = link.attributes.get("href", "").strip()
            href = web_url(written)
            alternates.append((link.attributes["hreflang"].strip(), href or "", link.line))
            named.add(href or urls.absolute(written, page))
        usable, faults = self.sort_out(alternates, named)
        for code, line, message in faults:
            checks.add(code, line, record.loc, message)
        if page and named:
            if page not in named:
                message = "None of the entry's alternates is the page itself."
                checks.add("hreflang-no-self", record.line, record.loc, message)
            self._named.setdefault(page, set()).update(named)
            self._claims.append((checks.file, page, usable))
        return usable

    def sort_out(
        self, alternates: Sequence[ListedAlternate], named: Set[str | None]
    ) -> tuple[tuple[ListedAlternate, ...], list[tuple[str, int, str]]]:
        """The usable ones, and the code, line and message of each fault that the set has not shown before."""
        usable: dict[str, ListedAlternate] = {}
        faults = []
        for code, href, line in alternates:
            if not is_hreflang(code):
                meant = meant_hreflang(code)
                advice = f"; use {meant}" if is_hreflang(meant) else ""
                message = f"{quoted(code)} is not a language code{advice}."
                faults.append(("hreflang-invalid-code", line, message))
            if not href:
                message = f"The alternate for {quoted(code)} is not an absolute http(s) URL."
                faults.append(("hreflang-relative", line, message))
            elif is_hreflang(code):
                _, first, _ = usable.setdefault(code.lower(), (code, href, line))
                if first != href:
                    faults.append(("hreflang-conflict", line, f"{code} is both {first} and {href}"))
        if faults:
            key = hash((frozenset(named), frozenset(message for _, _, message in faults)))
            if key in self._reported:
                faults = []
            self._reported.add(key)
        return tuple(usable.values()), faults

    def unreturned(self, listed: Container[str]) -> Iterator[BrokenPair]:
        for file, page, alternates in self._claims:
            for href, line in {href: line for _, href, line in reversed(alternates)}.items():
                if href != page and href in listed and page not in self._named.get(href, ()):
                    message = f"The alternate {href} does not name this page back."
                    yield Finding("hreflang-no-return", file, line, page, message), href


def one_for_each_set(pairs: Iterable[BrokenPair]) -> Iterator[Finding]:
    """Broken pairs of one code that have a page in common are one fault, which is reported at the first."""
    pairs = list(pairs)
    leaders: dict[tuple[str, str | None], tuple[str, str | None]] = {}

    def leader_of(code: str, url: str | None) -> tuple[str, str | None]:
        leader = code, url
        while leader in leaders:
            leader = leaders[code, url] = leaders[leader]
        return leader

    for finding, href in pairs:
        one, other = leader_of(finding.code, finding.url), leader_of(finding.code, href)
        if one != other:
            leaders[one] = other
    sets = defaultdict(list)
    for finding, href in pairs:
        sets[leader_of(finding.code, href)].append((finding, href))
    for (first, _), *others in sets.values():
        if others:
            more = some_of([f"{finding.url} → {href}" for finding, href in others])
            first = replace(first, message=f"{first.message} The same goes for {more}")
        yield first
