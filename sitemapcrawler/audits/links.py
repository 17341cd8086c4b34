"""Links that lead nowhere, and how a URL that no sitemap lists was found."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.records.page import LinkKind
from sitemapcrawler.records.tables import LinkRow
from sitemapcrawler.store.link_graph import LinkGraph
from sitemapcrawler.store.runs import Run

MAX_LINKS_IN_MESSAGE = 5
MAX_LINKS_IN_FINDING = 1_000

_SOURCES = {
    LinkKind.CANONICAL: "It is the canonical of {}",
    LinkKind.HREFLANG: "It is an alternate of {}",
    LinkKind.REDIRECT: "It is the target of a redirect from {}",
    None: "It was given with --start.",
}


def how_found(source: str, kind: LinkKind | None) -> str:
    return _SOURCES.get(kind, "It is linked from {}").format(source)


def broken_links(run: Run, gone: Mapping[str, str | None]) -> Iterator[Finding]:
    """``gone`` has each URL's status in words."""
    graph = LinkGraph(run)
    ends = graph.redirects_to(gone) | {url: url for url in gone}
    found: dict[tuple[str, bool], list[LinkRow]] = defaultdict(list)
    counts = Counter[tuple[str, bool]]()
    for link in graph.to(ends):
        # A dead alternate has a finding of its own, at the page that names it.
        if link.kind is not LinkKind.HREFLANG:
            key = ends[link.target], link.kind.is_link
            counts[key] += 1
            if counts[key] <= MAX_LINKS_IN_FINDING:
                found[key].append(link)
    for (url, is_link), links in sorted(found.items()):
        named = "; ".join(_described(link, url) for link in links[:MAX_LINKS_IN_MESSAGE])
        more = counts[url, is_link] - MAX_LINKS_IN_MESSAGE
        if more > 0:
            named += f"; and {more:,} more, which --export lists"
        if is_link:
            code, relation = "link-broken", "linked from"
        else:
            code, relation = "canonical-broken", "the canonical of"
        message = f"It answers {gone[url]}, and is {relation} {named}"
        yield Finding(code, None, None, url, message, tuple(links))


def with_links(run: Run, findings: Mapping[str, Finding]) -> list[Finding]:
    """Each URL's finding, with the links to that URL, which stay broken if only its entry is removed."""
    found: dict[str, list[LinkRow]] = defaultdict(list)
    for link in LinkGraph(run).to(findings):
        if link.kind.is_link and len(found[link.target]) < MAX_LINKS_IN_FINDING:
            found[link.target].append(link)
    return [replace(finding, links=tuple(found[url])) for url, finding in findings.items()]


def _described(link: LinkRow, end: str) -> str:
    details = []
    if link.text:
        details.append(f'"{link.text}"')
    if link.href:
        details.append(f"written {link.href}")
    if link.target != end:
        details.append("through a redirect")
    if not details:
        return link.source
    return f"{link.source} ({', '.join(details)})"
