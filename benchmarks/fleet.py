"""PostgreSQL beside SQLite, and what more Celery workers bring."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import psycopg

from benchmarks.crawls import JDK_DOCS
from benchmarks.generated import Generated, served
from benchmarks.measure import COMMAND, Figure, Measured, crawl, measure, ratio
from tests.support import services
from tests.support.servers import nginx


def postgresql(folder: Path) -> Iterator[Figure]:
    with nginx(JDK_DOCS) as server, services.postgresql() as database:
        sqlite = crawl(server.url, folder, "sqlite")
        state, pages = database.new_database(), sqlite.summary["listed"]
        empty = _bytes_of(state)
        on_server = crawl(server.url, folder, "server", "--state", state, pages=pages)
        stored = _bytes_of(state) - empty
    yield ratio("JDK docs: PostgreSQL / SQLite", on_server, sqlite, at_most=1.5)
    yield Figure("JDK docs on PostgreSQL: time a page", 1000 * on_server.seconds / pages, "ms", "")
    yield Figure("JDK docs on PostgreSQL: state a page", stored / pages, "B", "")


def _bytes_of(database: str) -> int:
    with psycopg.connect(database) as connection:
        [[size]] = connection.execute("SELECT pg_database_size(current_database())")
    return size


def fleet(folder: Path) -> Iterator[Figure]:
    """The sites would take 256 requests at once. One process can send them all, but has only six tabs."""
    slow = {
        "3,000 pages at 2 s": (Generated(3_000, latency=2), []),
        "120 rendered pages at 4 s": (Generated(120, data_latency=4), ["--render"]),
    }
    for name, (site, flags) in slow.items():
        with served(site) as url, services.postgresql() as database:
            one, two, four = (_submitted(url, database.new_database(), folder, n, flags) for n in (1, 2, 4))
        assert {done.summary["listed"] for done in (one, two, four)} == {site.pages}
        yield ratio(f"{name}: one Celery worker / two", one, two)
        yield ratio(f"{name}: one Celery worker / four", one, four)


def _submitted(url: str, state: str, folder: Path, count: int, flags: list[str]) -> Measured:
    with services.redis() as broker, ExitStack() as workers:
        shared = "--broker", broker.url, "--state", state, "--out", tempfile.mkdtemp(dir=folder)
        for _ in range(count):
            command = [COMMAND, "worker", *shared, "--slots", "1"]
            worker = workers.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
            workers.callback(worker.terminate)
            assert worker.stderr and worker.stderr.readline()
        limits = "--workers", count, "--concurrency", 256
        return measure(COMMAND, "submit", url, *shared, *limits, *flags, "--wait", "--json")
