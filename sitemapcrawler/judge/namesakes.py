"""Listing each page once: copies, views, and whole patterns of URLs that add nothing to their namesakes.

Only pages of one name are compared, so a site whose titles all differ needs no blocks at all.
"""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from sitemapcrawler import urls, variants
from sitemapcrawler.content import words
from sitemapcrawler.content.additions import OwnText
from sitemapcrawler.content.blocks import Kind
from sitemapcrawler.content.page import title_parts
from sitemapcrawler.content.template import SEVERAL_NAMES
from sitemapcrawler.judge import tools
from sitemapcrawler.judge.evidence import Evidence, name_key, without_count
from sitemapcrawler.records.page import Facts, Outcome, Verdict
from sitemapcrawler.records.visit import Source
from sitemapcrawler.store.visits import UrlRecord
from sitemapcrawler.text import is_most

MIN_VIEWS_ALIKE = 3
"""A short line that so many views of a list add, such as "No products found", is no addition."""
MAX_PARAMETERS_COMBINED = 4
MAX_NAMES_IN_REASON = 3

SAME_BYTES = "the same bytes as another page"
SAME_TEXT = "the same title and text as another page"
VIEW = "another page, only sorted, filtered or paged: a view"
ADDS_NOTHING = "another page in another form, such as a print version"

NOTICE = Verdict(
    Outcome.EXCLUDED, "a notice with no title or heading of its own, which other queries give too"
)

_PARTS_OF_NAME = 4
_VERSION_FOLDER = re.compile(
    r"(?<=/)(?:v?\d+(?:\.[\dx]+)+|v\d+|\d\d?|latest|stable|next|dev|devel|current|master|main)(?=/[^?])"
)
_QUOTED_ADDRESS = re.compile(r"(?:https?:/|(?<![\w/]))/\w\S*")
_MAX_COUNTED = 200_000


def plain_forms(url: str) -> list[str]:
    """Where the page that a URL may be a view of would be: under fewer parameters, or in a parent folder."""
    address, _, query = url.partition("?")
    pairs = query.split("&") if query else []
    forms = []
    for size in range(len(pairs) - 1, 0, -1):
        if len(pairs) <= MAX_PARAMETERS_COMBINED or size in (1, 2, len(pairs) - 1):
            forms += [f"{address}?{'&'.join(subset)}" for subset in combinations(pairs[:12], size)]
    # Of two spellings with no query, the shorter or the one in lower case is the plain one.
    forms += (
        form for form in variants.plain_urls(url) if pairs or len(form) < len(url) or form == url.lower()
    )
    folder = address.rstrip("/")
    while not pairs and folder.count("/") > 3:
        folder = folder.rpartition("/")[0]
        forms += [f"{folder}/", folder]
    return [form for form in forms if form != url]


def _edition(url: str, facts: Facts) -> tuple[object, ...]:
    """Neither a translation nor another version of a manual is a copy."""
    own_codes = sorted(each.hreflang.lower() for each in facts.alternates if each.href == url)
    versions = _VERSION_FOLDER.findall(urls.path_of(url)) if facts.has_html else []
    return (facts.html_lang or "").lower(), *versions, *own_codes[: 1 if len(facts.alternates) > 1 else 0]


def lines_added_by_view(evidence: Evidence, record: UrlRecord, plain: UrlRecord) -> set[str] | None:
    """None if the page is no view of the other. Else the short lines that it adds all the same, masked."""
    facts, plain_facts = record.page_facts, plain.page_facts
    if facts.self_canonical or name_key(facts) != name_key(plain_facts):
        return None
    if any(each.href == record.url for each in plain_facts.alternates):
        return None
    own, other = evidence.own_text(record), evidence.own_text(plain)
    # Scripts may fill a page that has no text with anything.
    if own is None or other is None or not (own.page.own_text or own.page.teasers):
        return None
    is_list = other.page.is_list
    # Only on a list is a number in brackets sure to count results, or a later page sure to add no text.
    if not is_list and ((facts.title, facts.heading) != (plain_facts.title, plain_facts.heading)):
        return None
    if not is_list and variants.page_number(record.url) > variants.page_number(plain.url):
        return None
    if without_count(own.main_heading) != without_count(other.main_heading):
        return None
    added = own.added_to(other)
    # A list may quote each of its articles in full.
    shown = own.prose & other.prose
    if added.substance or (shown and shown != other.prose):
        return None
    shapes = {other.shape(block.text) for block in other.blocks if len(block.text) <= words.MAX_SHORT_LINE}
    lines = {own.shape(block.text) for block in added.lines} - shapes
    figures = {own.shape(block.text) for block in added.figures} - shapes
    if is_list and (own.page.is_list or len(figures) <= 1):
        return lines
    return None if added.lines or figures or not (shown or not added.figures or is_list) else set()


