"""The frame around the content of a page with no ``main``: its header, menus, sidebars and footer."""

import re
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode

from sitemapcrawler.extract.document import Tree, is_within

MAX_WEIGHED_ELEMENTS = 100
"""How many are measured to see whether they wrap the content. Wrappers come early in a page."""

_MAX_NAMES_LENGTH = 300
_ROLES = frozenset({"banner", "complementary", "contentinfo", "menu", "menubar", "navigation", "search"})
_FRAME_WORD = re.compile(
    r"(?:site|page|top|main|sub|left|right|side|nav|sphinx)?"
    r"(?:header|masthead|footer|colophon|nav|navbar|navigation|menu|menubar|sidebar|breadcrumb|topbar)s?"
)
_PLACES = frozenset({"site", "page", "global", "top", "bottom", "left", "right", "main", "primary"})
# "entry-header" heads the content itself, and "has-sidebar" describes a layout.
_CONTENT_WORDS = frozenset({"article", "card", "entry", "post", "section", "table", "has", "no", "with"})
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class _Hint(Enum):
    NONE = auto()
    VAGUE = auto()
    """``sidebar-layout``, ``header-and-content``."""
    PLAIN = auto()
    """``footer``, ``site-header``."""


def remove_frame(tree: Tree, body: LexborNode) -> None:
    own_headers = {"article", "section"}
    frame = [header for header in tree.elements("header") if not is_within(header, own_headers)]
    for element in frame + tree.elements("nav", "aside", "footer"):
        element.decompose(recursive=False)

    vague = []
    for element in body.css("[class], [id], [role]"):
        hint = _hint(element)
        if hint is _Hint.PLAIN:
            element.decompose(recursive=False)
        elif hint is _Hint.VAGUE:
            vague.append(element)
    if vague:
        half = _prose_length(body) / 2
        wrappers = {e.mem_id for e in vague[:MAX_WEIGHED_ELEMENTS] if _prose_length(e) > half}
        for element in vague:
            if element.mem_id not in wrappers:
                element.decompose(recursive=False)


def _hint(element: LexborNode) -> _Hint:
    attributes = element.attributes
    if (attributes.get("role") or "").lower() in _ROLES:
        hint = _Hint.PLAIN
    else:
        identifier, classes = attributes.get("id") or "", attributes.get("class") or ""
        hint = _hint_of(identifier[:_MAX_NAMES_LENGTH], classes[:_MAX_NAMES_LENGTH])
    # A heading's id is made from its words, and "menu" may be what the page is about.
    if hint is _Hint.NONE or element.tag in ("body", "article", "h1", "h2", "h3", "h4", "h5", "h6", "tr"):
        return _Hint.NONE
    return hint


@lru_cache(maxsize=4096)
def _hint_of(identifier: str, classes: str) -> _Hint:
    names = [{word.lower() for word in _NAME_WORD.findall(name)} for name in (identifier, *classes.split())]
    others = [{word for word in name if not _FRAME_WORD.fullmatch(word)} for name in names]
    telling = [rest for name, rest in zip(names, others, strict=True) if rest != name]
    if not (telling := [rest for rest in telling if not rest & _CONTENT_WORDS]):
        return _Hint.NONE
    # Beside other classes, "sidebar-left" may say where the layout puts one.
    is_plain = set() in telling or all(rest <= _PLACES for rest in others)
    return _Hint.PLAIN if is_plain else _Hint.VAGUE


def _prose_length(element: LexborNode) -> int:
    """Links do not count, or a long menu would outweigh a short page."""
    return _text_length(element) - sum(map(_text_length, element.css("a[href]")))


def _text_length(element: LexborNode) -> int:
    text = element.text(strip=True)
    return len(text) - text.count("\0")
