"""Finding a site again: its state, and its place in that state."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_state_path

from sitemapcrawler import urls
from sitemapcrawler.errors import UsageError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.options.values import web_address
from sitemapcrawler.scope import Scope, root_of
from sitemapcrawler.store.database import Database
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose, Site


class _Match(IntEnum):
    ONLY_SITE = 0
    """The user named a state that holds just this site."""
    SAME_HOST = 1
    HOLDS_URL = 2


class _Fit(NamedTuple):
    """How well a site fits a URL. The greater fit is the better."""

    match: _Match
    root_length: int = 0
    last_run: float = 0.0


def default_state(root: str) -> Path:
    name = re.sub(r"[^A-Za-z0-9.]+", "-", root.partition("://")[2]).strip("-")[:80]
    return user_state_path("sitemapcrawler") / f"{name}-{zlib.crc32(root.encode()):08x}.db"


@contextmanager
def known_site(address: str, options: Options, *purposes: Purpose) -> Iterator[Site]:
    """The crawled site that an address belongs to, by its published or its staging address.

    If the site has records for several of the ``purposes``, the first of those is chosen.
    """
    purposes = purposes or (Purpose.CRAWL,)
    state = options.state
    url = _url_of(address, options)
    ranked = []
    for candidate in [state] if state else _default_states(url):
        with Database(candidate, create=False) as database:
            sites = [site for site in Site.all(database) if site.purpose in purposes]
            is_only_site = state and len({site.root for site in sites}) == 1
            for site in sites:
                fit = _fit(site, url)
                if fit is None and is_only_site:
                    fit = _Fit(_Match.ONLY_SITE)
                if fit:
                    preference = -purposes.index(site.purpose)
                    ranked.append((fit.match, fit.root_length, preference, fit.last_run, candidate, site.id))
    if not ranked:
        if state:
            where = f"--state {state}"
        else:
            where = f"the states in {default_state(url).parent}"
        raise UsageError(f"No {purposes[0]} of {url} is in {where}. Run one first, or give its --state.")
    *_, best, site_id = max(ranked)
    with Database(best, create=False) as database:
        yield next(site for site in Site.all(database) if site.id == site_id)


def holds(site: Site, address: str, options: Options) -> bool:
    """Whether the address is in the site. ``known_site`` also accepts a site that only shares its host."""
    fit = _fit(site, _url_of(address, options))
    return fit is not None and fit.match is _Match.HOLDS_URL


def _url_of(address: str, options: Options) -> str:
    try:
        if options.public_url and Path(address).is_dir():
            return web_address(options.public_url)
        return web_address(address)
    except ValueError as error:
        raise UsageError(f"{address} {error}; for a build folder, its --public-url.") from None


def _default_states(url: str) -> list[str]:
    own = default_state(root_of(url))
    if own.exists():
        return [str(own)]
    return sorted(map(str, own.parent.glob("*-????????.db")))


def _fit(site: Site, url: str) -> _Fit | None:
    """A site that holds the URL beats one that shares its host; then the narrowest wins, then the newest."""
    run = Run.newest(site)
    if run is None:
        return None
    location = run.location()
    scope = location.scope if location else Scope.around(site.root)
    roots = {site.root, scope.root, scope.source_root}
    holding = [root for root in roots if (url + "/").startswith(root)]
    if holding:
        return _Fit(_Match.HOLDS_URL, max(map(len, holding)), run.now.timestamp())
    hosts = {urls.host(root).removeprefix("www.") for root in roots}
    if urls.host(url).removeprefix("www.") in hosts:
        return _Fit(_Match.SAME_HOST, 0, run.now.timestamp())
    return None


def judged_run(site: Site) -> Run:
    """``Run.last_judged``, or an error that says why there is none."""
    judged = Run.last_judged(site)
    if judged:
        return judged
    run = Run.newest(site)
    summary = run and run.summary()
    advice = "Run the same crawl again to finish it."
    if summary:
        advice = f"The last one ended with: {summary.error}"
    raise UsageError(f"No crawl of {site.root} has finished yet. {advice}")
