"""Alerts for the failures that leave no run in the state: a full disk, a lost database, a broken config.

A timer meets such a failure again at every tick, so the last alert is remembered. It is kept in a file
of its own, since the state may be what broke.
"""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from platformdirs import user_state_path

from sitemapcrawler.dates import current_time
from sitemapcrawler.delivery.alerts import post_alert
from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.options.config import MAX_CONFIG_BYTES, Source, gather
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.published import digest
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.text import printable, without_passwords

REPEAT_AFTER = timedelta(hours=6)

RECIPIENT_KEYS = ("webhook", "notify")

_RECIPIENT_LINE = re.compile(r"(?im)^[ \t]*(?:webhook|notify)[ \t]*=[ \t]*(?:\[[^\[\]]*+\]|.*)")


class AlertedError(RefusedError):
    """A run failed, and has already posted its own alert."""


def alert(subject: str, message: str, options: Options, job: str = "") -> str | None:
    """Post the failure, unless that was done a short while ago. Gives a warning if it cannot."""
    if not (options.webhook or options.notify):
        return None
    now = options.now or current_time()
    # Counts and times in a message change while its cause stays.
    cause = digest(re.sub(r"\d+", "", message).encode(errors="replace"))
    last_alert = _last_alert_file(subject, job, options)
    with suppress(OSError, ValueError):
        last_cause, posted_at = last_alert.read_text(encoding="ascii").split()
        if last_cause == cause and abs(now.timestamp() - float(posted_at)) < REPEAT_AFTER.total_seconds():
            return None
    summary = Summary(subject, Status.FAILED, now, printable(without_passwords(message)))
    warning = post_alert(summary, options)
    if warning is None:
        with suppress(OSError):
            last_alert.parent.mkdir(parents=True, exist_ok=True)
            last_alert.write_text(f"{cause} {now.timestamp()}", encoding="ascii")
    return warning


def clear_alert(subject: str, options: Options, job: str = "") -> None:
    """The failure is over, so the next one is posted even if it is the same."""
    with suppress(OSError):
        _last_alert_file(subject, job, options).unlink()


def recipients_of(config: Path, given: Mapping[str, object]) -> list[Options]:
    """Whom to alert about a broken config file. It is read line by line, since it may not parse."""
    values = list(given.items())
    with suppress(OSError), config.open(encoding="utf-8-sig", errors="replace") as file:
        for line in _RECIPIENT_LINE.findall(file.read(MAX_CONFIG_BYTES)):
            with suppress(tomllib.TOMLDecodeError):
                values += [(key, value) for key, value in tomllib.loads(line).items() if key not in given]
    found = {}
    for key, value in values:
        with suppress(UsageError):
            options = gather(Source({key: value}))
            found[options.webhook, options.notify] = options
    return list(found.values())


def _last_alert_file(subject: str, job: str, options: Options) -> Path:
    name = digest(f"{subject} {job} {options.webhook} {options.notify}".encode(errors="replace"))
    return user_state_path("sitemapcrawler") / "alerts" / name
