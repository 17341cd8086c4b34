"""Ending an endless URL space. A listed page's links are always requested, and other links get some tries.

A worker holds back the links of any page that may turn out not to be listed. They are decided on here.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache

from sitemapcrawler import urls, variants
from sitemapcrawler.content import words
from sitemapcrawler.content.additions import vocabulary
from sitemapcrawler.judge.evidence import Evidence, name_key
from sitemapcrawler.judge.outcomes import OutcomeRules
from sitemapcrawler.judge.tools import is_sign_in
from sitemapcrawler.judge.views import lines_added_by_view, plain_forms
from sitemapcrawler.records.page import Facts, Outcome, Verdict
from sitemapcrawler.records.visit import Result, Visit
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.marks import TriesRound
from sitemapcrawler.store.recorder import Lead
from sitemapcrawler.store.visits import UrlRecord
from sitemapcrawler.text import key_of

TRIES_PER_PATH = 50
"""Each page that they lead to restores them."""
TRIES_PER_SECTION = 1_000
TRIES_PER_SHAPE = 20
"""In one round, so that a calendar's days cannot crowd out its months."""
LINE_WIDTH = 2
MAX_ROUNDS_IN_LINE = 300
"""In a line only "previous" and "next" wait, and an event may lie behind many empty months."""
PAGES_BETWEEN_LOOKS = 1_000
IDLE_PAGES = 20
"""A section is idle if so many pages in a row say nothing that as many before them did not."""
PAGES_PER_ROUND = 2_000
MAX_NAMES_REMEMBERED = 200_000

NO_NEW_WORDS = Verdict(Outcome.TRAP, "it has no word of its own, in a section that goes on for ever")
CUT_OFF = Verdict(
    Outcome.TRAP, "only unlisted pages link to it, and others like it led to no page; it was not requested"
)
_FURTHER_VIEW = "only views link to it, and others like it led to no page; it was not requested"


def section_of(url: str, root: str) -> str:
    """The first folder or script below the root, whatever its numbers."""
    return words.without_numbers(re.split("[/?]", url[len(root) :], maxsplit=1)[0])


class RecentPages:
    """The last pages that one worker visited in each section."""

    def __init__(self) -> None:
        self._by_section: dict[str, deque[str]] = {}

    def add(self, url: str, root: str) -> None:
        section = section_of(url, root)
        recent = self._by_section.pop(section, None) or deque(maxlen=2 * IDLE_PAGES)
        recent.append(url)
        self._by_section[section] = recent
        if len(self._by_section) > PAGES_BETWEEN_LOOKS:
            del self._by_section[next(iter(self._by_section))]

    def look_for_idle_sections(self, evidence: Evidence) -> None:
        known = evidence.state.idle_sections
        busy = [section for section, recent in self._by_section.items() if len(recent) == recent.maxlen]
        recent = {section: list(self._by_section.pop(section)) for section in busy}
        idle = [section for section in busy if section not in known and _is_idle(evidence, recent[section])]
        if idle:
            known += idle
            root = evidence.scope.root
            evidence.marks.hold_back([id for id, url in evidence.visits.urls() if _is_in(url, root, idle)])
            evidence.save_state()


def _is_in(url: str, root: str, sections: Sequence[str]) -> bool:
    return url.startswith(root) and section_of(url, root) in sections


def _is_idle(evidence: Evidence, addresses: Sequence[str]) -> bool:
    records = evidence.visits.at(addresses)
    # Most sections show by their titles alone that they are alive, which spares reading their pages.
    titles = [_title_words(records[url]) for url in addresses if url in records]
    if _has_news(titles):
        return False
    return not _has_news([_vocabulary(evidence, records[url]) for url in addresses if url in records])


def _has_news(said_by_page: Sequence[Set[object]]) -> bool:
    return bool(set().union(*said_by_page[-IDLE_PAGES:]).difference(*said_by_page[:-IDLE_PAGES]))


def _title_words(record: UrlRecord) -> set[str]:
    return words.words(words.times_in(record.language).masked(record.page_facts.title or ""))


def _vocabulary(evidence: Evidence, record: UrlRecord) -> set[int]:
    facts = record.page_facts
    if not facts.has_html:
        return set(filter(None, [facts.digest]))
    page = evidence.content(record.url, facts)
    return vocabulary(page) if page else set()


