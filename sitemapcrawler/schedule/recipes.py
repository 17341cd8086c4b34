"""What ``schedule --print`` prints: ways to have something else call ``schedule --once`` on a timer."""

import getpass
import json
import os
import plistlib
import re
import shlex
import subprocess
import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.metadata import distribution
from itertools import pairwise, takewhile
from pathlib import Path
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from platformdirs import user_log_path, user_state_path

from sitemapcrawler.dates import current_time
from sitemapcrawler.errors import UsageError
from sitemapcrawler.schedule.cadence import Cadence, Cron, Every, OnRequest
from sitemapcrawler.schedule.sites import ScheduledSite
from sitemapcrawler.store.database import is_server
from sitemapcrawler.store.sites import Purpose

SYSTEMS = ("systemd", "cron", "github", "windows", "launchd")

# GitHub allows no gap under five minutes, drops ticks when it is busy, as it is on the hour, and deletes a
# cache that has not been used for a week.
_GITHUB_CACHE_SPAN = timedelta(days=6)
_TWICE_A_WEEK = "17 3 * * 1,4"
_GITHUB_TICKS = {
    timedelta(days=4): _TWICE_A_WEEK,
    timedelta(days=1): "17 3 * * *",
    **{timedelta(hours=hours): f"17 */{hours} * * *" for hours in (12, 8, 6, 4, 3, 2)},
    timedelta(hours=1): "17 * * * *",
    **{timedelta(minutes=minutes): f"2-59/{minutes} * * * *" for minutes in (30, 20, 15, 10, 5)},
}
"""By the longest gap between the ticks."""
_RUNS_SAMPLED = 24
_MONTH = timedelta(days=30)
_YEAR = timedelta(days=366)


@dataclass(frozen=True)
class Call:
    """The ``schedule`` command to repeat."""

    config: Path
    sites: Sequence[ScheduledSite]
    flags: Sequence[str]
    """As ``--name=value``, with no secret among them."""

    def arguments(self, config: Path, *timer_flags: str) -> list[str]:
        return ["sitemapcrawler", "schedule", "--once", *timer_flags, "--config", str(config), *self.flags]


def timer(system: str, call: Call) -> str:
    """The setup for one of ``SYSTEMS``."""
    if system == "github":
        return _github(call)
    cadences = {site.cadence for site in call.sites} - {OnRequest()}
    is_frequent = any(_shortest_gap(cadence) < timedelta(hours=1) for cadence in cadences)
    minutes = 1 if is_frequent else 5
    command = [sys.executable, "-P", "-m", *call.arguments(call.config.absolute())]
    if system == "launchd":
        return _launchd(command, minutes)
    if system == "windows":
        return _windows(command, minutes)
    values = {"command": command, "minutes": minutes, "folder": Path.cwd(), "state_home": user_state_path()}
    if system == "systemd":
        values["user"] = getpass.getuser()
    return _rendered(system, **values)


def _launchd(command: list[str], minutes: int) -> str:
    """An agent, which runs as the user and so finds the same state."""
    log = user_log_path("sitemapcrawler").with_suffix(".log")
    agent = {
        "Label": "sitemapcrawler",
        "ProgramArguments": [_one_line(word) for word in command],
        "WorkingDirectory": _one_line(Path.cwd()),
        "StartInterval": 60 * minutes,
        "RunAtLoad": True,
        "StandardOutPath": str(log),
        "StandardErrorPath": str(log),
    }
    declaration, _, rest = plistlib.dumps(agent, sort_keys=False).decode().partition("\n")
    return f"{declaration}\n{_rendered('launchd')}\n{rest.rstrip()}"


