import csv
import json
import sys
from collections.abc import Iterable
from dataclasses import fields
from datetime import datetime

import click
from pydantic import TypeAdapter

from sitemapcrawler.audits.finding import FindingIndex, codes_of
from sitemapcrawler.audits.site.record import recorded_findings
from sitemapcrawler.cli.flags import GroupedCommand, takes
from sitemapcrawler.cli.recorded import audit_flag, recorded_site
from sitemapcrawler.cli.terminal import say, show
from sitemapcrawler.dates import w3c
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.page import Outcome, Page
from sitemapcrawler.runs import unfinished
from sitemapcrawler.store.pages import Pages
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.text import spreadsheet_cell


def _table(pages: Iterable[Page], findings: FindingIndex | None) -> None:
    row = "{:<19}  {:>6}  {:>5}  {:<20}  {:<14}  {}".format
    show(row("outcome", "status", "depth", "lastmod", "lastmod_source", "url"), bold=True)
    for page in pages:
        values = page.outcome, page.status, page.depth, page.lastmod, page.lastmod_source, page.url
        line = row(*("-" if value is None else _text(value) for value in values))
        if findings:
            line = f"{line}  {codes_of(findings.about(page.url))}".rstrip()
        show(line)


def _csv(pages: Iterable[Page], findings: FindingIndex | None) -> None:
    names = [field.name for field in fields(Page)]
    writer = csv.writer(sys.stdout)
    writer.writerow([*names, "findings"] if findings else names)
    for page in pages:
        cells = [spreadsheet_cell(_text(getattr(page, name))) for name in names]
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


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return w3c(value)
    return str(value)


_FORMATS = {"table": _table, "csv": _csv, "jsonl": _jsonl}


@click.command("pages", cls=GroupedCommand)
@click.argument("site")
@click.option(
    "--format", "format_", type=click.Choice(_FORMATS, False), default="table", help="Default: table."
)
@click.option(
    "--outcome",
    type=click.Choice([outcome.value for outcome in Outcome], False),
    metavar="OUTCOME",
    help="Only the URLs with this outcome, such as not-found.",
)
@audit_flag
@takes("state", "public_url")
def command(site: str, format_: str, outcome: str | None, of_audit: bool, options: Options) -> None:
    """List every URL that the last crawl of SITE found, with its outcome. Sends no request.

    It also answers while a crawl runs, or after one was stopped. For an audit, each URL also has the codes
    of its findings.

    \b
    Examples:
      sitemapcrawler pages https://example.com/ --outcome noindex
      sitemapcrawler pages https://example.com/ --format csv > pages.csv
    """
    with recorded_site(site, options, of_audit) as known, unfinished.newest_verdicts(known) as run:
        if run.is_open():
            say(unfinished.describe(run))
        pages = Pages(run).all(Outcome(outcome) if outcome else None)
        findings = None
        if known.purpose is not Purpose.CRAWL:
            findings = FindingIndex(recorded_findings(known))
        _FORMATS[format_](pages, findings)
