"""Writing down visits: each page's observation, and its new links into the queue, in one transaction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, select

from sitemapcrawler.records.page import Facts
from sitemapcrawler.records.visit import FinishedVisit, PassingFailure, Result, Source
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.encoding import PIPELINE_VALUES, dump_facts, pack, unpack
from sitemapcrawler.store.kept import KeptTexts
from sitemapcrawler.store.link_graph import pack_anchors
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import observations, visits
from sitemapcrawler.store.url_ids import UrlIds


@dataclass(frozen=True)
class Keys:
    """See ``EarlierVisit.facts_key`` and ``PageState.content_key``."""

    facts_key: int
    content_key: int


@dataclass(frozen=True, slots=True)
class Lead:
    """How a URL was found."""

    depth: int
    redirects: int = 0
    waits: bool = False


def enqueue(connection: Connection, run: Run, leads: Mapping[int, Lead]) -> None:
    """A known URL takes a lead's depth if that is lower, and stops waiting if the lead does not wait."""
    site = run.site
    new, shorter, released = dict(leads), [], []
    for batch in batches(leads):
        known = select(visits.c.url_id, visits.c.depth, visits.c.result)
        for id, depth, result in connection.execute(
            known.where(site.owns(visits), visits.c.url_id.in_(batch))
        ):
            lead = new.pop(id)
            if lead.depth < depth:
                shorter.append({"id": id, "depth": lead.depth})
            if result == Result.WAITING and not lead.waits:
                released.append({"id": id})
    update = visits.update().where(site.owns(visits), visits.c.url_id == bindparam("id"))
    if shorter:
        connection.execute(update, shorter)
    if released:
        cleared = ("result", "outcome", "reason", "target", "tries_key")
        connection.execute(update.values(dict.fromkeys(cleared)), released)
    rows = [
        {
            "url_id": id,
            "depth": lead.depth,
            "redirects": lead.redirects,
            "result": Result.WAITING.value if lead.waits else None,
        }
        for id, lead in new.items()
    ]
    if rows:
        connection.execute(visits.insert().values(site_id=site.id), rows)
    if new or released:
        run.count(connection, known=len(new), done=sum(lead.waits for lead in new.values()) - len(released))


