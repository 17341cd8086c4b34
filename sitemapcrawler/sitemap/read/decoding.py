"""From a file's bytes to its text, a block at a time."""

import codecs
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from w3lib.encoding import read_bom, resolve_encoding

from sitemapcrawler.compression import GZIP_MAGIC, inflate
from sitemapcrawler.dates import check_time_limit
from sitemapcrawler.sitemap.limits import MAX_BYTES_PER_FILE
from sitemapcrawler.sitemap.read.records import Faults, LimitError

BLOCK_BYTES = 64 * 1024
MAX_UNPACKED_BYTES = 4 * MAX_BYTES_PER_FILE

_DECLARED = re.compile(rb"(?i)<\?\s*xml\s[^<>]{0,80}encoding\s*=\W{0,8}([\w.:-]{1,40})")
_ASCII_SAMPLE = rb"<?xml \u0041 +AEE-"
_UNDECODED = re.compile("[\ud800-\udfff]")
_AS_WINDOWS_1252 = {code: bytes([code & 0xFF]).decode("cp1252", "replace") for code in range(0xD800, 0xE000)}


def text_blocks(chunks: Iterable[bytes], faults: Faults) -> Iterator[str]:
    """The text, unpacked and decoded, with ``\\n`` for every line end."""
    blocks = _even_blocks(chunks)
    head = next(blocks, b"")
    if head.startswith(GZIP_MAGIC):
        blocks = _even_blocks(_unpacked(chain([head], blocks), faults))
        head = next(blocks, b"")
    encoding, bom = read_bom(head)
    head = head.removeprefix(bom or b"")
    encoding = _encoding(head, encoding, faults)
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
    line, size = 1, len(bom or b"")
    for block in chain([head], blocks, [b""]):
        size += len(block)
        if size > MAX_BYTES_PER_FILE:
            faults.once("file-too-large", None, f"The file is over {MAX_BYTES_PER_FILE:,} bytes unpacked.")
        text = decoder.decode(block, final=not block)
        if not text.isascii() and (undecoded := _UNDECODED.search(text)):
            if "encoding-not-utf8" not in faults.codes and not (faults.ended and not block):
                message = "The file has bytes that are not UTF-8; they were read as Windows-1252."
                faults.add("encoding-not-utf8", line + text.count("\n", 0, undecoded.start()), message)
            text = text.translate(_AS_WINDOWS_1252)
        line += text.count("\n")
        yield text


def _even_blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Blocks of one size, so that what is read does not depend on how the bytes arrived."""
    pending, size = bytearray(), 0
    for chunk in chunks:
        check_time_limit()
        size += len(chunk)
        if size > MAX_UNPACKED_BYTES:
            raise LimitError(None, f"the file is over {MAX_UNPACKED_BYTES:,} bytes unpacked")
        pending += chunk
        while len(pending) >= BLOCK_BYTES:
            yield bytes(pending[:BLOCK_BYTES])
            del pending[:BLOCK_BYTES]
    if pending:
        yield bytes(pending)


def _unpacked(blocks: Iterator[bytes], faults: Faults) -> Iterator[bytes]:
    """The content of every gzip member, up to any damage."""
    try:
        if (yield from inflate(blocks)):
            faults.add("gzip-corrupt", None, "Other data follows the gzip data.", final=True)
    except EOFError:
        faults.add("gzip-corrupt", None, "The gzip data ends early.", final=True)
    except zlib.error as error:
        cause = str(error).rpartition(": ")[2]
        faults.add("gzip-corrupt", None, f"The gzip data does not unpack: {cause}.", final=True)


def _encoding(head: bytes, marked: str | None, faults: Faults) -> str:
    """That of the byte order mark, else of the XML declaration, else UTF-8."""
    if marked and marked != "utf-8":
        faults.add("encoding-not-utf8", 1, f"The file is written in {marked.upper()}.")
        return marked
    declared = _DECLARED.search(head)
    if declared is None or declared[1].decode().lower() in ("utf-8", "utf8"):
        return "utf-8"
    name = declared[1].decode()
    line = head.count(b"\n", 0, declared.start()) + 1
    faults.add("encoding-not-utf8", line, f"The file declares the encoding {name}.")
    encoding = resolve_encoding(name)
    # A declaration that could be read as ASCII is wrong if it names UTF-16, say.
    with suppress(LookupError, UnicodeError):
        if encoding and not marked and _ASCII_SAMPLE.decode(encoding, "replace") == _ASCII_SAMPLE.decode():
            return encoding
    return "utf-8"
