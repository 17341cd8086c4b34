from sitemapcrawler.crawler.rate_limiter import Pace


def limits_under(latency_at, answers=2_000):
    pace, limits = Pace(16), []
    for number in range(answers):
        pace.answered(latency_at(pace.limit, number))
        limits.append(pace.limit)
    return limits


def test_a_quick_server_gets_the_whole_limit_soon_and_for_good():
    assert set(limits_under(lambda limit, number: 3 if number % 50 == 49 else 0.1)[20:]) == {16}


def test_a_server_whose_latency_grows_with_the_load_is_pressed_less():
    assert max(limits_under(lambda limit, number: 0.1 * max(limit - 3, 1))[200:]) <= 8


def test_pages_that_are_slow_by_nature_regain_the_limit():
    assert limits_under(lambda limit, number: 0.05 if number < 100 else 1)[-1] == 16


def test_one_refusal_halves_the_limit_and_is_forgotten():
    pace = Pace(16)
    for _ in range(20):
        pace.answered(0.1)
    pace.refused(16, is_rate_limit=False)
    assert pace.limit == 8
    for _ in range(100):
        pace.answered(0.1)
    assert pace.limit == 16


def test_a_rate_limit_that_one_at_a_time_still_breaks_brings_a_gap():
    pace = Pace(16)
    for _ in range(5):
        pace.refused(1, is_rate_limit=True)
    assert (pace.limit, pace.gap > 0.1) == (1, True)
