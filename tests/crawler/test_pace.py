from itertools import pairwise

from tests.support.crawls import grow_tree
from tests.support.site import Reply


def gaps(hits):
    return [later.at - earlier.at for earlier, later in pairwise(hits)]


def test_concurrency_rises_to_its_limit_and_no_further_however_many_workers_share_it(site, crawl):
    grow_tree(site, 150, delay=0.15)
    assert len(crawl(site, "--concurrency", "6", "--workers", "3").urls) == 150
    assert site.most_at_once == 6


def test_pages_are_not_taken_for_slow_beside_robots_txt_and_the_404s_that_come_at_once(site, crawl):
    at_once = []
    site.page("/", links=[f"/page/{number}" for number in range(64)], delay=0.5)
    site.route(r"/page/\d+", lambda hit: at_once.append(site.at_once) or Reply(delay=0.5))
    assert len(crawl(site).urls) == 65
    assert max(at_once[32:]) > 10


def test_a_server_that_refuses_more_than_four_at_once_loses_no_page_and_seldom_has_to(site, crawl):
    site.page("/", links=[f"/page/{number}" for number in range(600)])
    site.route(r"/page/\d+", lambda hit: Reply(status=429) if site.at_once > 4 else Reply(delay=0.02))
    assert len(crawl(site).urls) == 601
    assert 0 < sum(hit.status == 429 for hit in site.hits) < 30


def test_crawl_delay_holds_across_workers(site, crawl):
    site.robots("User-agent: *\nCrawl-delay: 0.3\n")
    grow_tree(site, 20)
    assert len(crawl(site, "--workers", "3").urls) == 20
    assert min(gaps(site.hits)) > 0.2


def test_retry_after_holds_back_every_request(site, crawl):
    answers = iter([Reply(status=503, headers={"Retry-After": "2"}), Reply()])
    site.page("/", links=["/busy", "/next"])
    site.route("/busy", lambda hit: next(answers))
    site.page("/next")
    assert crawl(site, "--concurrency", "1").urls == {"/", "/busy", "/next"}
    assert gaps(site.requested("/busy|/next"))[0] > 1.9


def test_a_site_that_asks_for_hours_of_peace_gets_them(site, crawl):
    site.page("/", links=[f"/page/{number}" for number in range(300)])
    site.route(r"/page/\d+", lambda hit: Reply(status=429, headers={"Retry-After": "7200"}))
    assert "7,200 seconds" in crawl(site, exit=3).said
    assert len(site.hits) < 20


def test_a_site_that_keeps_answering_429_ends_the_crawl_and_the_resumed_one_loses_no_page(site, crawl):
    site.page("/", links=[f"/page/{number}" for number in range(100)])
    site.route(r"/page/\d+", lambda hit: Reply(status=429, headers={"Retry-After": "1"}))
    assert "only 429" in crawl(site, "--retries", "0", exit=3).said
    assert len(site.hits) < 30
    site.route(r"/page/\d+", lambda hit: Reply())
    assert len(crawl(site, "--retries", "0").urls) == 101
