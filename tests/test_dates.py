import pytest

from sitemapcrawler.dates import parse_date, w3c


@pytest.mark.parametrize(
    "text",
    [
        "20201123T17:03:00Z",
        "2020-11-23 19:03:00+02:00CET",
        "2020/11/23 12:03:00:250CDT",
        "2020-11-23CET17:03",
        "Mon, 23 Nov 2020 11:03:00 CST",
        "Monday, 23-Nov-20 17:03:00 GMT",
        "Mon Nov 23 17:03:00 2020",
        "Mon Nov 23 2020 19:03:00 GMT+0200 (Eastern European Time)",
        "23.11.2020 18:03 MEZ",
    ],
)
def test_headers_pages_and_people_mean_one_moment(text):
    assert w3c(parse_date(text)) == "2020-11-23T17:03:00Z"


@pytest.mark.parametrize("text", ["03/04/2020", "November 2020", "120", "23 Nov 2020 17:03 IST", ""])
def test_a_date_with_several_meanings_is_not_guessed(text):
    assert parse_date(text) is None