class Doubts:
    """A worker's quick guess at the pages that may not be listed. A wrong one costs only time or requests."""

    def __init__(self, rules: OutcomeRules) -> None:
        self._rules = rules
        self._names: set[int | None] = set()
        self.idle_sections: Sequence[str] = ()

    def holds_links(self, visit: Visit, facts: Facts, name: int | None) -> bool:
        rules = self._rules
        if visit.is_try:
            return True
        if not facts.is_page or visit.url == rules.scope.start or visit.url not in rules.scope:
            return False
        has_namesake = name in self._names
        if len(self._names) == MAX_NAMES_REMEMBERED:
            self._names.clear()
        self._names.add(name)
        if visit.earlier and visit.earlier.was_listed:
            return False
        if has_namesake or rules.by_directives(visit.url, facts).outcome is not Outcome.LISTED:
            return True
        return bool(self.idle_sections) and _is_in(visit.url, rules.scope.root, self.idle_sections)


class Tries:
    """One round: judge some pages provisionally, and let go of the links that have earned it."""

    def __init__(self, evidence: Evidence, held: Sequence[UrlRecord]) -> None:
        self._evidence, self._held, self._visits = evidence, held, evidence.visits
        self._round = TriesRound(judged=[record.url_id for record in held])
        self._restored: set[int] = set()
        self._newly_waiting: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
        self._section_keys = {key_of(("section", section)) for section in evidence.state.idle_sections}

    def carry_out(self) -> None:
        links = dict(self._visits.links_of(self._round.judged))
        waiting = {
            each.url_id: each for each in self._visits.waiting({id for ids in links.values() for id in ids})
        }
        for record in self._held:
            own_links = [waiting[url_id] for url_id in links[record.url_id] if url_id in waiting]
            verdict = self._provisional_verdict(record)
            if verdict is None:
                self._restored.update(filter(None, (record.tries_key, record.finder_tries_key)))
                self._round.listable += self._is_listable(record)
                self._round.leads.update((link.url_id, Lead((record.depth or 0) + 1)) for link in own_links)
                continue
            if record.tries_key and self._pages_on(record):
                self._restored.add(record.tries_key)
            for link in own_links:
                self._group(link, record, verdict)
        keys = (
            self._restored
            | self._newly_waiting.keys()
            | {each.tries_key for each in self._held if each.tries_key}
        )
        spent = self._evidence.marks.spent(keys - self._restored)
        for key in keys:
            self._spend(key, spent.get(key, 0))
        self._evidence.marks.end_round(self._round)

    def _is_listable(self, record: UrlRecord) -> bool:
        return self._evidence.rules.by_response(record.url, record.page_facts).outcome is Outcome.LISTED

    def _is_new(self, keys: set[int]) -> bool:
        new = self._evidence.marks.unseen(keys - self._round.seen)
        self._round.seen |= new
        return bool(new)

    def _provisional_verdict(self, record: UrlRecord) -> Verdict | None:
        """None if the page seems to be listed. All is judged again when the queue is empty."""
        evidence, facts = self._evidence, record.page_facts
        if (
            record.url not in evidence.scope
            or evidence.rules.by_directives(record.url, facts).outcome is not Outcome.LISTED
        ):
            return Verdict(Outcome.DUPLICATE, target=facts.canonical) if facts.canonical else CUT_OFF
        if record.was_listed or evidence.keeps(record) or record.url == evidence.scope.start:
            return None
        if record.observed_in != evidence.run.id:
            return record.old_verdict
        is_in_idle_section = _is_in(record.url, evidence.scope.root, evidence.state.idle_sections)
        if is_in_idle_section and not self._is_new(_vocabulary(evidence, record)):
            return NO_NEW_WORDS
        if is_sign_in(evidence, record):
            return CUT_OFF
        forms = plain_forms(record.url)
        plain_pages = self._visits.at(forms)
        for plain in (plain_pages[url] for url in reversed(forms) if url in plain_pages):
            if lines_added_by_view(evidence, record, plain) is not None:
                return Verdict(Outcome.DUPLICATE, target=plain.url)
        own = evidence.own_text(record)
        said = own.key if own and own.key is not None else facts.digest
        return None if self._is_new({key_of((name_key(facts), said))}) else CUT_OFF

    def _pages_on(self, record: UrlRecord) -> bool:
        """Whether a list's later page shows teasers that none did before, even for pages that are known."""
        own = self._evidence.own_text(record) if variants.is_only_paging(record.url) else None
        if own is None:
            return False
        elsewhere = (b.link for b in own.page.teasers if b.link and not variants.has_paging(b.link))
        return self._is_new(
            {key_of((record.tries_key, link)) for link in elsewhere if variants.page_number(link) == 1}
        )

    def _group(self, link: UrlRecord, finder: UrlRecord, finder_verdict: Verdict) -> None:
        evidence, round = self._evidence, self._round
        if link.tries_key is not None or link.url_id in round.grouped or link.url_id in round.leads:
            return
        is_known = finder.result is Result.NOT_DUE and link.memory.visited_at is not None
        if (
            link.was_listed
            or is_known
            or evidence.rules.keeps(link.url)
            or evidence.rules.forbids(link.url, 0)
        ):
            round.leads[link.url_id] = Lead((finder.depth or 0) + 1)
            return
        verdict, plain = CUT_OFF, finder_verdict.target
        if plain and variants.are_variants(link.url, plain):
            verdict = Verdict(Outcome.DUPLICATE, _FURTHER_VIEW, plain)
        finder_key = finder.tries_key or self._tries_key(finder.url, plain)
        key = self._tries_key(link.url, plain)
        if (
            finder.url.endswith("/")
            and link.url.startswith(finder.url)
            and variants.page_number(link.url) == 1
        ):
            # A wrong relative link gives a new path at every step.
            key = finder_key
        if finder.result is Result.NOT_DUE:
            # It had its chance when that page was last fetched.
            key = key_of("not due")
        else:
            self._newly_waiting[key].append((link.url_id, link.url))
        round.grouped[link.url_id] = key, finder_key, verdict

    def _tries_key(self, url: str, plain: str | None) -> int:
        """Links share tries by their path. Paging has its own, and filters in the path have their list's."""
        root = self._evidence.scope.root
        if _is_in(url, root, self._evidence.state.idle_sections):
            return key_of(("section", section_of(url, root)))
        path, is_paging = url.partition("?")[0], variants.is_only_paging(url)
        if plain and "?" not in plain and plain != root and path.startswith(plain.rstrip("/") + "/"):
            path = plain
        return key_of((variants.variant_key(path), is_paging))

    def _spend(self, key: int, spent: float) -> None:
        allowed = TRIES_PER_SECTION if key in self._section_keys else TRIES_PER_PATH
        left = allowed - spent
        tried: list[int] = []
        if left > 0:
            tried_of: Counter[str] = Counter()
            waiting = [*self._visits.waiting_for(key), *self._newly_waiting[key]]
            # The first of each shape, then the second of each, and so on.
            turns: list[tuple[int, int, int, int]] = []
            for url_id, url in waiting:
                shape = _shape_of(url)
                tried_of[shape] += 1
                if tried_of[shape] <= TRIES_PER_SHAPE and url_id not in self._round.leads:
                    turns.append((tried_of[shape], url.count("&"), len(turns), url_id))
            tried = [url_id for *_, url_id in sorted(turns)[: int(left) + 1]]
        self._round.tried += tried
        cost = allowed / MAX_ROUNDS_IN_LINE
        if len(tried) > LINE_WIDTH:
            cost = max(cost, len(tried))
        self._round.spent[key] = spent + cost


