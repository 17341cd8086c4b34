import json
import time
from contextlib import ExitStack
from itertools import pairwise

from sitemapcrawler.store import leases
from sitemapcrawler.store.database import Database
from tests.support.command import NOW
from tests.support.crawls import grow_tree, listed_in, snapshot, wait_until
from tests.support.servers import free_port
from tests.support.site import Reply, Site


def test_three_workers_give_the_bytes_of_one_local_crawl_within_one_limit(site, fleet, crawl):
    grow_tree(site, 400, delay=0.1)
    site.page(
        "/page/7", links=["/moved", "/gone"], headers={"Last-Modified": "Tue, 03 Mar 2026 09:15:27 GMT"}
    )
    site.redirect("/moved", "/page/399")
    flags = "--max-urls-per-file", 100, "--with", "html,text"
    fleet.spawn(3)
    summary = fleet.summary(fleet.start(site, "--workers", 3, "--concurrency", 6, *flags))
    assert site.most_at_once <= 6
    assert len(site.hits) == len({hit.target for hit in site.hits})
    assert ["a slice begins" in log for log in fleet.logs] == [True] * 3
    local = crawl(site, "--concurrency", 64, *flags)
    assert snapshot(fleet.public / "site") == local.files
    assert (summary["status"], summary["outcomes"]) == ("published", local.summary["outcomes"])


def test_crawl_delay_holds_across_workers_and_their_slices(site, fleet):
    site.robots("User-agent: *\nCrawl-delay: 0.3")
    grow_tree(site, 20)
    fleet.spawn(2, "--slice", 1)
    assert fleet.summary(fleet.start(site, "--workers", 2))["listed"] == 20
    times = [hit.at for hit in site.requested(r"/|/page/\d+")]
    assert sum(log.count("a slice begins") for log in fleet.logs) > 2
    # A request may take a moment longer to arrive than the next one does.
    assert min(later - earlier for earlier, later in pairwise(times)) > 0.2


def test_a_huge_site_starves_no_small_one_and_a_stopped_worker_hands_it_back(site, fleet, run):
    grow_tree(site, 1_000_000, delay=0.1)
    run(*fleet.submission(site.url, "--concurrency", 1, out="public/huge"))
    assert "Another crawl" in run(*fleet.submission(site.url, out="public/huge"), exit=3).stderr
    (worker,) = fleet.spawn(1, "--slice", 2)
    with Site() as small:
        small.page("/")
        assert fleet.summary(fleet.start(small))["listed"] == 1
    so_far = len(site.hits)
    wait_until(lambda: len(site.hits) > so_far + 2)
    worker.terminate()
    assert worker.wait(60) == 0
    huge = fleet.status()[site.url]["current_run"]
    assert (huge["status"], huge["workers"], huge["done"] > 0) == ("queued", 0, True)


def test_more_scheduled_sites_than_slots_end_in_the_right_state_though_one_is_down(fleet, run):
    with ExitStack() as stack:
        sites = [stack.enter_context(Site()) for _ in range(4)]
        for size, site in enumerate(sites, 2):
            grow_tree(site, size)
        down = f"http://127.0.0.1:{free_port()}/"
        tables = (
            f'[[site]]\nurl = "{url}"\nout = "public/{number}"\nevery = "6h"\nretries = 0\n'
            for number, url in enumerate([*(site.url for site in sites), down])
        )
        (run.folder / "sites.toml").write_text("".join(tables))
        run("schedule", "--once", "--config", "sites.toml", "--now", NOW, *fleet.flags)
        assert {status["current_run"]["status"] for status in fleet.status().values()} == {"queued"}
        fleet.spawn(1, slots=3)
        with Database(fleet.state) as database:
            wait_until(lambda: time.sleep(0.5) or not leases.fleet_runs(database), 400)
    statuses = fleet.status()
    for number, site in enumerate(sites):
        assert len(listed_in(fleet.public / str(number))) == number + 2
        assert statuses[site.url] == {
            "site": site.url,
            "last_run": {"run": 1, "now": NOW, "status": "published", "listed": number + 2, "error": None},
            "current_run": None,
            "next_run": "2026-06-15T18:00:00Z",
        }
    assert statuses[down]["last_run"]["status"] == "refused"
    assert not (fleet.public / "4").exists()
    table = run("status", "--state", fleet.state).stdout
    assert (table.count("Z published"), "gave no answer" in table) == (4, True)


def test_secrets_and_commands_come_from_the_workers_config_and_out_stays_in_its_folder(site, fleet, run):
    site.route("/", lambda hit: Reply(status=200 if "authorization" in hit.headers else 401))
    (run.folder / "worker.toml").write_text(
        f'[[site]]\nurl = "{site.url}"\nauth = "me:secret"\nafter-publish = "echo $SITEMAP_SITE >> uploads"'
    )
    fleet.spawn(1, "--config", "worker.toml", slots=2)
    assert fleet.summary(fleet.start(site, "--workers", 2))["listed"] == 1
    assert (run.folder / "uploads").read_text() == f"{site.url}\n"

    (run.folder / "private").mkdir()
    (fleet.public / "link").symlink_to(run.folder / "private")
    escape = run(*fleet.submission(site.url, "--wait", out="public/link/x"), exit=3)
    assert "is not inside the workers' folder" in json.loads(escape.stdout)["error"]
    assert not any((run.folder / "private").iterdir())
