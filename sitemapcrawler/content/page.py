"""A page's content: its blocks, each with the role that it has on the page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from turbohtml import Element, SelectorSyntaxError

from sitemapcrawler.content import roles, words
from sitemapcrawler.content.blocks import Block, Box, Kind, Role, Walk
from sitemapcrawler.content.roles import Template
from sitemapcrawler.errors import UsageError
from sitemapcrawler.extract.addresses import Base, LinkResolver
from sitemapcrawler.extract.declared import is_article
from sitemapcrawler.extract.document import Document, tidy
from sitemapcrawler.extract.items import Item, json_ld, microdata
from sitemapcrawler.options.fields import Options, Rule
from sitemapcrawler.scope import Scope

MAX_TITLE_LENGTH = 1_000

_TITLE_SEPARATOR = re.compile(r" [-–—·•»«:/]{1,2}(?: |\Z)| ?[|｜] ?")
_CONTAINS = re.compile(r""":(?:lexbor-)?contains\(["']""")


@dataclass
class Content:
    url: str
    blocks: list[Block]
    """In the order of the page. Those of the head come last."""
    boxes: list[Box]
    language: str
    is_list: bool = False
    """Whether it has little but teasers, so that they are its content."""
    is_selected: bool = False
    """Whether ``--content-selector`` matched."""
    matched_ignores: frozenset[str] = frozenset()

    @cached_property
    def own_text(self) -> list[Block]:
        """What the body says that is neither the frame nor a teaser."""
        own = (Role.OWN, Role.OUTSIDE)
        return [block for block in self.blocks if block.role in own and block.kind in roles.IN_BODY]

    @cached_property
    def teasers(self) -> list[Block]:
        return [block for block in self.blocks if block.role in (Role.TEASER, Role.BESIDE_LINK)]

    @property
    def images(self) -> list[str]:
        """Its own, without those of its teasers and its frame."""
        return list(dict.fromkeys(block.address for block in self.own_text if block.address))

    @property
    def times(self) -> words.Times:
        return words.times_in(self.language)


def title_parts(title: str | None) -> list[str]:
    return [part for part in _TITLE_SEPARATOR.split(title or "") if part]


class ContentReader:
    def __init__(self, scope: Scope, options: Options) -> None:
        self._scope, self._options = scope, options
        self._addresses = LinkResolver(scope, options.dropped_parameters)

    def read(
        self, url: str, html: str, template: Template, tags: Sequence[str] = (), selects: bool = True
    ) -> Content:
        """``selects`` is whether the user's selectors apply. They say what to compare over time."""
        selector, ignores = self.selectors(url, tags) if selects else (None, [])
        return self._read(url, html, template, selector, ignores)

    def images(self, url: str, html: str, tags: Sequence[str]) -> list[str]:
        """The page's own, less those in an element that is ignored."""
        return self._read(url, html, Template(), None, self.selectors(url, tags)[1]).images

    def _read(
        self, url: str, html: str, template: Template, selector: str | None, ignores: Sequence[str]
    ) -> Content:
        document = Document(html)
        base = Base(self._addresses, self._scope.source_url(url)).moved_to(document.base_href, "utf-8")
        chosen = set(select(document, selector)) if selector else set()
        matches = {css: select(document, css) for css in ignores}
        ignored = set(chain.from_iterable(matches.values()))
        walk = Walk(url, base, chosen, ignored)
        body = document.tree.select_one("body, frameset")
        if body:
            walk.read(body)
        blocks, boxes = walk.blocks, walk.boxes
        items = [*json_ld(document, []), *microdata(document)]
        has_subject = any(map(is_article, items[:1])) or "product" in (document.meta("og:type") or "")
        is_list = roles.assign(blocks, boxes, url, template, has_subject, bool(chosen))
        head = [*_head(document, blocks, ignored), *_offers(items)]
        matched = frozenset(css for css in matches if matches[css])
        return Content(url, blocks + head, boxes, document.language, is_list, bool(chosen), matched)

    def selectors(self, url: str, tags: Sequence[str]) -> tuple[str | None, list[str]]:
        """What to choose, and what to ignore. The first rule's choice wins over the flag. Ignores add up."""
        options = self._options
        rules = [rule for rule in options.content_rules if rule.applies_to(url, tags)]
        chosen = [rule.content_selector for rule in rules if rule.content_selector]
        ignores = {*options.content_ignore, *chain.from_iterable(rule.content_ignore for rule in rules)}
        return next(iter(chosen), options.content_selector), sorted(ignores)


def select(document: Document, css: str) -> list[Element]:
    """CSS cannot choose by text, so a selector may end in ``:contains("text")``."""
    contains = _CONTAINS.search(css)
    if contains is None or not css.endswith(("')", '")')):
        return document.tree.select(css)
    found, text = document.tree.select(css[: contains.start()] or "*"), css[contains.end() : -2]
    return [element for element in found if text in element.text]


def check_selectors(options: Options) -> None:
    places: list[tuple[str, Options | Rule]] = [("--", options)]
    places += [("A [[rule]]'s ", rule) for rule in options.content_rules]
    for prefix, place in places:
        named = [("content-ignore", css) for css in place.content_ignore]
        if place.content_selector:
            named.append(("content-selector", place.content_selector))
        for option, css in named:
            try:
                select(Document(""), css)
            except (SelectorSyntaxError, UnicodeError):
                raise UsageError(
                    f"{prefix}{option} {css!r} is not a CSS selector. "
                    "Try one like 'article' or '#content, .post'."
                ) from None


def _head(document: Document, body: Sequence[Block], ignored: set[Element]) -> Iterator[Block]:
    if document.tree.select_one("title") not in ignored:
        parts = title_parts(tidy(document.title, MAX_TITLE_LENGTH))
        in_frame = {block.text for block in body[:20] if block.role is Role.FRAME}
        site_name = tidy(document.meta("og:site_name"), MAX_TITLE_LENGTH)
        for place, part in enumerate(parts):
            # The name that the page gives its site, or a later part that the site's header shows.
            is_site_name = len(parts) > 1 and (part == site_name or (place > 0 and part in in_frame))
            yield Block(Kind.TITLE, part, "title", role=Role.SITE_NAME if is_site_name else Role.OWN)
    description = tidy(document.meta("description"), MAX_TITLE_LENGTH)
    if description and document.tree.select_one("meta[name=description i]") not in ignored:
        yield Block(Kind.DESCRIPTION, description, "meta[name=description]")


def _offers(items: Sequence[Item]) -> Iterator[Block]:
    """Of the product that the page is about. A list may describe each of its products."""
    products = [item for item in items if item.types & {"Product", "ProductGroup"}]
    if len({product.text("name") for product in products}) != 1:
        return
    for product in (*products, *products[0].items("hasVariant")):
        for offer in product.items("offers"):
            for name in ("price", "lowPrice", "highPrice", "availability"):
                value = offer.text(name)
                if value:
                    yield Block(
                        Kind.OFFER, f"{name}: {_offer_value(value)}", "structured data", is_ordered=False
                    )


def _offer_value(value: str) -> str:
    """``28.00`` is ``28``, and ``https://schema.org/InStock`` is ``InStock``."""
    if "." in value and value.replace(".", "", 1).isdigit():
        return value.rstrip("0").rstrip(".")
    return value.rpartition("/")[2]
