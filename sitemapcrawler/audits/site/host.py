"""The audit's own requests, before the crawl: where the start URL leads, robots.txt, and the sitemaps."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from sitemapcrawler import urls
from sitemapcrawler.audits.files.check import MAX_ROBOTS_HOSTS, SitemapChecks, about_file
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.extract.extractor import Extractor
from sitemapcrawler.http.client import Fetcher, run_blocking
from sitemapcrawler.http.cookies import CookieJar
from sitemapcrawler.http.folder import BuildFolder
from sitemapcrawler.http.messages import HttpRequest, HttpResponse, NoAnswerError
from sitemapcrawler.http.start import RobotsFile, crawl_delay, find_start, read_robots
from sitemapcrawler.inputs.sitemaps import SitemapFile
from sitemapcrawler.judge.outcomes import OutcomeRules
from sitemapcrawler.records.page import HTML_TYPES, Facts
from sitemapcrawler.robots import Robots
from sitemapcrawler.runs.job import Job
from sitemapcrawler.scope import Scope
from sitemapcrawler.sitemap.read.records import quoted
from sitemapcrawler.sitemap.values import web_url

GOOGLEBOT = "googlebot"
MAX_CHALLENGE_BYTES = 64 * 1024
USUAL_NAMES = (
    *("sitemap.xml", "sitemap_index.xml", "sitemap-index.xml"),
    *("wp-sitemap.xml", "sitemap.xml.gz", "sitemap.txt"),
)


class Host(Fetcher):
    """With --public-url, requests go to the staging site or the folder, and never to the public site."""

    def __init__(self, job: Job) -> None:
        super().__init__(job.options, job.start)
        self.scope = job.scope
        self.delay = job.options.delay
        self._folder = job.folder and BuildFolder(job.folder, job.scope.root)
        self._last_asked = float("-inf")
        self._redirected_from: dict[str, str] = {}
        self.file_facts: dict[str, Facts] = {}
        """What robots.txt and the sitemaps answered, which may show a bot wall."""

    def move_to(self, scope: Scope) -> None:
        self.scope, self.own_origin = scope, scope.source_origin

    def address_of(self, url: str) -> str:
        """As the crawl would know a link to it."""
        return self.scope.page_url(url, self._options.dropped_parameters)[: urls.MAX_URL_LENGTH + 1]

    def place_of(self, name: str) -> str:
        """The URL or path at which a published address is read. Any other name stays as it is."""
        if self._folder and self._is_public(name):
            return str(self._folder.path_of(name) or name)
        return self._source_url(name)

    def send_once(self, request: HttpRequest) -> HttpResponse:
        """The response, and any redirect in it, speak of published addresses too."""
        if self._folder and self._is_public(request.url):
            return self._folder.respond(request)
        source = self._source_url(request.url)
        if urls.origin(source) == self.scope.source_origin:
            time.sleep(max(self._last_asked + self.delay - time.monotonic(), 0))
        response = super().send_once(replace(request, url=source))
        self._last_asked = time.monotonic()
        facts = self.read(request.url, response, MAX_CHALLENGE_BYTES)
        self.file_facts[request.url] = self.file_facts[self._first_address(request.url)] = facts
        headers = dict(response.headers)
        if response.redirect:
            target = self.scope.published(response.redirect)
            headers["location"] = [target]
            self._redirected_from[target] = self._first_address(request.url)
        return replace(response, url=request.url, headers=headers)

    def read(self, url: str, response: HttpResponse, max_bytes: int | None = None) -> Facts:
        extractor = Extractor(self.scope, self._options)
        return extractor.extract(url, response.status, response.headers, response.body[:max_bytes])

    def _first_address(self, url: str) -> str:
        return self._redirected_from.get(url, url)

    def _is_public(self, name: str) -> bool:
        return name.startswith(f"{urls.origin(self.scope.root)}/")

    def _source_url(self, url: str) -> str:
        if not self._is_public(url):
            return url
        if url in self.scope and urls.target(url) != "/robots.txt":
            return self.scope.source_url(url)
        return self.scope.source_origin + urls.target(url)


def robots_findings(robots: RobotsFile) -> list[Finding]:
    if robots.failure:
        return [Finding("robots-unreachable", robots.url, None, robots.url, robots.failure)]
    return []


def enter(host: Host, job: Job, now: datetime) -> RobotsFile:
    """Move the host's scope along the start URL's redirects, as the crawl will."""
    options, cookies = job.options, CookieJar()

    async def robots_of(scope: Scope) -> RobotsFile:
        host.move_to(scope)
        return await read_robots(urls.origin(scope.root), host.send)

    async def visit_start(scope: Scope, robots_file: RobotsFile) -> Facts | None:
        host.move_to(scope)
        if job.folder:
            return None
        robots = Robots(robots_file.content)
        host.delay = crawl_delay(robots, options)
        if OutcomeRules(scope, robots, options, now).forbids(scope.start, 0):
            return None
        try:
            response = await host.send(
                HttpRequest(scope.start, cookies=cookies, reads_type=HTML_TYPES.__contains__)
            )
        except NoAnswerError:
            return None  # A start page that fails is for the crawl to judge.
        return host.read(scope.start, response)

    return run_blocking(find_start(job.scope, options, robots_of, visit_start))[1]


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
