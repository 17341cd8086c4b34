"""Telling a workbook, JSON Lines, a table and a list of URLs apart, and reading the rows of each."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from io import BufferedReader, TextIOWrapper
from itertools import chain, islice, starmap, tee

from pydantic_core import from_json
from w3lib.encoding import read_bom

from sitemapcrawler.inputs.header import Header, Lines, find_header, has_columns
from sitemapcrawler.inputs.row import NOT_UTF8, Columns, Row, RowError, field_of

ZIP_MAGIC = b"PK\x03\x04"
HEADER_WITHIN_ROWS = 100
MAX_HEAD_LINES = 10_000
MAX_ROW_LENGTH = 4 * 1024 * 1024

_OTHER_FORMATS = (
    (re.compile(r"\udcd0\udccf\x11"), "this is an XLS workbook, or has a password. Save it as XLSX or CSV."),
    (re.compile(r"\x1f\udc8b"), "this is gzip. Unpack it, or pipe it in with zcat and - for the file."),
    (re.compile(r"SQLite format"), "this is a database. Pipe a query in: sqlite3 -csv -header FILE QUERY"),
    (re.compile(r".*\x00"), "this is not text, or is UTF-16 with no byte order mark. Save it as UTF-8."),
    (re.compile(r'\[\s*(?:["{\]]|$)'), "this is a JSON array. Give one object a line, as jq -c '.[]' does."),
    (re.compile(r"<"), "this is XML or HTML. To rewrite a sitemap, use sitemapcrawler repair."),
)
_XML_ROOT = re.compile(r"(?i)<(?:\?xml|urlset|sitemapindex|rss|feed)\b")
_JSON_COMMENT = ("#", "//")
_ADDRESS = re.compile(r'"?(?:https?://|/)', re.IGNORECASE)
_OLD = re.compile(r"(?i)\b(?:old|from|source|original|before|alte?|ancienne)(?:\b|_|url)")
_NEW = re.compile(r"(?i)\b(?:new|to|target|destination|after|neue?|nouvelle)(?:\b|_|url)")

_Numbered = Iterator[tuple[int, str]]

NOT_A_ROW = re.compile(
    r'[\s,;|"+=:\-\u2500-\u257f\x1a]*+(?:\(\d+ rows?\)\s*|\d+ rows? in set.*\s*|```\w*\s*)?'
)
"""An empty row, a table's rule or fence, or the count that a database prints below it."""

_ALWAYS_QUOTED = ",;"
"""With other separators, database clients print a quotation mark as it is."""


def read_rows(file: BufferedReader, column: str | None = None, needs_header: bool = True) -> Iterator[Row]:
    """With ``needs_header``, a table with no header is refused, since only its URL column could be read."""
    first_rows, numbered, column = _opened(file, column)
    if _is_json(first_rows):
        return _json_rows(numbered, column)
    _refuse_other_formats(first_rows)
    header = find_header(first_rows, column)
    if header and (header.line or column or not needs_header):
        return _table_rows(numbered, header, column)
    if header or _lacks_url_column(first_rows):
        raise RowError(
            first_rows[0][0],
            "there seem to be several columns, and no header above one of URLs. Add a header row, such as "
            "url,lastmod (for sqlite3, with -header), or name the URL column with --column.",
        )
    return _listed_rows(numbered)


def read_pairs(file: BufferedReader) -> Iterator[tuple[int, str, str]]:
    """The line, the old URL and the new URL of each row of a redirect map."""
    first_rows, numbered, _ = _opened(file, None)
    _refuse_other_formats(first_rows)
    header = find_header(first_rows)
    if header is None:
        raise RowError(
            1, "a redirect map needs two columns, the old URL and the new. Add the header old,new."
        )
    old, new = _old_and_new(header)
    for number, cells in _table_cells(numbered, header, old):
        yield number, cells[old].strip(), cells[new].strip()


