"""The address of an image, a video or a frame, of all those that its element gives."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element

from sitemapcrawler.extract.addresses import Base

MAX_SRCSET_LENGTH = 16_384
MAX_PICTURE_SOURCES = 16

_LAZY_SOURCE = re.compile(r"data-(?:[\w-]*src|original|lazy)")
_LAZY_SRCSET = re.compile(r"data-[\w-]*srcset")
# A lazy loader fills in "jug_{width}x.jpg", and no file has that name.
_BLANK = re.compile(r"\{|%7B", re.IGNORECASE)
# An address runs to the next space and may hold commas; only commas at its end close the candidate.
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|\s*+(\d++(?:\.\d++)?)?[^,]*+)")
_PIXEL_SIZES = ("0", "1", "0px", "1px")


def media_address(element: Element, base: Base) -> str | None:
    sources = (source for source in _sources(element) if source and not _BLANK.search(source))
    return next(filter(None, map(base.file, sources)), None)


def _sources(media: Element) -> Iterator[str | None]:
    """The likeliest first: the ``src`` of a lazy image is a placeholder."""
    yield from _lazy_sources(media)
    if media.attr("width") not in _PIXEL_SIZES or media.attr("height") not in _PIXEL_SIZES:
        yield media.attr("src")
    yield _largest(media.attr("srcset"))
    holder = media.closest("video, audio, picture")
    if holder:
        for source in islice(holder.iter_elements("source"), MAX_PICTURE_SOURCES):
            yield from _lazy_sources(source)
            yield source.attr("src") or _largest(source.attr("srcset"))


def _lazy_sources(media: Element) -> Iterator[str | None]:
    names = [name for name in media.attrs if name.startswith("data-")]
    yield from (media.attr(name) for name in names if _LAZY_SOURCE.fullmatch(name))
    yield from (_largest(media.attr(name)) for name in names if _LAZY_SRCSET.fullmatch(name))


def _largest(srcset: str | None) -> str | None:
    if not srcset or len(srcset) > MAX_SRCSET_LENGTH:
        return None
    candidates: list[tuple[str, str]] = _CANDIDATE.findall(srcset.rstrip(", \t\r\n"))
    address, _ = max(candidates, key=lambda candidate: float(candidate[1] or 1), default=("", ""))
    return address.rstrip(",")
