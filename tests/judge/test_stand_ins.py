from datetime import UTC, datetime, timedelta

import pytest

from sitemapcrawler.content.forms import is_gate
from sitemapcrawler.extract.extractor import Extractor
from sitemapcrawler.judge import revisits, stand_ins
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.page import Facts, StandIn
from sitemapcrawler.records.visit import PageState
from sitemapcrawler.robots import is_robots_file
from sitemapcrawler.scope import Scope
from tests.content.pages import read
from tests.judge.verdicts import verdicts

ROOT = "https://example.com/"
NOW = datetime(2026, 6, 15, tzinfo=UTC)


def answer(path, body="", status=200, **headers):
    sent = {
        name.replace("_", "-"): [value] for name, value in {"content_type": "text/html", **headers}.items()
    }
    return Extractor(Scope.around(ROOT), Options()).extract(ROOT + path, status, sent, body.encode())


@pytest.mark.parametrize("status", [None, 202, 204, 206, 400, 401, 402, 403, 429, 451, 500, 999])
def test_most_statuses_say_nothing_of_the_page(status):
    assert Facts(status).is_stand_in


@pytest.mark.parametrize("status", [200, 301, 302, 404, 410])
def test_the_others_are_believed_unless_a_cdn_marks_them(status):
    assert not answer("a", status=status, location="/b").is_stand_in
    marked = answer(
        "a", '<title>Wait</title><a href="/b">b</a>', status, cf_mitigated="challenge", etag='"1"'
    )
    assert (marked.is_stand_in, marked.title, marked.links, marked.etag) == (True, None, (), None)


@pytest.mark.parametrize("status", [200, 404])
@pytest.mark.parametrize("quoted", ["", "{}", "/{}", "“https://example.com/{}”", "example.com/{}"])
def test_a_soft_404_may_quote_its_address(status, quoted):
    def missing(path, status=status):
        return {
            "body": f"<title>Oops</title><p>We could not find {quoted.format(path[1:])} here.",
            "status": status,
        }

    found = verdicts({"/books/old-atlas": missing("/books/old-atlas", 200)}, missing=missing)
    assert "soft 404" in found["/books/old-atlas"].reason


@pytest.mark.parametrize(
    "body",
    [
        "<title>Atlas</title><p>We could not find /atlas here.",
        "<title>Oops</title><p>We could not find /atlas here.<p>Price: 12",
        "<title>Oops</title><p>We could not find /atlas here.<p><img src=/map.png>",
    ],
)
def test_another_title_or_anything_of_its_own_makes_a_page_real(body):
    found = verdicts(
        {"/atlas": body}, missing=lambda path: f"<title>Oops</title><p>We could not find {path} here."
    )
    assert found["/atlas"].outcome == "listed"


def test_an_empty_404_makes_no_empty_page_a_soft_one():
    assert verdicts({"/menu": "<nav><a href=/a>a</a></nav>"})["/menu"].outcome == "listed"


def shared_kinds(
    now, before=lambda name: f"<title>{name}</title><p>All about {name}.", names=("ash", "elm", "oak")
):
    """What each page's response is taken for. ``now`` gives the response and ``before`` the earlier body."""
    others = {f"/{name}": f"<title>{name}</title><p>A {name}." for name in ("saw", "axe", "awl", "adze")}
    found = verdicts(*({f"/{name}": page(name) for name in names} | others for page in (before, now)))
    reasons = [found[f"/{name}"].reason or "" for name in names]
    return {
        next((kind for kind in ("holding page", "temporary redirect") if kind in each), None)
        for each in reasons
    }


def test_three_pages_with_one_content_are_stand_ins_and_two_are_not():
    def holding(name):
        return "<title>Back soon</title><p>We are updating the site."

    assert shared_kinds(holding) == {"holding page"}
    assert shared_kinds(holding, names=("ash", "elm")) == {None}
    assert shared_kinds(holding, before=lambda name: "<title>Copy</title><p>The same.") == {None}


def test_a_challenge_may_show_the_address_and_the_id_of_each_request():
    def challenge(name):
        return f"<title>Wait</title><p>Checking /{name}<p>Ray ID: 8f3a{name.encode().hex()}c0"

    assert shared_kinds(challenge) == {"holding page"}


