"""The commands that answer from a site's state: ``explain``, ``pages`` and ``history``.

The judge and the audits are imported by the commands that need them, so that ``history`` starts quickly.
"""

import csv
import json
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import fields

import click
from pydantic import TypeAdapter

from sitemapcrawler.audits.finding import FindingIndex, codes_of
from sitemapcrawler.cli.flags import command, format_flag
from sitemapcrawler.cli.terminal import MARKS, say, show
from sitemapcrawler.dates import w3c
from sitemapcrawler.options.fields import Group, Options
from sitemapcrawler.options.values import web_address
from sitemapcrawler.records.page import Outcome, Page
from sitemapcrawler.runs.states import known_site
from sitemapcrawler.store.findings import audit_record
from sitemapcrawler.store.history import changed_words, changes_of
from sitemapcrawler.store.pages import Change, Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose, Site
from sitemapcrawler.text import counted

_URLS_SHOWN = 10

audit_flag = click.option(
    "--audit", "of_audit", is_flag=True, help="Answer from the site's audits, even if it has been crawled."
)


def _recorded_site(address: str, options: Options, of_audit: bool) -> AbstractContextManager[Site]:
    if of_audit:
        return known_site(address, options, Purpose.AUDIT, Purpose.SPOT_CHECK)
    return known_site(address, options, *Purpose)


@command("explain", "state", "drop_param", "keep_param", "content_selector", "content_ignore", Group.REQUESTS)
@click.argument("url")
@click.option("--content", is_flag=True, help="Fetch the page, and show which of its blocks count.")
@audit_flag
def explain_command(url: str, content: bool, of_audit: bool, options: Options) -> None:
    """Say why URL is listed or not, the shortest click path to it, and where each value came from.

    It answers from the last crawl, even one that runs or was stopped, and sends no request. It adds
    the last audit's findings on URL, and answers from that audit if the site was never crawled.

    With --content it fetches the page instead, and needs no crawl.

    \b
    Examples:
      sitemapcrawler explain https://example.com/pricing
      sitemapcrawler explain https://example.com/pricing --content --content-ignore .weather
    """
    from sitemapcrawler.cli.explain_content import show_content
    from sitemapcrawler.reports.explanation import about, audit_lines
    from sitemapcrawler.runs import unfinished

    if content:
        show_content(url, options)
        return
    with _recorded_site(url, options, of_audit) as site, unfinished.newest_verdicts(site) as run:
        location, summary = run.location(), run.summary()
        assert location is not None
        url = location.scope.page_url(web_address(url), options.dropped_parameters)
        lines = [*about(url, run, location.scope), *audit_lines(site, url)]
        status = summary.status if summary else "unfinished"
        lines.append(("as of", f"the {site.purpose} of {w3c(run.now)} ({status})"))
        if summary is None:
            lines.append(("", unfinished.describe(run)))
    show(url, bold=True)
    for label, text in lines:
        show(f"  {label:<12}{text}")


def _table(pages: Iterable[Page], findings: FindingIndex | None) -> None:
    row = "{:<19}  {:>6}  {:>5}  {:<20}  {:<14}  {}".format
    show(row("outcome", "status", "depth", "lastmod", "lastmod_source", "url"), bold=True)
    for page in pages:
        lastmod = page.lastmod and w3c(page.lastmod)
        values = page.outcome, page.status, page.depth, lastmod, page.lastmod_source, page.url
        line = row(*("-" if value is None else value for value in values))
        if findings:
            line = f"{line}  {codes_of(findings.about(page.url))}".rstrip()
        show(line)


def _csv(pages: Iterable[Page], findings: FindingIndex | None) -> None:
    from sitemapcrawler.reports.formats import csv_cells

    names = [field.name for field in fields(Page)]
    writer = csv.writer(sys.stdout)
    writer.writerow([*names, "findings"] if findings else names)
    for page in pages:
        cells = csv_cells(page, names)
        if findings:
            cells.append(codes_of(findings.about(page.url)))
        writer.writerow(cells)


