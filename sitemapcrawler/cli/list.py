"""``sitemapcrawler list``."""

import json
import sys

import click

from sitemapcrawler.cli.flags import GroupedCommand, takes
from sitemapcrawler.cli.source import follow_flag, location_flag, opened
from sitemapcrawler.cli.terminal import warn
from sitemapcrawler.inputs.sitemaps import SitemapFile, Walk
from sitemapcrawler.inputs.tables_as_sitemaps import TableOptions
from sitemapcrawler.options.fields import Group, Options
from sitemapcrawler.sitemap.read.fields import fields_of
from sitemapcrawler.sitemap.read.records import Fault, Kind, Record
from sitemapcrawler.text import counted, one_line


def _as_text(record: Record, file: SitemapFile) -> str:
    loc = record.loc or ""
    is_plain = loc.startswith("http") and loc.isprintable() and "##" not in loc
    return loc if is_plain else one_line(loc)


def _as_json(record: Record, file: SitemapFile) -> str:
    return json.dumps({**fields_of(record), "file": file.name, "line": record.line_of("loc")})


_FORMATS = {"text": _as_text, "jsonl": _as_json}


@click.command("list", cls=GroupedCommand)
@click.argument("source")
@click.option(
    "--format",
    type=click.Choice(list(_FORMATS), case_sensitive=False),
    default="text",
    help="With jsonl, every field of each entry. Default: text.",
)
@location_flag
@follow_flag
@takes("column", Group.REQUESTS)
def command(source: str, format: str, location: str | None, no_follow: bool, options: Options) -> None:
    """Print a sitemap's URLs as they are written, one a line. A broken sitemap is read as far as possible.

    SOURCE is a file, a URL, or - for standard input. For an index, the URLs in its parts are printed.
    For a CSV or XLSX table, its column of URLs is printed.

    \b
    Examples:
      sitemapcrawler list https://example.com/sitemap.xml
      sitemapcrawler list sitemap.xml.gz --format jsonl
    """
    start, fetcher = opened(source, location, options, TableOptions(options.column))
    shown, faults = _FORMATS[format], 0
    for file, events in Walk(fetcher, not no_follow).files(start):
        for event in events:
            if isinstance(event, Record):
                if event.loc and (no_follow or file.kind is not Kind.INDEX):
                    sys.stdout.buffer.write(f"{shown(event, file)}\n".encode())
            elif isinstance(event, Fault):
                if event.refusal or (event.final and not start.kind):
                    raise file.error(event)
                if event.final:
                    warn(f"Entries of {file.name} may be missing. {event.message}")
                elif file.kind is Kind.TABLE:
                    warn(f"Line {event.line} is left out. {event.message}")
                elif event.code != "element-order":
                    faults += 1
    if faults:
        warn(f"The sitemap has {counted(faults, 'fault')}; sitemapcrawler check gives the details.")
