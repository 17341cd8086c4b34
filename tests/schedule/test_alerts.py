import json

import pytest

from tests.support.crawls import listed_in
from tests.support.servers import free_port
from tests.support.site import Reply, Site

ONCE = "schedule", "--once", "--now"


@pytest.fixture
def chat():
    with Site() as receiver:
        receiver.page("/")
        yield receiver


def posts(chat):
    taken, chat.hits = chat.hits, []
    return [json.loads(hit.body) for hit in taken]


def test_every_broken_site_alerts_whatever_broke_and_stops_no_other(site, chat, run, tmp_path):
    site.route("/(?!down|robots).*", lambda hit: Reply())
    (tmp_path / "file").write_text("This is no state, and no folder.")
    broken = {
        "down": "",
        "out": 'out = "file/out"',
        "state": 'state = "file"',
        "database": f'state = "postgresql://me:hunter2@127.0.0.1:{free_port()}/state"',
        "start": 'start = ["missing.xml"]',
        "template": 'html-template = "missing.html"',
        "browser": 'render = true\nchromium = "missing"',
        "report": 'report = "file/report.html"',
        "upload": f'upload = "ftp://me:hunter2@127.0.0.1:{free_port()}/"',
        "audit": 'job = "audit"\nsitemap = "missing.xml"',
    }
    config = f'every = "1d"\nretries = 0\nwebhook = "{chat.url}"\n'
    for name, keys in {**broken, "fine": ""}.items():
        out = "" if name == "out" else f'out = "{name}"'
        config += f'[[site]]\nurl = "{site.url}{name}/"\n{out}\n{keys}\n'
    config += f'[[site]]\nurl = "./dist"\npublic-url = "{site.url}folder/"\n'
    (tmp_path / "sitemapcrawler.toml").write_text(config)
    expected = sorted(f"{site.url}{name}/" for name in (*broken, "folder"))

    run(*ONCE, "2026-06-15T12:00:00Z", exit=3)
    alerts = posts(chat)
    assert sorted(alert["site"] for alert in alerts) == expected
    assert "hunter2" not in json.dumps(alerts)
    assert listed_in(tmp_path / "fine") == [f"{site.url}fine/"]
    run(*ONCE, "2026-06-15T12:05:00Z", exit=3)
    assert posts(chat) == [], "the timer's next tick"
    run(*ONCE, "2026-06-16T12:00:00Z", exit=3)
    assert sorted(alert["site"] for alert in posts(chat)) == expected


def test_a_broker_that_is_down_alerts(chat, run, tmp_path):
    (tmp_path / "sitemapcrawler.toml").write_text(f'[[site]]\nurl = "{chat.url}"\nevery = "1d"')
    port = free_port()
    servers = "--broker", f"redis://127.0.0.1:{port}/0", "--state", f"postgresql://127.0.0.1:{port}/state"
    run("schedule", "--once", *servers, "--webhook", chat.url, exit=3)
    assert [post["status"] for post in posts(chat)] == ["failed"]


@pytest.mark.parametrize("fault", ["[[site]", "retries = -1", '[[site]]\nurl = "a.localhost"\nevry = "1h"'])
def test_a_broken_config_file_alerts_once_and_is_logged(chat, run, tmp_path, fault):
    (tmp_path / "sitemapcrawler.toml").write_text(f'webhook = "{chat.url}"  # ops\n{fault}')
    run("schedule", "--print", "cron", exit=2)
    assert not chat.hits
    said = run("schedule", "--once", exit=2).stderr
    run("schedule", "--once", "--log", "logs/schedule.log", exit=2)
    (alert,) = posts(chat)
    assert said.strip() in alert["error"]
    assert (tmp_path / "logs/schedule.log").read_text() == said


def test_an_audit_tells_again_what_the_webhook_missed_and_names_what_was_fixed(site, chat, run, tmp_path):
    site.page("/", links=["/oars"])
    site.page("/beat")
    (tmp_path / "listed.txt").write_text(f"{site.url}\n{site.url}oars\n")
    (tmp_path / "sitemapcrawler.toml").write_text(f"""
        [[site]]
        url = "{site.url}"
        job = "audit"
        sitemap = "listed.txt"
        every = "1d"
        retries = 0
        report = "audit.html"
        webhook = "{chat.url}"
        heartbeat = "{site.url}beat"
    """)
    chat.page("/", status=500)
    assert "webhook answered 500" in run(*ONCE, "2026-06-15").stderr
    chat.page("/")
    run(*ONCE, "2026-06-16")
    missed, told = posts(chat)
    assert [finding["url"] for finding in told["new_findings"]] == [f"{site.url}oars"]
    assert told["new_findings"] == missed["new_findings"]
    assert f"{site.url}oars" in (tmp_path / "audit.html").read_text()
    site.route("/.*", lambda hit: Reply(status=403))
    site.page("/", status=403)
    run(*ONCE, "2026-06-17")
    assert [post["fixed_findings"] for post in posts(chat)] == [[]]
    site.page("/", links=["/oars"])
    site.page("/oars")
    run(*ONCE, "2026-06-18")
    (fixed,) = posts(chat)
    assert fixed["new_findings"] == []
    assert {"code": "page-not-found", "subject": f"{site.url}oars"} in fixed["fixed_findings"]
    assert len(site.requested("/beat")) == 4
    assert not (tmp_path / "sitemaps").exists()


def test_a_broken_config_file_alerts_the_services_that_it_names(chat, run, tmp_path):
    address = chat.url.replace("http", "json")
    (tmp_path / "sitemapcrawler.toml").write_text(f'notify = [\n  "{address}",\n]\n[[site]')
    run("schedule", "--once", exit=2)
    assert ["not valid TOML" in post["message"] for post in posts(chat)] == [True]


def test_a_spot_check_waits_for_its_time_and_is_on_the_status_page(site, run, tmp_path):
    site.page("/")
    (tmp_path / "list.txt").write_text(f"{site.url}\n{site.url}gone\n")
    table = f'url = "{site.url}"\njob = "audit"\nsitemap = "list.txt"\nlisted-only = true\nevery = "1d"'
    (tmp_path / "sitemapcrawler.toml").write_text(f"[[site]]\n{table}")
    for time in ("2026-06-15T12:00:00Z", "2026-06-15T12:05:00Z"):
        run(*ONCE, time)
    assert len(site.requested("/gone")) == 1
    assert "page-not-found" in run("status", "--format", "html").stdout
