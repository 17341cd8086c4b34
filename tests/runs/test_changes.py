"""Changes that it takes other pages, or earlier runs, to judge. Most crawls here use no socket."""

import json
import re
import shlex
import shutil
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from sitemapcrawler.http.messages import HttpResponse
from tests.support.in_process import crawl_in_process
from tests.support.publishing import children
from tests.support.site import Reply
from tests.support.sitemaps import url, urlset

PATHS = [f"/{number}" for number in range(12)]
FIXTURES = Path(__file__).parents[1] / "fixtures"
YEARS_AGO = "Mon, 06 Jan 2020 09:00:00 GMT"


def june(day):
    return f"2026-06-{day}T12:00:00Z"


class Shop:
    """A start page that links to every other. A page's HTML may be a function, called at each request."""

    def __init__(self, folder):
        self.origin, self.folder = "https://shop.localhost", folder
        self.pages, self.headers, self.requests = {}, {}, []

    def fill(self, extra, paths=PATHS):
        for path in paths:
            self.pages[path] = (
                f"<main><h1>Pot {path}</h1><p>Thrown by hand.</p>{extra.format(path[1:])}</main>"
            )

    def answer(self, address, asked):
        path = address.removeprefix(self.origin)
        self.requests.append(path)
        links = "".join(f"<a href={each}>{each}</a>" for each in self.pages)
        page = self.pages.get(path, f"<nav>{links}</nav><p>Pots" if path == "/" else None)
        if page is None:
            return HttpResponse(address, 404)
        headers = {"content-type": ["text/html; charset=utf-8"], **self.headers.get(path, {})}
        return HttpResponse(address, 200, headers, (page() if callable(page) else page).encode())

    def crawl(self, now, state="state.db", out="out", **options):
        self.requests.clear()
        places = {"state": str(self.folder / state), "out": self.folder / out}
        now = june(now) if isinstance(now, int) else now
        self.summary = crawl_in_process(f"{self.origin}/", self.answer, now=now, **places, **options)
        assert self.summary.error is None
        entries = children(self.folder / out / "sitemap.xml")
        dated = (entry for entry in entries if "lastmod" in entry)
        return {entry["loc"].removeprefix(self.origin): entry["lastmod"] for entry in dated}


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def test_a_block_that_differs_at_every_fetch_hides_no_edit_and_moves_nothing(site, crawl):
    fetches, edited = count(), set()

    def answer(path):
        text = f"<p>Pot {path}{' in blue' * (path in edited)}.</p><p>Generated in 0.{next(fetches)} s</p>"
        return Reply(body=f"<main>{text}<p class=saying>{'Ahoy ' * next(fetches)}</p></main>")

    site.page("/", links=PATHS)
    for path in PATHS:
        site.route(path, lambda request, path=path: answer(path))
    crawl(site)
    edited.add("/3")
    site.hits.clear()
    assert [path for path, page in crawl(site, now=june(16)).pages.items() if page.lastmod] == ["/3"]
    assert len([hit for hit in site.hits if hit.target in PATHS]) == len(PATHS) + 1


def test_a_block_that_is_known_to_differ_at_every_fetch_costs_no_more_requests(shop):
    fetches = count(1)
    for path in PATHS:
        shop.pages[path] = lambda path=path: (
            f"<p>Pot {path}</p><p>Tip of the day: {'oil ' * next(fetches)}</p>"
        )
    assert [shop.crawl(day) for day in (15, 16, 17)] == [{}, {}, {}]
    assert len([path for path in shop.requests if path in PATHS]) == len(PATHS)


def test_an_error_page_at_the_second_fetch_makes_no_block_volatile(shop):
    def page(path, price):
        if shop.requests.count(path) > 1:
            return "<h1>Slow down</h1>"
        return f"<h1>Pot {path}</h1><p>£{price}{path[1:]}</p>"

    for day in (15, 16):
        shop.pages = {path: lambda path=path, day=day: page(path, day) for path in PATHS}
        dates = shop.crawl(day)
    assert dates.keys() == set(PATHS)


