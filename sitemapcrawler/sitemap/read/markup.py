"""Putting tags together into entries, one at a time, closing what was left open."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from sitemapcrawler.sitemap.entry import IMAGE_NS, NEWS_NS, PREFIXES, SITEMAP_NS, VIDEO_NS, XHTML_NS, XML_NS
from sitemapcrawler.sitemap.read.records import FIELDS, Element, Faults, Kind, LimitError, Record
from sitemapcrawler.sitemap.read.scanner import Scanner, Tag
from sitemapcrawler.text import quoted

MAX_DEPTH = 64
MAX_ELEMENTS_PER_ENTRY = 20_000
MAX_TINY_ELEMENTS = 100_000
TINY_ELEMENT_LENGTH = 10
"""Of its name, attributes and text together. Hardly any element of a real extension is this short."""

_LEVELS = {"url": 1, "sitemap": 1} | dict.fromkeys(FIELDS, 2)

# Nearly every entry has this shape, and one match reads it five times as fast as its tags do.
# Listed characters are matched faster than classes, and an empty alternative faster than a "?".
_GAP = r"[ \t\r\n]*+"
_VISIBLE = r"[!-%'-;=-~]*+"
_PLAIN_ENTRY = re.compile(
    rf"({_GAP})<url>({_GAP})<loc>({_VISIBLE}(?:[^<&\n]++|&amp;)*+)</loc>"
    + "".join(rf"(?:({_GAP})<{name}>({_VISIBLE})</{name}>|)" for name in FIELDS[1:])
    + rf"({_GAP})</url>"
)


_RIGHT = {SITEMAP_NS, *PREFIXES.values()}
_LOOKALIKES = (
    (re.compile(r"(?i)sitemaps?[-/]image"), IMAGE_NS),
    (re.compile(r"(?i)sitemaps?[-/]video"), VIDEO_NS),
    (re.compile(r"(?i)sitemaps?[-/]news"), NEWS_NS),
    (re.compile(r"(?i)w3\.org/(?:1999/|TR/)?xhtml"), XHTML_NS),
    (re.compile(r"(?i)schemas/sitemaps?/\d"), SITEMAP_NS),
)


Declarations = Mapping[str, tuple[str, int]]
"""The URI and the line of each prefix. The default namespace has the empty prefix."""


class _Open(NamedTuple):
    element: Element
    spelling: str
    scope: Declarations


class Markup:
    """The children of a root (or of its RSS channel). Each is forgotten once it has been handed on."""

    def __init__(self, scanner: Scanner, root: Tag, kind: Kind, faults: Faults) -> None:
        self._scanner, self._kind, self._faults = scanner, kind, faults
        self._open: list[_Open] = []
        self._finished: list[Element] = []
        self._elements = 0
        self._tiny_elements = 0
        self._is_feed = kind in (Kind.RSS, Kind.ATOM)
        self._root_uri, _ = _scope(root, {}).get(root.name.rpartition(":")[0], ("", 0))
        self._start(root)
        self._root = self._open[0]
        self._root_closed = root.closes
        self._is_plain = kind is Kind.URLSET and ":" not in root.name

    def __iter__(self) -> Iterator[Element | Record]:
        while True:
            if self._is_plain and len(self._open) == 1 and not self._root_closed:
                yield from self._plain_entries()
            tag = self._scanner.next_tag()
            if not tag:
                break
            self._take(tag)
            if self._finished:
                yield from self._finished
                self._finished.clear()
        if not self._root_closed and not self._faults.ended:
            message = f"The file ends before </{self._root.spelling}>."
            self._faults.add("xml-malformed", self._scanner.line, message, final=True)
        # An entry that was cut short still has the children that were closed.
        yield from (each.element for each in self._open[1:3] if self._is_handed_on(each))
        self._scanner.report_syntax_error()

    def _plain_entries(self) -> Iterator[Record]:
        scanner = self._scanner
        for match in scanner.run_of(_PLAIN_ENTRY):
            before, gap1, loc, gap2, lastmod, gap3, changefreq, gap4, priority, after = match.groups()
            lines_before, offsets, lines_within = _layout(before, gap1, gap2, gap3, gap4, after)
            line = scanner.line + lines_before
            scanner.line = line + lines_within
            yield Record(line, loc.replace("&amp;", "&").strip(), lastmod, changefreq, priority, offsets)

    def _take(self, tag: Tag) -> None:
        current = self._open[-1].element
        if tag.text and len(self._open) > 1:
            if current.children:
                current.children[-1].tail = tag.text
            else:
                current.text = (current.text + tag.text).strip()
        if not tag.opens:
            self._end(tag)
        elif tag.name.lower() == self._root.spelling.lower() and len(self._open) == 1:
            self._faults.malformed(tag.line, f"A second <{tag.name}> starts; a file has one root.")
            self._open[0] = self._root._replace(scope=_scope(tag, self._root.scope))
            self._root_closed = tag.closes and self._root_closed
        elif current.text and not current.children and self._is_unslashed_end(tag):
            self._faults.malformed(tag.line, f"The end tag of <{tag.name}> lacks its slash.")
            self._close()
        else:
            self._start(tag)
            if tag.closes:
                self._close()

    def _is_unslashed_end(self, tag: Tag) -> bool:
        return (
            tag.name in FIELDS
            and tag.name == self._open[-1].spelling
            and all(map(_has_level, self._open[1:]))
        )

    def _start(self, tag: Tag) -> None:
        scope = self._open[-1].scope if self._open else {}
        if tag.attributes:
            scope = _scope(tag, scope)
        prefix, _, name = tag.name.rpartition(":")
        element = Element(self._namespace(prefix, scope, tag.line), name, tag.line)
        for key, value in tag.attributes.items():
            prefix, _, local = key.rpartition(":")
            if "xmlns" not in key.lower().split(":"):
                namespace = prefix and self._namespace(prefix, scope, tag.line)
                element.attributes[f"{{{namespace}}}{local}" if namespace else local] = value
        level = MAX_DEPTH
        if element.namespace == SITEMAP_NS:
            level = _LEVELS.get(name.lower(), MAX_DEPTH)
        if len(self._open) > level and all(map(_has_level, self._open[level:])):
            self._close_unclosed(level)
        self._elements += 1
        if self._elements > MAX_ELEMENTS_PER_ENTRY:
            raise LimitError(tag.line, f"one entry has over {MAX_ELEMENTS_PER_ENTRY:,} elements")
        if len(self._open) >= MAX_DEPTH:
            raise LimitError(tag.line, f"elements are nested over {MAX_DEPTH} deep", "xml-malformed")
        self._open.append(_Open(element, tag.name, scope))

    def _namespace(self, prefix: str, scope: Declarations, line: int) -> str:
        """The one that was meant. Those of a feed are taken as they are."""
        uri, declared_on = scope.get(prefix) or ("", line)
        if uri in _RIGHT or (self._is_feed and (uri or not prefix)):
            return uri
        if prefix == "xml":
            return XML_NS
        meant = _meant_namespace(prefix, uri, self._root_uri)
        if meant:
            owner = f"The namespace of {prefix}:" if prefix else "The namespace"
            found = f"is {quoted(uri)}" if uri else "is not declared"
            self._faults.once("namespace-wrong", declared_on, f'{owner} {found}; it should be "{meant}".')
        elif not uri:
            self._faults.once("xml-malformed", line, f"The prefix {quoted(prefix)} is not declared.")
        return meant or uri

    def _end(self, tag: Tag) -> None:
        depth = len(self._open) - 1
        if tag.name != self._open[depth].spelling:
            names = [each.spelling.lower() for each in self._open]
            if tag.name.lower() not in names:
                self._faults.malformed(tag.line, f"The end tag {quoted(tag.name)} has no start tag.")
                if depth and self._open[depth].element.text:
                    self._close()
                return
            depth -= names[::-1].index(tag.name.lower())
            self._close_unclosed(depth + 1)
            if tag.name != (spelling := self._open[depth].spelling):
                self._faults.malformed(tag.line, f"</{tag.name}> and <{spelling}> differ in letter case.")
        if depth:
            self._close()
        else:
            self._root_closed = True

    def _close_unclosed(self, depth: int) -> None:
        if len(self._open) > depth:
            unclosed = self._open[-1]
            self._faults.malformed(unclosed.element.line, f"<{unclosed.spelling}> is not closed.")
        while len(self._open) > depth:
            self._close()

    def _close(self) -> None:
        closed = self._open[-1]
        if self._is_handed_on(closed):
            self._finished.append(closed.element)
            self._elements = 0
        elif len(self._open) > 2:
            self._open[-2].element.children.append(closed.element)
            if len(closed.spelling) + len(closed.element.text) <= TINY_ELEMENT_LENGTH:
                self._count_if_tiny(closed)
        self._open.pop()

    def _count_if_tiny(self, closed: _Open) -> None:
        """A flood of them is small to send and slow to read."""
        element = closed.element
        if len(self._open) == 3 and _has_level(closed):
            return
        texts = [closed.spelling, element.text, *element.attributes, *element.attributes.values()]
        if sum(map(len, texts)) <= TINY_ELEMENT_LENGTH:
            self._tiny_elements += 1
        if self._tiny_elements > MAX_TINY_ELEMENTS:
            raise LimitError(element.line, f"the file has over {MAX_TINY_ELEMENTS:,} tiny elements")

    def _is_handed_on(self, each: _Open) -> bool:
        in_channel = self._kind is Kind.RSS and self._open[1].element.name.lower() == "channel"
        depth = 2 if in_channel else 1
        return len(self._open) > depth and self._open[depth] is each


def _has_level(each: _Open) -> bool:
    return each.element.namespace == SITEMAP_NS and each.element.name.lower() in _LEVELS


@lru_cache(maxsize=64)
def _layout(*gaps: str | None) -> tuple[int, dict[str, int], int]:
    """From a plain entry's white space: the lines before it, each field's offset, and the lines in it."""
    before, *before_fields, before_end = gaps
    offsets, lines = {}, 0
    for name, gap in zip(FIELDS, before_fields, strict=True):
        if gap is not None:
            lines += gap.count("\n")
            offsets[name] = lines
    return (before or "").count("\n"), offsets, lines + (before_end or "").count("\n")


def _scope(tag: Tag, outer: Declarations) -> Declarations:
    own = {
        name.partition(":")[2]: ("".join(filter(str.isprintable, uri)), tag.line)
        for name, uri in tag.attributes.items()
        if name.partition(":")[0].lower() == "xmlns"
    }
    return ChainMap(own, outer) if own and outer else own or outer  # type: ignore[arg-type]


def _meant_namespace(prefix: str, uri: str, root_uri: str) -> str | None:
    if prefix and not uri:
        return PREFIXES.get(prefix)
    if uri in ("", root_uri):
        return SITEMAP_NS
    for pattern, right in _LOOKALIKES:
        if pattern.search(uri):
            return right
    return PREFIXES.get(prefix) if re.search(r"google\.|sitemaps\.org|w3\.org", uri) else None
