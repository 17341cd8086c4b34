"""Each endless space ends and costs no real page, and big honest sites are no traps."""

import random
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.support.in_process import ORIGIN, crawl_in_process, response
from tests.support.site import Hit, Reply


@pytest.fixture
def count_listed(site, tmp_path):
    """Crawls with no socket, for the sites of thousands of pages."""

    def answer(url, headers):
        hit = Hit(url.removeprefix(ORIGIN), "GET", headers, b"", 0)
        site.hits.append(hit)
        reply = site.reply_to(hit)
        return response(url, reply.content(hit.target).decode(), reply.status)

    places = {"state": str(tmp_path / "state.db"), "out": tmp_path / "out"}
    return lambda: crawl_in_process(f"{ORIGIN}/", answer, **places).listed


def titled(title, links, main):
    """A page whose title, unlike that of a plain ``Reply``, does not quote its address."""
    menu = "".join(f'<a href="{link}">link</a>' for link in links)
    return Reply(body=f"<title>{title}</title><nav>{menu}</nav><main>{main}</main>")


def own_words(seed):
    return "".join(random.Random(seed).choices("abcdef ", k=60))


def test_a_calendar_with_days_that_runs_both_ways_ends_and_keeps_old_events(site, crawl):
    def month(hit, year, number):
        index = int(year) * 12 + int(number) - 1
        links = [f"/calendar/{each // 12}/{each % 12 + 1:02}/" for each in (index - 1, index + 1)]
        links += [f"{hit.target}{day:02}/" for day in range(1, 29)] + [f"/login?next={hit.target}"]
        return Reply(links=links + ["/events/regatta"] * (hit.target == "/calendar/2022/07/"))

    site.page("/", links=["/calendar/2026/06/"])
    site.page("/events/regatta")
    site.route(r"/calendar/(\d+)/(\d+)/", month)
    site.route(r"/calendar/\d+/\d+/\d+/", lambda hit: Reply(links=["/"]))
    done = crawl(site)
    assert {url for url in done.urls if not url.startswith("/calendar/2026/0")} == {"/", "/events/regatta"}
    assert len(site.hits) < 4_000
    assert "--exclude '/calendar/" in done.said

    site.hits.clear()
    assert crawl(site, "--due", now="2026-06-15T14:00:00Z").urls == done.urls
    assert len(site.hits) < 200


def test_filters_in_many_categories_end_and_their_pagination_is_kept(site, crawl):
    def category(hit, name, query):
        chosen = dict(parse_qsl(query))
        facets = [{f"f{facet}": f"v{value}"} for facet in range(4) for value in "abc"]
        links = [f"/{name}?{urlencode(sorted((chosen | facet).items()))}" for facet in facets]
        links += [f"/{name}?page=2", f"/{name}.csv?{query}"]
        product = f"{name}-{chosen.get('page', 1)}"
        return titled(name, links, f'<h1>{name}</h1><p><a href="/product/{product}">The {product}</a></p>')

    site.page("/", links=[f"/shelf{number}" for number in range(6)])
    site.route(r"/shelf\d+\.csv.*", lambda hit: Reply(type="text/csv"))
    site.route(r"/(shelf\d+)\??(.*)", category)
    site.route("/product/.*", lambda hit: Reply())
    done = crawl(site)
    assert sum(url.startswith("/product/") for url in done.urls) == 12
    assert not [url for url in done.urls if "&" in url]
    assert len(site.hits) < 1_000


def test_several_relative_links_that_grow_the_path_end(site, crawl):
    site.page("/", links=["/shop/"])
    site.route(
        r".*/(shop|about|help|terms)/", lambda hit, name: titled(name, ["about/", "help/", "terms/"], name)
    )
    assert crawl(site).urls == {"/", "/shop/", "/shop/about/", "/shop/help/", "/shop/terms/"}
    assert len(site.hits) < 700


def test_a_session_id_of_an_unknown_name_ends_and_can_be_dropped(site, crawl):
    tokens = random.Random(1)

    def page(hit, name):
        return titled(
            f"Page {name}", [f"/{each}?visit=7{tokens.getrandbits(64):016x}" for each in "abc"], f"On {name}"
        )

    site.route(r"/([abc]?)(?:\?visit=\w+)?", page)
    assert "--drop-param" in crawl(site).said
    assert len(site.hits) < 2_000
    assert crawl(site, "--drop-param", "visit").urls == {"/", "/a", "/b", "/c"}


def test_several_endless_sections_whose_pages_come_in_turns_all_end(site, count_listed):
    def page(hit, section, number):
        return Reply(links=[f"/{section}/{5 * int(number) + step}" for step in range(1, 6)])

    site.page("/", links=[f"/{section}/0" for section in "abc"])
    site.route(r"/([abc])/(\d+)", page)
    assert count_listed() < 30
    assert len(site.hits) < 6_000


def test_empty_pages_after_the_last_real_one_end(site, crawl):
    def page(hit, number):
        stories = [f"/story/{number}"] * (int(number) <= 30)
        return Reply(links=[f"/list?page={int(number) + step}" for step in range(1, 9)] + stories)

    site.page("/", links=["/list?page=1"])
    site.route(r"/list\?page=(\d+)", page)
    site.route(r"/story/\d+", lambda hit: Reply())
    listed = crawl(site).urls
    assert listed >= {"/", *(f"/story/{number}" for number in range(1, 31))}
    assert len(listed) < 50
    assert len(site.hits) < 4_000


def test_a_long_book_whose_pages_have_their_own_text_is_no_trap(site, count_listed):
    def page(hit, number):
        return Reply(
            links=[f"/book/{min(int(number) + step, 3_000)}" for step in range(1, 9)], main=own_words(number)
        )

    site.page("/", links=["/book/1"])
    site.route(r"/book/(\d+)", page)
    assert count_listed() == 3_001


def test_ten_years_of_daily_archives_are_no_trap(site, count_listed):
    site.page("/", links=[f"/{year}/{month:02}/" for year in range(2015, 2025) for month in range(1, 13)])
    site.route(r"/\d+/\d+/", lambda hit: Reply(links=[f"{hit.target}{day:02}/" for day in range(1, 20)]))
    site.route(r"/\d+/\d+/\d+/", lambda hit: Reply(links=[f"{hit.target}post"]))
    site.route(r".*/post", lambda hit: Reply(main=own_words(hit.target)))
    assert count_listed() == 1 + 120 + 2 * 120 * 19


def test_pages_named_by_several_parameters_are_no_filters(site, count_listed):
    def topic(hit, number):
        others = (min(int(number) * 4 + step, 1_499) for step in range(1, 5))
        return Reply(links=[f"/topic.php?f=2&t={other}" for other in others])

    site.page("/", links=["/topic.php?f=2&t=0"])
    site.route(r"/topic\.php\?f=2&t=(\d+)", topic)
    assert count_listed() == 1_501
