"""Reading a table where a sitemap is expected: its rows become the entries."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader, RawIOBase
from itertools import chain, islice
from typing import Any

from sitemapcrawler import urls
from sitemapcrawler.inputs.formats import ZIP_MAGIC, is_table, read_rows
from sitemapcrawler.inputs.header import is_address
from sitemapcrawler.inputs.row import NO_VALUE, Row, RowError, read_hints, read_lastmod, require_utf8
from sitemapcrawler.sitemap.read.decoding import BLOCK_BYTES, text_blocks
from sitemapcrawler.sitemap.read.reader import read
from sitemapcrawler.sitemap.read.records import Event, Fault, Faults, Kind, Record
from sitemapcrawler.text import quoted

_HEAD_BLOCKS = 4
CHUNK_BYTES = _HEAD_BLOCKS * BLOCK_BYTES
"""A first chunk of this size tells a table from a sitemap."""

_OLD_WORKBOOK_MAGIC = b"\xd0\xcf\x11\xe0"
_NO_URL_ADVICE = (
    "If another column has them, name it with --column. A link must show its address as its text."
)


@dataclass(frozen=True)
class TableOptions:
    column: str | None = None
    base: str | None = None
    """The site that a table's paths are on. With none, addresses stay as written."""


def read_sitemap_or_table(chunks: Iterator[bytes], options: TableOptions) -> Iterator[Event]:
    """Raises RowError for a table that cannot be read safely."""
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    if not _starts_a_table(head, options.column):
        yield from read(chunks)
        return
    rows = read_rows(BufferedReader(_ChunkStream(chunks)), options.column, needs_header=False)
    yield Kind.TABLE
    has_address, first_fault = False, None
    for row in rows:
        if row[1] in NO_VALUE:
            continue
        event = _event(row, options.base)
        if isinstance(event, Record):
            has_address = True
        else:
            first_fault = first_fault or event
        yield event
    if first_fault and not has_address:
        raise RowError(first_fault.line or 1, f"no row has a URL. {first_fault.message} {_NO_URL_ADVICE}")


def table_url(cell: str, base: str | None) -> str:
    """The address that a cell means: analytics tools leave out the scheme, or the host too."""
    if not cell.lower().startswith(("/", "http://", "https://")):
        scheme = base.partition(":")[0] if base else "https"
        cell = f"{scheme}://{cell}"
    if base:
        return urls.absolute(cell, base) or cell
    return cell


def _starts_a_table(head: bytes, column: str | None) -> bool:
    if head.startswith((ZIP_MAGIC, _OLD_WORKBOOK_MAGIC)):
        return True
    text = "".join(islice(text_blocks([head], Faults()), _HEAD_BLOCKS))
    return is_table(text, column)


def _event(row: Row, base: str | None) -> Record | Fault:
    line, url, lastmod, changefreq, priority, *_ = row
    require_utf8(url, line)
    if not is_address(url):
        return Fault("loc-invalid", line, f"The cell {quoted(url)} is not a URL or a path.")
    url = table_url(url, base)
    frequency, weight = read_hints(changefreq, priority)
    if weight is not None:
        priority = str(weight)
    # An invalid or ambiguous date stays as written, for the checks to report.
    with suppress(ValueError):
        lastmod = read_lastmod(lastmod).removesuffix("T00:00:00Z")
    return Record(line, url, _value(lastmod), _value(frequency or changefreq), _value(priority))


def _value(text: str) -> str | None:
    if text in NO_VALUE:
        return None
    return text.encode(errors="replace").decode()


class _ChunkStream(RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._pending = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._pending:
            self._pending = memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        return size
