"""Keeping one page from stalling a crawl.

Building a browser's tree takes time that grows with the square of the nesting, or of a tag's
attributes, and every unclosed ``<b>`` is copied into each later paragraph. The parser cannot be
stopped midway, so its work is estimated first, and a page that would cost too much is skimmed.
"""

import re
from collections.abc import Iterator
from itertools import islice

MAX_TAGS = 400_000
MAX_ATTRIBUTES = 256
"""On one tag."""
MAX_TREE_ATTRIBUTES = 600_000
MAX_NESTING_WORK = 200_000_000
"""The sum of every tag's depth: 20,000 elements, each inside the last."""
MAX_COPIED_MARKUP = 2_000_000
"""Characters of unclosed formatting tags that the parser would repeat."""

_SAFE_TAGS = 15_000
_SAFE_LENGTH = 600_000
_END_TAG_REACH = 16
_OPENING_TOKENS = 500
_TAGS_PER_BATCH = 2_000

_FORMATTING = "b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_VOID = "area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr"
_INLINE = frozenset(f"a|abbr|label|span|sub|sup|{_FORMATTING}".split("|"))
_COPIED = frozenset(f"a|{_FORMATTING}".split("|"))
_NEVER_OPEN = frozenset(_VOID.split("|"))
_SELF_CLOSING = frozenset({"circle", "ellipse", "line", "path", "polygon", "polyline", "rect", "stop", "use"})
_CLOSED_BY_SIBLING = frozenset({"a", "dd", "dt", "li", "option", "p", "td", "th", "tr"})
_CLOSED_BY_PARENT = _INLINE | _CLOSED_BY_SIBLING | {"tbody", "tfoot", "thead"}

_NAME_END = r"(?=[\s/>])"
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_TAG_REST = rf"(?:{_ATTRIBUTE})*+[\s/]*+>?"
_COMMENT = r"<!--(?:-?>|.*?(?:--!?>|\Z))"
_TEXT_ELEMENT = "|".join(
    rf"<{name}{_NAME_END}.*?(?:</{name}{_NAME_END}[^>]*+>?|\Z)"
    for name in ("script", "style", "textarea", "title", "template", "xmp")
)
_FLAGS = re.ASCII | re.IGNORECASE | re.DOTALL
_TOKEN = re.compile(rf"{_COMMENT}|{_TEXT_ELEMENT}|<(/?)([a-z][^\s/>]*+){_TAG_REST}", _FLAGS)
_FIRST_ATTRIBUTES = re.compile(rf"<[^\s/>]++(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+", _FLAGS)
_TELLING_NAME = rf"(?:a|area|base|frame|iframe|img|link|meta){_NAME_END}"
_NEXT_TELLING_TAG = re.compile(
    rf"(?:[^<]++|(?!<{_TELLING_NAME})(?:</?(?=[a-z])(?!script|style|te|title|xmp){_TAG_REST}"
    rf"|{_COMMENT}|{_TEXT_ELEMENT}|</?[a-z]{_TAG_REST}|<))*+"
    rf"(?P<tag><(?P<name>[a-z]++){_TAG_REST})?",
    _FLAGS,
)
_COSTLY_TAG = re.compile(
    rf"<(?:[^>]{{1000}}[^>]*+|(?=[bcefinstu])(?:{_FORMATTING})[\s/][^>]*+(?!>[^<]*+</(?:{_FORMATTING})>))",
    _FLAGS,
)


def is_affordable(html: str) -> bool:
    """Whether the whole tree can be built in about a second and a few hundred megabytes."""
    tags = html.count("<")
    if tags > MAX_TAGS:
        return False
    if tags <= _SAFE_TAGS and len(html) <= _SAFE_LENGTH:
        costly = sum(map(len, _COSTLY_TAG.findall(html)))
        if costly * max(tags, 100) <= MAX_COPIED_MARKUP:
            return True
    return _Rehearsal().stays_within_limits(html)


class _Rehearsal:
    """Follows the parser's stack of open elements roughly, and builds nothing."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._tags: list[str] = []
        self._unclosed: dict[str, set[str]] = {}
        self._unclosed_length = 0

    def stays_within_limits(self, html: str) -> bool:
        work = copied = attributes = 0
        for token in _TOKEN.finditer(html):
            tag, slash, name = token.group(0, 1, 2)
            if name is None:
                continue
            if slash:
                self._close(name.lower())
            else:
                self._open(name.lower(), tag)
                attributes += min(tag.count(" "), MAX_ATTRIBUTES)
                if len(tag) > 2 * MAX_ATTRIBUTES and len(_trimmed(tag)) < len(tag.rstrip("/> \t\r\n")):
                    return False
            work += len(self._names)
            copied += self._unclosed_length
            if work > MAX_NESTING_WORK or copied > MAX_COPIED_MARKUP or attributes > MAX_TREE_ATTRIBUTES:
                return False
        return True

    def _open(self, name: str, tag: str) -> None:
        if name in _NEVER_OPEN or (name in _SELF_CLOSING and tag.endswith("/>")):
            return
        if name in _CLOSED_BY_SIBLING:
            self._close(name, past=_INLINE | {"td", "th"} if name == "tr" else _INLINE)
        self._names.append(name)
        self._tags.append(tag)

    def _close(self, name: str, past: frozenset[str] = _CLOSED_BY_PARENT) -> None:
        if self._names and self._names[-1] == name:
            del self._names[-1], self._tags[-1]
            return
        for distance, open_name in enumerate(islice(reversed(self._names), _END_TAG_REACH), 1):
            if open_name == name:
                if name not in ("td", "th", "tr", "table"):
                    self._carry_over(distance - 1)
                del self._names[-distance:], self._tags[-distance:]
                return
            if open_name not in past:
                break
        else:
            if len(self._names) > _END_TAG_REACH:
                self._carry_over(_END_TAG_REACH)
        if self._unclosed.get(name):
            self._unclosed_length -= len(self._unclosed[name].pop())

    def _carry_over(self, count: int) -> None:
        """Formatting elements that something else closed will be opened again and again."""
        for name, tag in zip(self._names[-count:], self._tags[-count:], strict=True):
            if name in _COPIED and tag not in self._unclosed.setdefault(name, set()):
                self._unclosed[name].add(tag)
                self._unclosed_length += len(tag)


def _trimmed(tag: str) -> str:
    """A start tag up to its last allowed attribute, without the closing bracket."""
    match = _FIRST_ATTRIBUTES.match(tag)
    return match[0] if match else tag


def split_opening(html: str) -> tuple[str, str]:
    """The first few tags, which hold the head and are safe to parse, and the rest."""
    end = 0
    for token in islice(_TOKEN.finditer(html), _OPENING_TOKENS):
        if token[2] and len(token[0]) > 16 * MAX_ATTRIBUTES:
            break
        end = token.end()
    return html[:end], html[end:]


def skim(html: str) -> Iterator[str]:
    """The tags that name an address or give a directive, side by side, in batches that are safe to parse."""
    tags = (match.group("tag", "name") for match in _NEXT_TELLING_TAG.finditer(html) if match["tag"])
    while batch := dict(islice(tags, _TAGS_PER_BATCH)):
        yield "<body>" + "".join(_alone(tag, name.lower()) for tag, name in batch.items())


def _alone(tag: str, name: str) -> str:
    if len(tag) > 2 * MAX_ATTRIBUTES:
        tag = _trimmed(tag) + ">"
    # Outside a frameset the parser drops a frame.
    return f"<iframe{tag[1 + len(name) :]}</iframe>" if name.endswith("frame") else tag
