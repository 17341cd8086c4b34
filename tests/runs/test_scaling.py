"""When a crawl with no --workers adds a process."""

import os
from pathlib import Path

import pytest

from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs import supervise
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.processes import WorkerProcesses
from sitemapcrawler.runs.supervise import CpuSample, is_short_of_cpu, max_processes, run_job
from sitemapcrawler.store.runs import Progress
from sitemapcrawler.system import processes
from tests.support.crawls import listed_in

GIB = 2**30


def sample(time, done, queued, **cpu_seconds):
    return CpuSample(time, Progress(done, queued, done, 0, time), cpu_seconds)


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        (sample(1, 500, 5_000, a=0.95, b=0.9), True),
        (sample(1, 500, 900, a=0.95, b=0.9), False),
        (sample(1, 160, 5_000, a=0.3, b=0.3), False),
        (sample(1, 500, 5_000, a=0.95, b=0.4), False),
        (sample(1, 0, 5_000, a=1, b=1), False),
        (sample(1, 500, 5_000, a=1, c=1), False),
    ],
    ids=["busy", "nearly done", "slow site", "one waits", "no progress", "one was replaced"],
)
def test_a_crawl_is_short_of_cpu_only_if_every_process_is_busy_and_much_is_left(now, expected):
    assert is_short_of_cpu(sample(0, 0, 5_000, a=0, b=0), now) is expected


@pytest.mark.parametrize(
    ("cores", "memory", "concurrency", "expected"),
    [(4, 16 * GIB, 16, 4), (64, 64 * GIB, 256, 8), (0.25, GIB, 16, 1), (64, GIB // 2, 16, 1), (8, GIB, 1, 1)],
)
def test_cores_memory_and_concurrency_limit_the_processes(cores, memory, concurrency, expected):
    assert max_processes(Options(concurrency=concurrency), cores, memory) == expected


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/work.slice/job\n",
            "sys/fs/cgroup/work.slice/job/cpu.max": "max 100000\n",
            "sys/fs/cgroup/work.slice/job/memory.max": "1000000\n",
            "sys/fs/cgroup/work.slice/cpu.max": "50000 100000\n",
            "sys/fs/cgroup/work.slice/memory.max": "max\n",
        },
        {
            "proc/self/cgroup": "3:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n1:name=systemd:/\n",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "50000\n",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            "sys/fs/cgroup/cpu,cpuacct/docker/cpu.cfs_quota_us": "-1\n",
            "sys/fs/cgroup/cpu,cpuacct/docker/cpu.cfs_period_us": "100000\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000000\n",
        },
    ],
    ids=["v2", "v1"],
)
def test_the_limits_of_a_control_group_and_of_those_above_it_hold(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (processes.usable_cores(tmp_path), processes.usable_memory(tmp_path)) == (0.5, 1_000_000)


def test_cpu_affinity_limits_the_cores(tmp_path):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert processes.usable_cores(tmp_path) == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.slow
@pytest.mark.parametrize(("workers", "processes"), [(None, 2), (1, 1)])
def test_a_busy_crawl_takes_a_second_core_unless_workers_is_given(
    site, tmp_path, monkeypatch, workers, processes
):
    # Any use of the CPU counts as busy, so that the load of the machine does not matter.
    for name, value in {"MIN_BUSY_SHARE": 1e-6, "MIN_SECONDS_LEFT": 0, "MIN_QUEUED": 1}.items():
        monkeypatch.setattr(supervise, name, value)
    monkeypatch.setattr(supervise, "usable_cores", lambda: 2)
    site.page("/", links=[f"/{number}" for number in range(100)])
    for number in range(100):
        site.page(f"/{number}", delay=0.1)
    options = Options(workers=workers, concurrency=4, out=Path(tmp_path, "out"), state=f"{tmp_path}/state.db")
    started, counts = WorkerProcesses(options), set()
    run_job(Job.of(site.url, options), lambda _: counts.add(len(started.processes)), workers=started)
    assert (max(counts), len(listed_in(options.out))) == (processes, 101)