def _old_and_new(header: Header) -> tuple[int, int]:
    """By their headings if those tell, and else in that order."""
    old = [place for place, cell in enumerate(header.cells) if _OLD.search(cell)]
    new = [place for place, cell in enumerate(header.cells) if _NEW.search(cell) and place not in old]
    if len(old) == len(new) == 1 and old[0] in header.address_columns:
        return old[0], new[0]
    if len(header.address_columns) != 2:
        raise RowError(header.line or 1, "it is not clear which two columns to read. Name them old and new.")
    first, second = header.address_columns
    if first in new or second in old:
        return second, first
    return first, second


def is_table(head: str, column: str | None) -> bool:
    """Whether a text that begins so is rows with columns, and no sitemap in XML or plain text."""
    if "\0" in head or head.lstrip().startswith("<") or _XML_ROOT.search(head):
        return False
    first_rows, _ = _first_rows(iter(head.split("\n")))
    return _is_json(first_rows) or find_header(first_rows, column) is not None


def _opened(file: BufferedReader, column: str | None) -> tuple[Lines, _Numbered, str | None]:
    """The first non-empty rows, all the lines, and ``column`` without the name of a workbook's sheet."""
    if not file.peek(len(ZIP_MAGIC)).startswith(ZIP_MAGIC):
        return *_first_rows(_lines(file)), column
    # Imported here because few inputs need it, and it would slow every start.
    from sitemapcrawler.inputs.workbook import split_column, workbook_lines

    return *_first_rows(workbook_lines(file, column)), split_column(column)[1]


def _first_rows(lines: Iterator[str]) -> tuple[Lines, _Numbered]:
    head: list[str] = []
    first_rows: list[tuple[int, str]] = []
    for line in islice(lines, MAX_HEAD_LINES):
        head.append(line)
        if not NOT_A_ROW.fullmatch(line):
            first_rows.append((len(head), line.strip(" \n")))
        if len(first_rows) == HEADER_WITHIN_ROWS:
            break
    return first_rows, enumerate(chain(head, lines), 1)


def _is_json(first_rows: Lines) -> bool:
    first = next((line for _, line in first_rows if not line.startswith(_JSON_COMMENT)), "")
    return first.lstrip().startswith("{")


def _refuse_other_formats(first_rows: Lines) -> None:
    for number, line in first_rows[:1]:
        for start, advice in _OTHER_FORMATS:
            if start.match(line.strip("\t")):
                raise RowError(number, advice)


def _lines(file: BufferedReader) -> Iterator[str]:
    encoding = read_bom(file.peek(4))[0] or "utf-8"
    # Bytes that are not UTF-8 matter only in a column that is used, which is where they are refused.
    with TextIOWrapper(file, encoding, errors="surrogateescape") as text:
        number = 0
        try:
            for number, line in enumerate(iter(partial(text.readline, MAX_ROW_LENGTH), ""), 1):
                if len(line) == MAX_ROW_LENGTH:
                    raise RowError(number, f"the line has {MAX_ROW_LENGTH:,} characters or more.")
                yield line.removeprefix("\ufeff")
        except UnicodeError:
            raise RowError(number + 1, NOT_UTF8) from None


def _json_rows(lines: Iterable[tuple[int, str]], column: str | None) -> Iterator[Row]:
    for number, line in lines:
        try:
            found = from_json(line, cache_strings="keys")
        except (ValueError, TypeError) as error:
            if NOT_A_ROW.fullmatch(line) or line.lstrip().startswith(_JSON_COMMENT):
                continue
            if isinstance(error, TypeError):
                raise RowError(number, NOT_UTF8) from None
            cause = str(error).partition(" at line")[0]
            raise RowError(number, f"this is not one whole JSON object ({cause}).") from None
        if not isinstance(found, dict):
            raise RowError(number, 'this should be a JSON object, such as {"url": "/about"}.')
        try:
            columns = _json_columns(tuple(found), column)
        except RowError as error:
            raise RowError(number, str(error)) from None
        cells = ["" if value is None else str(value) for value in found.values()]
        cells.append("")
        yield columns.row(number, cells)


