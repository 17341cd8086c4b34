"""Echoes, such as print versions: pages that add only short lines to a namesake in another pattern of URLs.

One page of the kind proves nothing, so they are judged by pattern.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sitemapcrawler import urls, variants
from sitemapcrawler.content import words
from sitemapcrawler.content.additions import OwnText
from sitemapcrawler.content.blocks import Kind
from sitemapcrawler.judge.evidence import Evidence
from sitemapcrawler.quorums import SEVERAL, is_most
from sitemapcrawler.store.visits import UrlRecord

MAX_LATER_PAGES = 20

_QUOTED_ADDRESS = re.compile(r"(?:https?:/|(?<![\w/]))/\w\S*")


@dataclass
class _Pattern:
    originals: set[str] = field(default_factory=set)
    originals_with: Counter[str] = field(default_factory=Counter)
    """By word: how many of the originals have an echo that says it."""
    echoes: list[tuple[int, str, set[str]]] = field(default_factory=list)
    """The id of each, its original, and the words that it adds."""


class Echoes:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._patterns: defaultdict[str, _Pattern] = defaultdict(_Pattern)

    def add(self, original: UrlRecord, suspects: Sequence[UrlRecord], group: Sequence[UrlRecord]) -> None:
        """``group`` has all the pages of one name. An echo links to one of them, or is linked from one."""
        evidence = self._evidence
        later_pages = [each for each in group if _is_later_page(each.url, original.url)]
        later_pages.sort(key=lambda each: len(each.url))
        suspects = [each for each in suspects if not _is_later_page(each.url, original.url)]
        if not suspects:
            return
        links = dict(evidence.visits.links_of([record.url_id for record in group]))
        linked = {url_id for ids in links.values() for url_id in ids}
        said_in: defaultdict[str, set[str]] = defaultdict(set)
        for record in suspects:
            if record.url_id not in linked and links.keys().isdisjoint(links[record.url_id]):
                continue
            own = evidence.own_text(record)
            texts = [*filter(None, map(evidence.own_text, [original, *later_pages[:MAX_LATER_PAGES]]))]
            said = _words_beside(own, texts) if own and texts else None
            pattern = _pattern_beside(record.url, original.url)
            if said is not None and pattern:
                added = said.difference(*(text.all_words for text in texts))
                self._patterns[pattern].echoes.append((record.url_id, original.url, added))
                said_in[pattern] |= said
        for pattern, said in said_in.items():
            self._patterns[pattern].originals.add(original.url)
            self._patterns[pattern].originals_with.update(said)

    def found(self) -> Iterator[tuple[int, str]]:
        """The id of each, and its original. What most pages of a pattern say is no addition."""
        for pattern in self._patterns.values():
            names = len(pattern.originals)
            common = {
                word for word, count in pattern.originals_with.items() if is_most(count, names, SEVERAL)
            }
            empty = {url_id: original for url_id, original, added in pattern.echoes if added <= common}
            if is_most(len(set(empty.values())), names, SEVERAL):
                yield from empty.items()


def _is_later_page(url: str, first: str) -> bool:
    has_its_parameters = set(variants.parameters(first)) <= set(variants.parameters(url))
    return has_its_parameters and variants.is_later_page(url, first)


def _words_beside(own: OwnText, originals: Sequence[OwnText]) -> set[str] | None:
    """Of its links and the short lines that it adds. None if it adds a price, an image or a file."""
    first, *later = (own.added_to(original) for original in originals)
    substance = [block for block in first.substance if all(block in each.substance for each in later)]
    if any(block.kind is not Kind.TEXT or words.prices(block.text) for block in substance):
        return None
    links = [block for block in own.teasers if block.link and block.kind is Kind.TEXT]
    lines = " ".join(block.text for block in (*first.lines, *first.figures, *links))
    masked = own.page.times.masked(words.without_counts(_QUOTED_ADDRESS.sub("", lines)))
    # A long line counts as one word, so that it is forgiven if every page of the pattern has it.
    return words.telling(words.words(masked)) | {own.shape(block.text) for block in substance}


def _pattern_beside(url: str, original: str) -> str:
    """What a URL has that its namesake's lacks, such as ``print.php`` or ``reviews add``."""

    def segments(address: str) -> set[str]:
        return set(words.without_numbers(urls.path_of(address)).split("/"))

    def names(address: str) -> set[str]:
        return {words.without_numbers(name) for name, _ in variants.parameters(address)}

    return " ".join(sorted(segments(url) - segments(original) or names(url) - names(original)))
