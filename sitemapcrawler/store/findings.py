"""What audits found: every finding that is still open, and the counts of each audit."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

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
    rows = ({name: _storable(getattr(each, name)) for name in _COLUMNS} for each in found)
    with run.site.write():
        run.site.delete(findings)
        for batch in batches(enumerate(rows)):
            run.site.insert(findings, [{"id": id, **row} for id, row in batch])
        run.set(audit=asdict(record))


def _storable(value: object) -> object:
    """A file's name may have bytes that are not valid text."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def load_findings(site: Site, about: Sequence[str] | None = None) -> list[dict[str, Any]]:
    query = site.select(*findings.c[_COLUMNS]).order_by(findings.c.id)
    if about is not None:
        query = query.where(findings.c.url.in_(about))
    return [row._asdict() for row in site.rows(query)]


def last_audited(site: Site) -> datetime | None:
    """The time of the audit whose findings are on record."""
    query = site.select(runs.c.now).where(runs.c.audit.is_not(None)).order_by(runs.c.id.desc())
    return next(iter(site.values(query.limit(1))), None)


def audit_record(run: Run) -> AuditRecord | None:
    """None for a crawl, and for an audit that did not get as far as its findings."""
    stored = run.get("audit")
    return AuditRecord(**stored) if stored else None
