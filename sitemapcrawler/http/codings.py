"""Undoing Content-Encoding. libcurl's own decoding has no bound, and takes half a stream for a whole one."""

import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPT_ENCODING = "gzip, deflate, br, zstd"

_STEP_BYTES = 1024 * 1024
_GZIP_MAGIC = b"\x1f\x8b"


class CodingError(Exception):
    """The body cannot be unpacked. The message is the cause."""


def unpack(body: bytes, content_encodings: Sequence[str], max_bytes: int, is_whole: bool) -> bytes:
    """At most ``max_bytes`` of the body. One that was read whole must hold its stream's end."""
    names = [name.strip() for header in content_encodings for name in header.lower().split(",")]
    for name in reversed(names):
        # Servers put "UTF-8", "none" or "aws-chunked" in the header, and browsers show the page all the same.
        if not body or name not in _DECODERS:
            continue
        body = _decode(_DECODERS[name](body), max_bytes, is_whole)
        is_whole = is_whole and len(body) < max_bytes
    return body[:max_bytes]


def _decode(pieces: Iterator[bytes], max_bytes: int, is_whole: bool) -> bytes:
    unpacked = BytesIO()
    try:
        for piece in pieces:
            unpacked.write(piece[: max_bytes - unpacked.tell()])
            if unpacked.tell() == max_bytes:
                break
    except EOFError:
        if is_whole:
            raise CodingError("the compressed body ends early") from None
    except (zlib.error, brotli.error, zstd.ZstdError):
        raise CodingError("the compressed body is damaged") from None
    return unpacked.getvalue()


# Each decoder gives bounded pieces, and raises EOFError if the stream's end is missing.


def _inflate(data: bytes, window_bits: int) -> Iterator[bytes]:
    stream, source = zlib.decompressobj(window_bits), BytesIO(data)
    while True:
        packed = stream.unconsumed_tail or source.read(4096)
        piece = stream.decompress(packed, _STEP_BYTES)
        yield piece
        if stream.eof:
            # A gzip file may have several members. Any other bytes after the end are ignored.
            source.seek(source.tell() - len(stream.unused_data))
            if not data.startswith(_GZIP_MAGIC, source.tell()):
                return
            stream = zlib.decompressobj(window_bits)
        elif not packed and not piece:
            raise EOFError


def _gzip(data: bytes) -> Iterator[bytes]:
    return _inflate(data, zlib.MAX_WBITS | 32)


def _deflate(data: bytes) -> Iterator[bytes]:
    """RFC 9110 asks for zlib's wrapper (RFC 1950, section 2.2), and some servers leave it out."""
    has_wrapper = data[0] & 0x0F == zlib.DEFLATED and int.from_bytes(data[:2]) % 31 == 0
    return _inflate(data, zlib.MAX_WBITS if has_wrapper else -zlib.MAX_WBITS)


def _brotli(data: bytes) -> Iterator[bytes]:
    stream = brotli.Decompressor()
    yield stream.process(data, output_buffer_limit=_STEP_BYTES)
    while not stream.is_finished():
        piece = stream.process(b"", output_buffer_limit=_STEP_BYTES)
        if not piece and not stream.is_finished():
            raise EOFError
        yield piece


def _zstd(data: bytes) -> Iterator[bytes]:
    with zstd.ZstdFile(BytesIO(data)) as stream:
        while piece := stream.read1(_STEP_BYTES):
            yield piece


_DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
