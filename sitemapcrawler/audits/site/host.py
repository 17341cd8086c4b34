"""The audit's own requests, before the crawl. They speak of published addresses, whatever is read."""

import time
from dataclasses import replace
from datetime import datetime

from sitemapcrawler import urls
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.extract.extractor import Extractor
from sitemapcrawler.http.client import Fetcher, run_blocking
from sitemapcrawler.http.cookies import CookieJar
from sitemapcrawler.http.folder import BuildFolder
from sitemapcrawler.http.messages import HttpRequest, HttpResponse, NoAnswerError
from sitemapcrawler.http.start import RobotsFile, crawl_delay, find_start, read_robots
from sitemapcrawler.judge.outcomes import OutcomeRules
from sitemapcrawler.records.page import HTML_TYPES, Facts
from sitemapcrawler.robots import Robots
from sitemapcrawler.runs.job import Job
from sitemapcrawler.scope import Scope

MAX_CHALLENGE_BYTES = 64 * 1024


class Host(Fetcher):
    """With --public-url, requests go to the staging site or the folder, and never to the public site."""

    def __init__(self, job: Job) -> None:
        super().__init__(job.options, job.start)
        self.options, self.scope, self._delay = job.options, job.scope, job.options.delay
        self.robots = RobotsFile("")
        """That of the start page's origin, once ``enter`` has read it."""
        self._folder = job.folder and BuildFolder(job.folder, job.scope.root)
        self._last_asked = float("-inf")
        self._redirected_from: dict[str, str] = {}
        self.file_facts: dict[str, Facts] = {}
        """What robots.txt and the sitemaps answered, which may show a bot wall."""

    def enter(self, now: datetime) -> None:
        """Move the scope along the start URL's redirects, as the crawl will."""
        options, cookies = self.options, CookieJar()

        async def robots_of(scope: Scope) -> RobotsFile:
            self.scope, self.own_origin = scope, scope.source_origin
            return await read_robots(urls.origin(scope.root), self.send)

        async def visit_start(scope: Scope, robots_file: RobotsFile) -> Facts | None:
            self.scope, self.own_origin = scope, scope.source_origin
            if self._folder:
                return None
            robots = Robots(robots_file.content)
            self._delay = crawl_delay(robots, options)
            if OutcomeRules(scope, robots, options, now).forbids(scope.start, 0):
                return None
            request = HttpRequest(scope.start, cookies=cookies, reads_type=HTML_TYPES.__contains__)
            try:
                return self._facts_of(scope.start, await self.send(request))
            except NoAnswerError:
                return None  # A start page that fails is for the crawl to judge.

        _, self.robots = run_blocking(find_start(self.scope, options, robots_of, visit_start))

    @property
    def may_crawl(self) -> bool:
        return not self.robots.failure or "robots" in self.options.ignore

    def address_of(self, url: str) -> str:
        """As the crawl would know a link to it."""
        return self.scope.page_url(url, self.options.dropped_parameters)[: urls.MAX_URL_LENGTH + 1]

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
            time.sleep(max(self._last_asked + self._delay - time.monotonic(), 0))
        response = super().send_once(replace(request, url=source))
        self._last_asked = time.monotonic()
        first_address = self._redirected_from.get(request.url, request.url)
        facts = self._facts_of(request.url, response, MAX_CHALLENGE_BYTES)
        self.file_facts[request.url] = self.file_facts[first_address] = facts
        headers = dict(response.headers)
        if response.redirect:
            target = self.scope.published(response.redirect)
            headers["location"] = [target]
            self._redirected_from[target] = first_address
        return replace(response, url=request.url, headers=headers)

    def _facts_of(self, url: str, response: HttpResponse, max_bytes: int | None = None) -> Facts:
        extractor = Extractor(self.scope, self.options)
        return extractor.extract(url, response.status, response.headers, response.body[:max_bytes])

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
