"""Finding a site's sitemaps as a search engine does, and what is wrong with how they are offered."""

from collections.abc import Iterable, Iterator

from sitemapcrawler import urls
from sitemapcrawler.audits.entrance import GOOGLEBOT
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.host import Host
from sitemapcrawler.audits.scope import MAX_ROBOTS_HOSTS
from sitemapcrawler.audits.serving import about_file
from sitemapcrawler.audits.sitemaps import SitemapChecks
from sitemapcrawler.http.client import run_blocking
from sitemapcrawler.http.start import RobotsFile, read_robots
from sitemapcrawler.inputs.sitemaps import SitemapFile
from sitemapcrawler.robots import Robots
from sitemapcrawler.sitemap.read.records import quoted
from sitemapcrawler.sitemap.values import web_url

USUAL_NAMES = (
    *("sitemap.xml", "sitemap_index.xml", "sitemap-index.xml"),
    *("wp-sitemap.xml", "sitemap.xml.gz", "sitemap.txt"),
)


def remote_file(host: Host, url: str) -> SitemapFile:
    published = host.scope.published(url)
    return SitemapFile(published, published, is_remote=True)


def discover(host: Host, robots: RobotsFile, checks: SitemapChecks) -> Iterator[Finding]:
    """Check the sitemaps that robots.txt names or, failing those, the first at a usual address."""
    root = host.scope.root
    lines = Robots(robots.content).sitemaps
    named = []
    for number, value in lines:
        url = web_url(value)
        if url:
            named.append(remote_file(host, url))
        else:
            message = f"{quoted(value)} is not an absolute URL."
            yield Finding("robots-line-invalid", robots.url, number, None, message)
    for file in named:
        checks.check(file)
    if named:
        # A site in a directory often has a sitemap of its own, which its host's robots.txt does not know.
        if urls.target(root) != "/" and not any(file.name.startswith(root) for file in checks.files):
            _guess(host, checks, [root])
        return
    found = _guess(host, checks, dict.fromkeys((root, f"{urls.origin(root)}/")))
    if not found:
        message = f"robots.txt names no sitemap, and none is at {root}sitemap.xml or another usual address."
        yield Finding("sitemap-missing", None, None, root, message)
    elif not lines:
        yield Finding("sitemap-not-in-robots", robots.url, None, found, f"It lacks the line Sitemap: {found}")


def _guess(host: Host, checks: SitemapChecks, directories: Iterable[str]) -> str | None:
    guesses = (directory + name for directory in directories for name in USUAL_NAMES)
    return next((url for url in guesses if checks.check(remote_file(host, url), is_guess=True)), None)


def blocked_files(host: Host, own: RobotsFile, files: Iterable[SitemapFile]) -> Iterator[Finding]:
    """Each is judged by the robots.txt of its own host."""
    rules = {urls.origin(own.url): Robots(own.content, GOOGLEBOT)}
    for file in files:
        if not (file.is_remote and file.kind):
            continue
        origin = urls.origin(file.name)
        if origin not in rules and len(rules) < MAX_ROBOTS_HOSTS:
            rules[origin] = Robots(run_blocking(read_robots(origin, host.send)).content, GOOGLEBOT)
        if origin in rules:
            rule = rules[origin].blocking_rule(host.scope.source_url(file.name))
            if rule:
                yield about_file("sitemap-blocked", file, f"For Googlebot, robots.txt says {rule}")
