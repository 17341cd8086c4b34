"""Cutting XML into tags and text, through the mistakes that people and generators make.

An XML parser stops at the first mistake, and libxml2's recovery loses the text after a bare ``&``. So the
tags are found here, and lxml reads along only to judge whether the file is well formed.
"""

import re
from collections.abc import Iterator
from html.entities import html5
from typing import NamedTuple

from lxml import etree

from sitemapcrawler.sitemap.read.records import Faults, LimitError
from sitemapcrawler.text import quoted

MAX_TAGS = 4_000_000
MAX_VALUE_LENGTH = 4_194_304
MAX_PIECES_PER_VALUE = 250_000

_TAG = re.compile(r"""<(\s*+/?\s*+)([^\W\d][\w:.-]*+)((?:[^<>"']++|"[^"<]*+"|'[^'<]*+'|["'])*+)>""")
_ATTRIBUTE = re.compile(
    r"""(?<![\w:.-])([\w:.-]++)\s*+=\s*+
        (?: "([^"]*+)" | '([^']*+)' | [“”„″‘’]([^“”„″‘’"']*+)[“”„″‘’"'] | ["']?([^\s“”″’]*+) )""",
    re.VERBOSE,
)
_REFERENCE = re.compile(r"&(?:#(\d{1,8});|#[xX]([0-9a-fA-F]{1,8});|(\w{1,40};))?")
_XML_ENTITIES = ("amp;", "lt;", "gt;", "quot;", "apos;")
_ASIDES = re.compile(r"(?:<!--.*?-->|<\?[^>]*+>)(?:\s*+(?:<!--.*?-->|<\?[^>]*+>))*+", re.DOTALL)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)]]>", re.DOTALL)
_DOCTYPE = re.compile(r"<!DOCTYPE[^>\[]*+(?:\[.*?]\s*+)?>", re.DOTALL | re.IGNORECASE)
_OPENING = re.compile(r"<(?:!--|\?|!\[CDATA\[|(?i:!DOCTYPE))")
# Padding after a whole tag or comment is not a value, and may be of any length.
_TAG_THEN_SPACE = re.compile(r"""\s*+<(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>\s*+""")


class Tag(NamedTuple):
    text: str
    """What came between the previous tag and this one."""
    line: int
    name: str
    attributes: dict[str, str]
    opens: bool
    closes: bool


