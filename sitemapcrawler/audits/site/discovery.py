"""Which sitemaps an audit reads: those that it is given, that robots.txt names, or at a usual address."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime

from sitemapcrawler import urls
from sitemapcrawler.audits.files.check import GOOGLEBOT, SitemapChecks, Sitemaps, about_file
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.site.host import Host, robots_findings
from sitemapcrawler.inputs.sitemaps import SitemapFile
from sitemapcrawler.inputs.tables_as_sitemaps import TableOptions
from sitemapcrawler.records.tables import Listing
from sitemapcrawler.robots import Robots
from sitemapcrawler.sitemap.values import web_url
from sitemapcrawler.text import quoted

USUAL_NAMES = (
    *("sitemap.xml", "sitemap_index.xml", "sitemap-index.xml"),
    *("wp-sitemap.xml", "sitemap.xml.gz", "sitemap.txt"),
)


def read_sitemaps(
    host: Host, given: Sequence[SitemapFile], now: datetime, on_entries: Callable[[list[Listing]], None]
) -> Sitemaps:
    """The checks' memory is freed when this returns, before the crawl."""
    checks, findings = SitemapChecks(host, now, on_entries), robots_findings(host.robots)
    checks.robots[urls.origin(host.scope.root)] = Robots(host.robots.content, GOOGLEBOT)
    for file in given:
        source = _remote_file(host, file.name) if file.is_remote else file
        source.table = TableOptions(host.options.column, host.scope.root)
        checks.check(source)
    if host.may_crawl and not given:
        findings += _discover(host, checks)
    sitemaps = checks.finish()
    for file in sitemaps.files:
        if file.is_remote and file.kind and "robots" not in host.options.ignore:
            robots = checks.robots_of(urls.origin(file.name))
            if rule := robots.blocking_rule(host.scope.source_url(file.name)):
                findings.append(about_file("sitemap-blocked", file, f"For Googlebot, robots.txt says {rule}"))
    sitemaps.findings = findings + sitemaps.findings
    return sitemaps


def _discover(host: Host, checks: SitemapChecks) -> Iterator[Finding]:
    """Check the sitemaps that robots.txt names or, failing those, the first at a usual address."""
    root, robots = host.scope.root, host.robots
    lines = Robots(robots.content).sitemaps
    for number, value in lines:
        if url := web_url(value):
            checks.check(_remote_file(host, url))
        else:
            message = f"{quoted(value)} is not an absolute URL."
            yield Finding("robots-line-invalid", robots.url, number, None, message)
    if files := checks.sitemaps.files:
        # A site in a directory often has a sitemap of its own, which its host's robots.txt does not know.
        if urls.target(root) != "/" and not any(file.name.startswith(root) for file in files):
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
    return next((url for url in guesses if checks.check(_remote_file(host, url), is_guess=True)), None)


def _remote_file(host: Host, url: str) -> SitemapFile:
    published = host.scope.published(url)
    return SitemapFile(published, published, is_remote=True)
