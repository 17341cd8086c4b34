"""PostgreSQL beside SQLite, and what more Celery workers bring."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.crawls import JDK_DOCS
from benchmarks.generated import Generated, served
from benchmarks.measure import COMMAND, Figure, crawl, measure, ratio
from tests.support import services
from tests.support.servers import nginx


def postgresql(folder: Path) -> Iterator[Figure]:
    with nginx(JDK_DOCS) as server, services.postgresql() as database:
        sqlite = crawl(server.url, folder, "sqlite")
        state = "--state", database.new_database()
        on_server = crawl(server.url, folder, "server", *state, pages=sqlite.summary["listed"])
    yield ratio("JDK docs: PostgreSQL / SQLite", on_server, sqlite, at_most=1.5)


def fleet(folder: Path) -> Iterator[Figure]:
    """The site would take 256 requests at once, and answers each after two seconds."""
    pages, times = 3_000, {}
    with served(Generated(pages, latency=2)) as url, services.postgresql() as database:
        for count in (1, 2, 4):
            with services.redis() as broker, ExitStack() as workers:
                flags = (
                    "--broker",
                    broker.url,
                    "--state",
                    database.new_database(),
                    "--out",
                    folder / str(count),
                )
                for _ in range(count):
                    command = [COMMAND, "worker", *flags, "--slots", "1"]
                    worker = workers.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
                    workers.callback(worker.terminate)
                    assert worker.stderr and worker.stderr.readline()
                limits = "--workers", count, "--concurrency", 256
                times[count] = measure(COMMAND, "submit", url, *flags, *limits, "--wait", "--json")
                assert times[count].summary["listed"] == pages
    for count in (2, 4):
        yield ratio(f"A slow site: one Celery worker / {count}", times[1], times[count])