@lru_cache(maxsize=PAGES_PER_ROUND)
def _shape_of(url: str) -> str:
    names = sorted(name for name, _ in variants.parameters(url))
    return f"{words.without_numbers(urls.path_of(url))}?{'&'.join(names)}"


def traps(evidence: Evidence, waiting: Sequence[UrlRecord], listed: bytearray) -> Iterator[int]:
    """In the sections that were cut off: the pages with no new words, unless a real page links to them."""
    root = evidence.scope.root
    endless = [
        each for each in evidence.state.idle_sections if any(_is_in(one.url, root, [each]) for one in waiting)
    ]
    evidence.state.memory.endless_sections = endless
    if not endless:
        return
    depths = evidence.links.depths
    ranked = sorted(
        (depths.clicks(url_id), len(url), url, url_id)
        for url_id, url in evidence.visits.urls()
        if url_id < len(listed) and listed[url_id] and _is_in(url, root, endless)
    )
    said: set[int] = set()
    idle: set[int] = set()
    for ids in batches(url_id for *_, url_id in ranked):
        records = {record.url_id: record for record in evidence.visits.with_ids(ids)}
        for record in map(records.__getitem__, ids):
            own = _vocabulary(evidence, record)
            if own <= said and record.source is None and not evidence.keeps(record):
                idle.add(record.url_id)
            said |= own
    linked: set[int] = set()
    for page, links, _ in evidence.visits.all_links():
        if listed[page] and page not in idle:
            linked.update(idle.intersection(links))
    yield from idle - linked
