import os
import signal
from dataclasses import replace

import psycopg

from sitemapcrawler.fleet.task import Task
from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs.begin import exclusive_run
from sitemapcrawler.runs.job import Job
from sitemapcrawler.store import leases
from tests.support.crawls import grow_tree, listed_in, snapshot, wait_until
from tests.support.site import Site


def fetched_twice(site):
    return len(site.hits) - len({hit.target for hit in site.hits})


def test_a_worker_killed_in_the_middle_loses_no_page(site, fleet):
    grow_tree(site, 250, delay=0.1)
    victim, _ = fleet.spawn(2)
    submission = fleet.start(site, "--workers", 2, "--concurrency", 4)
    with psycopg.connect(fleet.state, autocommit=True) as state:
        sending = "SELECT count(*) FROM smc_workers WHERE slots > 0 AND id NOT LIKE 'slice-%'"
        wait_until(lambda: len(site.hits) > 50 and state.execute(sending).fetchone() == (2,))
        fleet.kill(victim)
        victim.wait()
        # The survivor renews its lease at once. The next test waits for one to run out by itself.
        state.execute("UPDATE smc_workers SET expires = expires - 25 WHERE id NOT LIKE 'slice-%'")
    assert fleet.summary(submission)["status"] == "published"
    assert len(listed_in(fleet.public / "site")) == 250
    assert fetched_twice(site) < 25


def test_others_take_over_from_a_worker_frozen_in_a_transaction_or_while_it_publishes(site, fleet, tmp_path):
    grow_tree(site, 200, delay=0.1)
    (victim,) = fleet.spawn(1, "--after-publish", "touch publishing; sleep 10", slots=2)
    crawling = fleet.start(site, "--concurrency", 2)
    wait_until(lambda: len(site.hits) > 5)
    with Site() as small, psycopg.connect(fleet.state) as holder:
        small.page("/")
        publishing = fleet.run.start(*fleet.submission(small.url, "--wait", out="public/small"))
        wait_until((tmp_path / "publishing").exists)
        # The victim queues for the site's row, and gets it once it can no longer let go.
        holder.execute("SELECT id FROM smc_sites WHERE root = %s FOR UPDATE", [site.url])
        wait_until(lambda: holder.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0])
        os.killpg(victim.pid, signal.SIGSTOP)
        holder.rollback()
        fleet.spawn(1, slots=2)
        assert fleet.summary(publishing)["listed"] == 1
    assert fleet.summary(crawling)["listed"] == 200
    assert "its transaction was rolled back" in fleet.logs[1]
    assert fetched_twice(site) < 20
    published = snapshot(fleet.public / "site")
    os.killpg(victim.pid, signal.SIGCONT)
    wait_until(lambda: fleet.logs[0].count("URL") == 2)
    assert (victim.poll(), snapshot(fleet.public / "site")) == (None, published)


def test_a_refusal_that_several_workers_meet_is_posted_once(site, fleet, tmp_path):
    site.page("/hook", delay=1)
    fleet.spawn(1, "--webhook", f"{site.origin}/hook", slots=3)
    submission = fleet.run.start(*fleet.submission(site.url, "--wait", "--workers", 3, out="elsewhere"))
    assert fleet.summary(submission, exit=3)["status"] == "refused"
    assert len(site.requested("/hook")) == 1


def test_max_time_and_cancel_stop_the_workers(site, fleet):
    grow_tree(site, 1_000_000, delay=0.1)
    site.page("/hook")
    fleet.spawn(1, "--webhook", f"{site.origin}/hook", slots=2)
    flags = "--workers", 2, "--concurrency", 4
    assert (
        "--max-time ran out" in fleet.summary(fleet.start(site, *flags, "--max-time", "5s"), exit=3)["error"]
    )
    wait_until(lambda: site.requested("/hook"))
    assert fleet.status()[site.url]["current_run"]["status"] == "interrupted"

    before = len(site.hits)
    submission = fleet.start(site, *flags)
    wait_until(lambda: len(site.hits) > before + 10)
    assert "Cancelled crawl 1" in fleet.run("cancel", site.url, *fleet.flags).stderr
    assert "cancelled" in fleet.summary(submission, exit=3)["error"]
    wait_until(lambda: fleet.logs[0].count("was cancelled") == 2)
    assert "nothing was cancelled" in fleet.run("cancel", site.url, *fleet.flags).stderr
    assert len(site.requested("/hook")) == 1
    assert not (fleet.public / "site").exists()


def test_restarting_postgresql_and_redis_only_delays_a_crawl(site, fleet):
    grow_tree(site, 500, delay=0.1)
    workers = fleet.spawn(2, "--slice", 4)
    submission = fleet.start(site, "--workers", 2, "--concurrency", 4)
    wait_until(lambda: len(site.hits) > 50)
    fleet.database.restart(down_for=2)
    wait_until(lambda: len(site.hits) > 150)
    # Down until both slices have ended, so that both chains lose their next message.
    fleet.broker.restart(down_for=8)
    wait_until(lambda: len(site.hits) > 400)
    # And once more, now that the slices are busy again and so do not notice.
    fleet.broker.restart(down_for=0)
    assert fleet.summary(submission)["listed"] == 500
    assert fetched_twice(site) < 500 * 0.05
    assert any("queued again" in log for log in fleet.logs)
    assert [worker.poll() for worker in workers] == [None, None]


def test_restarting_postgresql_only_delays_a_crawl_on_one_machine(site, database, crawl):
    grow_tree(site, 100, delay=0.1)
    crawling = crawl.start(site, "--concurrency", 2, state=database.new_database())
    wait_until(lambda: len(site.hits) > 20)
    database.restart()
    _, said = crawling.communicate(timeout=120)
    assert (crawling.returncode, "Published 100 URLs" in said) == (0, True), said


def test_a_run_that_keeps_crashing_ends_as_failed_and_tells_the_webhook(site, fleet):
    site.page("/")
    site.page("/hook")
    # The command's parent is the crawler process.
    fleet.spawn(1, "--after-publish", "kill -9 $PPID", "--webhook", f"{site.origin}/hook")
    summary = fleet.summary(fleet.start(site), exit=3)
    assert summary["status"] == "failed"
    assert "given up after 4 crashes" in summary["error"]
    assert "killed by signal 9" in summary["error"]
    assert len(site.requested("/hook")) == 1


def test_a_run_that_keeps_killing_its_workers_is_given_up(site, fleet):
    job = Job.of(site.url, Options(state=fleet.state, out=fleet.public / "site"))
    with exclusive_run(job, replace(Task.of(job), deaths=3).to_json()) as run:
        (lease,), _ = leases.queue_slices(run, 1)
        leases.begin_slice(run, lease)
    with psycopg.connect(fleet.state) as state:
        state.execute("UPDATE smc_workers SET expires = 0")
    fleet.spawn(1)
    wait_until(lambda: "its worker died 4 times" in fleet.logs[0])
    assert (fleet.status()[site.url]["last_run"]["status"], site.hits) == ("failed", [])
