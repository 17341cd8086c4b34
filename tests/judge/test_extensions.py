from datetime import UTC, datetime

import pytest

from sitemapcrawler.records.page import Facts
from sitemapcrawler.runs.entries import mutual_alternates, news_of
from sitemapcrawler.scope import Scope
from sitemapcrawler.sitemap.entry import Alternate

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
SCOPE = Scope.around("https://a.localhost/")
EN, DE = Alternate("en", "https://a.localhost/en"), Alternate("de", "https://a.localhost/de")


@pytest.mark.parametrize(
    ("title", "headline"),
    [
        ("Fares fall – The Post", "Fares fall"),
        ("A year of The Post", "A year of The Post"),
        ("The Post", "The Post"),
    ],
)
def test_a_news_title_loses_the_publications_name_at_its_end(title, headline):
    facts = Facts(published=NOW, title=title, language="en")
    assert news_of(EN.href, facts, SCOPE, "The Post", NOW).title == headline


def test_a_page_that_leaves_itself_out_takes_its_code_from_the_return_link():
    assert mutual_alternates(
        DE.href, Facts(alternates=(EN,)), {EN.href: Facts(alternates=(EN, DE))}, SCOPE
    ) == (DE, EN)
