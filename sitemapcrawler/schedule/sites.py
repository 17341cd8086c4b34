"""The ``[[site]]`` tables of a config file, all checked before any of them runs."""

import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from sitemapcrawler.audits.report import require_known_codes
from sitemapcrawler.delivery.upload import without_login
from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.options.config import (
    ADDRESS_KEYS,
    DEFAULT_CONFIG,
    TIMING_KEYS,
    Config,
    Source,
    is_audit,
    place_of,
    placed,
    site_names,
    table_options,
)
from sitemapcrawler.options.fields import Options
from sitemapcrawler.reports.crawl_outputs import check_crawl_outputs
from sitemapcrawler.runs.begin import check
from sitemapcrawler.runs.job import Job
from sitemapcrawler.schedule.cadence import Cadence, Cron, read_cron, read_every, read_zone
from sitemapcrawler.scope import Scope
from sitemapcrawler.store.database import Database, is_server
from sitemapcrawler.store.sites import Purpose, Site
from sitemapcrawler.text import did_you_mean

_T = TypeVar("_T")

_CADENCE_KEYS = ("every", "cron")
ZONE_KEYS = tuple(key for key in TIMING_KEYS if key not in _CADENCE_KEYS)
_EXAMPLE = '[[site]]\nurl = "https://example.com/"\nout = "public"\nevery = "6h"'


@dataclass(frozen=True)
class ScheduledSite:
    job: Job
    cadence: Cadence
    place: str
    """Its table, as messages name it."""
    sitemaps: tuple[str, ...] = ()
    """For an audit, those to read in place of the ones that the site names."""
    name: str = ""
    written: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The keys of its own table, and the file's keys for when sites run."""

    @cached_property
    def id(self) -> str:
        """The same for as long as the table names the same job, on the same site, in the same state."""
        return f"{zlib.crc32(ascii(_site_in_state(self.job)).encode()):08x}"


def read_sites(config: Config, overrides: Sequence[Source]) -> list[ScheduledSite]:
    """``overrides`` beat every table, as a table beats the top of the file."""
    sites = [_site(table, config, overrides) for table in config.sites]
    for claim, advice in _CLAIMS:
        _refuse_shared(sites, claim, advice)
    return sites


def require_sites(config: Config) -> None:
    if not config.sites:
        problem = f"There is no {DEFAULT_CONFIG} here, and no --config."
        if config.path:
            problem = f"{config.path} has no [[site]] table."
        raise UsageError(f"{problem} schedule takes its sites from a config file like this:\n\n{_EXAMPLE}")


def tables_of(site: str, sites: Sequence[ScheduledSite]) -> list[ScheduledSite]:
    """Those that crawl or audit the site, which is named as for ``crawl``."""
    names = site_names(placed(site, Path(), None), None)
    found = [
        each
        for each in sites
        if names & site_names(str(each.job.folder or each.job.start), each.job.options.public_url)
    ]
    if not found:
        known = did_you_mean(site, [each.job.start for each in sites])
        raise UsageError(f"No [[site]] table is for {site}, so nothing was run.{known}")
    return found


def check_options(job: Job) -> None:
    """Raise for what is wrong in the config file itself, and so stops the whole schedule."""
    require_known_codes(job.options.skip)
    portable = job.options.but(render=False, html_template=None, upload=None, notify=(), git=None)
    with suppress(RefusedError):
        check(replace(job, options=portable))


def check_on_this_machine(job: Job) -> None:
    """Raise for what this machine lacks, perhaps only for now. Such a failure stops no other site."""
    if job.folder and not job.folder.is_dir():
        raise UsageError(f"There is no folder {job.folder}. Build the site, or correct its url.")
    check(job)
    check_crawl_outputs(job)
    if not is_server(job.state):
        Database(job.state).close()


