"""What a run knows of one URL, as labels and texts, for ``explain`` and the app."""

from collections.abc import Iterator

from sitemapcrawler import urls
from sitemapcrawler.audits.site.record import recorded_findings
from sitemapcrawler.content.edits import marked
from sitemapcrawler.dates import w3c
from sitemapcrawler.judge.advice import KEEP, next_step
from sitemapcrawler.records.page import LastmodSource, LinkKind, Outcome, Page
from sitemapcrawler.records.visit import PageState
from sitemapcrawler.scope import Scope
from sitemapcrawler.store.findings import audit_record
from sitemapcrawler.store.kept import KeptTexts
from sitemapcrawler.store.link_graph import LinkGraph
from sitemapcrawler.store.listings import Listings
from sitemapcrawler.store.pages import PageDetails, Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose, Site
from sitemapcrawler.text import counted

_SOURCES = {
    LastmodSource.DECLARED: "the date that the page declares",
    LastmodSource.GIT: "the last commit that changed its source",
    LastmodSource.HEADER: "the Last-Modified header",
    LastmodSource.OBSERVED: "observed: the time of the crawl that saw its content change",
    LastmodSource.SITEMAP: "its date in the site's own sitemap, in one given with --start, or in ours",
    "depth": "by its depth",
    "path": "by the segments of its path",
    "age": "by the age of its lastmod",
}
_STEPS = {
    LinkKind.CANONICAL: " (its canonical)",
    LinkKind.HREFLANG: " (its alternate)",
    None: " (given with --start)",
}
_TARGETS = {
    Outcome.REDIRECT: "leads to",
    Outcome.CANONICAL_ELSEWHERE: "canonical",
    Outcome.DUPLICATE: "copy of",
}


def about(url: str, run: Run, scope: Scope, with_path_and_change: bool = True) -> Iterator[tuple[str, str]]:
    """The app draws the click path and the last change itself."""
    details = Pages(run).find([url]).get(url)
    if details is None:
        yield from _about_unknown(url, scope, Pages(run))
        return
    page = details.page
    is_crawl = run.site.purpose is Purpose.CRAWL
    outcome: str = page.outcome
    if page.outcome is Outcome.LISTED and not is_crawl:
        # In an audit, "listed" would seem to speak of the site's own sitemap.
        outcome = "indexable"
    yield "outcome", f"{outcome}: {page.reason}" if page.reason else outcome
    if page.target:
        yield _TARGETS.get(page.outcome, "compared with"), page.target
    if page.status:
        yield "status", str(page.status)
    if page.title:
        yield "title", page.title
    if page.depth is not None and run.site.purpose is not Purpose.SPOT_CHECK:
        yield "depth", f"{counted(page.depth, 'click')} from the start page"
    # A redirect that no link reaches may be on the way to the start page.
    if is_crawl and page.depth is None and not page.linked_from and page.outcome is not Outcome.REDIRECT:
        ways = "only through the site's own sitemap or --unlinked list"
        yield "found", f"{ways}: no link from the start page leads to it"
    if page.linked_from and with_path_and_change:
        first, *later = (url + note for url, note in click_path(page, run))
        yield "path", first
        for step in later:
            yield "", f"→ {step}"
    if is_crawl:
        yield from _about_entry(details)
    if with_path_and_change:
        yield from _last_change(details.memory, run)
    if details.facts:
        for warning in details.facts.warnings:
            yield "warning", warning


def _about_entry(details: PageDetails) -> Iterator[tuple[str, str]]:
    page, memory = details.page, details.memory
    if page.outcome is Outcome.LISTED:
        source = details.lastmod_set_by or page.lastmod_source
        yield "lastmod", _value(page.lastmod and w3c(page.lastmod), source)
        yield "changefreq", _value(page.changefreq, details.changefreq_source)
        yield "priority", _value(page.priority, details.priority_source)
    elif page.outcome is Outcome.DUPLICATE:
        yield "to list it", KEEP
    elif not page.target:
        yield "to list it", next_step(page)
    if memory.visited_at and memory.interval:
        yield "next visit", f"{w3c(memory.visited_at + memory.interval)}, with --due"


def _last_change(memory: PageState, run: Run) -> Iterator[tuple[str, str]]:
    if memory.changed_at and memory.changed_words:
        before = "unknown"
        if memory.previous_lastmod:
            before = w3c(memory.previous_lastmod)
        yield "changed", f"seen on {w3c(memory.changed_at)}; before that, its date was {before}"
        yield "", memory.changed_words
        for place, edit in enumerate(KeptTexts(run.site).edits(memory.edits_key)):
            yield "" if place else "in full", marked(edit)


def _value(value: object, source: str | None) -> str:
    if value is None:
        return "left out"
    return f"{value} ({_SOURCES.get(source or '', source)})"


def click_path(page: Page, run: Run) -> list[tuple[str, str]]:
    """The URLs from the start page to this one, each with a note if the step is not a link."""
    pages, path = Pages(run), {page.url: page}
    while page.linked_from and page.linked_from not in path:
        page = pages.find([page.linked_from])[page.linked_from].page
        path[page.url] = page
    kinds = LinkGraph(run).kinds({url: each.linked_from for url, each in path.items() if each.linked_from})
    steps = []
    for url, each in reversed(path.items()):
        note = ""
        if each.linked_from:
            note += _STEPS.get(kinds.get(url), "")
        if each.outcome is Outcome.REDIRECT:
            note += " (redirects)"
        steps.append((url, note))
    return steps


def _about_unknown(url: str, scope: Scope, pages: Pages) -> Iterator[tuple[str, str]]:
    if url not in scope:
        yield "outcome", f"{Outcome.OUT_OF_SCOPE}: the crawl stays inside {scope.root}"
        return
    yield "outcome", "not listed: no page that the crawl read links to it"
    path = url.partition("?")[0]
    spellings = {path, path.rstrip("/"), path + "/", path.lower(), urls.directory(url)} - {url}
    for near, details in sorted(pages.find(spellings).items()):
        yield "nearby", f"{near} is {details.page.outcome}"
    yield "to list it", "Link to it, or name it with --start. If only scripts link to it, add --render."


def audit_lines(site: Site, url: str) -> Iterator[tuple[str, str]]:
    """What the last audit says of a URL, as labels and texts. ``site`` may be the crawled one beside it."""
    audited = site.beside(Purpose.AUDIT) if site.purpose is Purpose.CRAWL else site
    run = Run.last_judged(audited) if audited else None
    record = audit_record(run) if run else None
    if run is None or record is None:
        return
    entry = None
    # A later audit replaces the stored entries of this one.
    if run == Run.newest(run.site):
        entry = Listings(run).find([url]).get(url)
        if site == run.site and entry:
            yield "sitemap", f"{record.files[entry.file]}, line {entry.line}"
        elif site == run.site:
            yield "sitemap", "none lists it"
    findings = recorded_findings(run.site, [url, entry.loc if entry else url])
    if findings and site != run.site:
        yield "audited", w3c(run.now)
    for finding in findings:
        yield "finding", f"{finding.severity} {finding.code}: {finding.message}"
        yield "", f"Fix: {finding.fix}"
    if not findings and site == run.site:
        yield "findings", "none"