def _windows(command: list[str], minutes: int) -> str:
    """A PowerShell script that registers a task. It is ASCII, so that no code page can spoil a path."""
    # pythonw.exe opens no console window at each tick.
    windowless = Path(command[0]).with_name("pythonw.exe")
    program = windowless if windowless.exists() else command[0]
    log = user_log_path("sitemapcrawler", appauthor=False) / "schedule.log"
    arguments = subprocess.list2cmdline([*command[1:], f"--log={log}"])
    return _rendered(
        "windows", program=program, arguments=arguments, folder=Path.cwd(), minutes=minutes, log=log
    )


def _github(call: Call) -> str:
    config = Path(os.path.abspath(call.config))  # noqa: PTH100 (a link stays the repository's own file)
    root = _repository(config)
    jobs = [site.job for site in call.sites]
    on_servers = {is_server(job.state) for job in jobs}
    if len(on_servers) > 1:
        raise UsageError("For --print github, either every site or none should have a postgresql:// state.")
    # Files that are uploaded need no commit.
    outs = [
        job.options.out.resolve() for job in jobs if job.purpose is Purpose.CRAWL and not job.options.upload
    ]
    extras = {
        "fleet": True in on_servers,
        "notify": any(job.options.notify for job in jobs),
        "render": any(job.options.render for job in jobs),
        "upload": any(job.options.upload for job in jobs),
    }
    crons, early = github_crons({site.cadence for site in call.sites}, is_cached=False in on_servers)
    timer_flags = [f"--early={early // timedelta(minutes=1)}m"] if early else []
    return _rendered(
        "github",
        crons=crons,
        ticks_a_month=max(len(_coming_runs(map(Cron, crons), _MONTH)), 1),
        source=git_source(distribution("sitemapcrawler").read_text("direct_url.json")),
        extras=",".join(name for name, is_needed in extras.items() if is_needed),
        command=call.arguments(config.relative_to(root), *timer_flags),
        renders=any(job.options.render and not job.options.chromium for job in jobs),
        is_cached=False in on_servers,
        needs_history=any(job.options.git for job in jobs),
        has_folders=any(job.folder for job in jobs),
        outs=[out.relative_to(root.resolve()) for out in outs if out.is_relative_to(root.resolve())],
    )


def github_crons(cadences: Collection[Cadence], is_cached: bool) -> tuple[list[str], timedelta]:
    """The fewest ticks that the sites need, and how long before it is due a site with ``every`` may run.

    GitHub's ticks come late by varying minutes, so after a late one such a site is not quite due at the next.
    """
    crons = sorted({_in_utc(cadence) for cadence in cadences if isinstance(cadence, Cron)})
    intervals = [cadence.interval for cadence in cadences if isinstance(cadence, Every)]
    early = timedelta()
    if intervals:
        gap = max((gap for gap in _GITHUB_TICKS if gap <= min(intervals)), default=min(_GITHUB_TICKS))
        crons.append(_GITHUB_TICKS[gap])
        early = gap / 2
    gaps = [later - earlier for earlier, later in pairwise(_coming_runs(map(Cron, crons), 2 * _MONTH))]
    if not crons or (is_cached and max(gaps, default=_MONTH) > _GITHUB_CACHE_SPAN):
        crons.append(_TWICE_A_WEEK)
    return crons, early


def _in_utc(cron: Cron) -> str:
    """A plain line that ticks at each of its runs. Summer time makes that two hours of the day for one."""
    if _shortest_gap(cron) < min(_GITHUB_TICKS):
        return _GITHUB_TICKS[min(_GITHUB_TICKS)]
    runs = [cron.after(current_time()), *_coming_runs([cron], _YEAR)]
    minute = _cron_field({run.minute for run in runs}, 60)
    hour = _cron_field({run.hour for run in runs}, 24)
    days, weekdays = {run.day for run in runs}, {run.isoweekday() % 7 for run in runs}
    # A line that names both would tick on either.
    day, weekday = _cron_field(days, 31), "*"
    if len(weekdays) / 7 <= len(days) / 31:
        day, weekday = "*", _cron_field(weekdays, 7)
    return f"{minute} {hour} {day} * {weekday}"


