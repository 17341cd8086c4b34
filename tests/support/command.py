"""Running the installed command as a user does."""

import os
import subprocess
import sys
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("sitemapcrawler"))
NOW = "2026-06-15T12:00:00Z"


class Command:
    """Runs in a folder of its own, which also holds the default state."""

    def __init__(self, folder):
        self.folder = folder
        self._started = []

    def start(self, *args, env=None, **popen):
        """The running process, in a process group of its own."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [COMMAND, *map(str, args)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            text=True,
            start_new_session=True,
            **(pipes | popen),
        )
        self._started.append(process)
        return process

    def __call__(self, *args, exit=0, stdin="", timeout=120, **popen):
        """The finished process. It must exit with ``exit`` (any, if None) and print no traceback."""
        process = self.start(*args, **popen)
        stdout, stderr = process.communicate(stdin, timeout)
        assert "Traceback" not in (stderr or ""), stderr
        assert exit in (None, process.returncode), f"exit {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def close(self):
        for process in self._started:
            with process:
                if process.poll() is None:
                    os.killpg(process.pid, 9)
