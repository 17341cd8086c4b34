"""What audits found: every finding that is still open, and the counts of each audit."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import select

from sitemapcrawler.store.database import batches
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import findings, runs
from sitemapcrawler.store.sites import Site

_COLUMNS = ("code", "file", "line", "url", "message", "depends_on")


@dataclass(frozen=True)
class AuditRecord:
    files: list[str]
    """The sitemap files, by their numbers in the listings."""
    codes: dict[str, int]
    """How many findings each code had."""


def save_findings(run: Run, found: Iterable[object], record: AuditRecord) -> None:
    """Each finding has the columns as attributes."""
    site = run.site
    with site.write() as connection:
        connection.execute(findings.delete().where(site.owns(findings)))
        for batch in batches(enumerate(found)):
            rows = [
                {"id": id, **{name: _storable(getattr(each, name)) for name in _COLUMNS}}
                for id, each in batch
            ]
            connection.execute(findings.insert().values(site_id=site.id), rows)
        run.set(connection, audit=json.dumps(asdict(record)))


def _storable(value: object) -> object:
    if isinstance(value, str):
        # A file's name may have bytes that are not valid text.
        return value.encode(errors="replace").decode()
    return json.dumps(value) if isinstance(value, tuple) else value


def load_findings(site: Site, about: Sequence[str] | None = None) -> list[dict[str, Any]]:
    query = select(*findings.c[_COLUMNS]).where(site.owns(findings))
    if about is not None:
        query = query.where(findings.c.url.in_(about))
    rows = site.rows(query.order_by(findings.c.id))
    return [{**row._asdict(), "depends_on": tuple(json.loads(row.depends_on or "[]"))} for row in rows]


def last_audited(site: Site) -> datetime | None:
    """The time of the audit whose findings are on record."""
    query = select(runs.c.now).where(site.owns(runs), runs.c.audit.is_not(None))
    return next((row.now for row in site.rows(query.order_by(runs.c.id.desc()).limit(1))), None)


def audit_record(run: Run) -> AuditRecord | None:
    """None for a crawl, and for an audit that did not get as far as its findings."""
    for (text,) in run.site.rows(select(runs.c.audit).where(run.row, runs.c.audit.is_not(None))):
        return AuditRecord(**json.loads(text))
    return None
