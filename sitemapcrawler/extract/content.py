"""A page's main content, and the numbers by which a change in it is known."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from xxhash import xxh3_64_intdigest

from sitemapcrawler import urls
from sitemapcrawler.errors import UsageError
from sitemapcrawler.extract.document import Tree
from sitemapcrawler.extract.frame import remove_frame

GIST_CHARACTERS = 1_000

_NO_CONTENT = (
    *("script", "style", "noscript", "iframe", "noembed", "noframes"),
    *("button", "select", "textarea", "datalist", "output"),
)
# A table's block is its row, so that a value which moves to another row is a change.
_BLOCKS = (
    *("address", "article", "blockquote", "caption", "center", "dd", "details", "dialog", "div", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header"),
    *("legend", "li", "p", "pre", "section", "summary", "tr"),
)
_BESIDE_CONTENT = ("navigation", "complementary")
_BREAK = "\0"  # The parser lets none into a page's text.
_ASCII_SPACE = b" \t\n\r\f\v"
# In UTF-8: no-break space, soft hyphen; the typographic, zero-width and ideographic spaces.
_OTHER_SPACES = tuple(
    map(re.compile, (rb"\xc2[\xa0\xad]", rb"\xe2\x80[\x80-\x8b\xa8\xa9\xaf]", rb"\xe3\x80\x80"))
)
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, slots=True)
class Content:
    fingerprint: int
    gist: int | None
    is_empty: bool


def digest(data: bytes) -> int:
    return _signed(xxh3_64_intdigest(data))


def _signed(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def check_selector(css: str) -> None:
    try:
        LexborHTMLParser("").css(css)
    except (SelectolaxError, UnicodeError):
        raise UsageError(
            f"--content-selector {css!r} is not a CSS selector. Try one like 'article' or '#content, .post'."
        ) from None


def read_content(tree: Tree, url: str, selector: str | None, warnings: list[str]) -> Content:
    """Takes the tree apart, so it must be the last to read it."""
    chosen = tree.parser.css(selector) if selector else []
    if selector and not chosen:
        warnings.append("--content-selector matches nothing, so the usual main content is used")
    _remove(tree.elements(*_NO_CONTENT))
    _mark_blocks(tree)
    text = _take_text(chosen) if chosen else _main_text(tree)
    return summarise(text, url)


def summarise(text: str, url: str) -> Content:
    """A sum lets one edit to the template shift the fingerprint of every page by the same amount."""
    data = text.encode()
    squeezed = data.translate(None, _ASCII_SPACE)
    if not text.isascii():
        for spaces in _OTHER_SPACES:
            squeezed = spaces.sub(b"", squeezed)
    blocks = squeezed.split(b"\0")
    longest = max(blocks, key=len)
    place = blocks.index(longest)
    return Content(
        fingerprint=_signed(sum(map(xxh3_64_intdigest, filter(None, blocks)))),
        gist=_gist(data.split(b"\0", place + 1)[place].decode(), url),
        is_empty=not longest,
    )


def _gist(block: str, url: str) -> int | None:
    own_words = set(_WORD.findall(unquote(urls.target(url)).lower()))
    words = _WORD.findall(block.lstrip()[:GIST_CHARACTERS].lower())
    prose = " ".join([word for word in words if word.isalpha() and word not in own_words])
    return digest(prose.encode()) if prose else None


def _mark_blocks(tree: Tree) -> None:
    for block in tree.elements(*_BLOCKS):
        block.insert_before(_BREAK)
        block.insert_after(_BREAK)
    for line_break in tree.elements("br", "hr"):
        line_break.insert_before(_BREAK)
    # A sum does not see order, but a reader sees the number of each step.
    for ordered_list in tree.elements("ol"):
        items = [child for child in ordered_list.iter() if child.tag == "li"]
        for number, item in enumerate(items, 1):
            if (start := item.first_child) is not None:
                start.insert_before(f"{number}.")


def _main_text(tree: Tree) -> str:
    mains = [main for main in tree.elements("main") if "hidden" not in main.attributes]
    if mains := mains or tree.parser.css("[role=main i]"):
        _remove(tree.elements("nav", "aside"))
        roles = tree.parser.css("[role]")
        _remove(element for element in roles if (element.attrs["role"] or "").lower() in _BESIDE_CONTENT)
        return _take_text(mains)
    if (body := tree.parser.body) is None:
        return ""
    whole = body.text()
    remove_frame(tree, body)
    text = body.text()
    # An unclosed header or menu swallows the page, which must not hide its changes.
    return text if _WORD.search(text) else whole


def _take_text(elements: list[LexborNode]) -> str:
    """Each is emptied once read, so that one inside another counts once."""
    texts = []
    for element in elements:
        texts.append(element.text())
        if len(elements) > 1:
            for child in list(element.iter(include_text=True)):
                child.decompose()
    return _BREAK.join(texts)


def _remove(elements: Iterable[LexborNode]) -> None:
    for element in elements:
        if element.tag not in ("html", "body"):
            element.decompose(recursive=False)
