from datetime import UTC, datetime, timedelta

import pytest

from sitemapcrawler.judge import lastmod, revisits
from sitemapcrawler.judge.values import ValueRules, archive_of
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.page import Facts
from sitemapcrawler.records.visit import PageState
from sitemapcrawler.scope import Scope

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
SCOPE = Scope.around("https://a.localhost/")
SECOND = timedelta(seconds=1)


def values(facts=None, lastmod=None):
    return ValueRules(SCOPE, Options(), NOW).values(
        "https://a.localhost/x", facts or Facts(), 1, lastmod, False
    )


@pytest.mark.parametrize(("days", "within", "past"), [(3, "hourly", "daily"), (45, "weekly", "monthly")])
def test_the_limits_of_changefreq_are_inclusive(days, within, past):
    limit = NOW - timedelta(days=days)
    assert (values(lastmod=limit).changefreq, values(lastmod=limit - SECOND).changefreq) == (within, past)


@pytest.mark.parametrize(("limit", "within", "past"), [((2026, 5, 15), 0.8, 0.7), ((2024, 6, 15), 0.4, 0.3)])
def test_a_posts_age_is_counted_in_calendar_months(limit, within, past):
    published = datetime(*limit, 12, tzinfo=UTC)
    assert values(Facts(published=published)).priority == within
    assert values(Facts(published=published - SECOND)).priority == past


@pytest.mark.parametrize(
    ("path", "is_archive"),
    [
        ("/2025/", True),
        ("/blog/2025/11/page/2/", True),
        ("/?s=x&paged=2", True),
        ("/2025/13/", False),
        ("/products/1234/", False),
        ("/tag/", False),
        ("/?m=1", False),
        ("/?hashtag=x", False),
    ],
)
def test_what_is_an_archive(path, is_archive):
    assert bool(archive_of(f"https://a.localhost{path}", Facts(), SCOPE)) == is_archive


def test_a_build_time_may_straddle_the_minute():
    times = [NOW.timestamp() + seconds for seconds in [-20] * 5 + [40] * 5 + [200] * 3]
    assert lastmod.build_time(times, pages=19) == lastmod.BuildTime(times[0])
    assert lastmod.build_time(times, pages=20) is None


def test_the_wait_for_a_visit_shrinks_with_changes_and_grows_without_them_within_its_bounds():
    def after_visits(changed):
        interval = timedelta(days=2)
        for _ in range(20):
            memory = PageState(visited_at=NOW - interval, interval=interval)
            interval = revisits.next_interval(memory, None, changed, False, Options(), NOW)
        return interval

    assert (after_visits(True), after_visits(False)) == (timedelta(hours=1), timedelta(days=60))