@pytest.mark.parametrize("line", ["Built on day {day}", "Generated in {fetch} ms"])
def test_a_templates_line_that_only_the_few_short_pages_count_moves_nothing(shop, line):
    fetches = count()

    def page(number, day):
        text = f"<p>Pot {number} was thrown by hand, and then fired twice in our own wood kiln.</p>"
        stamp = line.format(day=day, fetch=next(fetches))
        return f"<div><h1>Pot {number}</h1>{text * (1 if number < 4 else 20)}</div><div>{stamp}</div>"

    for day in (15, 16):
        shop.pages = {path: partial(page, number, day) for number, path in enumerate(PATHS)}
        assert shop.crawl(day) == {}


def test_a_clock_that_shows_minutes_moves_nothing(shop):
    for day in (15, 16):
        shop.fill(f"<p>It is {day}:01</p>", PATHS[:6])
        shop.fill(f"<p>It is {day}:02</p>", PATHS[6:])
        assert shop.crawl(day) == {}


def test_the_flag_that_the_summary_gives_when_most_pages_change_works(shop):
    for day, offer in ((15, ""), (16, "Ask about pot {0} today, while it lasts. " * 6)):
        shop.fill(f"<p class=offer>{offer}</p>")
        shop.crawl(day)
    (warning,) = shop.summary.warnings
    assert "12 of 13 pages changed" in warning
    ignore = shlex.split(warning.partition("--content-ignore")[2])
    assert june(17) not in shop.crawl(17, content_ignore=ignore).values()
    shop.fill("<p class=offer>Pot {} is sold.</p>")
    shop.pages["/3"] = shop.pages["/3"].replace("Thrown by hand", "Cast in a mould")
    dates = shop.crawl(18, content_ignore=ignore)
    assert [path for path in dates if dates[path] == june(18)] == ["/3"]


def test_a_new_theme_moves_nothing_though_some_pages_fail_that_day(shop):
    def in_theme(theme, latest):
        links = "".join(f"<li><a href=/{number}>All about pot number {number}</a>" for number in latest)
        menu = "".join(f"<a href={path}>{path}</a>" for path in PATHS)
        mains = {path: f"<h1>Pot {path}</h1><p>Pot {path} was thrown by hand.</p>" for path in PATHS}
        mains["/"] = "<h1>Welcome</h1><p>We make pots.</p>"
        return {path: f"<nav>{menu}</nav>" + theme.format(main, links) for path, main in mains.items()}

    shop.pages = in_theme("<main>{}</main><aside><ul>{}</ul></aside>", (1, 2, 3))
    shop.crawl(15)
    shop.pages = in_theme("<div class=wide>{}</div><div class=narrow><ul>{}</ul></div>", (4, 5, 6))
    shop.headers = {path: {"cf-mitigated": ["challenge"]} for path in PATHS[:3]}
    assert shop.crawl(16) == {}


def test_a_sale_brings_no_advice_to_ignore_anything(shop):
    for day, price, note in ((15, "£20.00", "Glazed in blue."), (16, "£16.00", "Glazed in green.")):
        shop.fill(f"<p class=price>{price}</p>")
        shop.pages["/3"] = shop.pages["/3"].replace("<p class=price>", f"<p class=note>{note}<p class=price>")
        dates = shop.crawl(day)
    assert list(dates.values()) == [june(16)] * 12
    assert not shop.summary.warnings


def test_an_ignore_that_stops_matching_is_named_and_moves_nothing(shop):
    shop.fill("<p class=wind>West {}</p>")
    shop.crawl(15, content_ignore=[".wind", ".tide"])
    shop.fill("<p class=weather>East {}</p>")
    assert shop.crawl(16, content_ignore=[".wind", ".tide"]) == {}
    (warning,) = shop.summary.warnings
    assert "--content-ignore .wind no longer matches" in warning


