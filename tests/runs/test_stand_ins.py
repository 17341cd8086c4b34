"""Each rule of a bad day, on a small site that is crawled in process."""

import shutil

import pytest

from sitemapcrawler.records.page import Outcome
from tests.runs.small_site import LASTMOD, NEWS, SHOP, Site, page, redirect
from tests.support.in_process import ORIGIN

pytestmark = pytest.mark.slow

HOLDING = '<title>Back soon</title><h1>Back soon</h1><p>We are updating.</p><p><a href="/status">Status</a>'
FORM = '<title>Your age</title><h1>Are you 18?</h1><form method="post"><button>Yes</button></form>'


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.mark.parametrize("answer", [{"body": HOLDING}, redirect("/status"), {"body": "", "status": 204}])
def test_a_section_keeps_its_entries_for_seven_days_and_no_longer(site, answer):
    site.run(0)
    before = site.lastmods()
    site.show(SHOP, answer)
    for day in (1, 8):
        (warning,) = (each for each in site.run(day).warnings if "kept until 2026-06-23" in each)
        assert f"{ORIGIN}/shop/ and 3 more" in warning
        assert "Fix" in warning
        assert site.lastmods() == before
    site.run(9)
    assert site.lastmods().keys().isdisjoint(SHOP)


def test_pages_that_go_on_sharing_their_content_are_believed_in_the_end(site):
    site.run(0)
    site.show(NEWS[:3], page("the merged story"))
    for day in (1, 9, 10):
        site.run(day)
    assert site.lastmods().keys() & NEWS[:3] == {NEWS[0]}


def test_force_lets_a_site_become_one_page_for_good(site):
    site.run(0)
    site.show(["/", *NEWS, *SHOP], {"body": "<title>Closed</title><p>We have retired."})
    site.missing = lambda path: site.pages["/"]
    error = site.run(1).error
    assert "17 of 17 listed pages gave an error, a holding page" in error
    assert "suddenly share, like a holding page" in error
    site.run(2, force=True)
    site.run(10, force=True)
    assert list(site.lastmods()) == ["/"]


@pytest.mark.parametrize("title", ["Back soon", "Boats"], ids=["own title", "the site's title"])
def test_a_site_of_three_pages_behind_a_holding_page_loses_nothing(site, title):
    for path, links in {"/": ["/a", "/b"], "/a": [], "/b": []}.items():
        site.pages[path] = page(path, links)
        site.pages[path]["body"] = site.pages[path]["body"].replace(f"Page {path}", "Boats")
    site.run(0)
    site.show(["/", "/a", "/b"], {"body": HOLDING.replace("Back soon", title)})
    site.run(1)
    assert site.lastmods() == dict.fromkeys(["/", "/a", "/b"], LASTMOD)


def test_pages_that_are_not_due_still_show_up_a_holding_page_on_their_hub(site):
    site.run(0)
    before = site.lastmods()
    site.show(SHOP, {"body": HOLDING})
    site.run(2, due=True)
    assert ("/shop/", True) in site.requests
    assert site.lastmods() == before


def test_a_redesign_goes_through_at_once(site):
    site.run(0)
    site.pages = {"/": page("the new start", NEWS), "/robots.txt": site.pages["/robots.txt"]}
    site.pages |= {path: page(f"the new {path}") for path in NEWS} | {path: page(path) for path in SHOP}
    assert site.run(1).error is None
    assert site.lastmods().keys() == {"/", *NEWS}


def test_a_new_url_that_shows_the_holding_page_is_not_listed_and_its_links_do_not_count(site):
    site.run(0)
    before = site.lastmods().keys()
    site.pages["/"] = page("/", [*NEWS, "/shop/", "/new"])
    site.show([*SHOP, "/new"], {"body": HOLDING})
    site.run(1)
    assert site.lastmods().keys() == before


@pytest.mark.parametrize("status", [200, 404, 410])
def test_a_soft_404_is_not_found_whatever_the_status_of_the_made_up_address(site, status):
    def missing(path, status=status):
        return {"body": f"<title>Missing</title><p>We looked for {path} in vain.", "status": status}

    site.missing = missing
    site.pages |= {"/": page("/", ["/dead", "/news/1"]), "/dead": missing("/dead", 200)}
    summary = site.run(0)
    assert summary.outcomes == {Outcome.LISTED: 2, Outcome.NOT_FOUND: 1}
    assert [link.url for link in summary.broken_links] == [f"{ORIGIN}/dead"]


@pytest.mark.parametrize(("links", "is_listed"), [(["/dead"], False), (["/dead", "/search"], True)])
def test_the_target_of_the_made_up_address_is_a_page_only_if_the_site_links_to_it(site, links, is_listed):
    site.missing = lambda path: redirect("/search")
    site.pages |= {"/": page("/", links), "/search": page("/search")}
    site.run(0)
    assert ("/search" in site.lastmods()) == is_listed


