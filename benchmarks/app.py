"""The app's pages for a site of 1,000,000 URLs, against those for one of 1,000."""

import subprocess
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import requests

from benchmarks.measure import COMMAND, Figure
from sitemapcrawler.options.config import read_config
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.schedule.sites import read_sites
from sitemapcrawler.scope import Scope
from sitemapcrawler.store.database import Database
from sitemapcrawler.store.runs import Location, Run
from sitemapcrawler.store.sites import Purpose, Site

_SIZES = (1_000_000, 1_000)
_ROOT = "https://shop.localhost/"
_ROUNDS = 15
_DEAD_PAGES = 60
"""The last that were found, so that a filter which reads the pages in order would meet them late."""
_PAGES = {
    "overview": "",
    "URLs": "urls",
    "URLs, a late page": "urls?after={root}section-0/article-{late}",
    "URLs of a rare outcome": "urls?outcome=not-found",
    "URLs under a path": "urls?q=/section-7/",
    "URLs with a common word": "urls?q=subject",
    "one URL": "url?url=/section-0/article-{late}",
    "history": "history",
    "a run's added URLs": "changes?run=1&change=added",
}
_RARE_WORD = "urls?q=article-{late}"
_NUMBERS = "WITH RECURSIVE each(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM each WHERE n + 1 < :size)"
_FILL = (
    """INSERT INTO smc_urls SELECT :site, n,
       :root || iif(n, 'section-' || (n % 20) || '/article-' || n, '') FROM each""",
    """INSERT INTO smc_pages (site_id, run_id, url_id, outcome, status, depth, parent_id, title, lastmod)
       SELECT :site, 1, n, iif(n < :listed, 'listed', 'not-found'), iif(n < :listed, 200, 404), length(n),
       iif(n, n / 10, NULL), 'Article ' || n || ', on a subject of its own', 1780000000 FROM each""",
    "INSERT INTO smc_changes SELECT :site, 1, n, 'added', NULL FROM each WHERE n < :listed",
)


def _fill(state: Path, size: int) -> None:
    """As one published crawl leaves it, less the pages' texts and links."""
    now, listed = datetime(2026, 6, 15, tzinfo=UTC), size - _DEAD_PAGES
    outcomes = {Outcome.LISTED: listed, Outcome.NOT_FOUND: _DEAD_PAGES}
    summary = Summary(_ROOT, Status.PUBLISHED, now, listed=listed, added=listed, outcomes=outcomes)
    with Database(str(state)) as database:
        site = Site.register(database, _ROOT, Purpose.CRAWL)
        run = Run.begin(site, now, 0)
        with site.write() as connection:
            values = {"site": site.id, "root": _ROOT, "size": size, "listed": listed}
            for statement in _FILL:
                connection.exec_driver_sql(f"{_NUMBERS} {statement}", values)
            run.locate(Location(Scope.around(_ROOT), b""))
            run.set(summary=summary)
            site.remember(url_count=size, baseline_run=1, latest_run=1)


def app(folder: Path) -> Iterator[Figure]:
    config = folder / "sitemapcrawler.toml"
    tables = (f'[[site]]\nurl = "{_ROOT}"\nstate = "{size}.db"\nout = "{size}"\n' for size in _SIZES)
    config.write_text("\n".join(['every = "never"', *tables]))
    for size in _SIZES:
        _fill(folder / f"{size}.db", size)
    ids = [site.id for site in read_sites(read_config(config), ())]
    command = [COMMAND, "ui", "--no-browser", "--port", "0", "--config", config]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process,
        requests.Session() as client,
    ):
        try:
            home = client.get(process.stdout.readline().split()[-1]).url

            def seconds(id: str, size: int, page: str) -> float:
                began = time.perf_counter()
                client.get(f"{home}sites/{id}/{page.format(root=_ROOT, late=size - 100)}").raise_for_status()
                return time.perf_counter() - began

            def figure(name: str, page: str, **target: float) -> Figure:
                rounds = [list(map(seconds, ids, _SIZES, [page, page])) for _ in range(_ROUNDS)]
                large, small = map(median, zip(*rounds, strict=True))
                detail = f"{large * 1000:.0f} ms / {small * 1000:.0f} ms"
                return Figure(f"app, 1,000,000 / 1,000 URLs: {name}", large / small, "x", detail, **target)

            for name, page in _PAGES.items():
                yield figure(name, page, at_most=2)
            yield figure("URLs with a rare word", _RARE_WORD)
        finally:
            process.terminate()
