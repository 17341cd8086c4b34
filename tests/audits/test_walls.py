import re

import pytest

from tests.support.site import Reply
from tests.support.sitemaps import index, url, urlset

CHALLENGE = {"status": 403, "headers": {"cf-mitigated": "challenge"}}


def test_one_refusal_at_five_addresses_is_a_wall_unless_it_asks_for_a_login(site, audit):
    refused = {
        f"/{status}/{n}": status for status, count in {403: 5, 406: 4, 401: 5}.items() for n in range(count)
    }
    site.page("/", links=list(refused))
    for path, status in refused.items():
        site.page(path, status=status)
    site.robots(f"Sitemap: {site.url}sitemap.txt")
    site.page(
        "/sitemap.txt", type="text/plain", body="\n".join(site.origin + path for path in ["/", *refused])
    )
    errors = [("page-error", path) for path in sorted(refused) if refused[path] != 403]
    assert audit(site).found == [("bot-wall", "/403/0"), *errors]


@pytest.mark.parametrize(
    ("walled", "answer"),
    [
        ("/.*", {"body": '<meta name="robots" content="noindex"><script src="/check.js"></script>'}),
        ("/robots.txt", CHALLENGE),
        ("/part.xml", CHALLENGE),
        ("/sitemap.xml", CHALLENGE | {"status": 200}),
    ],
)
def test_a_wall_before_the_sitemaps_is_no_fault_of_theirs(site, audit, walled, answer):
    files = {
        "/": Reply(),
        "/robots.txt": Reply(type="text/plain", body=f"Sitemap: {site.url}sitemap.xml"),
        "/sitemap.xml": Reply(type="text/xml", body=index(f"{site.url}part.xml")),
        "/part.xml": Reply(type="text/xml", body=urlset(url(site.url))),
    }
    site.route(walled, lambda hit: Reply(**answer))
    for path, reply in files.items():
        if not re.fullmatch(walled, path):
            site.route(path, lambda hit, reply=reply: reply)
    assert {each["code"] for each in audit(site).findings if each["severity"] != "notice"} == {"bot-wall"}


def test_a_bucket_that_refuses_every_missing_file_is_no_wall(site, audit):
    site.page("/")
    site.route("/.+", lambda hit: Reply(status=403))
    assert audit(site).found == [("sitemap-missing", "/")]
