"""The status of each site in a state. There may be thousands, so one query serves all that are idle."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import and_, func, select

from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.store.database import Database
from sitemapcrawler.store.leases import Stage, live_workers, open_runs, stage
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import not_ended, runs, sites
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
    ended = select(func.max(runs.c.id)).where(runs.c.site_id == sites.c.id, ~not_ended)
    is_last = and_(last.c.site_id == sites.c.id, last.c.id == ended.correlate(sites).scalar_subquery())
    query = select(*sites.c["id", "root", "next_run"], *last.c["id", "summary"])
    query = query.outerjoin_from(sites, last, is_last).where(sites.c.purpose == purpose.value)
    rows = database.rows(query.order_by(sites.c.root))
    current = {run.site.id: _open(run) for run in open_runs(database, sites.c.purpose == purpose.value)}
    return [
        SiteStatus(root, summary and _ended(run_id, summary), current.get(site_id), next_run)
        for site_id, root, next_run, run_id, summary in rows
    ]


def _ended(run_id: int, summary: Summary) -> EndedRun:
    return EndedRun(run_id, summary.now, summary.status, summary.listed, summary.error)


def _open(run: Run) -> OpenRun:
    current_stage, progress = stage(run), run.progress()
    workers = live_workers(run) if current_stage is Stage.RUNNING else 0
    return OpenRun(run.id, run.now, current_stage, progress.done, progress.queued, workers)
