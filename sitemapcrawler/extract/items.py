"""Schema.org items, read from JSON-LD and from microdata into one shape."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from html import unescape
from itertools import islice
from typing import Any

from turbohtml import Element

from sitemapcrawler.extract.document import JSON_LD, Document, ancestors

MAX_JSON_LD_LENGTH = 2_000_000
"""Of all the scripts on one page."""
MAX_MICRODATA_ELEMENTS = 10_000

_TEXT_NODES = 200
_VALUE_ATTRIBUTES = ("content", "datetime", "href", "src", "data", "value")
_WRAPPING = re.compile(r"\A(?:\s|//|/\*|\*/|<!--|<!\[CDATA\[)+")
_STRING_OR_SLIP = re.compile(r'"(?:[^"\\]++|\\.)*+"?|,(?=\s{0,200}+[,}\]])|//.*|/\*[^*]{0,2000}+\*/')
_ESCAPE = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')
_DATE_PROPERTY = re.compile(r"""["'](dateModified|datePublished)["']\s*:\s*["']([^"']{4,80})["']""")
_FIRST_TYPE = re.compile(r"""["']@type["']\s*:\s*+\[?\s*+["'](\w{1,60})["']""")
_JSON = json.JSONDecoder(strict=False)


@dataclass(frozen=True, slots=True)
class Item:
    properties: dict[str, Any]
    """Each value is text, a number, an element, another item's properties, or a list of those."""

    def values(self, name: str) -> list[Any]:
        value = self.properties.get(name)
        if value is None:
            return []
        if isinstance(value, list):
            return value
        return [value]

    @property
    def types(self) -> set[str]:
        """``Article``, however its vocabulary is spelled."""
        return {re.split("[/:#]", name.rstrip("/"))[-1] for name in self.texts("@type")}

    def texts(self, *names: str) -> Iterator[str]:
        return filter(None, (_text(value) for name in names for value in self.values(name)))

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
            item = waiting.pop()
            yield item
            waiting.extend(reversed(item.items(*item.properties)))


def _text(value: Any) -> str:
    if isinstance(value, dict):
        value = value.get("@value")
    if isinstance(value, Element):
        stated = next(filter(None, map(value.attr, _VALUE_ATTRIBUTES)), None)
        if stated:
            return stated.strip()
        title = value.attr("title")
        if value.tag == "abbr" and title:
            return title.strip()
        return "".join(islice(value.strings, _TEXT_NODES)).strip()
    if not isinstance(value, str | int | float):
        return ""
    return str(value).strip()


def json_ld(document: Document, warnings: list[str]) -> list[Item]:
    """The items at the top of each script or in its ``@graph``."""
    items = []
    length = 0
    for script in document.tree.select(JSON_LD):
        text = script.text.strip()
        if not text:
            continue
        length += len(text)
        if length > MAX_JSON_LD_LENGTH:
            warnings.append("too much JSON-LD; the rest is ignored")
            break
        data = _read_json(_WRAPPING.sub("", text))
        if data is None:
            warnings.append("a JSON-LD script is not valid JSON, so only its own dates are read")
            data = _salvaged(text)
        for item in Item({"@graph": data}).items("@graph"):
            items += [item, *item.items("@graph")]
    return items


def _read_json(text: str) -> Any:
    """Trailing commas, comments and stray backslashes change no meaning, so they are forgiven."""
    with suppress(ValueError, RecursionError):
        return _JSON.raw_decode(text)[0]
    with suppress(ValueError, RecursionError):
        return _JSON.raw_decode(_STRING_OR_SLIP.sub(_mended, text).lstrip())[0]
    return None


def _mended(match: re.Match[str]) -> str:
    if match[0].startswith('"'):
        return _ESCAPE.sub(lambda escape: escape[1] or "", match[0])
    return ""


def _salvaged(text: str) -> dict[str, Any] | None:
    """What can be read from invalid JSON. If it has only one date of each kind, they are the first item's."""
    if "&quot;" in text:
        text = unescape(text)
    values: dict[str, set[str]] = {}
    for name, value in _DATE_PROPERTY.findall(text):
        values.setdefault(name, set()).add(value)
    kind = _FIRST_TYPE.search(text)
    if kind is None or any(len(dates) > 1 for dates in values.values()):
        return None
    return {"@type": kind[1], **{name: dates.pop() for name, dates in values.items()}}


def microdata(document: Document) -> list[Item]:
    """The top-level items, except those in menus and sidebars.

    Properties outside every item make an item with no type.
    """
    loose: dict[str, Any] = {}
    tops = [loose]
    scopes: dict[Element, dict[str, Any]] = {}
    for element in document.tree.select("[itemscope], [itemprop]")[:MAX_MICRODATA_ELEMENTS]:
        owner = next((scopes[above] for above in ancestors(element) if above in scopes), loose)
        names = [name for name in (element.attr("itemprop") or "").split() if not name.startswith("@")]
        value: Any = element
        if "itemscope" in element.attrs:
            value = {"@type": (element.attr("itemtype") or "").split(), "@id": element.attr("itemid")}
            scopes[element] = value
            if not names or owner is loose:
                if element.closest("aside, nav") is None:
                    siblings = tops if owner is loose else owner.setdefault("@within", [])
                    siblings.append(value)
                continue
            # An item under two names would be walked twice, and those within it four times.
            names = names[:1]
        for name in names:
            owner.setdefault(name, []).append(value)
    return [Item(properties) for properties in tops]
