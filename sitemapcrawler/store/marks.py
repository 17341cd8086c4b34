"""What a review writes: marks on visits, and more visits. It never changes an observation."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, select

from sitemapcrawler.records.page import Facts, Verdict
from sitemapcrawler.records.visit import ContentChange, Edit, Result, Source
from sitemapcrawler.store import encoding
from sitemapcrawler.store.database import batches, retry_on_disconnect
from sitemapcrawler.store.kept import KeptTexts
from sitemapcrawler.store.recorder import Lead, enqueue
from sitemapcrawler.store.runs import PROBE_MARK, Run
from sitemapcrawler.store.schema import observations, seen, tries, unfinished, visits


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
        self._run, self._site = run, run.site
        self._mine = visits.update().where(run.site.owns(visits))

    def _update(self, connection: Connection, rows: Sequence[dict[str, Any]], **values: object) -> None:
        if rows:
            connection.execute(self._mine.where(visits.c.url_id == bindparam("id")).values(values), rows)

    @retry_on_disconnect
    def _write(self, rows: Sequence[dict[str, Any]], texts: Mapping[int, str] | None = None) -> None:
        with self._site.write() as connection:
            KeptTexts(self._site).add(connection, texts or {})
            self._update(connection, rows)

    def probe(self, addresses: Iterable[str]) -> None:
        self._run.seed((url + PROBE_MARK for url in addresses), 0, Source.PROBE)

    @retry_on_disconnect
    def queue(self, leads: Mapping[int, Lead]) -> None:
        with self._site.write() as connection:
            enqueue(connection, self._run, leads)

    @retry_on_disconnect
    def set_aside(self, marks: Sequence[StandInMark]) -> None:
        """Let each page's earlier observation stand in place of its response, and follow its links."""
        by_id = {mark.url_id: mark for mark in marks}
        rows = [
            {
                "id": mark.url_id,
                "observed_in": mark.standing_run,
                "failure": encoding.dump_facts(mark.failure),
            }
            for mark in marks
        ]
        earlier = select(*observations.c["url_id", "run_id", "redirect_id", "links"])
        earlier = earlier.where(self._site.owns(observations), observations.c.url_id.in_(by_id))
        with self._site.write() as connection:
            self._update(connection, rows, result=Result.STOOD_IN.value)
            leads: dict[int, Lead] = {}
            for url_id, run_id, redirect, links in connection.execute(earlier):
                if run_id == by_id[url_id].standing_run:
                    leads |= dict.fromkeys(encoding.unpack(links), Lead(by_id[url_id].depth + 1))
                    if redirect is not None:
                        leads[redirect] = Lead(by_id[url_id].depth)
            enqueue(connection, self._run, leads)

    def replace_verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        self._clear("mark")
        for batch in batches(verdicts):
            self._write(
                [{"id": id, "mark": encoding.VERDICT.dump_json(verdict).decode()} for id, verdict in batch]
            )

    def replace_edits(self, edits: Iterable[tuple[int, list[Edit]]]) -> None:
        self._clear("edits")
        for batch in batches(edits, 200):
            self._write([{"id": id, "edits": encoding.EDITS.dump_json(each).decode()} for id, each in batch])

    def add_changes(self, changes: Mapping[int, ContentChange], kept_edits: Mapping[int, str]) -> None:
        rows = [
            {"id": id, "change": encoding.CHANGE.dump_json(each).decode()} for id, each in changes.items()
        ]
        self._write(rows, kept_edits)

    @retry_on_disconnect
    def _clear(self, column: str) -> None:
        with self._site.write() as connection:
            connection.execute(self._mine.where(visits.c[column].is_not(None)).values({column: None}))

    @retry_on_disconnect
    def set_listable(self, count: int) -> None:
        with self._site.write() as connection:
            self._run.set(connection, listable=count)

    @retry_on_disconnect
    def hold_back(self, ids: Sequence[int]) -> None:
        """Of these URLs, the queued ones begin to wait, and the visited ones go before the judge."""
        is_linked = visits.c.source.is_(None)
        with self._site.write() as connection:
            for batch in batches(ids):
                these = self._mine.where(visits.c.url_id.in_(batch))
                connection.execute(these.where(visits.c.observed_in.is_not(None)).values(holds_links=True))
                queued = these.where(unfinished, is_linked, visits.c.worker.is_(None))
                count = connection.execute(queued.values(result=Result.WAITING.value)).rowcount
                self._run.count(connection, done=count)

    def spent(self, keys: Iterable[int]) -> dict[int, float]:
        query = select(tries.c.key, tries.c.spent).where(self._site.owns(tries))
        rows = (
            row for batch in batches(keys) for row in self._site.rows(query.where(tries.c.key.in_(batch)))
        )
        return dict(rows)

    def unseen(self, keys: Collection[int]) -> set[int]:
        query = select(seen.c.key).where(self._site.owns(seen))
        rows = (row for batch in batches(keys) for row in self._site.rows(query.where(seen.c.key.in_(batch))))
        return set(keys).difference(row[0] for row in rows)

    @retry_on_disconnect
    def end_round(self, round: TriesRound) -> None:
        site = self._site
        grouped = [
            {"id": id, "tries_key": key, "finder_tries_key": finder_key, "outcome": verdict.outcome.value}
            | {"reason": verdict.reason, "target": verdict.target}
            for id, (key, finder_key, verdict) in round.grouped.items()
        ]
        with site.write() as connection:
            self._update(connection, [{"id": id} for id in round.judged], holds_links=None)
            self._update(connection, grouped)
            enqueue(connection, self._run, round.leads)
            tried = 0
            for batch in batches(round.tried):
                waiting = self._mine.where(
                    visits.c.url_id.in_(batch), visits.c.result == Result.WAITING.value
                )
                tried += connection.execute(waiting.values(result=None)).rowcount
            self._run.count(connection, done=-tried, listable=round.listable)
            rows = [{"site_id": site.id, "key": key, "spent": spent} for key, spent in round.spent.items()]
            site.database.upsert(connection, tries, rows)
            if round.seen:
                insert = site.database.insert(seen).values(site_id=site.id).on_conflict_do_nothing()
                connection.execute(insert, [{"key": key} for key in round.seen])