def test_the_start_page_and_a_page_in_every_menu_are_no_soft_404s(site):
    site.missing = lambda path: page("/contents")
    site.pages |= {path: page(path, ["/contents"]) for path in NEWS} | {"/": page("/", [*NEWS, "/dead"])}
    site.run(0)
    assert site.lastmods().keys() == {"/", "/contents", *NEWS}
    site.missing = lambda path: site.pages["/"]
    site.pages["/contents"] = page("/contents")
    site.run(1)
    assert site.lastmods().keys() == {"/", "/contents", *NEWS}


def test_a_listed_page_that_turns_into_a_soft_404_leaves_at_once(site):
    site.missing = lambda path: {"body": "<title>Missing</title><p>No such page."}
    site.run(0)
    del site.pages["/news/1"]
    assert site.run(1).outcomes[Outcome.NOT_FOUND] == 1
    assert "/news/1" not in site.lastmods()


@pytest.mark.parametrize("start", ["/", "/shop/"])
@pytest.mark.parametrize("has_state", [False, True])
def test_a_gate_is_refused_and_the_message_names_the_flag(site, start, has_state):
    if has_state:
        site.run(0, start)
    site.pages = {path: answer for path, answer in site.pages.items() if path == "/robots.txt"}

    def gated(path):
        if path.startswith("/age?"):
            return {"body": FORM}
        if path.startswith(start):
            return redirect(f"/age?back={path}")
        return {"body": "", "status": 404}

    site.missing = gated
    error = site.run(1, start).error
    assert f"a form at {ORIGIN}/age" in error
    assert "--header" in error


def test_a_start_page_that_is_a_form_is_no_gate_where_other_addresses_are_free(site):
    site.pages |= {"/": redirect("/book"), "/book": {"body": FORM + '<a href="/shop/">Shop</a>'}}
    assert site.run(0).error is None


@pytest.mark.parametrize("loses", ["nothing", "state", "out"])
@pytest.mark.parametrize(
    "answer",
    [{"body": "No", "status": 403}, {"body": HOLDING}, redirect("/robots.txt"), {"body": "Back soon"}],
)
def test_the_rules_last_read_stay_in_force_and_in_the_copy(site, answer, loses):
    site.pages["/robots.txt"] = {"body": "User-agent: *\nDisallow: /shop/\n", "type": "text/plain"}
    site.run(0)
    site.pages["/robots.txt"] = answer
    if loses != "nothing":
        getattr(site, loses).rename(site.backup)
    for day in (1, 30):
        assert any("last read stay in force" in warning for warning in site.run(day).warnings)
        assert "Disallow: /shop/" in site.rules()
        assert "/shop/" not in dict(site.requests)


def test_a_404_repeals_the_rules_for_later_bad_days_too(site):
    rules = {"body": "User-agent: *\nDisallow: /shop/\n"}
    for day, answer in enumerate([rules, {"body": "", "status": 404}, {"body": "", "status": 403}]):
        site.pages["/robots.txt"] = answer
        site.run(day)
    assert "/shop/" in site.lastmods()
    assert "Disallow: /shop/" in site.rules(), "whoever puts the copy on the site must lose no rule"


def test_a_page_is_fetched_whole_if_it_is_not_listed_and_after_thirty_days(site):
    site.pages["/news/1"] = page("/news/1", **{"x-robots-tag": "noindex"})
    site.not_modified_headers = {}
    site.run(0)
    site.run(29)
    assert {path for path, is_conditional in site.requests if not is_conditional} == {
        "/robots.txt",
        "/sitemap.xml",
        "/qzvxkw",
        "/news/1",
    }
    site.run(30)
    assert not any(is_conditional for _, is_conditional in site.requests)


def test_a_directive_in_a_304_counts(site):
    site.run(0)
    site.pages["/news/1"] = page("/news/1", **{"x-robots-tag": "noindex"})
    site.not_modified_headers = {"/news/1": {"x-robots-tag": "noindex"}}
    assert site.run(1).outcomes[Outcome.NOINDEX] == 1


@pytest.mark.parametrize("status", [404, 403, 500])
def test_a_page_that_left_is_tried_within_a_day_and_then_ever_less_often(site, status):
    site.run(0)
    site.pages["/news/1"] = {"body": "", "status": status}
    site.run(1)
    site.run(9 if status != 404 else 1)
    assert "/news/1" not in site.lastmods()
    tried = []
    for day in range(10, 22):
        site.run(day, due=True)
        tried += [day] * ("/news/1" in dict(site.requests))
    assert tried[0] == 10
    assert 2 <= len(tried) <= 8


@pytest.mark.parametrize("loses", ["state", "state and files"])
def test_dates_come_back_after_a_first_run_under_a_clock_that_is_behind(site, loses):
    site.run(0)
    before = site.lastmods()
    shutil.rmtree(site.state)
    if loses == "state":
        site.pages = {path: answer | {"last-modified": ""} for path, answer in site.pages.items()}
    else:
        shutil.rmtree(site.out)
    site.run(-1000)
    assert set(site.lastmods().values()) == {None}
    site.run(1)
    assert site.lastmods() == before
