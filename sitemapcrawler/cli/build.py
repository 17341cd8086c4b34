"""``sitemapcrawler build``."""

import gc

import click

from sitemapcrawler.cli.flags import command
from sitemapcrawler.cli.summary import delivery_lines, say_files
from sitemapcrawler.cli.terminal import say, warn
from sitemapcrawler.dates import current_time
from sitemapcrawler.errors import RefusedError
from sitemapcrawler.options.fields import Group, Options
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.runs.build import build
from sitemapcrawler.text import counted

OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
"""Rows make millions of objects and no cycles, so looking for cycles only costs time."""

_FIELDS = ("public_url", "column", "drop_param", "keep_param", "upload", "verify", "verify_wait", "now")
_HEADLINES = {
    Status.FAILED: "Wrote {}",
    Status.PUBLISHED: "Published {}",
    Status.UNCHANGED: "Nothing has changed: {}",
    Status.DRY_RUN: "Dry run: would publish {}",
}


@command("build", Group.FILES, *_FIELDS, common="--public-url --out --column --dry-run")
@click.argument("rows")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def build_command(rows: str, as_json: bool, options: Options) -> None:
    """Publish a sitemap from CSV, XLSX, JSON Lines or a list of URLs, with no crawl.

    ROWS is a file, or - for standard input. It has a column of URLs, and optionally lastmod,
    changefreq, priority and title. URLs may be relative to --public-url, which is required.

    \b
    Examples:
      sitemapcrawler build pages.csv --public-url https://example.com/
      psql --csv -c 'SELECT path AS url, updated AS lastmod FROM pages' |
        sitemapcrawler build - --public-url https://example.com/ --out /var/www/html
    """
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        summary = build(rows, options)
    except RefusedError as error:
        if as_json:
            now = options.now or current_time()
            click.echo(Summary(options.public_url or "", Status.REFUSED, now, str(error)).to_json())
        raise
    _say_summary(summary)
    if as_json:
        click.echo(summary.to_json())
    if summary.error:
        raise RefusedError(summary.error)


def _say_summary(summary: Summary) -> None:
    listed = counted(summary.listed, "URL")
    if summary.added or summary.removed:
        listed += f" ({summary.added:,} added, {summary.removed:,} removed)"
    say(_HEADLINES[summary.status].format(listed) + ".", bold=True)
    for reason in summary.reasons:
        say(f"  Left out {counted(reason.count, 'row')}: {reason.reason}, such as {reason.example}")
    say_files(summary)
    for line in (*delivery_lines(summary), *summary.advice):
        say(f"  {line}")
    for warning in summary.warnings:
        warn(warning)
