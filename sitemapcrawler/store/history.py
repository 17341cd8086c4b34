"""Ending a run: what it hands to the next, what the history keeps of it, and what is cleared away."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, case

from sitemapcrawler.records.summary import Summary
from sitemapcrawler.store import schema
from sitemapcrawler.store.database import AnyRow, Query, batches
from sitemapcrawler.store.kept import forget_unneeded
from sitemapcrawler.store.pages import Change
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import announcements, changes, observations, pages, runs, sizes, urls
from sitemapcrawler.store.sites import Site, atomic


@atomic
def end(run: Run, summary: Summary, keep_runs: int, *, judged: bool, judge_memory: str | None = None) -> None:
    """Close the run, in one transaction. With ``judge_memory`` it becomes the baseline."""
    if not run.set(schema.not_ended, summary=summary, task=None, cookies=None):
        return
    if judged:
        run.site.remember(latest_run=run.id)
    if judge_memory is not None:
        run.site.remember(baseline_run=run.id, judge_memory=judge_memory)
        columns = *pages.c["site_id", "run_id", "url_id", "change"], _new_words(run)
        run.site.insert_new(changes, _changed_pages(run).with_only_columns(*columns))
    _prune(run, keep_runs)


def _changed_pages(run: Run) -> Query:
    query = run.site.select(pages.c.site_id, pages.c.url_id)
    return query.where(pages.c.run_id == run.id, pages.c.change.is_not(None))


def _new_words(run: Run) -> ColumnElement[str]:
    """A page keeps the words of its last change through later runs."""
    return case((pages.c.changed_at == run.now, pages.c.changed_words))


def _prune(run: Run, keep_runs: int) -> None:
    site, state = run.site, run.site.state()
    needed = [id for id in (state.baseline_run, state.latest_run) if id is not None]
    for table in schema.RUN_TABLES:
        site.delete(table)
    site.delete(pages, pages.c.run_id.not_in(needed))
    site.delete(runs, runs.c.id <= run.id - keep_runs, runs.c.id.not_in(needed))
    site.delete(changes, changes.c.run_id <= run.id - keep_runs)
    judged, seen = site.select(pages.c.url_id).where(pages.c.run_id.in_(needed)), observations.c
    is_needed = judged.where(pages.c.url_id == seen.url_id, pages.c.observed_in == seen.run_id).exists()
    site.delete(observations, ~is_needed)
    forget_unneeded(site)
    in_history = site.select(changes.c.url_id).where(
        changes.c.run_id.in_(site.values(site.select(runs.c.id)))
    )
    uses = judged, in_history, site.select(announcements.c.url_id)
    site.delete(urls, *(~use.where(use.selected_columns.url_id == urls.c.id).exists() for use in uses))


def _changes(run: Run, change: Change) -> Query:
    query = run.site.select_with_urls(changes, changes.c.words)
    return query.where(changes.c.run_id == run.id, changes.c.change == change.value)


def changes_of(run: Run, change: Change, limit: int | None = None) -> list[str]:
    return [row.url for row in run.site.rows(_changes(run, change).order_by(urls.c.url).limit(limit))]


def changes_from(run: Run, change: Change, first_id: int, limit: int) -> Sequence[AnyRow]:
    """The id, the URL and the changed words of the next few, in the order in which they were found."""
    query = _changes(run, change).where(changes.c.url_id >= first_id)
    return run.site.rows(query.order_by(changes.c.url_id).limit(limit))


def changed_words(run: Run, limit: int | None = None) -> dict[str, str]:
    """What changed on the pages whose content did, in the order of their URLs.

    A dry or refused run has them too, until the next run is judged.
    """
    table, words = changes, changes.c.words.label("words")
    if run.site.state().latest_run == run.id:
        table, words = pages, _new_words(run).label("words")
    query = run.site.select_with_urls(table, words).order_by(urls.c.url).limit(limit)
    query = query.where(table.c.run_id == run.id, table.c.change == Change.CHANGED.value, words.is_not(None))
    return {row.url: row.words for row in run.site.rows(query)}


def queue_announcements(run: Run) -> None:
    run.site.insert_new(announcements, _changed_pages(run))


def pending_announcements(site: Site, size: int) -> Iterator[list[str]]:
    """Batches of URLs. Asking for the next batch removes the previous one, as accepted."""
    for batch in batches(site.stream(site.select_with_urls(announcements)), size):
        yield [row.url for row in batch]
        site.delete(announcements, announcements.c.url_id <= batch[-1].url_id)


def largest_size(run: Run, span: timedelta) -> tuple[int, datetime] | None:
    """The largest size within ``span`` and its time. URLs that were since merged do not count in it."""
    query = run.site.select(*sizes.c["listed", "merged", "now"]).where(sizes.c.run_id < run.id)
    found = []
    merged_since = 0
    for listed, merged, now in run.site.rows(query.order_by(sizes.c.run_id.desc())):
        if abs(run.now - now) <= span:
            found.append((listed - merged_since, now))
        merged_since += merged
    return max(found, default=None)


@atomic
def record_size(run: Run, listed: int, merged: int, span: timedelta, *, forget_earlier: bool) -> None:
    if forget_earlier:
        run.site.delete(sizes)
    run.site.delete(sizes, sizes.c.now < run.now - span)
    run.site.upsert(sizes, [{"run_id": run.id, "now": run.now, "listed": listed, "merged": merged}])
