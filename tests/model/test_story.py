import pytest

from tests.model.story import Story


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_living_site_is_listed_and_dated_as_it_is_through_good_days_and_bad(tmp_path, site, seed):
    counts = Story(seed, tmp_path, site).play(days=6)
    assert counts["bad days"] > 0
    assert counts["edited pages"] > 0
