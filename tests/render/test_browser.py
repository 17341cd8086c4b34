import os
import signal
import sqlite3
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

from sitemapcrawler.crawler.render import MAX_TABS
from sitemapcrawler.errors import UsageError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.system.browsers import find_browser
from tests.support.crawls import listed_in, wait_until
from tests.support.site import Reply


@pytest.fixture
def temporary(monkeypatch):
    """The crawl's TMPDIR. Not under tmp_path, which is too long for Chromium's socket."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)


def family(pid):
    """The command line of each process that descends from this one, by its id."""
    found = {}
    for thread in Path(f"/proc/{pid}/task").glob("*"):
        with suppress(OSError):
            for child in map(int, (thread / "children").read_text().split()):
                found |= {child: Path(f"/proc/{child}/cmdline").read_text()} | family(child)
    return found


def is_running(pid):
    with suppress(OSError):
        return bool(Path(f"/proc/{pid}/cmdline").read_text())
    return False


def kill(crawling, word):
    for pid, line in family(crawling.pid).items():
        if word in line:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def test_a_browser_that_dies_is_started_again_and_a_dead_tab_costs_its_page(site, crawl, tmp_path):
    victims = {"browser": "--remote-debugging-pipe", "driver": "run-driver", "tab": "--type=renderer"}

    def strike(hit, name):
        if name in victims:
            kill(crawling, victims.pop(name))
        return Reply(type="text/javascript", body="")

    names = [*victims, "after"]
    site.page("/", links=[f"/{name}" for name in names])
    site.route(r"/(\w+)\.js", strike)
    for name in names:
        site.page(f"/{name}", head=f'<script src="/{name}.js"></script>')
    crawling = crawl.start(site, "--render", "--retries", "0", "--concurrency", "1", "--timeout", "15")
    _, said = crawling.communicate(timeout=200)

    assert crawling.returncode == 0, said
    assert not victims
    assert set(listed_in(tmp_path / "out")) == {
        site.url + name for name in ("", "browser", "driver", "after")
    }


def test_no_process_outlives_a_killed_crawl_and_no_profile_piles_up(site, crawl, temporary):
    site.page("/", main='<script src="/reached.js"></script><script>for (;;) {}</script>')
    for times, killing in enumerate((os.kill, os.killpg), 1):
        crawling = crawl.start(site, "--render", state=f"{times}.db")
        wait_until(lambda times=times: len(site.requested("/reached.js")) == times)
        started = family(crawling.pid)
        assert any("--type=renderer" in line for line in started.values())
        killing(crawling.pid, signal.SIGKILL)
        wait_until(lambda started=started: not any(map(is_running, started)))

    left = set(temporary.glob("sitemapcrawler-*"))
    assert left
    site.page("/")
    assert crawl(site, "--render").urls == {"/"}
    assert not any(folder.exists() for folder in left)
    wait_until(lambda: not any(temporary.glob("**/playwright*")))


def test_a_worker_leaves_to_others_the_pages_that_it_has_no_tabs_for(site, crawl, tmp_path):
    site.page("/", links=[f"/page/{number}" for number in range(300)])
    site.route(r"/page/\d+", lambda hit: Reply())
    crawling = crawl.start(site, "--render", "--concurrency", "256")
    wait_until(lambda: len(site.requested(r"/page/\d+")) > MAX_TABS)
    with closing(sqlite3.connect(tmp_path / "state.db")) as state:
        held = "SELECT count(*) FROM smc_visits WHERE worker IS NOT NULL AND result IS NULL"
        [[leased]] = state.execute(held)
    crawling.terminate()
    crawling.communicate(timeout=100)

    assert 0 < leased <= 6 * MAX_TABS


def test_a_missing_or_broken_browser_is_named_with_the_way_out(site, crawl, tmp_path):
    site.page("/")
    nowhere = dict.fromkeys(("PATH", "PLAYWRIGHT_BROWSERS_PATH"), str(tmp_path))
    assert "apt install chromium" in crawl(site, "--render", env=nowhere, exit=2).said
    broken = crawl(site, "--render", "--chromium", "/bin/false", exit=3)
    assert "/bin/false did not start" in broken.said
    assert not broken.files


def test_a_missing_extra_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(UsageError, match=r"pip install '\.\[render\]'"):
        find_browser(Options())
