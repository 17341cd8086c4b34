"""What a review writes: marks on visits, and more visits. It never changes an observation."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sitemapcrawler.records.page import Facts, Verdict
from sitemapcrawler.records.visit import ContentChange, Edit, Result, Source
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.kept import KeptTexts
from sitemapcrawler.store.recorder import Lead, enqueue, observations_of, verdict_columns
from sitemapcrawler.store.runs import PROBE_MARK, Run
from sitemapcrawler.store.schema import is_waiting, seen, tries, unfinished, visits
from sitemapcrawler.store.sites import atomic


@dataclass(frozen=True, slots=True)
class StandInMark:
    url_id: int
    depth: int
    failure: Facts
    standing_run: int | None
    """The run whose observation stands in place of the response, if any does."""


@dataclass
class TriesRound:
    """What the judge made of some pages whose links wait. It is written whole, or not at all."""

    judged: list[int] = field(default_factory=list)
    listable: int = 0
    leads: dict[int, Lead] = field(default_factory=dict)
    """The links that need wait no longer."""
    grouped: dict[int, tuple[int, int | None, Verdict]] = field(default_factory=dict)
    """By URL id: the tries that it draws on, those of its finder, and its verdict if it gets none."""
    tried: list[int] = field(default_factory=list)
    spent: dict[int, float] = field(default_factory=dict)
    seen: set[int] = field(default_factory=set)


class Marks:
    def __init__(self, run: Run) -> None:
        self._run, self.site = run, run.site

    def probe(self, addresses: Iterable[str]) -> None:
        self._run.seed((url + PROBE_MARK for url in addresses), 0, Source.PROBE)

    def queue(self, leads: Mapping[int, Lead]) -> None:
        enqueue(self._run, leads)

    @atomic
    def set_aside(self, marks: Sequence[StandInMark]) -> None:
        """Let each page's earlier observation stand in place of its response, and follow its links."""
        rows = [
            {"id": mark.url_id, "observed_in": mark.standing_run, "failure": mark.failure} for mark in marks
        ]
        self._run.update_visits(rows, result=Result.STOOD_IN)
        depths = {mark.url_id: mark.depth for mark in marks}
        leads: dict[int, Lead] = {}
        for earlier in observations_of(self.site, {mark.url_id: mark.standing_run for mark in marks}):
            leads |= dict.fromkeys(earlier.links, Lead(depths[earlier.url_id] + 1))
            if earlier.redirect_id is not None:
                leads[earlier.redirect_id] = Lead(depths[earlier.url_id])
        enqueue(self._run, leads)

    def replace_verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        self._replace("mark", verdicts)

    def replace_edits(self, edits: Iterable[tuple[int, list[Edit]]]) -> None:
        self._replace("edits", edits)

    def _replace(self, column: str, values: Iterable[tuple[int, object]]) -> None:
        self.site.update(visits, visits.c[column].is_not(None), **{column: None})
        for batch in batches(values, 500):
            self._run.update_visits([{"id": id, column: value} for id, value in batch])

    @atomic
    def add_changes(self, changes: Mapping[int, ContentChange], kept_edits: Mapping[int, str]) -> None:
        KeptTexts(self.site).add(kept_edits)
        self._run.update_visits([{"id": id, "change": change} for id, change in changes.items()])

    def set_listable(self, count: int) -> None:
        self._run.set(listable=count)

    @atomic
    def hold_back(self, ids: Sequence[int]) -> None:
        """Of these URLs, the queued ones begin to wait, and the visited ones go before the judge."""
        rows = [{"id": id} for id in ids]
        self._run.update_visits(rows, visits.c.observed_in.is_not(None), holds_links=True)
        is_queued_link = unfinished, visits.c.source.is_(None), visits.c.worker.is_(None)
        self._run.count(done=self._run.update_visits(rows, *is_queued_link, result=Result.WAITING))

    def spent(self, keys: Iterable[int]) -> dict[int, float]:
        return dict(self.site.among(self.site.select(tries.c.key, tries.c.spent), tries.c.key, keys))

    def unseen(self, keys: Collection[int]) -> set[int]:
        return set(keys) - {
            row.key for row in self.site.among(self.site.select(seen.c.key), seen.c.key, keys)
        }

    @atomic
    def end_round(self, round: TriesRound) -> None:
        run = self._run
        grouped = [
            {"id": id, "tries_key": key, "finder_tries_key": finder_key, **verdict_columns(verdict)}
            for id, (key, finder_key, verdict) in round.grouped.items()
        ]
        run.update_visits([{"id": id} for id in round.judged], holds_links=None)
        run.update_visits(grouped)
        enqueue(run, round.leads)
        tried = run.update_visits([{"id": id} for id in round.tried], is_waiting, result=None)
        run.count(done=-tried, listable=round.listable)
        self.site.upsert(tries, [{"key": key, "spent": spent} for key, spent in round.spent.items()])
        self.site.insert_new(seen, [{"key": key} for key in round.seen])
