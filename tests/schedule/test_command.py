import signal

import pytest

from sitemapcrawler.dates import w3c
from sitemapcrawler.store.database import Database
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Site as StoredSite
from tests.support.crawls import grow_tree, listed_in, wait_until
from tests.support.site import Reply, Site


@pytest.fixture
def down():
    with Site() as site:
        site.route(".*", lambda hit: Reply(drop=True))
        yield site


def on_record(state):
    """Each site's runs, the oldest first, and its next run."""
    with Database(str(state)) as database:
        return {
            site.root: (
                [(summary := run.summary()) and summary.status for run in reversed(Run.of(site))],
                site.state().next_run and w3c(site.state().next_run),
            )
            for site in StoredSite.all(database)
        }


def read_until(process, words):
    assert any(words in line for line in iter(process.stderr.readline, "")), f"never said {words}"


def test_a_site_that_is_down_stops_no_other_and_a_crawl_cut_by_sigterm_is_resumed(site, down, run, tmp_path):
    grow_tree(site, 60)
    site.page("/page/59", delay=60)
    (tmp_path / "sitemapcrawler.toml").write_text(f"""
        state = "state.db"
        retries = 0
        timeout = 100
        [[site]]
        url = "{down.url}"
        out = "down"
        every = "1h"
        [[site]]
        url = "{site.url}"
        out = "up"
        cron = "0 3 1 1 *"
    """)
    process = run.start("schedule")
    read_until(process, f"{down.url} Failed")
    wait_until(lambda: len(site.hits) > 60)
    process.send_signal(signal.SIGTERM)
    assert f"{site.url} Stopped" in process.stderr.read()
    assert process.wait() == 0

    site.page("/page/59")
    site.hits.clear()
    process = run.start("schedule")
    read_until(process, f"{site.url} Next run at")
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert len(listed_in(tmp_path / "up")) == 60
    assert len(site.hits) < 60
    record = on_record(tmp_path / "state.db")
    assert (record[down.url][0], record[site.url][0]) == (["refused"], ["published"])


def test_once_runs_what_is_due_and_makes_up_for_missed_runs_once(site, down, run, tmp_path):
    site.page("/")
    (tmp_path / "sitemapcrawler.toml").write_text(f"""
        state = "state.db"
        retries = 0
        [[site]]
        url = "{site.url}"
        out = "up"
        cron = "0 3 * * *"
        timezone = "Europe/Berlin"
        report = "report.html"
        [[site]]
        url = "{down.url}"
        every = "52w"
    """)
    run("schedule", "--once", "--now", "2026-06-15T12:00:00Z", exit=3)
    assert site.url in (tmp_path / "report.html").read_text()
    run("schedule", "--once", "--now", "2026-06-16T00:59:59Z")
    assert on_record(tmp_path / "state.db")[site.url] == (["published"], "2026-06-16T01:00:00Z")
    run("schedule", "--once", "--now", "2026-06-20T12:00:00Z", "--dry-run")
    run("schedule", "--once", "--now", "2026-06-20T12:00:00Z")
    run("schedule", "--once", "--now", "2026-06-20T12:05:00Z")
    assert on_record(tmp_path / "state.db") == {
        site.url: (["published", "dry-run", "unchanged"], "2026-06-21T01:00:00Z"),
        down.url: (["refused"], "2027-06-14T12:00:00Z"),
    }


def test_a_fault_in_the_last_table_keeps_the_first_from_running(site, run, tmp_path):
    (tmp_path / "sitemapcrawler.toml").write_text(f"""
        every = "1h"
        [[site]]
        url = "{site.url}"
        out = "a"
        [[site]]
        url = "{site.url}docs/"
        content-selector = "main >"
    """)
    assert "[[site]] number 2" in run("schedule", "--once", exit=2).stderr
    assert "only with --once" in run("schedule", "--now", "2026-06-15", exit=2).stderr
    assert "PostgreSQL" in run("schedule", "--once", "--broker", "memory://", exit=2).stderr
    assert not site.hits


def test_run_takes_one_sites_tables_whether_due_or_not(site, down, run, tmp_path):
    site.page("/")
    (tmp_path / "sitemapcrawler.toml").write_text(f"""
        every = "52w"
        [[site]]
        url = "{site.url}"
        out = "up"
        [[site]]
        url = "{site.url}"
        job = "audit"
        [[site]]
        url = "{down.url}"
    """)
    assert "Published 1 URL" in run("schedule", "--run", site.origin).stderr
    again = run("schedule", "--run", site.url).stderr
    assert ("Nothing changed" in again, "Audited." in again, down.hits) == (True, True, [])
    assert "No [[site]] table" in run("schedule", "--run", f"{site.url}docs/", exit=2).stderr


def test_an_edit_of_the_config_file_needs_no_restart(site, run, tmp_path):
    site.page("/")
    config = tmp_path / "sitemapcrawler.toml"
    config.write_text(f'[[site]]\nurl = "{site.url}"\nname = "The shop"\nevery = "never"\n')
    process = run.start("schedule")
    read_until(process, "Keeping 1 site fresh")
    config.write_text(config.read_text().replace("never", "often"))
    read_until(process, "The edited config file was not taken")
    assert not site.hits
    config.write_text(config.read_text().replace("often", "1d"))
    read_until(process, "Published 1 URL")


@pytest.mark.parametrize(
    ("output", "source"), [("export", "sitemap"), ("export", "known"), ("report", "sitemap")]
)
def test_an_audit_does_not_write_over_the_table_that_it_reads(site, run, tmp_path, output, source):
    (tmp_path / "pages.xlsx").write_text(site.url)
    keys = f'job = "audit"\nevery = "1d"\n{source} = "pages.xlsx"\n{output} = "pages.xlsx"'
    (tmp_path / "sitemapcrawler.toml").write_text(f'[[site]]\nurl = "{site.url}"\n{keys}')
    assert "would replace" in run("schedule", "--once", exit=2).stderr
    assert ((tmp_path / "pages.xlsx").read_text(), site.hits) == (site.url, [])
