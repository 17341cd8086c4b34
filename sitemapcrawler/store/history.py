"""Ending a run: what it hands to the next, what the history keeps of it, and what is cleared away."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Table, and_, case, exists, select

from sitemapcrawler.records.summary import Summary
from sitemapcrawler.store.database import AnyRow, Query, retry_on_disconnect
from sitemapcrawler.store.kept import forget_unneeded
from sitemapcrawler.store.pages import Change
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import (
    RUN_TABLES,
    announcements,
    changes,
    observations,
    pages,
    runs,
    sites,
    sizes,
    urls,
)
from sitemapcrawler.store.sites import Site


@retry_on_disconnect
def end(run: Run, summary: Summary, keep_runs: int, *, judged: bool, judge_memory: str | None = None) -> None:
    """Close the run, in one transaction. With ``judge_memory`` it becomes the baseline."""
    site = run.site
    with site.write() as connection:
        close = runs.update().where(run.row, runs.c.summary.is_(None))
        if not connection.execute(close.values(summary=summary.to_json(), task=None, cookies=None)).rowcount:
            return
        if judged:
            site.set(connection, latest_run=run.id)
        if judge_memory is not None:
            site.set(connection, baseline_run=run.id, judge_memory=judge_memory)
            changed = select(pages.c.site_id, pages.c.run_id, pages.c.url_id, pages.c.change, _new_words(run))
            changed = changed.where(site.owns(pages), pages.c.run_id == run.id, pages.c.change.is_not(None))
            connection.execute(changes.insert().from_select(list(changes.c), changed))
        _prune(connection, run, keep_runs)


def _new_words(run: Run) -> ColumnElement[str]:
    """A page keeps the words of its last change through later runs."""
    return case((pages.c.changed_at == run.now, pages.c.changed_words))


def _prune(connection: Connection, run: Run, keep_runs: int) -> None:
    site = run.site
    pointers = select(sites.c.baseline_run, sites.c.latest_run).filter_by(id=site.id)
    needed = [id for id in connection.execute(pointers).one() if id is not None]

    def delete(table: Table, *conditions: object) -> None:
        connection.execute(table.delete().where(site.owns(table), *conditions))  # type: ignore[arg-type]

    for table in RUN_TABLES:
        delete(table)
    delete(pages, pages.c.run_id.not_in(needed))
    delete(runs, runs.c.id <= run.id - keep_runs, runs.c.id.not_in(needed))
    delete(changes, changes.c.run_id <= run.id - keep_runs)
    judged = and_(site.owns(pages), pages.c.run_id.in_(needed))
    seen = observations.c
    is_needed = pages.c.observed_in == seen.run_id
    delete(observations, ~exists().where(judged, pages.c.url_id == seen.url_id, is_needed))
    forget_unneeded(connection, site)
    kept_runs = connection.scalars(select(runs.c.id).where(site.owns(runs))).all()
    delete(
        urls,
        ~exists().where(judged, pages.c.url_id == urls.c.id),
        ~exists().where(site.owns(changes), changes.c.run_id.in_(kept_runs), changes.c.url_id == urls.c.id),
        ~exists().where(site.owns(announcements), announcements.c.url_id == urls.c.id),
    )


def _changes(run: Run, change: Change) -> Query:
    site = run.site
    tables = changes.join(urls, and_(site.owns(urls), urls.c.id == changes.c.url_id))
    mine = site.owns(changes), changes.c.run_id == run.id, changes.c.change == change.value
    return select(changes.c.url_id, urls.c.url, changes.c.words).select_from(tables).where(*mine)


def changes_of(run: Run, change: Change, limit: int | None = None) -> list[str]:
    query = _changes(run, change).with_only_columns(urls.c.url)
    return [row.url for row in run.site.rows(query.order_by(urls.c.url).limit(limit))]


def changes_from(run: Run, change: Change, first_id: int, limit: int) -> list[AnyRow]:
    """The id, the URL and the changed words of the next few, in the order in which they were found."""
    query = _changes(run, change).where(changes.c.url_id >= first_id)
    return run.site.rows(query.order_by(changes.c.url_id).limit(limit))


def changed_words(run: Run, limit: int | None = None) -> dict[str, str]:
    """What changed on the pages whose content did, in the order of their URLs.

    A dry or refused run has them too, until the next run is judged.
    """
    site = run.site
    table, words = changes, changes.c.words.label("words")
    if site.state().latest_run == run.id:
        table, words = pages, _new_words(run).label("words")
    tables = table.join(urls, and_(site.owns(urls), urls.c.id == table.c.url_id))
    mine = site.owns(table), table.c.run_id == run.id, table.c.change == Change.CHANGED.value
    query = select(urls.c.url, words).select_from(tables).where(*mine, words.is_not(None))
    return dict(site.rows(query.order_by(urls.c.url).limit(limit)))


@retry_on_disconnect
def queue_announcements(run: Run) -> None:
    site = run.site
    changed = select(pages.c.site_id, pages.c.url_id)
    changed = changed.where(site.owns(pages), pages.c.run_id == run.id, pages.c.change.is_not(None))
    with site.write() as connection:
        insert = site.database.insert(announcements).from_select(list(announcements.c), changed)
        connection.execute(insert.on_conflict_do_nothing())


def pending_announcements(site: Site, size: int) -> Iterator[list[str]]:
    """Batches of URLs. Asking for the next batch removes the previous one, as accepted."""
    waiting = announcements.c.url_id
    tables = announcements.join(urls, and_(site.owns(urls), urls.c.id == waiting))
    query = select(waiting, urls.c.url).select_from(tables).where(site.owns(announcements))
    for batch in site.stream(query, waiting, size):
        yield [url for _, url in batch]
        with site.write() as connection:
            connection.execute(
                announcements.delete().where(site.owns(announcements), waiting <= batch[-1][0])
            )


def largest_size(run: Run, span: timedelta) -> tuple[int, datetime] | None:
    """The largest size within ``span`` and its time. URLs that were since merged do not count in it."""
    query = select(sizes.c.listed, sizes.c.merged, sizes.c.now)
    query = query.where(run.site.owns(sizes), sizes.c.run_id < run.id).order_by(sizes.c.run_id.desc())
    found = []
    merged_since = 0
    for listed, merged, now in run.site.rows(query):
        if abs(run.now - now) <= span:
            found.append((listed - merged_since, now))
        merged_since += merged
    return max(found, default=None)


@retry_on_disconnect
def record_size(run: Run, listed: int, merged: int, span: timedelta, *, forget_earlier: bool) -> None:
    site = run.site
    outdated = sizes.delete().where(site.owns(sizes))
    if not forget_earlier:
        outdated = outdated.where(sizes.c.now < run.now - span)
    row = {"site_id": site.id, "run_id": run.id, "now": run.now, "listed": listed, "merged": merged}
    with site.write() as connection:
        connection.execute(outdated)
        site.database.upsert(connection, sizes, [row])