def test_a_new_rule_blinds_only_its_own_pages(shop):
    shop.fill("<p>In stock</p>", ["/a", "/b"])
    shop.crawl(15)
    shop.fill("<p>Sold out</p>", ["/b"])
    assert shop.crawl(16, rule=[{"match": "/a", "content-selector": "h1"}]) == {"/b": june(16)}


def test_a_shared_edit_may_reach_a_page_late_but_not_once_it_lacked_it_after_a_week(shop):
    for day, paths, line in ((15, PATHS, "Share"), (16, PATHS[2:], "Pass on"), (24, PATHS[1:], "Pass on")):
        shop.fill(f"<p>{line}</p>", paths)
        assert shop.crawl(day) == {}
    shop.fill("<p>Pass on</p>")
    assert shop.crawl(25) == {"/0": june(25)}


def test_a_shared_edit_that_was_seen_under_a_wrong_clock_is_remembered_for_a_week(shop):
    for year in (2025, 2027):
        places = {"state": f"{year}.db", "out": str(year)}
        days = [(15, PATHS, "Share"), (f"{year}-06-16T12:00:00Z", PATHS[2:], "Pass on")]
        for day, paths, line in [*days, *((day, PATHS[1:], "Pass on") for day in (17, 18, 26))]:
            shop.fill(f"<p>{line}</p>", paths)
            shop.headers = {"/1": {"cf-mitigated": ["challenge"]}} if isinstance(day, str) else {}
            assert shop.crawl(day, **places) == {}
        shop.fill("<p>Pass on</p>")
        assert shop.crawl(27, **places) == {"/0": june(27)}


@pytest.mark.parametrize("is_site_wide", [True, False])
def test_with_due_pages_that_were_not_due_tell_whose_edit_it_is(shop, is_site_wide):
    shop.fill("<p>In stock</p>")
    shop.headers = {path: {"last-modified": [YEARS_AGO]} for path in PATHS[3:]}
    shop.crawl(15)
    shop.fill("<p>Sold out</p>", PATHS if is_site_wide else PATHS[:3])
    shop.crawl(16, due=True)
    assert shop.summary.changed == (0 if is_site_wide else 3)
    shop.crawl(17)
    assert shop.summary.changed == 0


def test_a_feeds_new_date_makes_a_page_due_once(shop, tmp_path):
    def visits_with(date, day):
        item = f"<item><link>{shop.origin}/a</link><pubDate>{date}</pubDate></item>"
        (tmp_path / "feed.rss").write_text(f"<rss version='2.0'><channel>{item}</channel></rss>")
        shop.crawl(day, due=True, start=[str(tmp_path / "feed.rss")])
        return shop.requests.count("/a")

    shop.fill("", ["/a"])
    newer = "Tue, 16 Jun 2026 18:00:00 GMT"
    dates = [YEARS_AGO, YEARS_AGO, newer, newer]
    assert [visits_with(date, day) for day, date in enumerate(dates, 15)] == [1, 0, 1, 0]


def test_a_given_date_ranks_below_a_declared_one_and_above_the_header_even_on_the_start_page(shop, tmp_path):
    shop.pages["/a"] = "<meta property=article:modified_time content=2024-01-01><p>Ash"
    shop.pages["/b"] = "<p>Oak"
    shop.headers = {path: {"last-modified": [YEARS_AGO]} for path in ("/", "/a", "/b")}
    given = {"/": "2025-03-01", "/a": "2025-03-01", "/b": "2036-01-01"}
    entries = (url(shop.origin + path, f"<lastmod>{date}</lastmod>") for path, date in given.items())
    (tmp_path / "cms.xml").write_text(urlset(*entries))
    dates = shop.crawl(15, start=[str(tmp_path / "cms.xml")])
    assert [dates[path][:4] for path in given] == ["2025", "2024", "2020"]


def declare(shop, line, dates):
    for path, date in zip(PATHS, dates, strict=False):
        head = f"<meta property=article:modified_time content={date}>"
        shop.pages[path] = f"{head}<main><h1>Pot {path}</h1><p>{line}</p></main>"


