"""One suite for both databases."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.records.page import Outcome, Verdict
from sitemapcrawler.records.visit import PageState, Source
from sitemapcrawler.store import leases, schema
from sitemapcrawler.store.database import Database
from sitemapcrawler.store.frontier import Frontier
from sitemapcrawler.store.marks import Marks, TriesRound
from sitemapcrawler.store.pages import PageRow, Pages
from sitemapcrawler.store.recorder import Keys, Lead
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose, Site

ROOT = "https://example.com/"


@pytest.fixture
def database(state):
    with Database(state) as database:
        yield database


def seeded(database, pages, root=ROOT):
    run = Run.begin(Site.register(database, root, Purpose.CRAWL), datetime(2026, 6, 15, tzinfo=UTC), 1)
    run.seed((f"{root}{number}" for number in range(pages)), 1, Source.START_LINK)
    return run


def frontier(run, worker):
    return Frontier(run, worker, Keys(1, 1), False, None)


def slots(run, worker, limit=6, busy=0):
    with run.site.write():
        return leases.renew(run, worker, limit, busy, 0).slots


@pytest.mark.parametrize(
    ("outcome", "prefix", "words", "expected"),
    [
        (None, None, [], list(range(12))),
        (Outcome.NOT_FOUND, None, [], [0, 3, 6, 9]),
        (Outcome.LISTED, f"{ROOT}1", [], [1, 10, 11]),
        (Outcome.LISTED, None, ["OFF", "10%"], [10]),
        (None, None, ["1%"], [1, 11]),
    ],
)
def test_a_search_goes_on_where_its_last_page_ended(database, outcome, prefix, words, expected):
    pages = Pages(seeded(database, 12))
    verdicts = [Verdict(Outcome.NOT_FOUND), Verdict(Outcome.LISTED), Verdict(Outcome.LISTED)]
    pages.replace(PageRow(id, verdicts[id % 3], PageState(), title=f"{id}% off") for id in range(12))
    found = []
    while batch := pages.search(outcome, prefix, words, found[-1] if found else "", 2):
        found += [page.url for page in batch]
    assert found == [f"{ROOT}{number}" for number in expected]


def test_workers_at_once_take_each_url_of_their_own_site_once(database):
    run, _ = seeded(database, 300), seeded(database, 300, "https://example.org/")

    def take_all(worker):
        mine = frontier(run, worker)
        return [visit.url for batch in iter(lambda: mine.take(7, 0), []) for visit in batch]

    with ThreadPoolExecutor() as threads:
        taken = [url for urls in threads.map(take_all, "abcd") for url in urls]
    assert sorted(taken) == sorted(f"{ROOT}{number}" for number in range(300))


def test_the_progress_counts_the_urls_that_wait_and_those_that_are_tried(database):
    run = seeded(database, 0)
    marks = Marks(run)
    marks.queue({id: Lead(1) for id in range(5)})
    marks.hold_back([0, 1, 2, 9])
    assert (run.progress().done, run.progress().queued) == (3, 2)
    marks.end_round(TriesRound(tried=[1, 2, 3]))
    assert (run.progress().done, run.progress().queued) == (1, 4)


def test_statements_within_a_transaction_are_undone_together(database):
    run = seeded(database, 1)
    with pytest.raises(KeyboardInterrupt), run.site.write():
        run.seed([f"{ROOT}new"], 1, Source.SEED)
        assert run.progress().queued == 2
        raise KeyboardInterrupt
    assert (run.progress().queued, run.site.state().url_count) == (1, 1)


def test_probes_are_queued_though_the_server_restarts_first(server):
    with Database(server.new_database()) as database:
        run = seeded(database, 0)
        server.restart(down_for=0)
        Marks(run).probe([f"{ROOT}a", f"{ROOT}b"])
        assert run.progress().queued == 2


def test_slots_never_add_up_to_more_than_the_limit(database):
    run = seeded(database, 1)
    assert (slots(run, "a"), slots(run, "b")) == (6, 0)
    assert (slots(run, "a", busy=5), slots(run, "b")) == (3, 1)
    assert (slots(run, "a"), slots(run, "b")) == (3, 3)


def test_an_expired_lease_frees_its_urls_and_its_slots(database, monkeypatch):
    run = seeded(database, 3)
    assert (slots(run, "dead"), len(frontier(run, "dead").take(3, 0))) == (6, 3)
    assert (slots(run, "heir"), frontier(run, "heir").take(3, 0)) == (0, [])
    clock = database.clock
    monkeypatch.setattr(database, "clock", lambda: clock() + leases.LEASE_SECONDS)
    assert (slots(run, "heir"), len(frontier(run, "heir").take(3, 0))) == (6, 3)


def test_a_lock_has_one_holder(database, state):
    with Database(state) as other:
        with database.lock("a") as first, other.lock("a") as second, other.lock("b") as unrelated:
            assert (first, second, unrelated) == (True, False, True)
        with other.lock("a") as afterwards:
            assert afterwards


def test_many_may_make_one_state_at_once_and_a_newer_format_is_left_alone(state):
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda _: Database(state).close(), range(4)))
    with Database(state) as database, database.write() as connection:
        assert connection.execute(schema.version.update().values(format=99)).rowcount == 1
    with pytest.raises(UsageError, match="format 99"):
        Database(state)


def test_after_a_restart_work_goes_on_only_under_a_lock_that_it_gets_back(server):
    state = server.new_database()
    with Database(state) as lucky, Database(state) as late, lucky.lock("a"), late.lock("b"):
        sites = [Site.register(database, ROOT, Purpose.CRAWL) for database in (lucky, late)]
        server.restart(down_for=0)
        assert sites[0].state().url_count == 0
        with Database(state) as rival, rival.lock("a") as has_a, rival.lock("b") as has_b:
            assert (has_a, has_b) == (False, True)
            with pytest.raises(RefusedError, match="took over"):
                sites[1].state()


def test_odd_bytes_from_a_site_are_stored(site, crawl, state):
    site.robots(b"User-agent: *\nDisallow: /closed\0\xff\nDisallow: /*\0")
    site.page("/", links=["/nul", "/type", "/robots", "/away", "/closed%00", "/" + "x" * 9000])
    site.page("/nul", body='<title>a\0&#0;b</title><meta name="robots" content="noindex\0">')
    site.page("/type", type="text/\0odd")
    site.page(
        "/robots", head='<script type="application/ld+json">{"@type":"Article","headline":"\\u0000"}</script>'
    )
    site.redirect("/away", "mailto:\0")
    assert crawl(site, "--retries", 0, state=state).urls >= {"/", "/robots"}
