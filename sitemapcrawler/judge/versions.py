"""Reading two versions of a page alike, and finding the edits between them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from sitemapcrawler.content.edits import edits_between, edits_outside
from sitemapcrawler.content.page import Content
from sitemapcrawler.content.roles import Template
from sitemapcrawler.content.template import learn
from sitemapcrawler.judge.evidence import NO_TEMPLATE, Evidence
from sitemapcrawler.records.visit import Edit, Result
from sitemapcrawler.store.visits import UrlRecord
from sitemapcrawler.system.shell import quote

FRAME_SAMPLE = 30
SLOT_SAMPLE = 120
MIN_PAGES_WITH_SAME_MARKUP_EDIT = 20
"""An edit to the markup that had one effect on so many pages has it on the rest, which are not read."""
_MAX_MARKUP_EDITS = 100_000


@dataclass
class _Effect:
    """What one edit to the markup did to the content, on the pages that were read."""

    edits: list[Edit]
    pages: int = 0
    varies: bool = False


@dataclass(frozen=True)
class SampledPage:
    record: UrlRecord
    slots: set[str]
    is_list: bool
    edits_outside: list[Edit]


class Versions:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._effects: dict[int, _Effect] = {}
        self._sampled: dict[int, SampledPage] = {}
        self._selector_misses: Counter[str] = Counter()
        self._selector_hits: Counter[str] = Counter()

    @cached_property
    def template(self) -> Template:
        """The old and the new one together, since the theme may have changed."""
        sample = list(self._pairs(self._evidence.visits.sample(FRAME_SAMPLE, of_listed=True), NO_TEMPLATE))
        # A page that failed today is still in yesterday's theme.
        seen = [new for record, _, new in sample if record.result is not Result.STOOD_IN]
        return learn([old for _, old, _ in sample]) | learn(seen)

    @cached_property
    def in_sample(self) -> dict[int, UrlRecord]:
        return {each.url_id: each for each in self._evidence.visits.sample(SLOT_SAMPLE, of_listed=True)}

    @cached_property
    def sample(self) -> list[SampledPage]:
        """Some of the listed pages. Those that were read for their edits are not read again."""
        unread = [record for url_id, record in self.in_sample.items() if url_id not in self._sampled]
        for pair in self._pairs(unread, self.template):
            self._add_to_sample(*pair)
        return list(self._sampled.values())

    def _add_to_sample(self, record: UrlRecord, old: Content, new: Content) -> None:
        slots = {block.slot for block in (*old.blocks, *new.blocks)}
        self._sampled[record.url_id] = SampledPage(record, slots, new.is_list, edits_outside(old, new))

    def _pairs(
        self, records: Iterable[UrlRecord], template: Template
    ) -> Iterator[tuple[UrlRecord, Content, Content]]:
        """Each page as it was and as it is."""
        evidence = self._evidence
        for record in records:
            old_key, new_key = record.memory.fingerprint, record.page_facts.fingerprint
            pages = {
                key: evidence.reader.read(record.url, html, template, record.page_facts.tags)
                for key, html in evidence.kept.texts([old_key, new_key]).items()
            }
            if old_key in pages and new_key in pages:
                yield record, pages[old_key], pages[new_key]

    def read(self, record: UrlRecord, html: str, selects: bool = True) -> Content:
        return self._evidence.reader.read(record.url, html, self.template, record.page_facts.tags, selects)

    def pair(
        self, record: UrlRecord, old_key: int | None, new_key: int | None
    ) -> tuple[Content, Content] | None:
        """None unless the state has both."""
        texts = self._evidence.kept.texts([old_key, new_key])
        if old_key not in texts or new_key not in texts:
            return None
        return self.read(record, texts[old_key]), self.read(record, texts[new_key])

    def edits(self, record: UrlRecord, old_html: str, new_html: str) -> list[Edit]:
        # A [[rule]] gives some pages other selectors, so one edit to the markup may have two effects.
        key = None if self._evidence.options.content_rules else _markup_edit_key(old_html, new_html)
        effect = self._effects.get(key) if key else None
        if effect and not effect.varies and effect.pages >= MIN_PAGES_WITH_SAME_MARKUP_EDIT:
            return effect.edits
        edits = self._edits_in_content(record, old_html, new_html)
        if key and len(self._effects) < _MAX_MARKUP_EDITS:
            effect = self._effects.setdefault(key, _Effect(edits))
            effect.pages += 1
            effect.varies |= edits != effect.edits
        return edits

    def _edits_in_content(self, record: UrlRecord, old_html: str, new_html: str) -> list[Edit]:
        old, new = self.read(record, old_html), self.read(record, new_html)
        if record.url_id in self.in_sample:
            self._add_to_sample(record, old, new)
        lost_ignores = old.matched_ignores - new.matched_ignores
        self._selector_misses.update(f"--content-ignore {quote(css)}" for css in lost_ignores)
        self._selector_hits.update(f"--content-ignore {quote(css)}" for css in new.matched_ignores)
        selector, _ = self._evidence.reader.selectors(record.url, record.page_facts.tags)
        if selector and old.is_selected:
            counter = self._selector_hits if new.is_selected else self._selector_misses
            counter[f"--content-selector {quote(selector)}"] += 1
        if old.is_selected != new.is_selected:
            old = self.read(record, old_html, selects=False)
            new = self.read(record, new_html, selects=False)
        edits = edits_between(old, new, record.url == self._evidence.scope.start)
        if lost_ignores:
            # What an ignored element used to hide now seems to have come.
            return [edit for edit in edits if edit.old]
        return edits

    def warnings(self) -> Iterator[str]:
        for flag in sorted(self._selector_misses.keys() - self._selector_hits.keys()):
            yield (
                f"The selector of {flag} no longer matches on any page that changed. "
                "Check it against the site."
            )


def _markup_edit_key(old: str, new: str) -> int | None:
    """The same for pages whose markup differs in the very same tags and texts, and in nothing else."""
    old_pieces, new_pieces = _pieces(old), _pieces(new)
    went = frozenset(old_pieces).difference(new_pieces)
    came = frozenset(new_pieces).difference(old_pieces)
    old_rest = [piece for piece in old_pieces if piece not in went]
    new_rest = [piece for piece in new_pieces if piece not in came]
    return hash((went, came)) if old_rest == new_rest else None


def _pieces(html: str) -> list[str]:
    """Each tag with the text after it. A bare end tag says nothing."""
    return [piece for piece in html.split("<") if not (piece[:1] == "/" and piece.rstrip()[-1] == ">")]