@lru_cache(maxsize=32)
def _json_columns(keys: tuple[str, ...], column: str | None) -> Columns:
    return Columns(keys, 0, keys.index(column) if column in keys else None)


def _lacks_url_column(first_rows: Lines) -> bool:
    """Such a table would pass for a list, with its other columns as part of each URL."""
    first = first_rows[0][1] if first_rows else ""
    is_heading = "/" not in first and any(separator in first.strip(",;") for separator in ",;|\t")
    rows_follow = any(_ADDRESS.search(line) and re.search("[,;|\t]", line) for _, line in first_rows[1:])
    return has_columns(first_rows) or (is_heading and rows_follow)


def _listed_rows(lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
    for number, line in lines:
        url = line.strip()
        if not _ADDRESS.match(url) and (NOT_A_ROW.fullmatch(line) or url[0] == "#" or field_of(url) == "url"):
            continue
        if "\t" in url:
            raise RowError(
                number, "there is a tab in this URL. For columns, add a header such as url<TAB>lastmod."
            )
        if len(url) > 1 and url[0] == url[-1] == '"':
            url = url[1:-1].replace('""', '"')
        yield number, url, "", "", "", "", None


def _table_rows(lines: _Numbered, header: Header, column: str | None) -> Iterator[Row]:
    url_place = header.url_column(column)
    columns = Columns(header.cells, header.line, url_place)
    yield from starmap(columns.row, _table_cells(lines, header, url_place))


def _table_cells(lines: _Numbered, header: Header, url_place: int) -> Iterator[tuple[int, list[str]]]:
    """The rows under a header, as spreadsheets save them and as psql, mysql and sqlite3 print them.

    Each is its first line and its cells: as many as the header has, and an empty one.
    """
    csv.field_size_limit(MAX_ROW_LENGTH)
    width, url_heading = len(header.cells), header.cells[url_place].strip()
    (lines,) = tee(islice(lines, header.line, None), 1)
    last_line_read = 0
    for number, line in lines:
        if number <= last_line_read or NOT_A_ROW.fullmatch(line):
            continue
        if '"' in line:
            # A tee of a tee reads ahead, and leaves the lines for the first.
            _, ahead = tee(lines)
            cells, last_line_read = _quoted_cells(number, line, ahead, header)
        elif width == 1:
            # Under a lone heading, a comma is part of the URL.
            cells = [line.rstrip().rstrip(",")]
        else:
            cells = line.split(header.separator)
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise RowError(
                number,
                f"the row has {len(cells)} cells and the header has {width}. Put a value that contains "
                f"{header.separator!r} in double quotes, or export as CSV.",
            )
        cells[width:] = [""] * (width + 1 - min(len(cells), width))
        if cells[url_place].strip() != url_heading:
            yield number, cells


def _quoted_cells(number: int, line: str, ahead: _Numbered, header: Header) -> tuple[list[str], int]:
    """A row's cells and its last line, since a quoted cell may span lines."""

    def text() -> Iterator[str]:
        yield line.rstrip() + "\n"
        length = len(line)
        while length < MAX_ROW_LENGTH and (further := next(ahead, None)):
            length += len(further[1])
            yield further[1]

    is_csv = header.separator in _ALWAYS_QUOTED
    reader = csv.reader(text(), delimiter=header.separator, skipinitialspace=True, strict=True)
    with suppress(csv.Error):
        cells = next(reader)
        if is_csv or reader.line_num == 1 or len(cells) == len(header.cells):
            return cells, number + reader.line_num - 1
    if not is_csv:
        return line.split(header.separator), number
    if reader.line_num > 1 or line.count('"') % 2:
        raise RowError(number, 'a quotation mark is not closed. Inside a quoted value, write it as "".')
    return next(csv.reader([line], delimiter=header.separator, skipinitialspace=True)), number
