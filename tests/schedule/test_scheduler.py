"""The loop itself, with runs that only leave their mark in the state."""

from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread

from sitemapcrawler.dates import current_time
from sitemapcrawler.errors import RefusedError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs.begin import exclusive_run
from sitemapcrawler.runs.conclude import refuse
from sitemapcrawler.runs.job import Job
from sitemapcrawler.schedule.cadence import Every
from sitemapcrawler.schedule.scheduler import Scheduler, SiteRunner
from sitemapcrawler.schedule.sites import ScheduledSite
from tests.support.crawls import wait_until

DAY = timedelta(days=1)


def daily(name, **options):
    return ScheduledSite(Job.of(f"https://{name}.example/", Options(**options)), Every(DAY), name)


def leave_a_run(site, stop=None):
    job = site.job
    with exclusive_run(job) as run:
        refuse(job, run, "It was down.")
    return "Ran."


@contextmanager
def running(sites, start, jobs, clock=current_time):
    stop, lines = Event(), []
    scheduler = Scheduler(lambda: sites, start, lines.append, jobs, stop)
    thread = Thread(target=scheduler.run_until_stopped, args=(clock,))
    thread.start()
    try:
        yield lines
    finally:
        stop.set()
        thread.join()


def test_a_slow_site_and_a_fault_of_ours_hold_up_no_other_site():
    def start(site, stop):
        if "slow" in site.job.start:
            stop.wait()
        if "faulty" in site.job.start:
            raise KeyError("oops")
        return leave_a_run(site)

    with running([daily("slow"), daily("faulty"), daily("fine")], start, jobs=2) as lines:
        wait_until(lambda: "https://fine.example/ Ran." in lines)
        assert [line for line in lines if "slow" in line] == ["https://slow.example/ Starting."]
    fault = lines.index("https://faulty.example/ Failed: KeyError: 'oops'")
    assert fault < lines.index("https://fine.example/ Starting.")


def test_a_clock_that_jumps_either_way_has_the_state_asked_again():
    now = [current_time()]
    with running([daily("a")], leave_a_run, jobs=1, clock=lambda: now[0]) as lines:
        wait_until(lambda: len(lines) == 3)
        now[0] -= 30 * DAY
        wait_until(lambda: len(lines) == 4)
        now[0] += 60 * DAY
        wait_until(lambda: len(lines) >= 5)
    assert set(lines[3:]) == {lines[2]}


def test_a_failure_that_leaves_no_run_is_tried_again_after_ever_longer_pauses():
    def start(site, stop):
        raise RefusedError("The disk is full.")

    now = current_time()
    runner, pauses = SiteRunner(daily("a", now=now), start, print), []
    for _ in range(9):
        runner.check()
        pauses.append((runner.next_check - now) // timedelta(minutes=1))
    assert pauses == [5, 10, 20, 40, 80, 160, 320, 360, 360]


def test_a_run_in_another_process_is_left_alone_and_a_refused_dry_run_does_not_count():
    lines = []
    with exclusive_run(daily("a", now=current_time() - 2 * DAY).job):
        assert Scheduler(lambda: [daily("a")], leave_a_run, lines.append, 1, Event()).run_once()
    assert "still under way" in lines[0]
    leave_a_run(daily("b", dry_run=True))
    Scheduler(lambda: [daily("b")], leave_a_run, lines.append, 1, Event()).run_once()
    assert "https://b.example/ Ran." in lines


def test_a_timer_that_ticks_a_moment_early_skips_no_run():
    lines = []
    leave_a_run(daily("a", now=current_time() - DAY + timedelta(seconds=25)))
    Scheduler(lambda: [daily("a")], leave_a_run, lines.append, 1, Event()).run_once()
    assert "https://a.example/ Ran." in lines
