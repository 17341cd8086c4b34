from collections.abc import Iterator

import click

from sitemapcrawler import urls
from sitemapcrawler.cli.explain_content import show_content
from sitemapcrawler.cli.flags import GroupedCommand, takes
from sitemapcrawler.cli.recorded import audit_flag, audit_lines, recorded_site
from sitemapcrawler.cli.terminal import show
from sitemapcrawler.content.edits import marked
from sitemapcrawler.dates import w3c
from sitemapcrawler.judge.advice import KEEP, next_step
from sitemapcrawler.options.fields import Group, Options
from sitemapcrawler.options.values import web_address
from sitemapcrawler.records.page import LastmodSource, LinkKind, Outcome, Page
from sitemapcrawler.records.visit import PageState
from sitemapcrawler.runs import unfinished
from sitemapcrawler.scope import Scope
from sitemapcrawler.store.kept import KeptTexts
from sitemapcrawler.store.link_graph import LinkGraph
from sitemapcrawler.store.pages import PageDetails, Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.text import counted

_SOURCES = {
    LastmodSource.DECLARED: "the date that the page declares",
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


@click.command("explain", cls=GroupedCommand)
@click.argument("url")
@click.option("--content", is_flag=True, help="Fetch the page, and show which of its blocks count.")
@audit_flag
@takes("state", "drop_param", "keep_param", "content_selector", "content_ignore", Group.REQUESTS)
def command(url: str, content: bool, of_audit: bool, options: Options) -> None:
    """Say why URL is listed or not, the shortest click path to it, and where each value came from.

    It answers from the last crawl, even one that runs or was stopped, and sends no request. It adds
    the last audit's findings on URL, and answers from that audit if the site was never crawled.

    With --content it fetches the page instead, and needs no crawl.

    \b
    Examples:
      sitemapcrawler explain https://example.com/pricing
      sitemapcrawler explain https://example.com/pricing --content --content-ignore .weather
    """
    if content:
        show_content(url, options)
        return
    with recorded_site(url, options, of_audit) as site, unfinished.newest_verdicts(site) as run:
        location, summary, pages = run.location(), run.summary(), Pages(run)
        assert location is not None
        typed = web_address(url)
        url = location.scope.page_url(typed, options.dropped_parameters)
        details = pages.find([url]).get(url)
        show(url, bold=True)
        if details:
            lines = _about(details, run)
        else:
            lines = _about_unknown(url, location.scope, pages)
        for label, text in (*lines, *audit_lines(site, url)):
            show(f"  {label:<12}{text}")
        status = summary.status if summary else "unfinished"
        show(f"  {'as of':<12}the {site.purpose} of {w3c(run.now)} ({status})")
        if summary is None:
            show(f"  {'':<12}{unfinished.describe(run)}")


def _about(details: PageDetails, run: Run) -> Iterator[tuple[str, str]]:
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
    if page.linked_from:
        first, *later = _click_path(page, run)
        yield "path", first
        for step in later:
            yield "", f"→ {step}"
    if is_crawl:
        yield from _about_entry(details)
    yield from _last_change(details.memory, run)
    if details.facts:
        for warning in details.facts.warnings:
            yield "warning", warning


def _about_entry(details: PageDetails) -> Iterator[tuple[str, str]]:
    page, memory = details.page, details.memory
    if page.outcome is Outcome.LISTED:
        yield (
            "lastmod",
            _value(page.lastmod and w3c(page.lastmod), details.lastmod_set_by or page.lastmod_source),
        )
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


def _click_path(page: Page, run: Run) -> list[str]:
    """The URLs from the start page to this one. A step that is not a link is labelled."""
    pages, path = Pages(run), {page.url: page}
    while page.linked_from and page.linked_from not in path:
        page = pages.find([page.linked_from])[page.linked_from].page
        path[page.url] = page
    kinds = LinkGraph(run).kinds({url: each.linked_from for url, each in path.items() if each.linked_from})
    steps = []
    for url, each in reversed(path.items()):
        step = url
        if each.linked_from:
            step += _STEPS.get(kinds.get(url), "")
        if each.outcome is Outcome.REDIRECT:
            step += " (redirects)"
        steps.append(step)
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
