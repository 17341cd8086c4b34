"""``--export``: a run's tables, as the sheets of a workbook or as CSV files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sitemapcrawler.audits.finding import FIELDS
from sitemapcrawler.audits.report import Report
from sitemapcrawler.errors import UsageError
from sitemapcrawler.records.tables import HopRow, LinkRow, PartRow, UrlRow
from sitemapcrawler.reports.destination import TABLE_NAMES, is_workbook
from sitemapcrawler.reports.formats import write_csv
from sitemapcrawler.system.files import draft_of
from sitemapcrawler.text import printable

MAX_SHEET_ROWS = 1_048_576
"""Excel's, the header included."""

_USUAL_WIDTH = 14
_WIDTHS = {
    "message": 100,
    **dict.fromkeys(("url", "part", "final_url", "canonical", "linked_from", "source", "target"), 50),
    **dict.fromkeys(("file", "fix", "reason", "title"), 50),
    **dict.fromkeys(("findings", "href", "text", "code", "outcome", "lastmod"), 24),
}
_NUMBER_FORMATS = {"lastmod": "yyyy-mm-dd hh:mm:ss", "fault_share": "0.0%"}


def write_export(path: Path, report: Report) -> None:
    """A file takes the place of an earlier one only when it is whole."""
    try:
        if is_workbook(path):
            with draft_of(path) as draft:
                _write_workbook(draft, report)
            return
        for name, columns, rows in _tables(report):
            # Without the byte order mark, Excel takes UTF-8 for a local code page.
            with (
                draft_of(path / f"{name}.csv") as draft,
                draft.open("w", encoding="utf-8-sig", newline="") as file,
            ):
                write_csv(file, columns, rows)
    except OSError as error:
        message = f"Cannot write --export {path}: {error.strerror}."
        if isinstance(error, PermissionError):
            message += " If it is open in a spreadsheet, close it."
        raise UsageError(message) from None


def _tables(report: Report) -> Iterator[tuple[str, Sequence[str], Iterable[object]]]:
    """The name, the columns and the rows of each."""
    tables = report.tables
    assert tables is not None
    columns = [tuple(field.name for field in fields(row)) for row in (UrlRow, LinkRow, HopRow, PartRow)]
    gravest_first = (finding for _, findings in report.groups for finding in findings)
    rows = tables.urls(), tables.links(), tables.redirects(), tables.parts(), gravest_first, report.fixed
    return zip(TABLE_NAMES, [*columns, FIELDS, FIELDS], rows, strict=True)


def _write_workbook(path: Path, report: Report) -> None:
    # Imported here because most runs export nothing, and it would slow their start.
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # With constant_memory, each row goes to a temporary file as soon as the next begins.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        settings = {"constant_memory": True, "tmpdir": folder, "use_zip64": True, "remove_timezone": True}
        try:
            with Workbook(path, settings) as workbook:
                for name, columns, rows in _tables(report):
                    _write_sheets(workbook, name, columns, iter(rows))
        except FileCreateError as error:
            raise error.args[0] from None


def _write_sheets(workbook: Any, name: str, columns: Sequence[str], rows: Iterator[object]) -> None:
    """What does not fit in ``links`` goes on in ``links (2)``."""
    _write_sheet(workbook, name, columns, islice(rows, MAX_SHEET_ROWS - 1))
    for number, first in enumerate(rows, 2):
        following = islice(chain([first], rows), MAX_SHEET_ROWS - 1)
        _write_sheet(workbook, f"{name} ({number})", columns, following)


def _write_sheet(workbook: Any, name: str, columns: Sequence[str], rows: Iterable[object]) -> None:
    sheet = workbook.add_worksheet(name)
    for place, column in enumerate(columns):
        # To the right, a number would run into the next column's text, far from its own heading.
        style = workbook.add_format({"align": "left", "num_format": _NUMBER_FORMATS.get(column, "General")})
        sheet.set_column(place, place, _WIDTHS.get(column, _USUAL_WIDTH), style)
    sheet.write_row(0, 0, columns, workbook.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    number = 0
    for number, values in enumerate(map(attrgetter(*columns), rows), 1):
        for place, value in enumerate(values):
            if isinstance(value, str):
                _write_text(sheet, number, place, value)
            elif value is not None:
                sheet.write(number, place, value)
    sheet.autofilter(0, 0, number, len(columns) - 1)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    """Never as a formula, a link or a number, whatever it looks like."""
    if text.startswith("<r>"):
        # XlsxWriter takes such a string for markup of its own, and would write it unescaped.
        text = f" {text}"
    if text:
        sheet.write_string(row, column, printable(text))
