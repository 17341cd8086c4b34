"""The status of each site in a state. There may be thousands, so one query serves all that are idle."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import and_, func, select

from sitemapcrawler.records.summary import Status
from sitemapcrawler.store.database import AnyRow, Database
from sitemapcrawler.store.leases import Stage, live_workers, open_runs, stage
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import runs, sites
from sitemapcrawler.store.sites import Purpose


@dataclass(frozen=True)
class EndedRun:
    run: int
    now: datetime
    status: Status
    listed: int
    error: str | None


@dataclass(frozen=True)
class OpenRun:
    run: int
    now: datetime
    status: Stage
    done: int
    queued: int
    workers: int


@dataclass(frozen=True)
class SiteStatus:
    site: str
    last_run: EndedRun | None
    current_run: OpenRun | None
    next_run: datetime | None


def statuses(database: Database, purpose: Purpose = Purpose.CRAWL) -> list[SiteStatus]:
    last = runs.alias("last")
    ended = select(func.max(runs.c.id)).where(runs.c.site_id == sites.c.id, runs.c.summary.is_not(None))
    is_last = and_(last.c.site_id == sites.c.id, last.c.id == ended.correlate(sites).scalar_subquery())
    query = select(*sites.c["id", "root", "next_run"], last.c.id.label("last_id"), last.c.summary)
    query = query.outerjoin_from(sites, last, is_last).where(sites.c.purpose == purpose.value)
    rows = database.rows(query.order_by(sites.c.root))
    current = {run.site.id: run for run in open_runs(database)}
    return [SiteStatus(row.root, _ended(row), _open(current.get(row.id)), row.next_run) for row in rows]


def _ended(row: AnyRow) -> EndedRun | None:
    if row.summary is None:
        return None
    summary = row.summary
    return EndedRun(row.last_id, summary.now, summary.status, summary.listed, summary.error)


def _open(run: Run | None) -> OpenRun | None:
    if run is None:
        return None
    current_stage, progress = stage(run), run.progress()
    workers = live_workers(run) if current_stage is Stage.RUNNING else 0
    return OpenRun(run.id, run.now, current_stage, progress.done, progress.queued, workers)