class Scanner:
    def __init__(self, blocks: Iterator[str], line: int, faults: Faults) -> None:
        self.line = line
        self.at_end = False
        self._blocks, self._faults = blocks, faults
        self._syntax, self._first_line = _SyntaxCheck(), line
        self._text, self._at = "", 0
        self._last_opening = 0
        self._exhausted = False
        self._steps = 0

    def run_of(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        """Each match that follows on from here. The caller adds its line breaks to ``line``."""
        text = self._text
        while match := pattern.match(text, self._at):
            self._at = match.end()
            yield match

    def next_tag(self) -> Tag | None:
        """None at the end of the file."""
        before, last_step = "", self._steps + MAX_PIECES_PER_VALUE
        while (start := self._next_opening()) >= 0:
            self._steps += 1
            if self._steps > MAX_TAGS:
                raise LimitError(self.line, f"the file has over {MAX_TAGS:,} tags")
            if self._steps > last_step:
                raise LimitError(self.line, f"one value is in over {MAX_PIECES_PER_VALUE:,} pieces")
            if start > self._at:
                before += self._unescaped(self._text[self._at : start])
                self._move_to(start)
            if len(before) > MAX_VALUE_LENGTH:
                raise self._too_long()
            match = _TAG.match(self._text, start)
            if match:
                return self._tag(before, match)
            before += self._other_markup()
        self._move_to(len(self._text))
        self.at_end = True
        return None

    def report_syntax_error(self) -> None:
        """Report the error that lxml found, unless the cause has been named already."""
        error = self._syntax.error
        if error and "xml-malformed" not in self._faults.codes and not self._faults.ended:
            cause = error.message.strip().partition("\n")[0][:200]
            if error.type == etree.ErrorTypes.ERR_INVALID_CHAR:
                cause = "it has a character that is not allowed there"
            self._faults.malformed(self._first_line + error.line - 1, f"The XML is not well formed: {cause}.")

    def _tag(self, before: str, match: re.Match[str]) -> Tag:
        slash, name, rest = match.groups()
        if slash not in ("", "/"):
            self._faults.malformed(self.line, f"The tag {quoted(match[0])} has a space before its name.")
        attributes = {}
        if rest:
            attributes = dict(map(self._attribute, _ATTRIBUTE.finditer(rest.removesuffix("/"))))
        tag = Tag(before, self.line, name, attributes, "/" not in slash, "/" in slash or rest.endswith("/"))
        self._move_to(match.end())
        return tag

    def _attribute(self, match: re.Match[str]) -> tuple[str, str]:
        form = match.lastindex or 0
        if form > 3:
            self._faults.malformed(self.line, "An attribute has curly quotes, or none, around its value.")
        return match[1], self._unescaped(match[form])

    def _other_markup(self) -> str:
        """Skip the markup at this ``<``, which is not a tag. Returns any text that it holds."""
        if not _OPENING.match(self._text, self._at):
            if not self._exhausted or self._at < self._last_opening:
                self._faults.malformed(self.line, 'A "<" in text should be written "&lt;".')
            self._at += 1
            return "<"
        match = _CDATA.match(self._text, self._at)
        if match:
            self._move_to(match.end())
            return match[1]
        match = _DOCTYPE.match(self._text, self._at)
        if match:
            self._faults.once("doctype", self.line, "The file has a DOCTYPE; its entities were not expanded.")
        match = match or _ASIDES.match(self._text, self._at)
        if match:
            self._move_to(match.end())
        elif self._exhausted:
            self._move_to(len(self._text))
        else:
            self._read_more()
        return ""

    def _unescaped(self, raw: str) -> str:
        if "&" not in raw:
            return raw
        line = self.line + raw.count("\n", 0, raw.index("&"))
        return _REFERENCE.sub(lambda reference: self._referred(reference, line), raw)

    def _referred(self, reference: re.Match[str], line: int) -> str:
        decimal, hexadecimal, name = reference.groups()
        if name in html5:
            if name not in _XML_ENTITIES and "doctype" not in self._faults.codes:
                self._faults.malformed(line, f"&{name} is an entity of HTML, which XML lacks.")
            return html5[name]
        if decimal or hexadecimal:
            code = int(decimal) if decimal else int(hexadecimal, 16)
            if 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF:
                return chr(code)
        if not (name and "doctype" in self._faults.codes):
            self._faults.malformed(line, 'A bare "&" should be written "&amp;".')
        return reference[0]

    def _move_to(self, position: int) -> None:
        self.line += self._text.count("\n", self._at, position)
        self._at = position

    def _next_opening(self) -> int:
        """Where the next ``<`` is. A tag there is whole once another ``<`` has been read after it."""
        while not 0 <= (start := self._text.find("<", self._at)) < self._last_opening:
            if self._exhausted or _TAG_THEN_SPACE.fullmatch(self._text, self._at):
                break
            if not self._text[self._at :].strip():
                self._move_to(len(self._text))
            self._read_more()
        return start

    def _read_more(self) -> None:
        """At least double what is in hand, so that a long value is not scanned over and over."""
        kept, added = self._text[self._at :], ""
        if len(kept) > MAX_VALUE_LENGTH:
            raise self._too_long()
        for block in self._blocks:
            added += block
            if len(added) > len(kept):
                break
        else:
            self._exhausted = True
        self._syntax.feed(added, self._exhausted)
        self._text, self._at = kept + added, 0
        self._last_opening = self._text.rfind("<")

    def _too_long(self) -> LimitError:
        return LimitError(self.line, f"one value is over {MAX_VALUE_LENGTH:,} characters")


class _DoctypeError(Exception):
    pass


class _NoTree:
    """A parser target that builds nothing, and stops at a DOCTYPE before any entity can be declared."""

    def doctype(self, *declaration: object) -> None:
        raise _DoctypeError

    def close(self) -> None:
        pass


class _SyntaxCheck:
    """Takes XML a piece at a time, and keeps its first error."""

    def __init__(self) -> None:
        self.error: etree._LogEntry | None = None
        self._stopped = False
        # The reader has limits of its own on depth and size, with clearer messages than libxml2's.
        self._parser = etree.XMLParser(  # type: ignore[call-overload]
            target=_NoTree(), encoding="utf-8", resolve_entities=False, huge_tree=True
        )

    def feed(self, text: str, final: bool) -> None:
        if self._stopped:
            return
        try:
            self._parser.feed(text.encode())
            if final:
                self._parser.close()
        except _DoctypeError:
            self._stopped = True
        except etree.XMLSyntaxError:
            self._stopped = True
            # Lesser errors are those of namespaces, which the reader reports in its own words.
            self.error = next(iter(self._parser.feed_error_log.filter_from_fatals()), None)
