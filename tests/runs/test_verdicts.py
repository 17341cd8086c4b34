import pytest

from tests.support.site import Reply


def test_depth_is_the_shortest_path_even_when_a_longer_one_answers_first(site, crawl):
    site.page("/", links=["/slow", "/a"])
    site.page("/slow", links=["/target"], delay=0.5)
    site.page("/a", links=["/b"])
    site.page("/b", links=["/target"])
    site.page("/target")
    page = crawl(site).page("/target")
    assert (page.depth, page.linked_from) == (2, f"{site.url}slow")


def test_max_pages_lists_that_many_even_when_some_are_copies(site, crawl):
    site.page("/", links=["/copy-1", "/copy-2", "/copy-3", "/hub"])
    site.route(r"/copy-\d", lambda hit: Reply(body="The same"))
    site.page("/hub", links=["/a", "/b"])
    site.route("/[ab]", lambda hit: Reply())
    assert crawl(site, "--max-pages", "4").urls == {"/", "/copy-1", "/hub", "/a"}


def test_a_limit_that_leaves_nothing_out_is_not_called_partial(site, crawl):
    site.page("/", links=["/a"])
    site.page("/a", links=["/", "http://elsewhere.localhost/"])
    assert not crawl(site, "--max-pages", "2", "--max-depth", "1").summary["partial"]


def test_a_canonical_that_redirects_back_is_ignored(site, crawl):
    site.page("/", links=["/shoes/"])
    site.page("/shoes/", head='<link rel="canonical" href="/shoes">')
    site.redirect("/shoes", "/shoes/")
    done = crawl(site)
    assert done.urls == {"/", "/shoes/"}
    assert "canonical that leads back" in done.said


def test_a_start_page_that_gives_way_to_its_copy_hands_on_its_priority(site, crawl):
    site.route("/(?:index.html)?", lambda hit: Reply(body='<link rel="canonical" href="/">Home'))
    assert crawl(site, url=f"{site.url}index.html").page("/").priority == 1.0


def test_a_start_url_that_moved_to_another_directory_takes_the_scope_along(site, crawl):
    site.redirect("/docs/", "/manual/")
    site.page("/manual/", links=["intro", "/shop"])
    site.page("/manual/intro")
    done = crawl(site, url=f"{site.url}docs/")
    assert done.urls == {"/manual/", "/manual/intro"}
    assert "redirects out of its directory" in done.said


def test_our_own_html_sitemap_keeps_no_unlinked_page_listed(site, crawl):
    site.page("/", links=["/old", "/sitemap.html"])
    site.page("/old")
    site.page("/sitemap.html", body=crawl(site, "--with", "html").files["sitemap.html"])
    site.page("/", links=["/sitemap.html"])
    assert crawl(site, "--with", "html").urls == {"/"}


@pytest.mark.parametrize(
    ("start", "exit", "advice"),
    [
        ({"status": 403}, 3, "bot wall"),
        ({"head": '<meta name="robots" content="noindex">'}, 3, "--ignore noindex"),
        (
            {"head": '<link rel="canonical" href="https://shop.localhost/">'},
            3,
            "--public-url https://shop.localhost/",
        ),
        ({"type": "application/json"}, 3, "Content-Type"),
        ({"status": 302, "headers": {"Location": "/"}}, 3, "redirect"),
        ({"body": '<script src="/app.js"></script><div id="root"></div>'}, 0, "--render"),
        ({"links": ["/a"], "head": '<meta name="robots" content="nofollow">'}, 0, "--ignore page-nofollow"),
        (
            {"links": ["/closed", "https://a.localhost/", "https://b.localhost/"]},
            0,
            "Disallow: /closed. Allow",
        ),
        ({"links": ["https://shop.localhost/a"]}, 0, "--public-url"),
        ({}, 0, "--start"),
    ],
)
def test_an_empty_or_one_url_sitemap_comes_with_its_cause_and_the_next_step(site, crawl, start, exit, advice):
    site.robots("User-agent: *\nDisallow: /closed\n")
    site.page("/", **start)
    assert advice in crawl(site, exit=exit).said
