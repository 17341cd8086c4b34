"""Links that lead nowhere, and how a URL that no sitemap lists was found."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from sitemapcrawler.audits.finding import MAX_NAMED, Finding, some_of
from sitemapcrawler.judge.outcomes import in_words
from sitemapcrawler.records.page import LinkKind, Outcome, Page, Verdict
from sitemapcrawler.records.tables import LinkRow
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.link_graph import LinkGraph
from sitemapcrawler.store.runs import Run

MAX_LINKS_IN_FINDING = 1_000
MAX_LINKS_OF_PAGE = 5
MAX_DEPENDENCIES = 100

_SOURCES = {
    LinkKind.CANONICAL: "It is the canonical of {}",
    LinkKind.HREFLANG: "It is an alternate of {}",
    LinkKind.REDIRECT: "It is the target of a redirect from {}",
    None: "It was given with --start.",
}


def how_found(source: str, kind: LinkKind | None) -> str:
    return _SOURCES.get(kind, "It is linked from {}").format(source)


def with_origins(run: Run, pages: Iterable[Page]) -> Iterator[tuple[Page, str | None]]:
    """Each page, with a sentence on the page before it, if it has one."""
    for batch in batches(pages, 500):
        kinds = LinkGraph(run).kinds({page.url: page.linked_from for page in batch if page.linked_from})
        for page in batch:
            yield page, page.linked_from and how_found(page.linked_from, kinds.get(page.url))


@dataclass
class _References:
    """Those of one kind to one URL. A page of an index may have hundreds."""

    links: list[LinkRow] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, link: LinkRow) -> None:
        self.counts[link.source] += 1
        if self.counts[link.source] <= MAX_LINKS_OF_PAGE and len(self.links) < MAX_LINKS_IN_FINDING:
            self.links.append(link)

    def added_to(self, finding: Finding) -> Finding:
        return replace(finding, links=tuple(self.links), linking_pages=tuple(self.counts.items()))

    def described(self, end: str) -> str:
        names: dict[str, str] = {}
        for link in self.links[: MAX_NAMED * MAX_LINKS_OF_PAGE]:
            count = self.counts[link.source]
            details = (
                link.text and f'"{link.text}"',
                link.href and f"written {link.href}",
                "through a redirect" if link.target != end else None,
                f"one of {count:,} links" if count > 1 else None,
            )
            said = ", ".join(filter(None, details))
            names.setdefault(link.source, f"{link.source} ({said})" if said else link.source)
        return some_of(list(names.values()), len(self.counts))


def _references_to(run: Run, urls: Iterable[str]) -> dict[tuple[str, bool], _References]:
    """By the URL, and whether they are links or canonicals. A dead alternate has a finding of its own."""
    graph, ends = LinkGraph(run), {url: url for url in urls}
    ends |= graph.redirects_to(ends)
    found: dict[tuple[str, bool], _References] = defaultdict(_References)
    for link in graph.to(ends):
        if link.kind is not LinkKind.HREFLANG:
            found[ends[link.target], link.kind.is_link].add(link)
    return found


def broken_links(run: Run, failed: Mapping[str, Verdict | Page]) -> Iterator[Finding]:
    """A finding for each of these URLs that a page refers to."""
    for (url, is_link), references in sorted(_references_to(run, failed).items()):
        if failed[url].outcome is Outcome.NOT_FOUND:
            code = "link-broken" if is_link else "canonical-broken"
        elif is_link:
            code = "link-error"
        else:
            continue
        relation = "linked from" if is_link else "the canonical of"
        message = f"It {in_words(failed[url])}, and is {relation} {references.described(url)}"
        sources = tuple(references.counts)[:MAX_DEPENDENCIES]
        yield references.added_to(Finding(code, None, None, url, message, depends_on=sources))


def with_links(run: Run, findings: Mapping[str, Finding]) -> list[Finding]:
    """Each URL's finding, with the links to that URL, which stay broken if only its entry is removed."""
    references = _references_to(run, findings)
    return [references[url, True].added_to(finding) for url, finding in findings.items()]
