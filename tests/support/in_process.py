"""Whole crawls with no Scrapy and no socket: the visitor, the store, the review, the judge and publishing."""

import asyncio
from types import SimpleNamespace
from unittest.mock import patch

from sitemapcrawler.crawler.visitor import Visitor
from sitemapcrawler.http.messages import NoAnswerError
from sitemapcrawler.http.start import find_start, read_robots
from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs import review
from sitemapcrawler.runs.begin import exclusive_run
from sitemapcrawler.runs.conclude import conclude, refuse
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.own_sitemap import queue_own_sitemap
from sitemapcrawler.runs.remembered_robots import location_under
from sitemapcrawler.store.frontier import Frontier


def crawl_in_process(start, answer, /, **options):
    """The run's summary. ``answer(url, headers)`` gives an HttpResponse, or raises NoAnswerError."""
    job = Job.of(start, Options(**options))
    # The pages that the judge fetches again get their answers in the same way.
    fetcher = SimpleNamespace(get=lambda url, redirects: answer(url, {}))
    with patch("sitemapcrawler.runs.refetch.Fetcher", return_value=fetcher), exclusive_run(job) as run:
        _Crawl(job, run, answer).carry_out()
        return run.summary()


class _Crawl:
    def __init__(self, job, run, answer):
        self.job, self.run, self.answer = job, run, answer
        self.frontier = Frontier(run, "worker", job.keys, by_level=False, max_pages=None)
        self.start_items = {}

    def carry_out(self):
        job, run, frontier = self.job, self.run, self.frontier
        _, robots = asyncio.run(find_start(job.scope, job.options, self.robots, self.visit_start))
        if robots.failure:
            refuse(job, run, robots.failure)
            return
        items = list(self.start_items.values())
        queue_own_sitemap(job, run, self.location, lambda request: self.answer(request.url, {}))
        review.queue_made_up_url(job, run, self.location.scope)
        frontier.open(self.location, [item.visit for item in items])
        while items or not review.is_complete(job, run, frontier.is_finished):
            frontier.report(items, self.location.scope.__contains__, 1, 0, 0)
            items = [self.visit(visit) for visit in frontier.take(200, 0)]
        frontier.leave()
        conclude(job, run)

    async def robots(self, scope):
        async def send(request):
            return self.answer(request.url, {})

        return await read_robots(scope.source_origin, send)

    async def visit_start(self, scope, robots):
        self.location = location_under(robots, self.job, self.run.site, scope)
        self.visitor = Visitor(self.job, self.location, self.run.now)
        item = self.start_items[scope.start] = self.visit(self.frontier.start_visit(scope.start))
        return item.facts

    def visit(self, visit):
        visitor = self.visitor
        item = visitor.without_request(visit, self.frontier.traps)
        if item:
            return item
        try:
            response = self.answer(visit.url, visitor.validators(visit))
            if response.status == 304 and visitor.is_contradicted(visit, response):
                response = self.answer(visit.url, {})
        except NoAnswerError as error:
            return visitor.unanswered(visit, error.cause)
        return visitor.answered(visit, response)
