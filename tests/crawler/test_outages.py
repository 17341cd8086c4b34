from tests.support.site import Reply

PAGES = [f"/page/{number}" for number in range(400)]


def site_that_fails(site, start_page_failures):
    """Down from its first page on, until the start page has been asked for so many times more."""

    def is_down():
        return len(site.requested("/")) <= 1 + start_page_failures

    site.route("/", lambda hit: Reply(status=502) if len(site.hits) > 2 and is_down() else Reply(links=PAGES))
    site.route(r"/page/\d+", lambda hit: Reply(status=502 if is_down() else 200))


def test_a_site_that_stays_down_is_refused_without_trying_every_page(site, crawl):
    site_that_fails(site, start_page_failures=1_000)
    assert "the site is down" in crawl(site, "--retries", "0", exit=3).said
    assert len(site.hits) < 200


def test_a_short_outage_is_waited_out_and_its_pages_are_fetched_again(site, crawl):
    site_that_fails(site, start_page_failures=1)
    done = crawl(site, "--retries", "0")
    assert done.summary["outcomes"] == {"listed": 1 + len(PAGES)}
    assert 100 <= len(site.requested("/page/.*")) - len(PAGES) < 200
