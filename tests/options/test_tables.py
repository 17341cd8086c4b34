import pytest

from sitemapcrawler.options.config import Source, options_by_hand, read_config

CONFIG = """
max-depth = 9
upload = "s3://all"
heartbeat = "https://monitor.example/"
[[site]]
url = "example.com"
job = "audit"
out = "public"
max-depth = 1
[[site]]
url = "example.org"
out = "public"
mistyped = true
[[site]]
url = "https://staging.example.com/"
public-url = "https://example.com/"
auth = "me:secret"
out = "public"
every = "1d"
upload = "s3://live"
verify = true
max-depth = 2
"""


@pytest.fixture
def by_hand(tmp_path, monkeypatch):
    (tmp_path / "sites.toml").write_text(CONFIG)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    config = read_config(tmp_path / "sites.toml")
    return lambda site, **flags: options_by_hand(site, config, [Source({"out": "../public", **flags})])[0]


@pytest.mark.parametrize("site", ["staging.example.com", "https://staging.example.com/index.html"])
def test_a_crawl_by_hand_takes_the_table_and_a_flag_beats_it(by_hand, site):
    assert (by_hand(site).max_depth, by_hand(site).auth) == (2, "me:secret")
    assert by_hand(site, max_depth=3).max_depth == 3


@pytest.mark.parametrize(
    "site", ["https://example.com/", "http://www.example.com", "http://staging.example.com/"]
)
def test_the_tables_credentials_stay_with_its_own_origin(by_hand, site):
    assert (by_hand(site).max_depth, by_hand(site).auth) == (2, None)


def test_another_site_takes_no_table(by_hand):
    assert by_hand("staging.example.com/docs/").max_depth == 9
    assert by_hand("example.net").max_depth == 9


def test_a_crawl_into_another_folder_takes_the_table_but_does_not_go_live(by_hand):
    live, trial = by_hand("staging.example.com"), by_hand("staging.example.com", out="trial")
    assert (live.upload, live.heartbeat, live.verify) == ("s3://live", "https://monitor.example/", True)
    assert (trial.max_depth, trial.upload, trial.heartbeat, trial.verify) == (2, None, None, False)
    assert by_hand("staging.example.com", out="trial", upload="s3://trial").upload == "s3://trial"
