"""Blocks that change by themselves. A few pages are fetched again, and what differs again is remembered."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sitemapcrawler.content import words
from sitemapcrawler.content.edits import edits_between, is_replaced_whole, word_diff
from sitemapcrawler.content.page import Content
from sitemapcrawler.judge.evidence import Evidence, VolatileBlock, name_key
from sitemapcrawler.judge.template_edits import SlotCounts
from sitemapcrawler.judge.versions import Versions
from sitemapcrawler.records.visit import Edit, Result
from sitemapcrawler.store.runs import PROBE_MARK
from sitemapcrawler.store.visits import UrlRecord

MAX_SECOND_FETCHES = 8
MAX_FETCHES_NOT_DUE = 4


def steady_words(edit: Edit) -> str:
    """What an edit left standing, such as ``tip of``. It tells a volatile line from its neighbours."""
    if not (edit.old and edit.new):
        return ""
    opening = word_diff(words.without_numbers(edit.old), words.without_numbers(edit.new))[0]
    return " ".join(words.tokens(opening.old)[:2]) if opening.is_same else ""


class VolatileBlocks:
    def __init__(self, evidence: Evidence, versions: Versions, counts: SlotCounts) -> None:
        self._evidence, self._versions, self._counts = evidence, versions, counts
        self.known = list(evidence.memory.volatile_blocks)
        """The newest first."""

    def steady_edits(self, record: UrlRecord, edits: Sequence[Edit]) -> list[Edit]:
        return [edit for edit in edits if not self._is_volatile(record.url, edit)]

    def _is_volatile(self, url: str, edit: Edit) -> bool:
        blocks = [each for each in self.known if each.slot == edit.slot and each.url in (None, url)]
        return any(each.steady_words in ("", steady_words(edit)) for each in blocks)

    def second_fetches(self, pages: Iterable[tuple[UrlRecord, list[Edit]]]) -> list[str]:
        """One page for each slot with an edit that would count. With ``--due``, also some not due."""
        pages_with: Counter[str] = Counter()
        examples: dict[str, str] = {}
        for record, edits in pages:
            if record.was_listed and not _answered_304_last_time(record):
                own = self._counts.own_edits(record, self.steady_edits(record, edits))
                for slot in {edit.slot for edit in own}:
                    pages_with[slot] += 1
                    examples[slot] = min(examples.get(slot, record.url), record.url)
        slots = sorted(pages_with, key=lambda slot: (-pages_with[slot], slot))
        again = dict.fromkeys(examples[slot] for slot in slots)
        return [*self._witnesses_not_due(), *again][:MAX_SECOND_FETCHES]

    def _witnesses_not_due(self) -> list[str]:
        """The due pages may share an edit that the others lack, or be too few to show one that all have."""
        if not self._evidence.visits.count_listed(Result.NOT_DUE):
            return []
        doubtful = self._counts.changed_on_most()
        if not doubtful:
            return []
        not_due = [page for page in self._versions.sample if page.record.result is Result.NOT_DUE]
        return sorted(page.record.url for page in not_due if page.slots & doubtful)[:MAX_FETCHES_NOT_DUE]

    def learn_from(self, second_fetches: Sequence[str]) -> None:
        evidence = self._evidence
        probes = evidence.visits.at(url + PROBE_MARK for url in second_fetches)
        not_due: list[tuple[UrlRecord, Content, list[Edit]]] = []
        for record in evidence.visits.at(second_fetches).values():
            first, second = record.page_facts, probes.get(record.url + PROBE_MARK, record).page_facts
            pair = self._versions.pair(record, first.fingerprint, second.fingerprint)
            # An error page in its place says nothing about the page.
            if pair is None or (name_key(first) != name_key(second) and is_replaced_whole(*pair)):
                continue
            old, new = pair
            edits = edits_between(old, new, record.url == evidence.scope.start)
            if record.result is Result.NOT_DUE:
                not_due.append((record, old, edits))
            else:
                self._remember(record.url, new, edits)
        for record, page, edits in not_due:
            weight = evidence.visits.count_listed(Result.NOT_DUE) / len(not_due)
            self._counts.count_not_due(record, {block.slot for block in page.blocks}, edits, weight)

    def _remember(self, url: str, page: Content, edits: Sequence[Edit]) -> None:
        differing = {edit.new for edit in edits}
        for edit in edits:
            neighbours = [
                block.text
                for block in page.own_text
                if block.slot == edit.slot and block.text not in differing
            ]
            steady = steady_words(edit) if neighbours else ""
            # With nothing to tell it by, it would hide every later edit to the paragraphs beside it.
            if not steady and any(map(words.is_prose, neighbours)):
                continue
            is_everywhere = self._counts.edited_pages(edit.slot) > 1 and self._counts.is_changed_on_most(
                edit.slot
            )
            block = VolatileBlock(edit.slot, steady, None if is_everywhere else url)
            if block not in self.known:
                self.known.insert(0, block)


def _answered_304_last_time(record: UrlRecord) -> bool:
    """Such a page does not change by itself."""
    fetched_at, visited_at = record.memory.fetched_at, record.memory.visited_at
    return fetched_at is not None and visited_at is not None and fetched_at < visited_at
