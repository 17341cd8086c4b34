"""Which URLs a sitemap may list: those below it, and those of any host whose robots.txt names it."""

from sitemapcrawler import urls
from sitemapcrawler.http.client import Fetcher, run_blocking
from sitemapcrawler.http.start import read_robots
from sitemapcrawler.inputs.sitemaps import SitemapFile
from sitemapcrawler.robots import Robots
from sitemapcrawler.sitemap.values import web_url

MAX_ROBOTS_HOSTS = 50


def directories(file: SitemapFile) -> tuple[str, ...]:
    """What a URL may start with; anything, if the file's place is unknown."""
    if not file.location:
        return ("",)
    return tuple(urls.directory(url) for url in (file.location, file.redirected_to) if url)


class Submissions:
    """The sitemaps that each host's robots.txt names. It is fetched when a URL's scope depends on it."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._named: dict[str, set[str | None]] = {}

    def cover(self, url: str, file: SitemapFile) -> bool:
        origin = urls.origin(url)
        if origin not in self._named and len(self._named) < MAX_ROBOTS_HOSTS:
            self._named[origin] = self._sitemaps_of(origin) - {None}
        named = self._named.get(origin, ())
        return any(each.location in named or each.redirected_to in named for each in (file, *file.indexes))

    def _sitemaps_of(self, origin: str) -> set[str | None]:
        robots = run_blocking(read_robots(origin, self._fetcher.send))
        return {web_url(value) for _, value in Robots(robots.content).sitemaps}
