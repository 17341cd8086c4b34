import json

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Message

from sitemapcrawler.delivery.alerts import notify
from sitemapcrawler.delivery.deliver import announce
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.summary import Status, Summary
from tests.support.certificates import self_signed
from tests.support.publishing import NOW, ROOT
from tests.support.servers import free_port
from tests.support.site import Reply, Site

FINE = Summary(ROOT, Status.PUBLISHED, NOW)
WARNED = FINE.warned("Only <!channel> is listed.")
FAILED = FINE.failed("The disk is full.")


@pytest.mark.parametrize(
    ("summary", "options", "told"),
    [
        (FINE, {"alert_on": "warning"}, ["/beat"]),
        (WARNED, {}, ["/beat"]),
        (WARNED, {"alert_on": "warning"}, ["/hook", "/beat"]),
        (FAILED, {}, ["/hook"]),
        (FINE, {"dry_run": True}, []),
    ],
)
def test_who_hears_of_a_run(site, summary, options, told):
    site.page("/hook")
    site.page("/beat")
    assert (
        notify(summary, Options(webhook=f"{site.url}hook", heartbeat=f"{site.url}beat", **options)) == summary
    )
    assert [hit.target for hit in site.hits] == told
    assert not any("<" in json.loads(hit.body)["text"] for hit in site.requested("/hook"))


def test_a_busy_webhook_is_tried_again(site):
    site.route("/hook", lambda hit: Reply(status=429 if len(site.hits) == 1 else 200))
    assert notify(FAILED, Options(webhook=f"{site.url}hook")) == FAILED
    assert len(site.hits) == 2


@pytest.mark.parametrize("reply", [{"status": 404}, {"drop": True}])
def test_a_heartbeat_that_fails_is_a_warning_that_keeps_its_address_secret(site, reply):
    site.page("/secret", **reply)
    summary = notify(FINE, Options(heartbeat=f"{site.url}secret", retries=0))
    assert (summary.error, len(summary.warnings)) == (None, 1)
    assert "secret" not in summary.warnings[0]


def test_a_heartbeat_that_the_monitor_drops_is_a_warning(site):
    site.page("/beat", type="text/plain", body="OK (not found)")
    (warning,) = notify(FINE, Options(heartbeat=f"{site.url}beat")).warnings
    assert "not found" in warning


def test_a_sites_text_neither_mentions_nor_formats(site):
    site.page("/hook")
    summary = FINE.failed("Its title is @channel ``` <!here> [Sign in](/trap) **now**")
    notify(summary, Options(webhook=f"{site.url}hook", notify=[site.url.replace("http", "json") + "hook"]))
    service, webhook = (json.loads(hit.body) for hit in site.hits)
    assert webhook["error"] == summary.error
    for text in (service["message"], webhook["text"]):
        _, code, after = text.split("```")
        assert ("**now**" in code, after) == (True, "")
        assert not any(live in text for live in ("@channel", "<!here", "](/trap"))


def test_teams_gets_a_card(tmp_path, monkeypatch):
    certificate = self_signed(tmp_path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    with Site(certificate) as teams:
        teams.route(".*", lambda hit: Reply(status=202))
        assert notify(FAILED, Options(notify=[f"workflows://127.0.0.1:{teams.server_port}/id/key"])) == FAILED
    card = json.loads(teams.hits[0].body)["attachments"][0]["content"]
    assert card["type"] == "AdaptiveCard"
    assert FAILED.error in card["body"][-1]["text"]


def test_a_refused_crawl_sends_mail_although_another_service_fails(site, crawl):
    site.page("/", status=500)
    inbox = []

    class Mailbox(Message):
        handle_message = inbox.append

    server = Controller(Mailbox(), "127.0.0.1", free_port())
    server.start()
    mail = f"mailto://127.0.0.1:{server.port}?from=crawler@site.localhost&to=owner@site.localhost"
    broken = site.url.replace("http", "json") + "hunter2"
    try:
        done = crawl(site, "--retries", "0", "--verbose", "--notify", broken, "--notify", mail, exit=3)
    finally:
        server.stop()
    assert [site.url in message["Subject"] for message in inbox] == [True]
    assert "--notify number 1" in done.summary["warnings"][-1]
    assert "hunter2" not in done.said


def test_an_address_that_no_service_has_is_refused_before_the_crawl(site, crawl):
    said = crawl(site, "--notify", "pigeon://hunter2", exit=2).said
    assert ("--notify number 1" in said, "hunter2" in said, site.hits) == (True, False, [])


def test_insecure_is_for_the_site_alone(tmp_path):
    with Site(self_signed(tmp_path)) as site:
        site.page("/abcdefgh.txt", body="abcdefgh")
        places = dict.fromkeys(("webhook", "heartbeat", "indexnow_endpoint"), f"{site.url}service")
        options = Options(insecure=True, retries=0, alert_on="warning", indexnow_key="abcdefgh", **places)
        warnings = [*notify(WARNED, options).warnings[1:], announce(iter([[site.url]]), site.url, options)]
    assert ["not trusted" in warning for warning in warnings] == [True] * 3
    assert [hit.target for hit in site.hits] == ["/abcdefgh.txt"]
