"""Rows under a header, as spreadsheets save them and as psql, mysql and sqlite3 print them."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from operator import itemgetter

from sitemapcrawler.inputs.header import Header
from sitemapcrawler.inputs.row import Row, RowError, mark_of, marking_columns, positions

MAX_ROW_LENGTH = 4 * 1024 * 1024

NOT_A_ROW = re.compile(
    r'[\s,;|"+=:\-\u2500-\u257f\x1a]*+(?:\(\d+ rows?\)\s*|\d+ rows? in set.*\s*|```\w*\s*)?'
)
"""An empty row, a table's rule or fence, or the count that a database prints below it."""

_ALWAYS_QUOTED = ",;"
"""With other separators, database clients print a quotation mark as it is."""


def table_rows(lines: Iterator[tuple[int, str]], header: Header, column: str | None) -> Iterator[Row]:
    width = len(header.cells)
    places = positions(header.cells, header.line, header.url_column(column))
    # One cell more than the header has stands in for each column that it lacks.
    pick = itemgetter(*(width if place is None else place for place in places))
    url_heading = pick([*header.cells, ""])[0].strip()
    marks = marking_columns(header.cells)
    for number, cells in table_cells(lines, header):
        url, lastmod, changefreq, priority, title = map(str.strip, pick(cells))
        if url != url_heading:
            yield number, url, lastmod, changefreq, priority, title, mark_of(cells, marks)


def table_cells(lines: Iterator[tuple[int, str]], header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and its cells: as many as the header has, and an empty one."""
    width = len(header.cells)
    for number, cells in _Records(lines, header):
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise RowError(
                number,
                f"the row has {len(cells)} cells and the header has {width}. Put a value that contains "
                f"{header.separator!r} in double quotes, or export as CSV.",
            )
        cells[width:] = [""] * (width + 1 - min(len(cells), width))
        yield number, cells


class _Records:
    """Each record's first line and its cells. A quoted cell may span lines."""

    def __init__(self, lines: Iterator[tuple[int, str]], header: Header) -> None:
        self._lines = lines
        self._separator = header.separator
        self._width = len(header.cells)
        self._put_back: deque[tuple[int, str]] = deque()

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        csv.field_size_limit(MAX_ROW_LENGTH)
        while numbered := self._next():
            number, line = numbered
            if NOT_A_ROW.fullmatch(line):
                continue
            if '"' in line:
                yield number, self._quoted(number, line)
            elif self._width == 1:
                # Under a lone heading, a comma is part of the URL.
                yield number, [line.rstrip().rstrip(",")]
            else:
                yield number, line.split(self._separator)

    def _next(self) -> tuple[int, str] | None:
        if self._put_back:
            return self._put_back.popleft()
        return next(self._lines, None)

    def _quoted(self, number: int, line: str) -> list[str]:
        further: list[tuple[int, str]] = []

        def text() -> Iterator[str]:
            yield line.rstrip() + "\n"
            length = len(line)
            while length < MAX_ROW_LENGTH and (numbered := self._next()):
                further.append(numbered)
                length += len(numbered[1])
                yield numbered[1]

        try:
            cells = next(csv.reader(text(), delimiter=self._separator, skipinitialspace=True, strict=True))
        except csv.Error:
            cells = []
        is_csv = self._separator in _ALWAYS_QUOTED
        if cells and (is_csv or not further or len(cells) == self._width):
            return cells
        if is_csv and (further or line.count('"') % 2):
            raise RowError(number, 'a quotation mark is not closed. Inside a quoted value, write it as "".')
        self._put_back.extendleft(reversed(further))
        if is_csv:
            return next(csv.reader([line], delimiter=self._separator, skipinitialspace=True))
        return line.split(self._separator)
