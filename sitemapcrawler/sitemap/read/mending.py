"""Making an entry valid: what is right stays, what has one meaning is respelled, the rest is left out."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from sitemapcrawler import urls
from sitemapcrawler.sitemap import extensions, languages, values
from sitemapcrawler.sitemap.entry import PREFIX_OF
from sitemapcrawler.sitemap.extensions import FieldRule
from sitemapcrawler.sitemap.read.records import Element, Record
from sitemapcrawler.text import quoted

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPED_AGAIN = re.compile(r"&(?:amp;)+")

# What each value was meant to be, and why one that meant nothing is left out.
_VALUES = {
    "lastmod": (values.schema_date, "it is not a date, or is ambiguous"),
    "changefreq": (
        values.meant_changefreq,
        "it is not always, hourly, daily, weekly, monthly, yearly or never",
    ),
    "priority": (values.meant_priority, "it is not a number from 0.0 to 1.0"),
}


class Mending:
    """The work on one entry. ``record`` is None if it has no usable location."""

    def __init__(self, written: Record, base: str | None, is_part: bool = False) -> None:
        self.changes: list[tuple[int, str]] = []
        """Each with its line."""
        self._written, self._base, self._is_part = written, base, is_part
        self._page = self._location()
        self.record: Record | None = None
        if self._page:
            mended = {name: self._value(name) for name in _VALUES if getattr(written, name) is not None}
            self.record = replace(written, loc=self._page, **mended, extensions=self._extensions())

    def _location(self) -> str | None:
        text, line = self._written.loc, self._written.line_of("loc")
        url = self._address(text) if text else None
        if not text:
            self._note(line, "Left out an entry with no loc.")
        elif not url and values.is_relative(text):
            self._note(line, f"Left out {quoted(text)}: it is relative. Give its base with --location.")
        elif not url:
            self._note(line, f"Left out {quoted(text)}: it is not a web address.")
        elif len(url) > urls.MAX_URL_LENGTH:
            self._note(line, f"Left out {quoted(text)}: it is over {urls.MAX_URL_LENGTH:,} characters.")
        else:
            return self._corrected("loc", line, text, url)
        return None

    def _address(self, text: str) -> str | None:
        url = values.meant_url(_ESCAPED_AGAIN.sub("&", text), self._base)
        if self._is_part:
            return url
        return url and urls.without_tracking(url)

    def _value(self, name: str) -> Any:
        text, line = getattr(self._written, name), self._written.line_of(name)
        meant_by, cause = _VALUES[name]
        meant = meant_by(text)
        if name == "lastmod" and meant and meant < values.EARLIEST_LASTMOD:
            meant, cause = None, "it is before 1970"
        if meant:
            return self._corrected(name, line, text, meant)
        self._note(line, f"Left out {name} {quoted(text)}: {cause}.")
        return None

    def _extensions(self) -> tuple[Element, ...]:
        kept: list[Element] = []
        counts: Counter[str] = Counter()
        codes: set[str] = set()
        for element in self._written.extensions:
            mended: Element | None = element
            rule = extensions.EXTENSIONS.get(element.namespace)
            if extensions.is_alternate(element):
                mended = self._alternate(element, codes)
            elif rule and element.name == PREFIX_OF[element.namespace]:
                mended = self._by_rule(element, rule, counts)
            elif rule or not element.namespace:
                self._note(element.line, f"Left out <{element.name}>: it is not allowed in an entry.")
                continue
            if mended:
                kept.append(mended)
        return tuple(kept)

    def _alternate(self, link: Element, codes: set[str]) -> Element | None:
        written_code, written_href = link.attributes["hreflang"], link.attributes.get("href", "")
        code, href = languages.meant_hreflang(written_code.strip()), self._address(written_href.strip())
        if not languages.is_hreflang(code):
            cause = "it is not a language code"
        elif not href:
            cause = "its href is not an absolute URL"
        elif code.lower() in codes:
            cause = "the entry has that code already"
        else:
            codes.add(code.lower())
            self._corrected("hreflang", link.line, written_code, code)
            self._corrected("href", link.line, written_href, href)
            return replace(link, attributes=link.attributes | {"hreflang": code, "href": href})
        self._note(link.line, f"Left out the alternate for {quoted(written_code)}: {cause}.")
        return None

    def _by_rule(self, element: Element, rule: FieldRule, siblings: Counter[str]) -> Element | None:
        mended = element
        if rule.children:
            mended = replace(element, text="", children=self._children(element, rule))
        elif rule.form:
            text = rule.form.meant(_NOT_IN_XML.sub("", element.text).strip(), self._base)
            mended = replace(element, text=element.text if text is None else text, children=[])
        missing = extensions.missing_children(mended, rule)
        if missing:
            cause = f"has no valid {missing[0]}"
        elif siblings[element.name] >= rule.most:
            cause = rule.too_often
        else:
            cause = extensions.objection(mended, rule, self._page) or ""
        if cause:
            self._note(element.line, f"Left out <{element.name}>: it {cause}.")
            return None
        siblings[element.name] += 1
        self._corrected(element.name, element.line, element.text, mended.text)
        return mended

    def _children(self, parent: Element, rule: FieldRule) -> list[Element]:
        known, counts = dict(extensions.known_children(parent, rule)), Counter[str]()
        kept = []
        for child in parent.children:
            if child not in known:
                self._note(child.line, f"Left out <{child.name}>: it is not allowed in <{parent.name}>.")
            elif mended := self._by_rule(child, known[child], counts):
                kept.append(replace(mended, tail=""))
        order = list(rule.children)
        ordered = sorted(kept, key=lambda child: order.index(child.name))
        if ordered != kept:
            self._note(parent.line, f"Put the children of <{parent.name}> in the schema's order.")
        return ordered

    def _corrected(self, name: str, line: int, old: str, new: str) -> str:
        if new != old:
            self._note(line, f"Changed {name} {quoted(old)} to {quoted(new)}.")
        return new

    def _note(self, line: int, change: str) -> None:
        self.changes.append((line, change))
