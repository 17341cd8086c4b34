"""A page's markup, decoded and parsed as a browser does, and what the state keeps of it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import turbohtml
from turbohtml import Comment, Element, Node
from w3lib.encoding import html_to_unicode

MAX_TAGS = 250_000
"""A tree may take two kilobytes for each, so a page with more is parsed in pieces."""
MAX_KEPT_LENGTH = 8_000_000
JSON_LD = "script[type*='ld+json' i]"

_MAX_ANCESTORS = 64
# In XHTML these may close themselves. An HTML parser would take the rest of the page for their text.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|noscript)(\s[^<>]*+(?<=/)|/)>")
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
# What no visitor reads. This is also where sites put the tokens that differ in every response.
_NOT_KEPT = (
    f"script:not({JSON_LD}), style, link, svg *, input[type=hidden i], "
    "meta:not([name=description i], [property='og:site_name'], [property='og:type'], [itemprop])"
)
# The commonest of those tokens, in the forms that can be told for certain without parsing.
_TOKEN = re.compile(
    rb"<(?:input [^<>]{0,300}type=.?hidden|meta name=.?csrf|(?:script|style) [^<>]{0,300}nonce=|!--)"
    rb"[^<>]{0,5000}>"
)
_COMMENT = re.compile("<!--.*?(?:-->|\\Z)", re.DOTALL)


def tidy(text: str | None, limit: int) -> str | None:
    """Text from a page on one line, cut to the limit, without what XML forbids. None if nothing is left."""
    if not text:
        return None
    line = " ".join(_NOT_TEXT.sub("", text.lstrip()[: limit * 8]).split())
    return line[:limit].rstrip() or None


def words_of(attribute: str | None) -> list[str]:
    """The keywords in an attribute such as ``rel``, in lower case."""
    return (attribute or "").lower().replace(",", " ").split()


def without_tokens(html: bytes) -> bytes:
    """The same for two responses that differ only in hidden inputs, nonces or comments."""
    return _TOKEN.sub(b"", html)


def decode(body: bytes, content_type: str) -> tuple[str, str]:
    """The encoding and the text."""
    if body[-5:].lower() == b"<meta":
        body = body[:-5]  # A browser drops an unfinished tag, and w3lib 2.6 panics at this one.
    return html_to_unicode(content_type.encode("ascii", "replace").decode(), body)


def parse(html: str) -> turbohtml.Document:
    # With scripting, a tracking pixel in <noscript> does not end the head before the canonical.
    return turbohtml.parse(html, scripting=True, positions=False, allow_declarative_shadow_roots=False)


class Document:
    def __init__(self, html: str, encoding: str = "utf-8") -> None:
        self.encoding = encoding
        first, self._rest = _split(html)
        self.tree = parse(first)
        for template in self.tree.select("template"):
            self._resolve(template)

    @classmethod
    def of(cls, body: bytes, content_type: str, *, xhtml: bool) -> "Document":
        encoding, html = decode(body, content_type)
        if xhtml:
            html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
        return cls(html, encoding)

    def _resolve(self, template: Element) -> None:
        """Put in its place what a visitor sees there: a shadow root, a streamed segment, or nothing."""
        if template.attr("shadowrootmode"):
            template.unwrap()
            return
        # React streams <template id="B:3"> and a fallback, and later <div hidden id="S:3">.
        placeholder = re.fullmatch(r"(.*)[BP](:\w+)", template.attr("id") or "")
        segment = placeholder and self._hidden_by_id.pop(f"{placeholder[1]}S{placeholder[2]}", None)
        if segment and segment not in template.ancestors:
            for node in _fallback_after(template):
                node.decompose()
            template.insert_after(*segment.children)
        template.decompose()

    @cached_property
    def _hidden_by_id(self) -> dict[str | None, Element]:
        return {element.attr("id"): element for element in self.tree.select("[hidden][id]")}

    @property
    def is_whole(self) -> bool:
        return not self._rest

    def trees(self) -> Iterator[Node]:
        """The page's tree, then what it leaves out: the inside of ``noscript``, and a huge page's rest."""
        yield self.tree
        unscripted = "".join(element.text for element in self.tree.iter_elements("noscript"))
        for html in (unscripted, self._rest):
            while html:
                piece, html = _split(html)
                yield parse(f"<body>{piece}")

    @property
    def base_href(self) -> str | None:
        """That of the first ``base`` to have one, which holds for the links before it too."""
        base = self.tree.select_one("base[href]")
        return base.attr("href") if base else None

    @cached_property
    def title(self) -> str | None:
        title = self.tree.select_one("title:not(svg title)")
        return title.text if title else None

    @property
    def language(self) -> str:
        root = self.tree.root
        return ((root and (root.attr("lang") or root.attr("xml:lang"))) or "").strip()

    @cached_property
    def _metas(self) -> dict[str, list[str]]:
        contents = defaultdict(list)
        for meta in self.tree.iter_elements("meta"):
            content = meta.attr("content")
            if content:
                for key in {*words_of(meta.attr("name")), *words_of(meta.attr("property"))}:
                    contents[key].append(content)
        return contents

    def metas(self, *keys: str) -> list[str]:
        """The content of each ``meta`` with one of these names or properties."""
        return [content for key in keys for content in self._metas.get(key, ())]

    def meta(self, *keys: str) -> str | None:
        return next(iter(self.metas(*keys)), None)

    def kept_html(self) -> str | None:
        """None for a page that is too large to keep. It cuts the tree, so it must be the last to read it."""
        if not self.is_whole:
            return None
        html = _COMMENT.sub("", self.tree.remove(_NOT_KEPT).html)
        if len(html) > MAX_KEPT_LENGTH or html.count("<") > MAX_TAGS:
            return None
        return html


def _split(html: str) -> tuple[str, str]:
    """As much as one tree may hold, and the rest."""
    if len(html) <= MAX_TAGS or html.count("<") <= MAX_TAGS:
        return html, ""
    end = len(html) - len(html.split("<", MAX_TAGS + 1)[-1]) - 1
    return html[:end], html[end:]


def _fallback_after(placeholder: Element) -> list[Node]:
    """What is shown until a streamed segment comes. It stands between the comments ``$?`` and ``/$``."""
    opening = placeholder.previous_sibling
    if not (isinstance(opening, Comment) and opening.data == "$?"):
        return []
    fallback: list[Node] = []
    for node in placeholder.next_siblings:
        if isinstance(node, Comment) and node.data == "/$":
            return fallback
        fallback.append(node)
    return []


def ancestors(element: Element) -> Iterator[Element]:
    """The nearest first, and only as many as an honest page has."""
    return (each for each in islice(element.ancestors, _MAX_ANCESTORS) if isinstance(each, Element))
