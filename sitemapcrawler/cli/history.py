import json

import click

from sitemapcrawler.cli.flags import GroupedCommand, takes
from sitemapcrawler.cli.recorded import audit_flag, recorded_site
from sitemapcrawler.cli.terminal import MARKS, show
from sitemapcrawler.dates import w3c
from sitemapcrawler.options.fields import Options
from sitemapcrawler.store.findings import audit_record
from sitemapcrawler.store.history import changed_words, changes_of
from sitemapcrawler.store.pages import Change
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.text import counted

_URLS_SHOWN = 10


@click.command("history", cls=GroupedCommand)
@click.argument("site")
@click.option("--last", type=click.IntRange(1), metavar="N", help="Only the last N runs.")
@click.option("--all-urls", is_flag=True, help=f"Every URL of each run, not only {_URLS_SHOWN} of each kind.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a run, with every URL.")
@audit_flag
@takes("state", "public_url")
def command(
    site: str, last: int | None, all_urls: bool, as_json: bool, of_audit: bool, options: Options
) -> None:
    """Show the past runs of SITE, the newest first, and the URLs that each added, changed and removed.

    \b
    Example:
      sitemapcrawler history https://example.com/ --last 3
    """
    with recorded_site(site, options, of_audit) as known:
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
