"""What a ``[[site]]`` table says, for every command that reads one."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from sitemapcrawler import urls
from sitemapcrawler.errors import UsageError
from sitemapcrawler.options.config import TIMING_KEYS, Config, Source, gather
from sitemapcrawler.options.fields import Options
from sitemapcrawler.options.values import web_address
from sitemapcrawler.scope import root_of

ADDRESS_KEYS = ("url", "site")
_JOBS = ("crawl", "audit")
_CREDENTIAL_KEYS = ("auth", "header")
_DELIVERY_KEYS = ("upload", "after-publish", "verify", "indexnow-key", "heartbeat")
_STARTS_WITH_HOST = re.compile(r"localhost(/|$)|[\w-]+[.:][^/]|\[")


def place_of(table: Source) -> str:
    """The table, as messages name it."""
    return table.name("").removeprefix(" in ")


def address_in(table: Source) -> str:
    return str(next((table.values[key] for key in ADDRESS_KEYS if key in table.values), "")).strip()


def is_audit(table: Source) -> bool:
    job = str(table.values.get("job", "crawl")).strip().lower()
    if job not in _JOBS:
        raise UsageError(f'{table.name("job")}: {table.values["job"]!r} should be "crawl" or "audit".')
    return job == "audit"


def table_options(config: Config, table: Source, overrides: Sequence[Source]) -> Options:
    """``overrides`` beat the table, as the table beats the top of the file."""
    not_options = {*ADDRESS_KEYS, *TIMING_KEYS, "job"}
    if is_audit(table):
        not_options.add("sitemap")
    return gather(config.defaults, _without(table, not_options), *overrides)


def placed(address: str, folder: Path, public_url: object) -> str:
    """A table's URL, or its build folder, which starts from the config file wherever the command runs."""
    if "://" in address:
        return address
    path = folder.absolute() / Path(address).expanduser()
    if _STARTS_WITH_HOST.match(address) and not (public_url and path.is_dir()):
        return f"https://{address}"
    return str(path)


def options_by_hand(
    site: str, config: Config, overrides: Sequence[Source], leave_out: Collection[str] = ()
) -> tuple[Options, str | None]:
    """The options of a crawl outside ``schedule``, and a sentence on the table that it takes, if any.

    The two share a state, so without the table's excludes and rules such a crawl would undo them.
    """
    options = gather(config.defaults, *overrides)
    typed = placed(site, Path(), options.public_url)
    tables = [
        table
        for table in config.sites
        if site_names(typed, options.public_url) & site_names(*_address_of(table, config))
        and not is_audit(table)
    ]
    if not tables:
        return options, None

    def writes_out(table: Source) -> bool:
        asked = table_options(config, table, overrides).out
        return asked.resolve() == table_options(config, table, ()).out.resolve()

    def is_same_origin(table: Source) -> bool:
        return _origin(typed) == _origin(_address_of(table, config)[0])

    table = max(tables, key=lambda table: (writes_out(table), is_same_origin(table)))
    said, left_out = f"Using the options of {place_of(table)}.", set(leave_out)
    if not is_same_origin(table):
        # The credentials are for another host: the table may name staging, while the public site is crawled.
        left_out.update(_CREDENTIAL_KEYS)
    if not writes_out(table):
        # A trial in another folder must not go live, nor tell a monitor that the real crawl has run.
        steps = [key for key in _DELIVERY_KEYS if key in table.values or key in config.defaults.values]
        left_out.update(steps)
        config = replace(config, defaults=_without(config.defaults, steps))
        if steps:
            said += f" --out is not its out, so these do not run: {', '.join(steps)}."
    return table_options(config, _without(table, left_out), overrides), said


def _address_of(table: Source, config: Config) -> tuple[str, object]:
    """Where the table's site is read, and its public address if it has one."""
    public_url = table.values.get("public-url", config.defaults.values.get("public-url"))
    return placed(address_in(table), table.folder, public_url), public_url


def site_names(address: str, public_url: object) -> set[str]:
    """A site is known by where it is read and where it is served, whatever the scheme and ``www``."""
    if "://" not in address:
        names = {str(Path(address).resolve())}
    else:
        names = {_twins_root(address)}
    if public_url:
        names.add(_twins_root(str(public_url)))
    return names


def _twins_root(address: str) -> str:
    try:
        return root_of(web_address(address)).partition("://")[2].removeprefix("www.")
    except ValueError:
        return address


def _origin(address: str) -> str | None:
    url = urls.absolute(address)
    return url and urls.origin(url)


def _without(table: Source, keys: Collection[str]) -> Source:
    return replace(table, values={key: value for key, value in table.values.items() if key not in keys})
