"""Where the start URL leads, and the robots.txt there: what must be known before any sitemap is read."""

from datetime import datetime

from sitemapcrawler import urls
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.host import Host
from sitemapcrawler.extract.extractor import Extractor
from sitemapcrawler.http.client import run_blocking
from sitemapcrawler.http.cookies import CookieJar
from sitemapcrawler.http.messages import HttpRequest, NoAnswerError
from sitemapcrawler.http.start import RobotsFile, crawl_delay, find_start, read_robots
from sitemapcrawler.judge.outcomes import OutcomeRules
from sitemapcrawler.records.page import HTML_TYPES, Facts
from sitemapcrawler.robots import Robots
from sitemapcrawler.runs.job import Job
from sitemapcrawler.scope import Scope

GOOGLEBOT = "googlebot"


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
        return Extractor(scope, options).extract(
            scope.start, response.status, response.headers, response.body
        )

    return run_blocking(find_start(job.scope, options, robots_of, visit_start))[1]
