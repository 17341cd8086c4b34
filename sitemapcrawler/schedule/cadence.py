"""When a site runs: ``every = "6h"``, ``cron = "0 3 * * *"`` in a time zone, or ``every = "never"``."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import TypeAdapter, ValidationError

from sitemapcrawler.dates import current_time, utc
from sitemapcrawler.options.values import Duration

MAX_INTERVAL = timedelta(days=366)
NEVER = datetime.max.replace(tzinfo=UTC)

_CRON_FIELDS = 5
_CRON_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_DURATION = TypeAdapter[timedelta](Duration)


@dataclass(frozen=True)
class Every:
    """From the start of one run to the start of the next."""

    interval: timedelta

    def after(self, moment: datetime) -> datetime:
        return utc(moment + self.interval)


@dataclass(frozen=True)
class Cron:
    expression: str
    zone: tzinfo = UTC

    def after(self, moment: datetime) -> datetime:
        return next(self.all_after(moment))

    def all_after(self, moment: datetime) -> Iterator[datetime]:
        times = map(utc, CronSim(self.expression, moment.astimezone(self.zone)))
        # From the second pass through an hour that the clocks repeat, cronsim gives times of the first.
        return (time for time in times if time > moment)


@dataclass(frozen=True)
class OnRequest:
    """It runs only when somebody asks."""

    def after(self, moment: datetime) -> datetime:
        return NEVER


Cadence = Every | Cron | OnRequest


def read_every(value: object) -> Every | OnRequest:
    if str(value).strip().lower() == "never":
        return OnRequest()
    return Every(read_interval(value))


def read_interval(value: object) -> timedelta:
    try:
        interval = _DURATION.validate_python(value)
    except ValidationError:
        raise ValueError('should be a length of time, a second or more, such as "6h" or "2d"') from None
    if interval > MAX_INTERVAL:
        raise ValueError(f"should be at most {MAX_INTERVAL.days} days")
    return interval


def read_cron(value: object) -> str:
    expression = _CRON_NICKNAMES.get(str(value).strip().lower(), str(value))
    if len(expression.split()) != _CRON_FIELDS:
        raise ValueError('should have five fields (minute, hour, day, month, weekday), as in "0 3 * * *"')
    try:
        Cron(expression).after(current_time())
    except CronSimError as error:
        raise ValueError(f"has a {str(error).lower()}") from None
    except StopIteration:
        raise ValueError("names a day that never comes") from None
    return expression


def read_zone(value: object) -> tzinfo:
    zones = _zone_names()
    typed = str(value).strip().lower().replace(" ", "_")
    if typed in zones:
        return ZoneInfo(zones[typed])
    in_city = [name for name in zones if name.endswith(f"/{typed}")]
    similar = in_city or get_close_matches(typed, zones, 1) or ["europe/berlin"]
    example = zones[similar[0]]
    raise ValueError(f'should be the name of a time zone, such as "{example}"')


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones())}
