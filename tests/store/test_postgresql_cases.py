"""Cases that between them send every kind of query, played on PostgreSQL."""

from pathlib import Path

import pytest

from tests.cases.player import play

CASES = [
    "crawl/endless-filters-end",
    "crawl/explain-gives-the-reason-and-the-click-path",
    "crawl/identical-pages-are-listed-once",
    "crawl/max-pages-stops-and-publishes",
    "crawl/path-priority-counts-segments-and-orders-the-file",
    "crawl/retry-after-is-obeyed",
    "crawl/url-of-2048-characters-is-left-out",
    "recrawl/due-asks-little-and-finds-a-new-post",
    "recrawl/grace-of-a-failing-page-ends",
    "recrawl/indexnow-announces-only-what-changed",
    "recrawl/links-behind-a-304-are-still-followed",
    "content/hreflang-leaves-out-bad-targets",
]


@pytest.mark.parametrize("name", CASES)
def test_case(name, server):
    assert play(Path(__file__).parents[1] / "cases" / f"{name}.toml", server.new_database()) == []