def test_a_declared_date_that_once_moved_idly_makes_no_template_edit_count(shop):
    for day, line in ((15, "Share"), (16, "Share"), (17, "Pass it on")):
        declare(shop, line, (f"2026-06-{day}T{hour:02}:00:00Z" for hour in count()))
        shop.crawl(day)
        assert shop.summary.changed == 0


def test_a_declared_build_time_is_not_published_and_makes_no_template_edit_count(shop):
    declare(shop, "Share", (f"2026-06-15T03:00:{second:02}Z" for second in count()))
    before = shop.crawl(15)
    assert before == {}
    assert "The declared date of 12 pages is about 2026-06-15T03:00:" in shop.summary.warnings[0]
    declare(shop, "Pass it on", (f"2026-06-16T03:00:{second:02}Z" for second in count()))
    assert shop.crawl(16) == before
    assert shop.crawl(17, state="lost.db") == before


@pytest.mark.parametrize(("day", "lastmod"), [(23, None), (24, june(24))])
def test_a_page_that_was_replaced_whole_gets_its_date_back_for_a_week(shop, day, lastmod):
    for now, text in ((15, "Good oars."), (16, "Error 1."), (17, "Error 2."), (day, "Good oars.")):
        shop.pages["/a"] = f"<title>Oars</title><main>{text}</main>"
        dates = shop.crawl(now)
    assert dates.get("/a") == lastmod


def test_a_rewritten_page_keeps_the_date_of_its_rewriting_through_an_error_page(shop):
    for day, text in enumerate(["Good oars.", "Fine sculls.", "Error.", "Fine sculls."], 15):
        shop.pages["/a"] = f"<title>Oars</title><main>{text}</main>"
        dates = shop.crawl(day)
    assert dates == {"/a": june(16)}


def test_a_page_that_was_gone_is_compared_with_what_it_was(shop):
    shop.fill("<p>In stock</p>")
    shop.crawl(15)
    del shop.pages["/0"], shop.pages["/1"]
    shop.crawl(16)
    shop.fill("<p>In stock</p>", ["/0"])
    shop.fill("<p>Sold out</p>", ["/1"])
    assert shop.crawl(17) == {"/1": june(17)}


def test_a_wrong_clock_in_either_direction_publishes_no_future_and_loses_no_date(shop):
    shop.pages["/a"] = "<main>Ash</main>"
    shop.headers["/a"] = {"last-modified": ["Mon, 05 Jan 2026 09:00:00 GMT"]}
    shop.crawl(15)
    assert shop.crawl(datetime(2020, 1, 1, tzinfo=UTC)) == {"/a": "2020-01-01T00:00:00Z"}
    assert shop.crawl(16) == {"/a": "2026-01-05T09:00:00Z"}
    shop.pages["/a"] = "<main>Oak</main>"
    shop.crawl(datetime(2036, 1, 1, tzinfo=UTC))
    assert [shop.crawl(day) for day in (17, 18)] == [{"/a": june(17)}] * 2


def test_an_index_keeps_no_date_that_a_wrong_clock_left(shop):
    shop.fill("")
    shop.crawl(15, max_urls_per_file=5)
    shop.fill("", ["/new"])
    assert "2036" in str(shop.crawl(datetime(2036, 1, 1, tzinfo=UTC), max_urls_per_file=5))
    assert "2036" not in str(shop.crawl(17, max_urls_per_file=5))


@pytest.mark.parametrize("lost", [{"state": "new.db"}, {"out": "new"}])
def test_dates_survive_a_move_to_https_and_www(shop, lost):
    shop.origin = "http://shop.localhost"
    for day, text in ((15, "Ash"), (16, "Oak")):
        shop.pages["/a"] = f"<main>{text}</main>"
        shop.crawl(day)
    shop.origin = "https://www.shop.localhost"
    assert shop.crawl(17, **lost) == {"/a": june(16)}