class Recorder:
    def __init__(self, run: Run, keys: Keys) -> None:
        self._run, self._site, self._keys = run, run.site, keys
        self.addresses = UrlIds(run.site)
        self._kept = KeptTexts(run.site)
        self._queued = bytearray()
        """By URL id: whether this process has seen it in the run's queue, and need not ask again."""

    def forget(self) -> None:
        self.addresses.forget()
        self._kept = KeptTexts(self._site)
        self._queued = bytearray()

    def record(self, connection: Connection, items: Sequence[FinishedVisit]) -> None:
        """Needs ``Site.write``. A visit that is on record already, by any worker, is passed over."""
        items = self._still_open(connection, items)
        if not items:
            return
        fetched = [(item, item.facts) for item in items if item.result is Result.FETCHED and item.facts]
        ids = self.addresses.assign(connection, chain.from_iterable(_urls_in(facts) for _, facts in fetched))
        rows = [self._observation(item, facts, ids) for item, facts in fetched]
        unchanged = self._unchanged_columns(connection, items)
        for row in rows:
            row.update(unchanged.get(row["url_id"], ()))
        self._site.database.upsert(connection, observations, rows)
        self._kept.add(connection, {facts.fingerprint or 0: facts.html for _, facts in fetched if facts.html})

        edges = {row["url_id"]: (row["redirect_id"], row["links"]) for row in rows}
        edges |= self._earlier_edges(connection, items)
        enqueue(connection, self._run, self._leads(items, edges))
        self._finish(connection, items)
        self._run.count(
            connection,
            done=len(items),
            requests=sum(item.result.was_requested for item in items),
            failures=sum(map(_is_failure, items)),
            listable=sum(item.is_listable for item in items),
        )
        self._note_ways_with_cookies(connection, items)

    def _still_open(self, connection: Connection, items: Sequence[FinishedVisit]) -> list[FinishedVisit]:
        by_id = {item.visit.url_id: item for item in items}
        query = select(visits.c.url_id, visits.c.result).where(
            self._site.owns(visits), visits.c.url_id.in_(by_id)
        )
        still_open = {id for id, result in connection.execute(query) if result is None}
        return [item for id, item in by_id.items() if id in still_open]

    def _observation(self, item: FinishedVisit, facts: Facts, ids: Mapping[str, int]) -> dict[str, Any]:
        return {
            "site_id": self._site.id,
            "url_id": item.visit.url_id,
            "run_id": self._run.id,
            "facts_key": self._keys.facts_key,
            "content_key": self._keys.content_key,
            "digest": facts.digest if facts.is_page else None,
            "fingerprint": facts.fingerprint if facts.is_page else None,
            "name_key": item.name_key,
            "redirect_id": ids[facts.redirect] if facts.redirect else None,
            "canonical_id": ids[facts.canonical] if facts.canonical else None,
            "facts": dump_facts(facts),
            "nofollow_links": pack(map(ids.__getitem__, facts.nofollow_links)) or None,
            "links": pack(map(ids.__getitem__, facts.links)),
            "anchors": pack_anchors(facts.anchors, ids),
        }

    def _unchanged_columns(
        self, connection: Connection, items: Sequence[FinishedVisit]
    ) -> dict[int, dict[str, Any]]:
        """By URL id, what the earlier observation holds of each page that was not read again."""
        earlier = {
            item.visit.url_id: item.visit.earlier.observed_in
            for item in items
            if item.is_same_body and item.visit.earlier
        }
        if not earlier:
            return {}
        seen, names = observations.c, ("links", "nofollow_links", "anchors")
        query = select(seen.url_id, seen.run_id, *seen[names])
        rows = connection.execute(query.where(self._site.owns(observations), seen.url_id.in_(earlier)))
        return {id: dict(zip(names, values, strict=True)) for id, run, *values in rows if earlier[id] == run}

    def _earlier_edges(
        self, connection: Connection, items: Sequence[FinishedVisit]
    ) -> dict[int, tuple[int | None, bytes]]:
        """The redirect and the links of each page whose earlier observation stands."""
        standing = {item.visit.url_id: run for item in items if (run := _earlier_run(item))}
        if not standing:
            return {}
        seen = observations.c
        query = select(seen.url_id, seen.run_id, seen.redirect_id, seen.links)
        rows = connection.execute(query.where(self._site.owns(observations), seen.url_id.in_(standing)))
        return {id: (redirect, links) for id, run, redirect, links in rows if standing[id] == run}

    def _leads(
        self, items: Sequence[FinishedVisit], edges: Mapping[int, tuple[int | None, bytes]]
    ) -> dict[int, Lead]:
        leads: dict[int, Lead] = {}
        queued = self._queued
        for item in sorted(items, key=lambda item: (item.holds_links, item.visit.depth)):
            visit = item.visit
            if visit.source is Source.PROBE:
                continue
            redirect, packed = edges.get(visit.url_id, (None, b""))
            if redirect is not None:
                other = leads.get(redirect)
                if other is None or other.waits or other.depth > visit.depth:
                    leads[redirect] = Lead(visit.depth, visit.redirects + 1)
            links = unpack(packed)
            if links:
                queued.extend(bytes(max(max(links) + 1 - len(queued), 0)))
                lead = Lead(visit.depth + 1, waits=item.holds_links)
                for link in [link for link in links if not queued[link]]:
                    queued[link] = not lead.waits
                    leads.setdefault(link, lead)
        return leads

    @property
    def _update_visit(self) -> Any:
        return visits.update().where(self._site.owns(visits), visits.c.url_id == bindparam("id"))

    def _finish(self, connection: Connection, items: Sequence[FinishedVisit]) -> None:
        rows = [
            {
                "id": item.visit.url_id,
                "result": item.result.value,
                "worker": None,
                "observed_in": self._run.id if item.result is Result.FETCHED else _earlier_run(item),
                "failure": item.failure and dump_facts(item.failure),
                "passing_failure": item.passing_failure and item.passing_failure.value,
                "holds_links": item.holds_links or None,
                "outcome": item.verdict and item.verdict.outcome.value,
                "reason": item.verdict and item.verdict.reason,
                "target": item.verdict and item.verdict.target,
                "pipeline_values": item.pipeline_values
                and PIPELINE_VALUES.dump_json(item.pipeline_values).decode(),
            }
            for item in items
        ]
        connection.execute(self._update_visit, rows)

    def _note_ways_with_cookies(self, connection: Connection, items: Sequence[FinishedVisit]) -> None:
        """A page that was refused without cookies is visited again, once redirects with cookies reach it."""
        site, pages = self._site, set()
        for item in items:
            page = item.leads_with_cookies_to
            if page:
                page_id = self.addresses.assign(connection, [page])[page]
                enqueue(connection, self._run, {page_id: Lead(item.visit.depth, item.visit.redirects + 1)})
                connection.execute(
                    self._update_visit.where(visits.c.via.is_(None)), {"id": page_id, "via": item.visit.url}
                )
                pages.add(page_id)
            # Another worker may have found the way while this visit was out.
            if item.passing_failure is PassingFailure.MAY_WANT_COOKIES and item.visit.via is None:
                pages.add(item.visit.url_id)
        if pages:
            reachable = site.owns(visits) & visits.c.url_id.in_(pages) & visits.c.via.is_not(None)
            self.visit_again(connection, PassingFailure.MAY_WANT_COOKIES, reachable)

    def visit_again(
        self, connection: Connection, failure: PassingFailure, *conditions: ColumnElement[bool]
    ) -> None:
        """Put the visits that had this failure back in the queue. Each is repeated at most once."""
        update = visits.update().where(
            self._site.owns(visits),
            visits.c.passing_failure == failure.value,
            visits.c.is_repeat.is_(None),
            *conditions,
        )
        count = connection.execute(
            update.values(result=None, passing_failure=None, attempts=0, is_repeat=True)
        ).rowcount
        if count:
            self._run.count(
                connection, done=-count, failures=-count if failure is PassingFailure.OUTAGE else 0
            )


def _earlier_run(item: FinishedVisit) -> int | None:
    """The run whose observation stands for this one, if any does."""
    if item.result in (Result.SKIPPED, Result.FETCHED) or item.visit.earlier is None:
        return None
    return item.visit.earlier.observed_in


def _is_failure(item: FinishedVisit) -> bool:
    facts = item.response_facts
    if item.visit.source is Source.PROBE:
        return False
    return facts is not None and (facts.status is None or facts.status >= 400)


def _urls_in(facts: Facts) -> Iterable[str]:
    return chain(facts.links, facts.nofollow_links, filter(None, (facts.redirect, facts.canonical)))