def _jsonl(pages: Iterable[Page], findings: FindingIndex | None) -> None:
    adapter = TypeAdapter(Page)
    for page in pages:
        if findings:
            codes = codes_of(findings.about(page.url)).split()
            print(json.dumps(adapter.dump_python(page, mode="json") | {"findings": codes}))
        else:
            print(adapter.dump_json(page, ensure_ascii=True).decode())


_FORMATS = {"table": _table, "csv": _csv, "jsonl": _jsonl}


@command("pages", "state", "public_url")
@click.argument("site")
@format_flag(*_FORMATS)
@click.option(
    "--outcome",
    type=click.Choice([outcome.value for outcome in Outcome], False),
    metavar="OUTCOME",
    help="Only the URLs with this outcome, such as not-found.",
)
@audit_flag
def pages_command(site: str, format: str, outcome: str | None, of_audit: bool, options: Options) -> None:
    """List every URL that the last crawl of SITE found, with its outcome. Sends no request.

    It also answers while a crawl runs, or after one was stopped. For an audit, each URL also has the codes
    of its findings.

    \b
    Examples:
      sitemapcrawler pages https://example.com/ --outcome noindex
      sitemapcrawler pages https://example.com/ --format csv > pages.csv
    """
    from sitemapcrawler.audits.site.record import recorded_findings
    from sitemapcrawler.runs import unfinished

    with _recorded_site(site, options, of_audit) as known, unfinished.newest_verdicts(known) as run:
        if run.is_open():
            say(unfinished.describe(run))
        pages = Pages(run).all(Outcome(outcome) if outcome else None)
        findings = None
        if known.purpose is not Purpose.CRAWL:
            findings = FindingIndex(recorded_findings(known))
        _FORMATS[format](pages, findings)


@command("history", "state", "public_url")
@click.argument("site")
@click.option("--last", type=click.IntRange(1), metavar="N", help="Only the last N runs.")
@click.option("--all-urls", is_flag=True, help=f"Every URL of each run, not only {_URLS_SHOWN} of each kind.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a run, with every URL.")
@audit_flag
def history_command(
    site: str, last: int | None, all_urls: bool, as_json: bool, of_audit: bool, options: Options
) -> None:
    """Show the past runs of SITE, the newest first, and the URLs that each added, changed and removed.

    \b
    Example:
      sitemapcrawler history https://example.com/ --last 3
    """
    with _recorded_site(site, options, of_audit) as known:
        for run in Run.of(known, limit=last):
            if as_json:
                print(json.dumps(_record(run)))
            else:
                _show(run, None if all_urls else _URLS_SHOWN)


def _record(run: Run) -> dict[str, object]:
    summary, record = run.summary(), audit_record(run)
    fields: dict[str, object] = {
        "run": run.id,
        "now": w3c(run.now),
        "status": summary.status if summary else "unfinished",
        "error": summary and summary.error,
        "listed": summary and summary.listed,
        **{change: changes_of(run, change) for change in Change},
        "changed_words": changed_words(run),
    }
    if record:
        fields["findings"] = record.codes
    return fields


def _show(run: Run, limit: int | None) -> None:
    summary = run.summary()
    noun = "indexable URL"
    if run.site.purpose is Purpose.CRAWL:
        noun = "URL"
    state = "unfinished"
    if summary:
        state = f"{summary.status}, {counted(summary.listed, noun)}"
    show(f"Run {run.id}  {w3c(run.now)}  {state}", bold=True)
    if summary and summary.error:
        show("  " + summary.error.replace("\n", " "))
    record = audit_record(run)
    if record:
        counts = ", ".join(f"{count:,} {code}" for code, count in record.codes.items())
        show(f"  Findings: {counts or 'none'}")
    words = changed_words(run, limit)
    for change in Change:
        mark, colour = MARKS[change]
        urls = changes_of(run, change, limit)
        for url in urls:
            show(f"  {mark} {url}", fg=colour)
            if url in words:
                show(f"      {words[url]}", dim=True)
        if urls:
            more = getattr(summary, change) - len(urls)
            if more:
                show(f"  {mark} and {more:,} more {change}")