def test_the_deploy_that_moves_a_site_dates_only_the_pages_that_changed(shop):
    shop.origin = "http://shop.localhost"
    shop.fill("<p>In stock</p>", ["/a", "/b"])
    shop.headers = {path: {"last-modified": [YEARS_AGO]} for path in shop.pages}
    shop.crawl(15)
    shop.origin = "https://shop.localhost"
    shop.fill("<p>Sold out</p>", ["/b"])
    shop.headers = {path: {"last-modified": ["Tue, 16 Jun 2026 08:00:00 GMT"]} for path in shop.pages}
    assert shop.crawl(16) == {"/a": "2020-01-06T09:00:00Z", "/b": "2026-06-16T08:00:00Z"}


@pytest.mark.parametrize("format", [1, 2])
def test_the_upgrade_of_a_state_moves_no_date_and_the_next_edit_is_seen(shop, format):
    shutil.copy(FIXTURES / f"state-format-{format}.db", shop.folder / "state.db")
    shop.pages = {f"/{file.name}": file.read_text() for file in (FIXTURES / "site").iterdir()}
    shop.pages["/"] = shop.pages.pop("/index.html")
    assert shop.crawl(15)["/a.html"] == "2026-06-02T00:00:00Z"
    assert (shop.summary.added, shop.summary.changed) == (0, 0)
    shop.pages["/a.html"] = shop.pages["/a.html"].replace("Other words", "Quite new words")
    assert shop.crawl(16)["/a.html"] == june(16)


def test_history_quotes_each_change_and_explain_shows_what_counts(site, crawl, run):
    teaser = "<p><a href=/ropes>All about our ropes</a></p>"
    page = "<h1>Oars</h1><p>{}</p><p>3 days ago</p>" + teaser + "<p>Ash, and oiled by hand.</p><h2>Wind</h2>"
    site.page("/", links=["/oars"])
    site.page("/ropes")
    for day, price in ((15, "£15"), (16, "£19")):
        site.page("/oars", main=page.format(price))
        crawl(site, now=june(day))
    common = f"{site.url}oars", "--state", "state.db"
    assert "“£15” → “£19”" in run("history", *common).stdout
    newest = json.loads(run("history", *common, "--json").stdout.splitlines()[0])
    assert newest["changed_words"] == {f"{site.url}oars": "“£15” → “£19”"}
    shown = run("explain", *common, "--content", "--content-ignore", "h2").stdout
    for line in (
        r"counts +£19",
        r"counter +3 days ago",
        r"teaser +All about our ropes",
        r"ignored +<h2> Wind",
    ):
        assert re.search(line, shown), shown


def test_an_audit_finds_a_stale_date_by_the_pages_own_words_and_churn_despite_its_teasers(site, run):
    def audit(day, price, other):
        dates = {"/oars": "2026-06-01", "/ropes": f"2026-06-{day}"}
        entries = (url(site.origin + path, f"<lastmod>{date}</lastmod>") for path, date in dates.items())
        site.page("/sitemap.xml", type="application/xml", body=urlset(*entries))
        site.page("/oars", main=f"<h1>Oars</h1><p>{price}</p>")
        teaser = f"<h2>Related</h2><a href={other}>See {other}</a>"
        site.page("/ropes", main=f"<h1>Ropes</h1><p>They are all laid by hand.</p>{teaser}")
        flags = (
            "--state",
            "state.db",
            "--format",
            "json",
            "--now",
            june(day),
            "--sitemap",
            f"{site.url}sitemap.xml",
        )
        findings = json.loads(run("audit", site.url, *flags, exit=None).stdout)["findings"]
        return {each["code"]: each for each in findings if each["code"].startswith("lastmod")}

    site.page("/", links=["/oars", "/ropes"])
    assert audit(15, "£15", "/") == {}
    found = audit(17, "£19", "/oars")
    assert found["lastmod-churn"]["url"] == f"{site.url}ropes"
    assert "“£15” → “£19”" in found["lastmod-stale"]["message"]
