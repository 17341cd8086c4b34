"""This process and its children: streams, signals, event loops, endings, cores and memory."""

import errno
import io
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

from sitemapcrawler.system import IS_MACOS, IS_WINDOWS

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM]
if sys.platform == "win32":
    STOP_SIGNALS.append(signal.SIGBREAK)


MAX_NAMES_A_VARIABLE = 80 if IS_WINDOWS else 1_000
"""A line of cmd.exe holds 8,191 characters. Linux starts no program that has a variable of over 128 KiB."""

_PR_SET_PDEATHSIG = 1
_JOB_OBJECT_EXTENDED_LIMITS = 9
_JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK = 0x1000
_JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000


def prepare_process() -> None:
    """Make redirected output the same bytes everywhere, and let every library verify certificates."""
    if IS_WINDOWS:
        for name in ("stdout", "stderr"):
            stream = getattr(sys, name)
            if stream is None:  # As under pythonw.exe.
                setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
            elif isinstance(stream, io.TextIOWrapper) and not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if IS_MACOS:
        import ssl

        import certifi

        # The Python of python.org comes with no authorities, and does not read the keychain.
        if ssl.get_default_verify_paths().cafile is None:
            os.environ.setdefault("SSL_CERT_FILE", certifi.where())


def is_broken_pipe(error: OSError) -> bool:
    if IS_WINDOWS and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


def socket_event_loop() -> "AbstractEventLoop":
    """A loop that can watch the sockets of libcurl and Twisted. On Windows it cannot start a program."""
    if sys.platform == "win32":
        import asyncio

        return asyncio.SelectorEventLoop()
    import uvloop

    return uvloop.new_event_loop()


def subprocess_event_loop() -> "AbstractEventLoop":
    """A loop that can start a program and talk to it, as Playwright does."""
    import asyncio

    if sys.platform == "win32":
        return asyncio.ProactorEventLoop()
    return asyncio.SelectorEventLoop()


def end_with_parent() -> None:
    """For a child whose parent keeps its standard input open, and holds it in ``tied_to_this_process``.

    A thread cannot act while C code holds the interpreter's lock, so the kernel does it wherever it can.
    """
    if sys.platform == "win32":
        return
    if sys.platform == "linux":
        import ctypes

        # It is sent when the thread that started this process ends.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))

    def exit_at_end_of_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    Thread(target=exit_at_end_of_input, daemon=True).start()


@contextmanager
def tied_to_this_process(child: subprocess.Popen[bytes]) -> Iterator[None]:
    """Windows kills the processes of a job object when the last handle to it is closed."""
    if sys.platform != "win32":
        yield
        return
    import ctypes
    from ctypes.wintypes import DWORD, HANDLE

    kernel = ctypes.WinDLL("kernel32")
    kernel.CreateJobObjectW.restype = HANDLE
    job = HANDLE(kernel.CreateJobObjectW(None, None))
    # JOBOBJECT_EXTENDED_LIMIT_INFORMATION of 64-bit Windows, all zero but for its LimitFlags.
    limits = (DWORD * 36)()
    # What the child starts breaks away from the job, so that a browser can close in good order.
    limits[4] = _JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | _JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK
    kernel.SetInformationJobObject(job, _JOB_OBJECT_EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
    kernel.AssignProcessToJobObject(job, HANDLE(child._handle))  # type: ignore[attr-defined, unused-ignore]
    try:
        yield
    finally:
        kernel.CloseHandle(job)


def start_in_shell(command: str, **popen: Any) -> subprocess.Popen[bytes]:
    """Run by ``sh`` or ``cmd.exe``, in such a way that ``kill_tree`` reaches whatever it starts."""
    if not IS_WINDOWS:
        popen["process_group"] = 0
    return subprocess.Popen(command, shell=True, **popen)


def kill_tree(shell: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        return
    import psutil

    with suppress(psutil.Error):
        root = psutil.Process(shell.pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


def usable_cores(root: Path = Path("/")) -> float:
    """The least that the CPU affinity and the quota of any control group allow."""
    cores = [float(os.cpu_count() or 1)]
    if sys.platform == "linux":
        cores.append(len(os.sched_getaffinity(0)))
    for group in _control_groups(root, "cpu"):
        numbers = _numbers_in(group / "cpu.max")
        if not numbers:
            numbers = _numbers_in(group / "cpu.cfs_quota_us") + _numbers_in(group / "cpu.cfs_period_us")
        # With no quota, only the period is a number.
        if len(numbers) == 2:
            cores.append(numbers[0] / numbers[1])
    return min(cores)


def usable_memory(root: Path = Path("/")) -> int:
    """In bytes: the machine's, or the limit of a control group if that is less."""
    import psutil

    limits: list[int] = [psutil.virtual_memory().total]
    for group in _control_groups(root, "memory"):
        limits += _numbers_in(group / "memory.max") + _numbers_in(group / "memory.limit_in_bytes")
    return min(limits)


def cpu_seconds(pid: int) -> float:
    """What the process has used so far, or 0 if it cannot be asked."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        family = [process]
        if sys.platform == "win32":
            # There, the python.exe of a virtual environment only starts the real one.
            family += process.children()
        return float(sum(sum(member.cpu_times()[:2]) for member in family))
    return 0


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those above it, in both versions of Linux's cgroups."""
    for line in _text_of(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            for each in (group, *group.parents):
                yield root / "sys/fs/cgroup" / controllers / each


def _numbers_in(file: Path) -> list[int]:
    return [int(word) for word in _text_of(file).split() if word.isdigit()]


def _text_of(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
