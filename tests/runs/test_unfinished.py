import json
from datetime import UTC, datetime
from threading import Event

from sitemapcrawler.records.visit import Source
from sitemapcrawler.runs.supervise import ProgressReader
from sitemapcrawler.scope import Scope
from sitemapcrawler.store.database import Database
from sitemapcrawler.store.runs import Location, Run
from sitemapcrawler.store.sites import Purpose, Site
from tests.support.crawls import wait_until
from tests.support.site import Reply


def test_pages_and_explain_answer_while_a_crawl_runs_and_after_it_was_killed(site, crawl, run):
    site.page("/", links=["/slow"])
    site.page("/slow", links=["/behind"])
    site.page("/behind")
    crawl(site)

    release = Event()
    site.page("/", links=["/new", "/private", "/stuck", "/held/up"])
    site.page("/new", head='<meta name="robots" content="noindex">')
    site.route("/stuck|/held/up", lambda hit: release.wait(60) and Reply())
    process = crawl.start(site, "--exclude", "/private", "--concurrency", "8")

    def outcomes():
        done = run("pages", site.url, "--state", "state.db", "--format", "jsonl")
        pages = map(json.loads, done.stdout.splitlines())
        return {page["url"].removeprefix(site.origin): page["outcome"] for page in pages}

    try:
        wait_until(lambda: outcomes().get("/new") == "noindex")
        process.kill()
        process.wait()
        found = outcomes()
        said = run("explain", f"{site.url}stuck", "--state", "state.db").stdout
    finally:
        release.set()
    assert (found["/private"], found["/stuck"], found["/behind"]) == ("excluded", "over-limit", "listed")
    assert "still in the queue" in said
    assert "This crawl is unfinished" in said


def test_progress_names_the_pattern_that_fills_the_queue(tmp_path):
    root = "https://shop.localhost/"
    with Database(str(tmp_path / "state.db")) as database:
        site = Site.register(database, root, Purpose.CRAWL)
        run = Run.begin(site, datetime(2026, 6, 15, tzinfo=UTC), 0)
        run.locate(Location(Scope.around(root), b""))
        run.seed([f"{root}{name}-{n}" for name in ("a", "b/c", "d/e") for n in range(30)], 1, Source.SEED)
        assert ProgressReader(run).read().pattern is None
        run.seed([f"{root}shelf-{n % 9}/?colour={n}" for n in range(900)], 2, Source.SEED)
        assert ProgressReader(run).read().pattern == "*colour=*"