def _site(table: Source, config: Config, overrides: Sequence[Source]) -> ScheduledSite:
    place = place_of(table)
    address_key = _one_of(table, ADDRESS_KEYS)
    if address_key is None:
        raise UsageError(f'{place} needs a url: an address, or a build folder. Add url = "https://…"')
    address = _read(table, address_key, _address)
    with naming(place):
        options = table_options(config, table, overrides)
    purpose = Purpose.CRAWL
    if is_audit(table):
        purpose = Purpose.SPOT_CHECK if options.is_spot_check else Purpose.AUDIT
    with naming(table.name(address_key)):
        job = _job(placed(address, table.folder, options.public_url), options, purpose)
    sitemaps = []
    if "sitemap" in table.values:
        names = _read(table, "sitemap", _addresses)
        sitemaps = [name if "://" in name else str(table.folder / name) for name in names]
    cadence, name = _cadence(table, config.timing, place), str(table.values.get("name", "")).strip()
    return ScheduledSite(job, cadence, place, tuple(sitemaps), name, {**config.timing.values, **table.values})


def _job(site: str, options: Options, purpose: Purpose) -> Job:
    if "://" not in site and options.public_url:
        # A build may be replacing the folder just now, so it need not exist until the site runs.
        return Job(Scope.around(options.public_url).root, options, Path(site).resolve(), purpose)
    return Job.of(site, options, purpose)


def _addresses(value: object) -> list[str]:
    if isinstance(value, list):
        return [_address(each) for each in value]
    return [_address(value)]


def _address(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("should be one address or folder, in quotes")
    return value.strip()


def _cadence(table: Source, defaults: Source, place: str) -> Cadence:
    """The table's cadence, else the file's. Both are read, so that a wrong one is always reported."""
    zone: tzinfo = UTC
    for source in (defaults, table):
        key = _one_of(source, ZONE_KEYS)
        if key:
            zone = _read(source, key, read_zone)
    cadence: Cadence | None = None
    for source in (defaults, table):
        key = _one_of(source, _CADENCE_KEYS)
        if key == "every":
            cadence = _read(source, key, read_every)
        elif key == "cron":
            cadence = Cron(_read(source, key, read_cron), zone)
    if cadence is None:
        raise UsageError(f'{place} does not say when to run. Add every = "6h" or cron = "0 3 * * *"')
    return cadence


def _one_of(source: Source, keys: Sequence[str]) -> str | None:
    given = [key for key in keys if key in source.values]
    if len(given) > 1:
        raise UsageError(f"{source.name(' and '.join(given))} cannot go together. Keep one.")
    return next(iter(given), None)


def _read(source: Source, key: str, reader: Callable[[object], _T]) -> _T:
    try:
        return reader(source.values[key])
    except ValueError as error:
        raise UsageError(f"{source.name(key)}: {source.values[key]!r} {error}.") from None


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Make a usage error name the table that it is about."""
    try:
        yield
    except UsageError as error:
        if place in str(error):
            raise
        raise UsageError(f"{place}: {error}") from None


def _site_in_state(job: Job) -> Hashable:
    if is_server(job.state):
        return job.scope.root, job.purpose, job.state
    return job.scope.root, job.purpose, Path(job.state).resolve()


_CLAIMS: tuple[tuple[Callable[[Job], Hashable], str], ...] = (
    (
        _site_in_state,
        "are one site, {job.scope.root}, in one state. Remove one, or give each its own state and out.",
    ),
    (
        lambda job: job.purpose is Purpose.CRAWL and job.options.out.resolve(),
        "would both write sitemap.xml in {job.options.out}. Give each its own out.",
    ),
    (
        lambda job: job.purpose is Purpose.CRAWL and job.options.upload and without_login(job.options.upload),
        "would both upload sitemap.xml to one folder. Give each its own upload.",
    ),
    (
        lambda job: job.options.report and job.options.report.resolve(),
        "would both write {job.options.report}. Give each its own report.",
    ),
)
"""What no two sites may share, and what to say if they do."""


def _refuse_shared(sites: Sequence[ScheduledSite], claim: Callable[[Job], Hashable], advice: str) -> None:
    owners: dict[Hashable, ScheduledSite] = {}
    for site in sites:
        claimed = claim(site.job)
        if not claimed:
            continue
        owner = owners.setdefault(claimed, site)
        if owner is not site:
            raise UsageError(f"{owner.place} and {site.place} {advice.format(job=site.job)}")


@contextmanager
def stored_site(job: Job) -> Iterator[Site]:
    with Database(job.state) as database:
        yield Site.register(database, job.scope.root, job.purpose)
