"""Alerts for the failures that leave no run in the state: a full disk, a lost database, a broken config.

A timer meets such a failure again at every tick, so the last alert is remembered. It is kept in a file
of its own, since the state may be what broke.
"""

import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

from platformdirs import user_state_path

from sitemapcrawler.dates import current_time
from sitemapcrawler.delivery.alerts import post_alert
from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.options.config import DEFAULT_CONFIG, MAX_CONFIG_BYTES, Source, environment, gather
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.published import digest
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.text import printable, without_passwords

REPEAT_AFTER = timedelta(hours=6)

_RECIPIENT_LINE = re.compile(r"(?im)^[ \t]*(?:webhook|notify)[ \t]*=[ \t]*(?:\[[^\[\]]*+\]|.*)")


class AlertedError(RefusedError):
    """A run failed, and has already posted its own alert."""


class Alert:
    """That about one site's job, or about the config file."""

    def __init__(self, subject: str, options: Options, job: str = "") -> None:
        self._subject, self._options = subject, options
        name = digest(f"{subject} {job} {options.webhook} {options.notify}".encode(errors="replace"))
        self._last_post = user_state_path("sitemapcrawler") / "alerts" / name

    def post(self, message: str, log: Callable[[str], None]) -> None:
        """Post the failure, unless that was done a short while ago."""
        options = self._options
        if not (options.webhook or options.notify):
            return
        now = options.now or current_time()
        # Counts and times in a message change while its cause stays.
        cause = digest(re.sub(r"\d+", "", message).encode(errors="replace"))
        with suppress(OSError, ValueError):
            last_cause, posted_at = self._last_post.read_text(encoding="ascii").split()
            if last_cause == cause and abs(now.timestamp() - float(posted_at)) < REPEAT_AFTER.total_seconds():
                return
        summary = Summary(self._subject, Status.FAILED, now, printable(without_passwords(message)))
        if warning := post_alert(summary, options):
            log(f"Warning: {warning}")
            return
        with suppress(OSError):
            self._last_post.parent.mkdir(parents=True, exist_ok=True)
            self._last_post.write_text(f"{cause} {now.timestamp()}", encoding="ascii")

    def clear(self) -> None:
        """The failure is over, so the next one is posted even if it is the same."""
        with suppress(OSError):
            self._last_post.unlink()


def config_alerts(flags: Mapping[str, Any]) -> list[Alert]:
    """One for each recipient of a broken config file. It is read line by line, since it may not parse."""
    config = (flags["config"] or DEFAULT_CONFIG).absolute()
    given = {key: flags[key] or environment().values.get(key) for key in ("webhook", "notify")}
    values = [(key, value) for key, value in given.items() if value]
    with suppress(OSError), config.open(encoding="utf-8-sig", errors="replace") as file:
        for line in _RECIPIENT_LINE.findall(file.read(MAX_CONFIG_BYTES)):
            with suppress(tomllib.TOMLDecodeError):
                values += [(key, value) for key, value in tomllib.loads(line).items() if not given.get(key)]
    found = {}
    for key, value in values:
        with suppress(UsageError):
            options = gather(Source({key: value}))
            found[options.webhook, options.notify] = Alert(str(config), options)
    return list(found.values())
