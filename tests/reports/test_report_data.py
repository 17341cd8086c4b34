from datetime import UTC, datetime

import pytest

from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.tables import UrlRow
from sitemapcrawler.reports.html import inventory
from sitemapcrawler.reports.html.document import decoded
from sitemapcrawler.reports.html.inventory import audited_items


@pytest.mark.parametrize(
    ("written", "readable"),
    [
        ("https://example.com/caf%C3%A9%20menu", "https://example.com/café menu"),
        ("List https://xn--bcher-kva.example/%E6%9C%AC instead.", "List https://bücher.example/本 instead."),
        ("It leads to /caf%C3%A9%20menu now.", "It leads to /café%20menu now."),
        ("/a%2Fb?q=%26%25", "/a%2Fb?q=%26%25"),
        ("/latin-1/caf%E9", "/latin-1/caf%E9"),
        ("/%E2%80%AEfdp.exe%0A", "/%E2%80%AEfdp.exe%0A"),
        ("https://xn--0.example/ is 100% wrong", "https://xn--0.example/ is 100% wrong"),
    ],
)
def test_an_address_is_decoded_unless_that_would_hide_or_change_something(written, readable):
    assert decoded(written) == readable


def test_past_the_limit_every_url_is_counted_and_those_with_findings_are_kept(monkeypatch):
    monkeypatch.setattr(inventory, "MAX_URLS", 3)
    rows = [UrlRow(f"https://example.com/{number}", "part", outcome=Outcome.LISTED) for number in range(5)]
    rows.append(UrlRow("https://example.com/last", outcome=Outcome.LISTED, findings="page-missing"))
    counted = inventory.Inventory(audited_items(iter(rows), datetime.now(UTC)))
    assert (counted.total, counted.listed, counted.omitted) == (6, 5, 3)
    assert {item.row.url.rpartition("/")[2] for item in counted.items} == {"0", "1", "last"}
