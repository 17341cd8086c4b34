"""Schema.org items, read from JSON-LD and from microdata into one shape."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from sitemapcrawler.extract.document import Document, ancestors, is_within

MAX_JSON_LD_LENGTH = 2_000_000
"""Of all the scripts on one page."""
MAX_MICRODATA_ELEMENTS = 10_000

_TEXT_NODES = 200
_VALUE_ATTRIBUTES = ("content", "datetime", "href", "src", "data", "value")
_WRAPPING = re.compile(r"\A(?:\s|//|/\*|\*/|<!--|<!\[CDATA\[)+")
_JSON = json.JSONDecoder(strict=False)


@dataclass(frozen=True, slots=True)
class Item:
    properties: dict[str, Any]
    """Each value is text, a number, an element, another item's properties, or a list of those."""

    def values(self, name: str) -> list[Any]:
        value = self.properties.get(name)
        return value if isinstance(value, list) else [] if value is None else [value]

    @property
    def types(self) -> set[str]:
        """``Article``, however its vocabulary is spelled."""
        return {re.split("[/:#]", name.rstrip("/"))[-1] for name in self.texts("@type")}

    def texts(self, *names: str) -> Iterator[str]:
        return (text for name in names for value in self.values(name) if (text := _text(value)))

    def text(self, *names: str) -> str | None:
        return next(self.texts(*names), None)

    def prose(self, *names: str) -> str | None:
        """Templates often escape a script's text as if it were markup."""
        text = self.text(*names)
        return text and re.sub(r"&#?\w{1,8};", lambda reference: unescape(reference[0]), text)

    def items(self, *names: str) -> list["Item"]:
        return [Item(value) for name in names for value in self.values(name) if isinstance(value, dict)]

    def addresses(self, *names: str) -> Iterator[str]:
        """Each is given as text, or as an item that has one."""
        for name in names:
            yield from self.texts(name)
            for item in self.items(name):
                yield from item.texts("contentUrl", "url", "@id")

    def walk(self) -> Iterator["Item"]:
        """The item and all those within it, at any depth."""
        waiting = [self]
        while waiting:
            yield (item := waiting.pop())
            waiting.extend(reversed(item.items(*item.properties)))


def _text(value: Any) -> str:
    if isinstance(value, dict):
        value = value.get("@value")
    if isinstance(value, LexborNode):
        attributes = value.attributes
        if stated := next(filter(None, map(attributes.get, _VALUE_ATTRIBUTES)), None):
            return stated.strip()
        if value.tag == "abbr" and (title := attributes.get("title")):
            return title.strip()
        nodes = islice(value.traverse(include_text=True), _TEXT_NODES)
        return "".join(node.text_content or "" for node in nodes).strip()
    return str(value).strip() if isinstance(value, str | int | float) else ""


def json_ld(document: Document, warnings: list[str]) -> list[Item]:
    """The items at the top of each script or in its ``@graph``."""
    items = []
    length = 0
    for script in document.tree.elements("script"):
        if "ld+json" not in (script.attrs.get("type") or "").lower() or not (text := script.text().strip()):
            continue
        if (length := length + len(text)) > MAX_JSON_LD_LENGTH:
            warnings.append("too much JSON-LD; the rest is passed over")
            break
        try:
            data, _ = _JSON.raw_decode(_WRAPPING.sub("", text))
        except (ValueError, RecursionError):
            warnings.append("a JSON-LD script is not valid JSON, and is passed over")
            continue
        for item in Item({"@graph": data}).items("@graph"):
            items += [item, *item.items("@graph")]
    return items


def microdata(document: Document) -> list[Item]:
    """The items that are no other's property, less those in menus and sidebars.

    Properties outside every item make an item with no type.
    """
    if "itemprop" not in document.html and "itemProp" not in document.html:
        return []
    loose: dict[str, Any] = {}
    tops = [loose]
    scopes: dict[int, dict[str, Any]] = {}
    for element in document.tree.parser.css(":is([itemscope], [itemprop])")[:MAX_MICRODATA_ELEMENTS]:
        attributes = element.attributes
        owner = next((scopes[above.mem_id] for above in ancestors(element) if above.mem_id in scopes), loose)
        names = [name for name in (attributes.get("itemprop") or "").split() if not name.startswith("@")]
        value: Any = element
        if "itemscope" in attributes:
            value = {"@type": (attributes.get("itemtype") or "").split(), "@id": attributes.get("itemid")}
            scopes[element.mem_id] = value
            if not names or owner is loose:
                if not is_within(element, {"aside", "nav"}):
                    (tops if owner is loose else owner.setdefault("@within", [])).append(value)
                continue
        # An item under two names would be walked twice, and those within it four times.
        for name in names[:1] if isinstance(value, dict) else names:
            owner.setdefault(name, []).append(value)
    return [Item(properties) for properties in tops]