@dataclass
class _Echo:
    """A page that adds only short lines to a namesake in another pattern of URLs."""

    url_id: int
    original: str
    name: int
    added_words: set[str] = field(default_factory=set)


class Namesakes:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.verdicts: dict[int, Verdict] = {}
        self.listable = bytearray(evidence.links.url_count)
        """By URL id: whether a page would be listed if it had no namesake."""
        self._echoes: defaultdict[str, list[_Echo]] = defaultdict(list)
        self._ids: dict[str, int] = {}
        """Of the pages that were compared."""
        self._shared_parts: set[int] = set()
        self._suspects: list[UrlRecord] = []

    def compare(self) -> None:
        evidence = self._evidence
        for name, ids in self._groups().items():
            reached = filter(evidence.links.depths.is_reached, ids)
            group = self._ranked(list(evidence.visits.with_ids(reached)))
            if len(group) > 1:
                self._ids.update((record.url, record.url_id) for record in group)
                self._find_copies(group)
                self._find_views(group)
                self._find_echoes(name, group)
                self._find_notices(group)
        self._judge_echoes()
        suspects = [each for each in self._suspects if self._may_leave_out(each)]
        listed = bytearray(self.listable)
        for url_id in self.verdicts:
            listed[url_id] = False
        self.verdicts.update(dict.fromkeys(tools.tools_among(evidence, suspects, listed), tools.TOOL))
        for url_id, verdict in self.verdicts.items():
            if verdict.target:
                self.verdicts[url_id] = Verdict(
                    verdict.outcome, verdict.reason, self._original(verdict.target)
                )

    def _groups(self) -> dict[int, list[int]]:
        """The listable pages by name: their title and heading, less the parts that five names share."""
        evidence = self._evidence
        ids, parts, editions = array("i"), array("q"), array("q")
        for record in evidence.visits.pages():
            facts = record.page_facts
            if evidence.own_verdict(record, facts).outcome is not Outcome.LISTED:
                continue
            if not evidence.keeps(record) and (facts.has_password_field or not record.was_listed):
                verdict = self._verdict_without_page(record)
                if verdict or tools.is_sign_in(evidence, record):
                    self.verdicts[record.url_id] = verdict or tools.SIGN_IN
                    continue
            if len(self._suspects) < tools.MAX_TOOLS and tools.has_address_of_tool(record.url):
                self._suspects.append(record)
            self.listable[record.url_id] = True
            ids.append(record.url_id)
            editions.append(hash(_edition(record.url, facts)[:1]))
            parts.extend(_parts_of_name(facts))
        is_first = bytearray(len(self.listable))
        for url_id in evidence.visits.one_of_each_name():
            is_first[url_id] = True
        counted = array(
            "q", (part for place, part in enumerate(parts) if part and is_first[ids[place // _PARTS_OF_NAME]])
        )
        shared = self._shared_parts = _repeated(counted, SEVERAL_NAMES) | {0}
        names = array("q")
        for place, edition in enumerate(editions):
            whole = frozenset(parts[place * _PARTS_OF_NAME : (place + 1) * _PARTS_OF_NAME])
            names.append(hash((whole - shared or whole, edition)))
        repeated = _repeated(names, 2)
        groups = defaultdict(list)
        for url_id, name in zip(ids, names, strict=True):
            if name in repeated:
                groups[name].append(url_id)
        return groups

    def _verdict_without_page(self, record: UrlRecord) -> Verdict | None:
        """The state keeps nothing of an unlisted page, so unless it was fetched it stays what it was."""
        old = record.old_verdict
        if old is None or record.observed_in == self._evidence.run.id:
            return None
        if old in (tools.SIGN_IN, tools.TOOL, NOTICE) or old.outcome is Outcome.TRAP:
            return old
        if old.outcome is Outcome.DUPLICATE and old.target:
            original = self._evidence.visits.at([old.target]).get(old.target)
            if original and original.facts and original.facts.is_page:
                return old
        return None

    def _ranked(self, group: list[UrlRecord]) -> list[UrlRecord]:
        """The better first. Variants of one address count as equally deep, or a stray link would choose."""
        depths, start = self._evidence.links.depths, self._evidence.scope.start
        clicks: dict[str, float] = {}
        for record in group:
            depth, path = depths.depth(record.url_id), variants.variant_key(record.url)
            clicks[path] = min(clicks.get(path, float("inf")), float("inf") if depth is None else depth)

        def rank(record: UrlRecord) -> tuple[object, ...]:
            parameters = [pair for pair in variants.parameters(record.url) if not variants.is_paging(*pair)]
            return (
                not (record.facts and record.facts.self_canonical),
                record.url != start,
                record.source is not Source.SITEMAP,
                clicks[variants.variant_key(record.url)],
                len(parameters),
                len(record.url),
                record.url,
            )

        return sorted(group, key=rank)

    def _may_leave_out(self, record: UrlRecord) -> bool:
        is_given = record.source is not None or record.url == self._evidence.scope.start
        return record.url_id not in self.verdicts and not is_given and not self._evidence.keeps(record)

    def _leave_out(self, record: UrlRecord, reason: str, original: UrlRecord) -> bool:
        if self._evidence.keeps(record) or self._original(original.url) == record.url:
            return False
        self.verdicts[record.url_id] = Verdict(Outcome.DUPLICATE, reason, original.url)
        return True

    def _original(self, url: str) -> str:
        """The copy of a page may in turn be a view of a third."""
        while (verdict := self.verdicts.get(self._ids.get(url, -1))) and verdict.target:
            url = verdict.target
        return url

    def _find_copies(self, group: Sequence[UrlRecord]) -> None:
        def kind(record: UrlRecord) -> tuple[object, ...]:
            facts = record.page_facts
            return facts.title, facts.heading, _edition(record.url, facts)

        sizes = Counter(map(kind, group))
        by_markup: dict[tuple[object, ...], UrlRecord] = {}
        by_text: dict[tuple[object, ...], UrlRecord] = {}
        for record in (record for record in group if sizes[kind(record)] > 1):
            facts = record.page_facts
            original = by_markup.setdefault((kind(record), facts.digest), record)
            if original is not record:
                self._leave_out(record, SAME_BYTES, original)
                continue
            own = self._evidence.own_text(record)
            if own and own.key is not None:
                original = by_text.setdefault((kind(record), own.key), record)
                if original is not record:
                    self._leave_out(record, SAME_TEXT, original)

    def _find_views(self, group: Sequence[UrlRecord]) -> None:
        by_url = {record.url: record for record in group}
        copies = Counter(self._original(record.url) for record in group)
        doubtful: list[tuple[UrlRecord, UrlRecord, set[str]]] = []
        for record in group:
            if record.url_id in self.verdicts or record.url == self._evidence.scope.start:
                continue
            for plain in (by_url[url] for url in plain_forms(record.url) if url in by_url):
                lines = lines_added_by_view(self._evidence, record, plain)
                if lines:
                    doubtful.append((record, plain, lines))
                elif lines is not None and self._leave_out(
                    record, _view_reason(record.url, plain.url), plain
                ):
                    break
        views_with: Counter[str] = Counter()
        for record, lines in {record.url: (record, lines) for record, _, lines in doubtful}.values():
            views_with.update(dict.fromkeys(lines, copies[record.url]))
        for record, plain, lines in doubtful:
            if record.url_id not in self.verdicts and all(
                views_with[line] >= MIN_VIEWS_ALIKE for line in lines
            ):
                self._leave_out(record, _view_reason(record.url, plain.url), plain)

    def _find_echoes(self, name: int, group: Sequence[UrlRecord]) -> None:
        """Such as a print version. One page of the kind proves nothing, so they are judged by pattern."""
        best, *others = (record for record in group if record.url_id not in self.verdicts)
        same_page = [best, *(each for each in others if _is_later_page(each.url, best.url))]
        others = [each for each in others if each not in same_page and _may_echo(each, best)]
        if not others:
            return
        links = dict(self._evidence.visits.links_of([record.url_id for record in group]))
        for record in others:
            namesakes = [each.url_id for each in group if each is not record]
            is_linked = any(record.url_id in links[url_id] for url_id in namesakes)
            if not is_linked and not set(links[record.url_id]).intersection(namesakes):
                continue
            own = self._evidence.own_text(record)
            originals = [text for text in map(self._evidence.own_text, same_page[:20]) if text]
            added = _words_added(own, originals) if own and originals else None
            if added is not None and not self._evidence.keeps(record):
                self._echoes[_pattern_beside(record.url, best.url)].append(
                    _Echo(record.url_id, best.url, name, added)
                )

    def _find_notices(self, group: Sequence[UrlRecord]) -> None:
        """Such as "No older thread": what a script says for several queries, under the site's bare name."""
        copies = defaultdict(list)
        for record in group:
            verdict = self.verdicts.get(record.url_id)
            if verdict and verdict.target and verdict.reason in (SAME_BYTES, SAME_TEXT):
                copies[verdict.target].append(record.url)
        for record in group:
            first = variants.parameters(record.url)[:1]
            others = {(*variants.parameters(url)[:1],) for url in copies[record.url]} - {(*first,)}
            if first and others and self._may_leave_out(record) and self._has_no_name(record):
                self.verdicts[record.url_id] = NOTICE

    def _has_no_name(self, record: UrlRecord) -> bool:
        """On a site whose other pages have names."""
        if hash((record.page_facts.title or "").lower()) not in self._shared_parts:
            return False
        own = self._evidence.own_text(record)
        return own is not None and not (own.main_heading or own.page.is_list or own.page.images)

    def _judge_echoes(self) -> None:
        for pattern, echoes in self._echoes.items():
            names = len({echo.name for echo in echoes})
            names_with = Counter(
                word for _, word in {(each.name, word) for each in echoes for word in each.added_words}
            )
            said_by_most = {word for word in names_with if is_most(names_with[word], names, SEVERAL_NAMES)}
            empty = [echo for echo in echoes if echo.added_words <= said_by_most]
            if pattern and is_most(len({echo.name for echo in empty}), names, SEVERAL_NAMES):
                for echo in empty:
                    self.verdicts[echo.url_id] = Verdict(Outcome.DUPLICATE, ADDS_NOTHING, echo.original)


def _parts_of_name(facts: Facts) -> Iterator[int]:
    if not facts.has_html:
        parts = [str(facts.digest)]
    else:
        parts = [*title_parts(without_count(facts.title))[: _PARTS_OF_NAME - 1], without_count(facts.heading)]
    hashes = [*{hash(part.lower()): None for part in parts if part}]
    yield from hashes
    yield from [0] * (_PARTS_OF_NAME - len(hashes))


def _repeated(values: "array[int]", least: int) -> set[int]:
    """Those that occur so often. They are counted a share at a time, which bounds the memory."""
    shares = len(values) // _MAX_COUNTED + 1
    found: set[int] = set()
    for share in range(shares):
        counts = Counter(value for value in values if value % shares == share)
        found.update(value for value, count in counts.items() if count >= least)
    return found


def _view_reason(url: str, plain_url: str) -> str:
    added = sorted(
        {name[:60] for name, _ in set(variants.parameters(url)) - set(variants.parameters(plain_url))}
    )
    if not added:
        return VIEW
    return f"{VIEW} by {', '.join(f'{name}=' for name in added[:MAX_NAMES_IN_REASON])}"


def _is_later_page(url: str, first: str) -> bool:
    return variants.is_later_page(url, first) and set(variants.parameters(first)) <= set(
        variants.parameters(url)
    )


def _may_echo(record: UrlRecord, best: UrlRecord) -> bool:
    facts, best_facts = record.page_facts, best.page_facts
    if _edition(record.url, facts) != _edition(best.url, best_facts) or record.source is Source.SITEMAP:
        return False
    # "Lecture (2)" is not "Lecture (1)".
    return all(without_count(each) == (each or "") for each in (facts.title, facts.heading))


def _words_added(own: OwnText, originals: Iterable[OwnText]) -> set[str] | None:
    """Of its short lines and links. None if it adds more than those: long text, a price, an image."""
    originals = list(originals)
    additions = [own.added_to(original) for original in originals]
    substance = set.intersection(*({id(block) for block in each.substance} for each in additions))
    blocks = [block for block in own.blocks if id(block) in substance]
    if any(block.kind is not Kind.TEXT or words.prices(block.text) for block in blocks):
        return None
    short = [block for each in additions[:1] for block in (*each.lines, *each.figures)]
    lines = [block.text for block in (*short, *own.teasers) if block.kind is Kind.TEXT]
    said = words.without_counts(_QUOTED_ADDRESS.sub("", " ".join(lines)))
    added = words.telling(words.words(own.page.times.masked(said)))
    added = added.difference(*(original.all_words for original in originals))
    # A long line that every page of the pattern has may still be forgiven.
    return added | {own.shape(block.text) for block in blocks}


def _pattern_beside(url: str, original: str) -> str:
    """What a URL has that its namesake's lacks, such as ``print.php`` or ``reviews add``."""

    def segments(address: str) -> set[str]:
        return set(words.without_numbers(urls.path_of(address)).split("/"))

    def names(address: str) -> set[str]:
        return {words.without_numbers(name) for name, _ in variants.parameters(address)}

    return " ".join(sorted(segments(url) - segments(original) or names(url) - names(original)))
