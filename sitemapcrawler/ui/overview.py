"""A site's first page: its run as it goes, the result, and what can be done about it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from starlette.responses import RedirectResponse, Response

from sitemapcrawler.errors import UsageError
from sitemapcrawler.fleet.status_page import audit_counts
from sitemapcrawler.publish.published import locations_on_site
from sitemapcrawler.publish.state import PublishState
from sitemapcrawler.records.page import Page
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.reports.html.sites import site_list
from sitemapcrawler.runs.supervise import cancel
from sitemapcrawler.store.pages import Change, Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose, Site
from sitemapcrawler.text import without_passwords
from sitemapcrawler.ui.context import PAGE_SIZE, Context, Screen, go_to
from sitemapcrawler.ui.publishing import files_to_serve

_LOSSES_SHOWN = 8
_DROP_PARAMETER = re.compile(r"--drop-param ([\w.-]+)$")


def overview(context: Context) -> Screen:
    cards = context.cards([context.runner])
    values = {"card": cards[0], "summary": None, "files": [], **site_list(cards)}
    # With no run on its card, the state may be unreadable. The card says so.
    if cards[0].runs:
        with context.stored() as site:
            values |= _result(context, site) if site else {}
    return Screen("overview.html", values)


def _result(context: Context, site: Site) -> dict[str, object]:
    run, summary = _last_ended(site)
    options = context.site.job.options
    if site.purpose is not Purpose.CRAWL:
        findings, severities = audit_counts(site, options), Counter[str]()
        for code, count in findings.items():
            severities[code.severity] += count
        sitemaps = [Path(without_passwords(name)).name for name in context.site.sitemaps]
        return {"summary": summary, "findings": findings, "severities": severities, "sitemaps": sitemaps}
    parameters = [found[1] for found in map(_DROP_PARAMETER.search, summary.advice) if found]
    return {
        "summary": summary,
        "run": run,
        "can_override": _can_override(run, summary),
        "losses": _losses(context, run, summary, 0, _LOSSES_SHOWN),
        "files": files_to_serve(site, options),
        "parameters_to_drop": parameters,
        "needs_render": any("add --render" in text for text in (summary.error or "", *summary.warnings)),
        # The others have a button in place of their flags.
        "notes": [text for text in summary.advice if "--exclude" not in text and "--drop-param" not in text],
    }


def _last_ended(site: Site) -> tuple[Run, Summary]:
    for run in Run.of(site):
        summary = run.summary()
        if summary and summary.status is not Status.DRY_RUN:
            return run, summary
    raise UsageError("No run of this site has ended yet.")


def _can_override(run: Run, summary: Summary) -> bool:
    """The guard names ``--force`` only where that would help. After a later run, the loss is not shown."""
    is_newest = run == Run.newest(run.site)
    return is_newest and summary.status is Status.REFUSED and "--force" in (summary.error or "")


def _losses(
    context: Context, run: Run, summary: Summary, start: int, count: int
) -> list[tuple[str, Page | None]]:
    """The published URLs that a refused run would have taken out, each with what it found there."""
    state, pages = run.site.state(), Pages(run)
    if summary.status is not Status.REFUSED or not summary.removed or state.latest_run != run.id:
        return []
    lost: Iterator[str] = pages.with_change(Change.REMOVED)
    if state.baseline_run is None:
        lost = pages.missing(locations_on_site(context.site.job.options.out, summary.site))
    shown = list(islice(lost, start, start + count))
    found = pages.find(shown)
    return [(url, found[url].page if url in found else None) for url in shown]


def losses(context: Context) -> Screen:
    start = context.number("from")
    with context.stored() as site:
        rows = _losses(context, *_last_ended(site), start, PAGE_SIZE + 1) if site else []
    following = {"from": start + PAGE_SIZE} if len(rows) > PAGE_SIZE else None
    return Screen("losses.html", {"losses": rows[:PAGE_SIZE], "following": following})


def act(context: Context) -> Response:
    assert context.posted
    action = context.posted["action"]
    if action == "run":
        context.runner.ask()
    elif action == "stop":
        context.runner.stop_until_next_time()
    elif action == "cancel":
        with context.stored() as site:
            if site:
                cancel(site)
    elif action == "override":
        _override(context, context.posted["run"])
    return RedirectResponse("/", 303) if context.posted["from"] == "list" else go_to(context.site)


def _override(context: Context, seen_run: str) -> None:
    """It is for the one refusal that the user saw, so a page that was left open overrides no later one."""
    with context.stored() as site:
        last = _last_ended(site) if site else None
        if last is None or str(last[0].id) != seen_run or not _can_override(*last):
            raise UsageError("The site has run again since that refusal, so it was not overridden.")
        refused = last[0]
        state = PublishState.from_json(refused.site.state().layout)
        refused.site.remember(layout=replace(state, accepted_refusal=refused.id).to_json())
    context.runner.ask()
