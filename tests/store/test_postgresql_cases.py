"""Cases that between them send every kind of query, played on PostgreSQL."""

from pathlib import Path

import pytest

from tests.cases.player import play

CASES = [
    "bad-days/crawl-leaves-out-a-soft-404",
    "bad-days/holding-page-on-one-section-is-not-remembered",
    "changes/due-follows-the-dates-of-a-given-sitemap",
    "changes/explain-quotes-the-change",
    "changes/new-site-name-and-date-format-move-nothing",
    "crawl/canonical-elsewhere-lists-the-canonical",
    "crawl/collapse-needs-force",
    "crawl/endless-filters-end",
    "crawl/explain-gives-the-reason-and-the-click-path",
    "crawl/failing-page-keeps-its-entry-and-children-for-a-week",
    "crawl/gone-pages-are-removed-at-once",
    "crawl/identical-pages-are-listed-once",
    "crawl/max-depth-counts-the-fewest-clicks",
    "crawl/max-pages-stops-and-publishes",
    "crawl/outage-leaves-the-files-untouched",
    "crawl/pages-gives-every-url-one-outcome",
    "crawl/path-priority-counts-segments-and-orders-the-file",
    "crawl/redirects-list-only-their-targets",
    "crawl/retry-after-is-obeyed",
    "crawl/url-of-2048-characters-is-left-out",
    "recrawl/due-asks-little-and-finds-a-new-post",
    "recrawl/editing-one-article-moves-only-that-one",
    "recrawl/grace-of-a-failing-page-ends",
    "recrawl/history-names-what-each-run-did",
    "recrawl/indexnow-announces-only-what-changed",
    "recrawl/links-behind-a-304-are-still-followed",
    "recrawl/one-page-rewrites-one-part",
    "recrawl/refused-crawl-teaches-nothing",
    "recrawl/unlinked-pages-leave",
    "content/hreflang-leaves-out-bad-targets",
    "safety/sitemap-that-is-replaced-passes-on-its-pages-and-dates",
]


@pytest.mark.parametrize("name", CASES)
def test_case(name, server, schema):
    path = Path(__file__).parents[1] / "cases" / f"{name}.toml"
    assert play(path, server.new_database(), schema) == []
