from datetime import datetime, timedelta

import pytest

from sitemapcrawler.schedule.cadence import Cron, Every, read_cron, read_zone
from sitemapcrawler.schedule.scheduler import LastRun, due_time
from sitemapcrawler.store.leases import Stage


def at(text):
    return datetime.fromisoformat(f"2026-{text}Z")


@pytest.mark.parametrize(
    ("expression", "zone", "start", "runs"),
    [
        # 15 June is a Monday.
        ("0 3 * * 0", "UTC", "06-15T12:00", ["06-21T03:00", "06-28T03:00"]),
        ("0 3 * * 7", "UTC", "06-15T12:00", ["06-21T03:00"]),
        ("0 3 * jul Mon-tue", "UTC", "06-15T12:00", ["07-06T03:00", "07-07T03:00", "07-13T03:00"]),
        ("0 3 17 * fri", "UTC", "06-15T12:00", ["06-17T03:00", "06-19T03:00"]),
        ("@Daily", "america/new york", "06-15T12:00", ["06-16T04:00"]),
        # Berlin skips 02:30 on 29 March, and has it twice on 25 October.
        ("30 2 * * *", "Europe/Berlin", "03-28T12:00", ["03-29T01:00", "03-30T00:30"]),
        ("30 2 * * *", "Europe/Berlin", "10-24T12:00", ["10-25T00:30", "10-26T01:30"]),
        ("30 2 * * *", "Europe/Berlin", "10-25T01:10", ["10-26T01:30"]),
        ("0 * * * *", "Europe/Berlin", "10-24T23:30", ["10-25T00:00", "10-25T01:00", "10-25T02:00"]),
    ],
)
def test_cron_means_what_it_means_in_a_crontab(expression, zone, start, runs):
    cron = Cron(read_cron(expression), read_zone(zone))
    assert [cron.after(at(moment)) for moment in [start, *runs[:-1]]] == list(map(at, runs))


@pytest.mark.parametrize(
    ("began", "stage", "due"),
    [
        ("06-15T09:00", None, "06-15T15:00"),
        ("06-15T09:00", Stage.QUEUED, "06-15T15:00"),
        ("06-15T09:00", Stage.INTERRUPTED, "06-15T12:00"),
        ("06-15T12:10", None, "06-15T18:10"),
        ("12-31T00:00", None, "06-15T12:00"),
    ],
)
def test_the_last_run_sets_the_next_unless_it_was_cut_short_or_its_clock_was_wrong(began, stage, due):
    assert due_time(Every(timedelta(hours=6)), LastRun(1, at(began), stage), at("06-15T12:00")) == at(due)