def _cron_field(values: set[int], possible: int) -> str:
    return "*" if len(values) == possible else ",".join(map(str, sorted(values)))


def _coming_runs(crons: Iterable[Cron], span: timedelta) -> list[datetime]:
    now = current_time()
    end = now + span
    return sorted(run for cron in crons for run in takewhile(lambda run: run <= end, cron.all_after(now)))


def git_source(direct_url: str | None) -> str | None:
    """Where pip got this copy (PEP 610), less any login, if a runner can get it there too."""
    origin = json.loads(direct_url or "{}")
    url, vcs = urlsplit(origin.get("url", "")), origin.get("vcs_info", {})
    if vcs.get("vcs") != "git" or url.scheme not in ("https", "ssh"):
        return None
    host = url.netloc
    if url.scheme == "https":
        host = host.rpartition("@")[2]
    source = f"git+{url.scheme}://{host}{url.path}@{vcs['commit_id']}"
    if "subdirectory" in origin:
        source += f"#subdirectory={origin['subdirectory']}"
    return source


def _repository(config: Path) -> Path:
    for folder in config.parents:
        if (folder / ".git").exists():
            return folder
    if config.is_relative_to(Path.cwd()):
        return Path.cwd()
    return config.parent


def _shortest_gap(cadence: Cadence) -> timedelta:
    runs = [cadence.after(current_time())]
    for _ in range(_RUNS_SAMPLED):
        runs.append(cadence.after(runs[-1]))
    return min(later - earlier for earlier, later in pairwise(runs))


def _rendered(name: str, **values: object) -> str:
    templates = Environment(
        loader=PackageLoader("sitemapcrawler.schedule"),
        undefined=StrictUndefined,
        trim_blocks=True,
        variable_start_string="<<",
        variable_end_string=">>",
    )
    templates.filters.update(
        cron_word=_cron_word,
        powershell_text=_powershell_text,
        unit_path=_unit_path,
        unit_word=_unit_word,
        unit_command=_unit_command,
        workflow_word=_workflow_word,
    )
    return templates.get_template(f"{name}.jinja").render(values)


def _one_line(value: object) -> str:
    if not (text := str(value)).isprintable():
        raise UsageError(f"{text!r} has a control character, which --print cannot quote. Rename it.")
    return text


def _cron_word(value: object) -> str:
    # In a crontab, % ends the command unless a backslash escapes it. Other backslashes are kept
    # apart from the next character by empty quotes, so that they escape nothing.
    return shlex.quote(_one_line(value)).replace("\\", "\\''").replace("%", r"\%")


def _unit_path(value: object) -> str:
    """For settings that take no quotes. systemd would drop a last space, and join lines at a backslash."""
    return re.sub(r"([ \\])$", r"\1/", _one_line(value).replace("%", "%%"))


def _unit_word(value: object) -> str:
    text = _one_line(value).replace("%", "%%")
    if shlex.quote(text) == text:
        return text
    return json.dumps(text, ensure_ascii=False)


def _unit_command(words: Sequence[str]) -> str:
    """Variables are expanded in the arguments, but not in the program's path."""
    return " ".join(map(_unit_word, [words[0], *(word.replace("$", "$$") for word in words[1:])]))


def _workflow_word(value: object) -> str:
    # GitHub evaluates ${{ even inside quotes; the shell joins the two halves again.
    return shlex.quote(_one_line(value)).replace("${{", "$''{{")


def _powershell_text(value: object) -> str:
    """Single quotes expand nothing. Characters beyond ASCII, curly quotes among them, go by number."""
    units = _one_line(value).replace("'", "''").encode("utf-16-le")
    codes = [int.from_bytes(units[start : start + 2], "little") for start in range(0, len(units), 2)]
    text = "".join(chr(code) if code < 128 else f"' + [char]0x{code:04X} + '" for code in codes)
    return f"('{text}')"
