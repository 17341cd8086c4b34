"""No process outlives the one that started it."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.processes import CrashedError, CrawlerProcess
from tests.support.crawls import wait_until

pytestmark = pytest.mark.slow

# ctypes.PyDLL keeps the interpreter's lock during a call, as a parser in C does.
BUSY_CHILD = """
import ctypes, os
from sitemapcrawler.system.processes import end_with_parent
end_with_parent()
ctypes.PyDLL(None).system(b"echo %d; exec sleep 60" % os.getpid())
"""
PARENT = "import subprocess, sys; subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE).wait()"


def is_running(pid):
    with suppress(OSError):
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    return False


def test_a_child_that_is_busy_in_c_code_dies_with_its_parent():
    command = [sys.executable, "-c", PARENT, sys.executable, "-c", BUSY_CHILD]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as parent:
        try:
            child = int(parent.stdout.readline())
            assert is_running(child)
            parent.kill()
            wait_until(lambda: not is_running(child), 20)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)


def test_a_crawler_that_cannot_reach_its_state_is_worth_replacing(tmp_path):
    state = f"postgresql:///sitemaps?host={tmp_path}"
    process = CrawlerProcess(verbose=False)
    try:
        process.assign(Job.of("http://shop.localhost/", Options(state=state)), 1)
        assert process.has_ended(wait=100)
        error = process.error()
    finally:
        process.stop()
    assert isinstance(error, CrashedError)
    assert str(error).startswith("Cannot reach the state")
