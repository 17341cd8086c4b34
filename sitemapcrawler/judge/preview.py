"""What other excludes and rules would do to the pages of a judged run. No request is sent."""

from array import array
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field

from sitemapcrawler import urls
from sitemapcrawler.judge import outcomes
from sitemapcrawler.judge.advice import KEEP, next_step
from sitemapcrawler.judge.links import Depths
from sitemapcrawler.options.fields import Options, Rule
from sitemapcrawler.records.page import Outcome, Page
from sitemapcrawler.store.link_graph import LinkGraph
from sitemapcrawler.store.pages import Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.url_ids import id_of

MAX_PAGES_NAMED = 200


@dataclass
class Affected:
    count: int = 0
    named: list[tuple[Page, str]] = field(default_factory=list)
    """The first of them, each with what happens to it."""

    def add(self, page: Page, what: str) -> None:
        self.count += 1
        if len(self.named) < MAX_PAGES_NAMED:
            self.named.append((page, what))


@dataclass
class Effects:
    listed: int = 0
    lost: Affected = field(default_factory=Affected)
    altered: Affected = field(default_factory=Affected)
    gained: Affected = field(default_factory=Affected)
    """They are judged only once they have been requested, so they may be listed."""
    spared: int = 0
    """The URLs that are not listed, and would no longer be requested."""


def preview(run: Run, old: Options, new: Options) -> Effects:
    """``old`` may itself be newer than the run. What it costs already is not counted again."""
    effects, depths = Effects(), _depths(run, ())
    before, after = _Selection(run, old, depths), _Selection(run, new, depths)
    for id, page in Pages(run).with_ids():
        loss = after.why_lost(id, page)
        if page.outcome is not Outcome.LISTED:
            if id in after.excluded and id not in before.excluded:
                effects.spared += page.status is not None
            elif not loss and _is_let_in(page, old, new):
                effects.gained.add(page, f"It was left out: {page.reason}")
        elif before.why_lost(id, page):
            if not loss:
                effects.gained.add(page, "The saved rules would take it out at the next run")
        else:
            effects.listed += 1
            if loss:
                effects.lost.add(page, loss)
            elif differences := list(_differences(page, old, new)):
                effects.altered.add(page, "; ".join(differences))
    return effects


class _Selection:
    """Which of a run's pages one set of excludes and includes leaves."""

    def __init__(self, run: Run, options: Options, depths: Depths) -> None:
        self._options, self._depths, self._remaining = options, depths, depths
        self.excluded: set[int] = set()
        if options.exclude:
            pages = Pages(run).with_ids()
            self.excluded = {id for id, page in pages if urls.matching_glob(page.url, options.exclude)}
            self._remaining = _depths(run, self.excluded)

    def why_lost(self, id: int, page: Page) -> str | None:
        if id in self.excluded:
            return f"It matches {urls.matching_glob(page.url, self._options.exclude)}"
        if self._options.include and not urls.matching_glob(page.url, self._options.include):
            return "It is not among the only pages to list"
        if self._depths.is_reached(id) and not self._remaining.is_reached(id):
            return "Only pages that are left out link to it"
        return None


def _depths(run: Run, excluded: Container[int]) -> Depths:
    graph, location = LinkGraph(run), run.location()
    assert location is not None

    def links_of(ids: Sequence[int]) -> Iterator[tuple[int, "array[int]"]]:
        return graph.followed_from([id for id in ids if id not in excluded])

    start = id_of(run.site, location.scope.start) or 0
    return Depths(run.site.state().url_count, start, links_of, {})


def _is_let_in(page: Page, old: Options, new: Options) -> bool:
    if page.outcome is Outcome.EXCLUDED and urls.matching_glob(page.url, old.exclude):
        return True
    if page.reason == outcomes.NOT_INCLUDED.reason:
        return new.include != old.include
    can_be_kept = page.outcome is Outcome.DUPLICATE or next_step(page).endswith(KEEP)
    return can_be_kept and _is_kept(page, new) and not _is_kept(page, old)


def _matching(page: Page, options: Options) -> list[Rule]:
    """A rule for a tag is passed over, since the tags of a page are not among its verdicts."""
    return [rule for rule in options.rule if rule.applies_to(page.url)]


def _is_kept(page: Page, options: Options) -> bool:
    return any(rule.keep for rule in _matching(page, options))


def _differences(page: Page, old: Options, new: Options) -> Iterator[str]:
    if old.rule == new.rule:
        return
    for name in ("priority", "changefreq"):
        was, now = (_ruled_value(name, _matching(page, options)) for options in (old, new))
        if was != now and now != getattr(page, name):
            yield f"{name} {getattr(page, name) or 'none'} → {'automatic' if now is None else now}"
    if _is_kept(page, old) and not _is_kept(page, new):
        yield "no rule keeps it any more, so it leaves if it is a copy or a trap"


def _ruled_value(name: str, rules: Sequence[Rule]) -> object:
    return next((getattr(rule, name) for rule in rules if getattr(rule, name) is not None), None)
