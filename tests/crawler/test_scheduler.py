"""The scheduler over a real store, with the test in the place of Scrapy's engine."""

import asyncio
from types import SimpleNamespace

import pytest

from sitemapcrawler.crawler.context import CrawlContext
from sitemapcrawler.crawler.scheduler import FrontierScheduler
from sitemapcrawler.crawler.spider import SitemapSpider
from sitemapcrawler.http.messages import HttpResponse
from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs.begin import exclusive_run
from sitemapcrawler.runs.job import Job
from sitemapcrawler.store.runs import Location
from sitemapcrawler.store.visits import Visits

SITE = "https://shop.localhost"


@pytest.fixture
def schedule(tmp_path):
    """Crawls a site given as links by path. A path whose links are None is swallowed, and gives no item."""

    def schedule(links, **options):
        job = Job.of(SITE, Options(state=str(tmp_path / "state.db"), out=tmp_path / "out", **options))
        seen = SimpleNamespace(paths=[], most_out=0)
        with exclusive_run(job) as run:
            context = CrawlContext(job, run, "worker")
            start = context.frontier.start_visit(f"{SITE}/")
            context.frontier.open(Location(job.scope, b""), [start])
            context.frontier.give_back({start.url_id: 0})

            def download():
                request = scheduler.next_request()
                path = request.url.removeprefix(SITE)
                if path in links:
                    seen.paths.append(path)
                seen.most_out = max(seen.most_out, len(context.batch.out))
                if links.get(path, ()) is not None:
                    body = f"<title>{path}</title>" + "".join(
                        f"<a href={to}>a</a>" for to in links.get(path, ())
                    )
                    status = 200 if path in links else 404
                    response = HttpResponse(
                        request.url, status, {"content-type": ["text/html"]}, body.encode()
                    )
                    context.batch.add(context.visitor.answered(request.meta["visit"], response))

            def crawl(request):
                scheduler.enqueue_request(request)
                asyncio.get_running_loop().call_soon(download)

            engine = SimpleNamespace(crawl=crawl, spider_is_idle=lambda: not scheduler.has_pending_requests())
            scheduler = FrontierScheduler(SimpleNamespace(spider=SitemapSpider(context), engine=engine))
            asyncio.run(scheduler.crawl_frontier())
            assert context.is_finished
            records = Visits(run, None).all()
            seen.reasons = {
                each.url.removeprefix(SITE): each.verdict.reason for each in records if each.verdict
            }
        return seen

    return schedule


def test_each_url_is_requested_once_and_the_shallowest_first(schedule):
    seen = schedule({"/": ["/a", "/b"], "/a": ["/c", "/b", "/"], "/b": ["/c"], "/c": ["/a"]})
    assert seen.paths == ["/", "/a", "/b", "/c"]


def test_a_worker_holds_few_more_visits_than_it_can_send(schedule):
    pages = {f"/{number}": [] for number in range(100)}
    seen = schedule({"/": list(pages), **pages}, concurrency=3)
    assert (len(seen.paths), seen.most_out) == (101, 6)


def test_a_skipped_url_is_stored_with_its_reason(schedule):
    seen = schedule({"/": ["/cart"], "/cart": []}, exclude=("/cart",))
    assert (seen.paths, seen.reasons) == (["/"], {"/cart": "matches --exclude '/cart'"})


def test_a_visit_that_never_comes_back_does_not_hang_the_crawl(schedule):
    seen = schedule({"/": ["/lost", "/a"], "/lost": None, "/a": []})
    assert list(seen.reasons) == ["/lost"]
    assert "gave no item" in seen.reasons["/lost"]
