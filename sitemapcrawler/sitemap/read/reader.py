"""The one reader of sitemaps: urlsets, indexes, text lists, RSS and Atom, gzipped or not.

It takes a file's bytes as they come, does no I/O, and holds one entry at a time. It never raises over what
a file contains: it recovers what it can, and reports each fault.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from sitemapcrawler.dates import parse_date, w3c
from sitemapcrawler.sitemap.entry import SITEMAP_NS
from sitemapcrawler.sitemap.limits import MAX_URLS_PER_FILE
from sitemapcrawler.sitemap.read.decoding import text_blocks
from sitemapcrawler.sitemap.read.markup import Markup
from sitemapcrawler.sitemap.read.records import FIELDS, Element, Event, Faults, Kind, LimitError, Record
from sitemapcrawler.sitemap.read.scanner import MAX_VALUE_LENGTH, Scanner
from sitemapcrawler.text import quoted

MAX_ENTRIES = 1_000_000
MAX_OTHER_ELEMENTS = 100_000

_KINDS = {
    "urlset": Kind.URLSET,
    "sitemapindex": Kind.INDEX,
    "rss": Kind.RSS,
    "rdf": Kind.RSS,
    "feed": Kind.ATOM,
}
_ENTRY_NAMES = {Kind.URLSET: "url", Kind.INDEX: "sitemap", Kind.RSS: "item", Kind.ATOM: "entry"}

_DECLARATION = re.compile(r"(?i)<\?\s*+xml\s")
_PROTOCOL_ROOT = re.compile(r"(?i)<\s*+(?:\w++:)?(?:urlset|sitemapindex)[\s>]")
_HTML_PAGE = re.compile(r"(?i)\s*+<(?:!doctype\s++)?html")
_LISTED_ADDRESS = re.compile(r'(?im)^[^\S\n]*+"?(?:https?://|www\.|/[\w%-]*+(?:[/.?]\S*+)?$)')
_ADDRESS_LIKE = re.compile(r"(?i)[a-z][a-z0-9+.-]*+://|/|(?=\w)[^\s/.]*+[/.]\S*+$")


def read(chunks: Iterable[bytes]) -> Iterator[Event]:
    """Its ``Kind`` if it is a sitemap, then a ``Record`` for each entry, with any ``Fault`` between."""
    faults = Faults()
    entries = 0
    try:
        for event in _content(text_blocks(chunks, faults), faults):
            if isinstance(event, Record):
                entries += 1
                if entries == MAX_URLS_PER_FILE + 1:
                    faults.add("too-many-urls", event.line, f"The file has over {entries - 1:,} entries.")
                elif entries > MAX_ENTRIES:
                    raise LimitError(event.line, f"the file has over {MAX_ENTRIES:,} entries")
                if faults.pending:
                    yield from faults.take(event.loc, event.line)
            yield event
    except LimitError as error:
        yield from (fault for fault in faults.take() if fault.code != error.fault.code or fault.line)
        yield error.fault
    else:
        yield from faults.take()


def _content(blocks: Iterator[str], faults: Faults) -> Iterator[Kind | Record]:
    """Tell XML from a text list from anything else, by how the file starts."""
    line, head, blank = 1, "", False
    for head in blocks:
        if head.lstrip("\ufeff").strip():
            break
        line, blank = line + head.count("\n"), blank or bool(head)
    else:
        _not_a_sitemap("The file is empty.", faults, "file-empty")
        return
    head += next(blocks, "")
    start = _xml_start(head)
    if _HTML_PAGE.match(head):
        _not_a_sitemap("The file is an HTML page.", faults)
    elif start is not None:
        if start or (blank and _DECLARATION.match(head)):
            leading = head[:start].strip()
            what = quoted(leading) if leading else "White space"
            faults.add("leading-content", 1, f"{what} comes before the start of the XML.")
        line += head.count("\n", 0, start)
        yield from _xml(Scanner(chain([head[start:]], blocks), line, faults), faults)
    elif "\0" in head:
        _not_a_sitemap("The file is binary, or UTF-16 with no byte order mark.", faults)
    elif _LISTED_ADDRESS.search(head):
        yield Kind.TEXT
        yield from _text_records(chain([head], blocks), line, faults)
    else:
        _not_a_sitemap("The file is neither XML nor a list with one address a line.", faults)


def _xml_start(head: str) -> int | None:
    root = _PROTOCOL_ROOT.search(head)
    declaration = _DECLARATION.search(head, 0, root.start() if root else len(head))
    if declaration:
        return declaration.start()
    if head.lstrip().startswith("<"):
        return 0
    return root.start() if root else None


def _xml(scanner: Scanner, faults: Faults) -> Iterator[Kind | Record]:
    root = scanner.next_tag()
    if root is None or not root.opens:
        _not_a_sitemap("The file has no root element.", faults)
        return
    name = root.name.rpartition(":")[2]
    kind = _KINDS.get(name.lower())
    if not kind:
        what = "an HTML page" if name.lower() == "html" else f"XML with the root {quoted(root.name)}"
        _not_a_sitemap(f"The file is {what}.", faults)
        return
    is_feed = kind in (Kind.RSS, Kind.ATOM)
    if not is_feed:
        _note_capitals(name, root.line, faults)
    yield kind
    empty, others = True, 0
    for child in Markup(scanner, root, kind, faults):
        record = child if isinstance(child, Record) else _record_of(child, kind, faults)
        # With the file cut short, a missing loc is not a second fault.
        if record and (record.loc or not scanner.at_end):
            empty = False
            yield record
        else:
            others += 1
        if others > MAX_OTHER_ELEMENTS:
            raise LimitError(child.line, f"the root has over {MAX_OTHER_ELEMENTS:,} elements besides entries")
    may_be_empty = is_feed or any("sitemap-news" in value for value in root.attributes.values())
    if empty and not may_be_empty and not faults.ended:
        faults.add("no-entries", root.line, f"The <{name}> has no entries.")


def _not_a_sitemap(message: str, faults: Faults, code: str = "not-a-sitemap") -> None:
    """Whatever else is wrong with such a file does not matter, unless damage is why it looks so."""
    if not faults.ended:
        faults.pending.clear()
        faults.add(code, None, message, final=True)


def _record_of(element: Element, kind: Kind, faults: Faults) -> Record | None:
    """None if this child of the root is not an entry."""
    is_of_protocol = kind in (Kind.URLSET, Kind.INDEX) and element.namespace == SITEMAP_NS
    if element.name.lower() != _ENTRY_NAMES[kind]:
        if is_of_protocol:
            message = f"<{element.name}> is not allowed here; an entry is <{_ENTRY_NAMES[kind]}>."
            faults.add("element-unknown", element.line, message)
    elif is_of_protocol:
        _note_capitals(element.name, element.line, faults)
        return _protocol_entry(element, FIELDS if kind is Kind.URLSET else FIELDS[:2], faults)
    elif kind is Kind.RSS:
        return _rss_item(element)
    elif kind is Kind.ATOM:
        return _atom_entry(element)
    return None


def _note_capitals(name: str, line: int, faults: Faults) -> None:
    """To a search engine such an element is unknown, which loses the entry unless it is optional."""
    if not name.islower():
        code = "element-unknown" if name.lower() in FIELDS[1:] else "xml-malformed"
        faults.once(code, line, f"<{name}> should be in lower case.")


def _protocol_entry(entry: Element, fields: tuple[str, ...], faults: Faults) -> Record:
    found: dict[str, Element] = {}
    extensions: list[Element] = []
    latest, latest_rank, in_order = entry, -1, True
    for child in entry.children:
        name = child.name.lower()
        if child.namespace != SITEMAP_NS:
            extensions.append(child)
            latest, latest_rank = child, len(fields)
        elif name not in fields:
            faults.add("element-unknown", child.line, f"<{child.name}> is not allowed in <{entry.name}>.")
        elif name in found:
            faults.add("element-repeated", child.line, f"The entry has a second <{name}>; the first counts.")
        else:
            _note_capitals(child.name, child.line, faults)
            found[name] = child
            if fields.index(name) > latest_rank:
                latest, latest_rank = child, fields.index(name)
            elif in_order:
                in_order = False
                faults.add("element-order", child.line, f"<{name}> should come before <{latest.name}>.")
            for inner in child.children:
                faults.add("element-unknown", inner.line, f"<{inner.name}> is not allowed in <{name}>.")
    loc, lastmod, changefreq, priority = (found[name].text if name in found else None for name in FIELDS)
    offsets = {name: child.line - entry.line for name, child in found.items()}
    return Record(entry.line, loc, lastmod, changefreq, priority, offsets, tuple(extensions))


def _rss_item(item: Element) -> Record:
    link, date, guid = item.find("link"), item.find("pubDate"), item.find("guid")
    is_permalink = guid and guid.attributes.get("isPermaLink") != "false" and guid.text.startswith("http")
    if is_permalink and not item.text_of("link"):
        link = guid
    if date and (moment := parse_date(date.text)):
        date.text = w3c(moment)
    return _feed_entry(item, link, link.text if link else None, date)


def _atom_entry(entry: Element) -> Record:
    links = (link for link in entry.find_all("link") if link.attributes.get("rel") in (None, "alternate"))
    link = next(links, None)
    href = link.attributes.get("href", "").strip() if link else None
    return _feed_entry(entry, link, href, entry.find("updated") or entry.find("modified"))


def _feed_entry(entry: Element, link: Element | None, loc: str | None, date: Element | None) -> Record:
    offsets = {name: child.line - entry.line for name, child in (("loc", link), ("lastmod", date)) if child}
    return Record(entry.line, loc, date.text if date else None, offsets=offsets)


def _text_records(blocks: Iterator[str], line: int, faults: Faults) -> Iterator[Record]:
    """One address a line."""
    rest = ""
    for block in chain(blocks, [None]):
        if block is None and faults.ended:
            return
        lines, newline, rest = (rest + ("\n" if block is None else block)).rpartition("\n")
        for number, text in enumerate(lines.rstrip().split("\n"), line):
            loc = text and _address_on(text.strip().lstrip("\ufeff"), number, faults)
            if loc:
                yield Record(number, loc)
        line += lines.count("\n") + len(newline)
        if len(rest) > MAX_VALUE_LENGTH:
            raise LimitError(line, f"one line is over {MAX_VALUE_LENGTH:,} characters")


def _address_on(text: str, line: int, faults: Faults) -> str | None:
    if not text or _ADDRESS_LIKE.match(text):
        return text
    if text[0] == text[-1] == '"' and _ADDRESS_LIKE.match(text[1:-1]):
        faults.add("loc-invalid", line, f"The address {quoted(text[1:-1])} has quotes around it.")
        return text[1:-1]
    faults.add("loc-relative", line, f"The line {quoted(text)} is not a URL.")
    return None