def test_a_redesign_that_gives_every_page_one_title_is_believed():
    assert shared_kinds(lambda name: f"<title>Acme</title><p>Wood from the {name} tree.") == {None}


@pytest.mark.parametrize(
    ("status", "location", "kind"),
    [
        (302, "/maintenance", "temporary redirect"),
        (307, "/login?next=%2F{}", "temporary redirect"),
        (301, "/trees", None),
        (302, "/trees/{}", None),
        (302, "/tree?kind={}", None),
    ],
)
def test_only_one_temporary_target_is_a_stand_in(status, location, kind):
    assert shared_kinds(lambda name: {"body": "", "status": status, "location": location.format(name)}) == {
        kind
    }


def test_only_a_request_that_worked_before_makes_a_changed_rendering_a_stand_in():
    def rendered(digest, loaded=(), failed=(), earlier=None):
        facts = Facts(200, media_type="text/html", digest=digest)
        return stand_ins.with_requests(facts, set(loaded), set(failed), earlier)

    earlier = rendered(1, loaded=["/a.json"])
    assert rendered(2, failed=["/a.json"], earlier=earlier).stand_in is StandIn.FAILED_REQUEST
    assert rendered(1, failed=["/a.json"], earlier=earlier).stand_in is None
    unknown = rendered(2, failed=["/b.json"], earlier=earlier)
    assert unknown.stand_in is None
    assert "/b.json" in unknown.warnings[0]


@pytest.mark.parametrize(
    ("body", "is_form"),
    [
        ("<h1>Are you 18?</h1><form method=post><button>Yes</button></form>", True),
        ("<form><input type=email><input type=password></form>", True),
        ("<h1>Bakery</h1><form><input name=q></form>", False),
        ("<p>" + "Our bread is good. " * 200 + "<form method=post><button>Order</button></form>", False),
    ],
    ids=["age", "sign-in", "search", "article"],
)
def test_a_gate_is_little_but_a_form(body, is_form):
    assert is_gate(read(body), body) is is_form


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xef\xbb\xbf# nothing yet\r\n",
        b"Sitemap: https://example.com/s.xml",
        b"user-agent *\rdisallow /a",
        b"<br><b>Notice</b>: undefined index\nUser-agent: *\nDisallow: /a",
        "User-agent: *\nDisallow: /a".encode("utf-16"),
    ],
)
def test_what_is_a_robots_file(content):
    assert is_robots_file(content)


@pytest.mark.parametrize(
    "content",
    [
        b"<!doctype html><p>App",
        b'{"allow": 1}',
        b"Access denied",
        b"<pre>\nUser-Agent: sitemapcrawler\n",
        b"\x89PNG",
    ],
)
def test_what_is_none(content):
    assert not is_robots_file(content)


@pytest.mark.parametrize(
    ("was_listed", "days_ago", "is_whole"),
    [(True, 29, False), (True, 30, True), (True, -1, True), (False, 1, True)],
)
def test_a_validator_is_trusted_for_a_listed_page_and_thirty_days(was_listed, days_ago, is_whole):
    memory = PageState(fetched_at=NOW - timedelta(days=days_ago))
    assert revisits.needs_whole_fetch(was_listed, memory, NOW) is is_whole


@pytest.mark.parametrize(
    ("headers", "contradicts"),
    [
        ({}, False),
        ({"x_robots_tag": "noarchive"}, False),
        ({"x_robots_tag": "noindex"}, True),
        ({"link": "</other>; rel=canonical"}, True),
        ({"last_modified": "Mon, 06 Jan 2025 10:00:00 GMT"}, False),
        ({"last_modified": "Mon, 01 Jan 2024 10:00:00 GMT"}, True),
    ],
)
def test_the_headers_of_a_304_count(headers, contradicts):
    earlier = answer("a", "<p>Text", last_modified="Mon, 06 Jan 2025 10:00:00 GMT")
    assert revisits.is_contradicted(earlier, answer("a", status=304, **headers)) is contradicts
