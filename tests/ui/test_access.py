"""Who gets in, and what a form can and cannot do."""

import re
import socket
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import requests
from playwright.sync_api import expect

from sitemapcrawler.errors import UsageError
from sitemapcrawler.ui import access, server
from sitemapcrawler.ui.adding import MAX_UPLOAD_BYTES
from tests.support.crawls import wait_until

PASSWORD = "a long enough password"


@pytest.fixture
def here():
    """A port of our own, at which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def there(site):
    return site.origin.removeprefix("http://")


def one_site(server):
    return f'[[site]]\nurl = "http://{server}/"\nevery = "never"\n'


def table_of(running, number=0):
    return tomllib.loads(running.config.read_text())["site"][number]


def test_it_listens_on_loopback_and_opens_an_address_whose_token_becomes_a_cookie(run, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/part && mv {tmp_path}/part {tmp_path}/opened\n')
    browser.chmod(0o755)
    process = run.start("ui", "--port", "0", env={"BROWSER": str(browser)})
    address = process.stdout.readline().split()[-1]
    wait_until((tmp_path / "opened").exists)
    assert (tmp_path / "opened").read_text().strip() == address
    listening = [each.laddr.ip for each in psutil.Process(process.pid).net_connections()]
    assert listening == ["127.0.0.1"]
    home = address.partition("?")[0]
    for wrong in (home, f"{home}?token=", f"{home}?token=é", address[:-1], f"{home}audit"):
        assert requests.get(wrong).status_code == 401
    assert requests.post(f"{home}sign-in", {"password": ""}, headers={"Origin": home[:-1]}).status_code == 401
    admitted = requests.get(address)
    assert (admitted.url, admitted.status_code) == (home, 200)
    assert re.search("HttpOnly.*SameSite=lax", admitted.history[0].headers["Set-Cookie"])


def test_another_host_or_origin_is_refused(app, here):
    running = app(one_site(here))
    cookie = {"Cookie": "; ".join(map("=".join, running.client.cookies.items()))}
    hosts = {"localhost:1": 200, "[::1]": 200, "other.localhost": 421, "127.0.0.1.localhost": 421}
    assert {host: running.get("/", headers={"Host": host, **cookie}).status_code for host in hosts} == hosts
    for origin in (None, "null", f"http://{here}", f"{running.origin}.localhost"):
        assert running.post("remove", headers={"Origin": origin}).status_code == 403
    assert running.config.read_text() == one_site(here)
    assert running.post("remove").ok
    assert not running.file.sites()


def test_no_get_changes_anything(site, run, app, tmp_path):
    site.page("/")
    running = app(f'[[site]]\nurl = "{site.url}"\nevery = "never"\nstate = "state.db"\n')
    run("crawl", site.url)
    site.hits.clear()

    def everything():
        with closing(sqlite3.connect("state.db")) as state:
            files = {path: path.read_bytes() for path in tmp_path.rglob("*.*ml")}
            return files, list(state.iterdump()), sorted(tmp_path.glob("[!s]*")), site.hits[:]

    before = everything()
    fields = {"url": f"{site.url}new/", "action": "run", "name": "New", "exclude": "/a", "run": "1"}
    for verbs, path, _ in server._ROUTES:
        path = path.replace("{name:path}", "sitemap.xml").format(site=running.file.sites()[0].id, kind="html")
        expected = 405 if "GET" not in verbs else 404 if "report" in path else 200
        assert running.get(path, params=fields).status_code == expected, path
    assert everything() == before
    assert "Waiting" not in running.get("").text


@pytest.mark.parametrize("password", [None, "short"])
@pytest.mark.parametrize("shared", [{"host": "0.0.0.0"}, {"origin": "https://maps.localhost"}])
def test_another_host_needs_a_password(shared, password):
    with pytest.raises(UsageError, match=access.PASSWORD_VARIABLE):
        access.Access(**{"host": "127.0.0.1", "origin": None, "password": password, **shared})


def test_the_password_takes_the_place_of_the_token_and_guesses_are_limited(app, monkeypatch):
    origin = "https://maps.localhost"
    running = app(host="0.0.0.0", origin=origin, password=PASSWORD)
    by_proxy = {"headers": {"Host": "maps.localhost", "Origin": origin}, "allow_redirects": False}
    assert running.get("/").status_code == 401
    assert running.post("/sign-in", {"password": "x" * 5_000}, **by_proxy).status_code == 413
    guesses = [*["wrong"] * access.MAX_GUESSES, PASSWORD]
    statuses = [running.post("/sign-in", {"password": each}, **by_proxy).status_code for each in guesses]
    assert statuses == [*[401] * access.MAX_GUESSES, 429]
    monkeypatch.setattr(access, "_GUESS_SECONDS", 0)
    cookie = running.post("/sign-in", {"password": PASSWORD}, **by_proxy).headers["Set-Cookie"]
    assert "Secure" in cookie
    assert running.get("/", headers={"Host": "maps.localhost", "Cookie": cookie.partition(";")[0]}).ok
    manual = (Path(__file__).parents[2] / "docs/app.md").read_text()
    assert re.search(rf"TLS.*{access.PASSWORD_VARIABLE}.*--origin https://", manual, re.DOTALL)


def test_a_form_sets_no_command_program_template_or_outside_path(app, tmp_path, tmp_path_factory, here):
    running = app(one_site(here))
    outside = tmp_path_factory.mktemp("outside")
    (tmp_path / "link").symlink_to(outside)
    keys = "after-publish chromium html-template state export baseline start known sitemap notify upload"
    smuggled = dict.fromkeys(keys.split(), str(outside))
    name = 'A"\nafter-publish = "echo'
    assert running.post("settings", {**smuggled, "name": name, "report": str(outside)}).ok
    assert running.post("rules", {**smuggled, "advice": "0"}).ok
    assert running.post("/", {**smuggled, "url": f"http://{here}/b/"}).ok
    for out in (outside, "../out", "a/../../out", "link/out", "~/out", "~nobody-here", ".", "a\0"):
        assert running.post("settings", {"out": out}).status_code == 422, out
    for folder in (outside, f"file://{outside}", "../", "~"):
        for page in ("/", "/audit", "settings"):
            assert running.post(page, {"url": folder, "public-url": f"http://{here}/"}).status_code == 422
    assert (
        running.post("publish", {"scheme": "file", "server": "a", "user": "a", "password": "a"}).status_code
        == 422
    )
    table = {"file": (f"../../{outside.name}/a.txt", f"http://{here}/a")}
    assert running.post("/audit", files=table).ok
    assert running.get("files/..%2Fsitemapcrawler.toml").status_code == 404
    assert str(outside) not in running.config.read_text()
    assert not list(outside.iterdir())
    assert (table_of(running)["name"], set(table_of(running))) == (name, {"url", "every", "name", "report"})
    assert running.post("settings", {"out": "www/maps"}).ok
    assert table_of(running)["out"] == "www/maps"


def test_a_stored_secret_is_never_shown(app, here):
    running = app()
    running.post("/", {"url": f"http://me:secret-0@{here}/"})
    assert table_of(running)["auth"] == "me:secret-0"
    running.post("settings", {"header": "Cookie: a=secret-1", "webhook": f"http://{here}/secret-2"})
    login = {"scheme": "ftp", "server": here, "user": "me", "action": "save"}
    running.post("publish", {**login, "password": "secret-3"})
    pages = [running.get(page) for page in ("/", "", "settings", "publish", "rules")]
    pages += [running.post("settings", {"delay": "x"}), running.post("publish", {**login, "action": "try"})]
    assert "The trial upload" in pages[-1].text
    assert not [page.url for page in pages if "secret-" in page.text]
    assert len(re.findall(r"secret-\d", running.config.read_text())) == 4
    assert running.config.stat().st_mode & 0o077 == 0


def test_an_ftp_servers_certificate_is_given_after_its_name(app, here):
    running = app(one_site(here))
    server = f"{here}?certificate={'ab' * 32}"
    login = {"scheme": "ftp", "server": server, "user": "me", "password": "pw", "folder": "/www"}
    running.post("publish", {**login, "action": "save"})
    assert table_of(running)["upload"] == f"ftp://me:pw@{here}/www?certificate={'ab' * 32}"
    assert server in running.get("publish").text


def test_a_stored_secret_goes_to_no_other_address(app, here, there):
    upload = f"ftps://me:secret@{here}/www"
    running = app(f'{one_site(here)}auth = "me:secret"\nheader = ["Cookie: a=secret"]\nupload = "{upload}"\n')
    login = {"scheme": "ftps", "server": here, "user": "me", "folder": "/new", "action": "save"}
    for other in (
        {"server": there},
        {"scheme": "ftp"},
        {"user": "you"},
        {"server": f"{here}?certificate=none"},
    ):
        assert "Type the password" in running.post("publish", login | other).text
    running.post("publish", login)
    running.post("settings", {"url": f"http://{there}/"})
    expected = {"url": f"http://{there}/", "every": "never", "upload": upload.replace("www", "new")}
    assert table_of(running) == expected

    for_every_site = f'auth = "me:secret"\n{one_site(here)}'
    running.config.write_text(for_every_site)
    for page in ("/", "/audit", "settings"):
        assert "a login that every site gets" in running.post(page, {"url": f"http://{there}/"}).text
    assert running.config.read_text() == for_every_site


def test_a_crawled_page_is_only_text_under_a_strict_policy(site, run, app, page):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    text = markup.replace("<", "&lt;")
    running = app(f'[[site]]\nurl = "{site.url}"\nevery = "never"\nreport = "report.html"\n')
    for word in ("old", "new"):
        site.page("/", body=f"<title>{text}</title><p>The {word} {text}</p><a href='/\"&gt;{text}'>a</a>")
        run("crawl", site.url)
    page.goto(running.entrance)
    for path in ("", "urls", "url?url=/", "changes?run=2&change=changed", f"urls?q={markup}"):
        policy = page.goto(running.address(path)).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self'; style-src 'self';")
        expect(page.locator("main :is(img, script)")).to_have_count(0)
    page.goto(running.address("url?url=/"))
    expect(page.locator(".diff td")).to_have_text([f"The old {markup}", f"The new {markup}"])
    assert running.get("report.html").headers["Content-Security-Policy"].startswith("sandbox")
    assert running.get("files/sitemap.xml").headers["Content-Disposition"].startswith("attachment")


def test_an_upload_that_is_too_large_is_refused_before_it_is_sent(app):
    running = app()
    cookie = "; ".join(map("=".join, running.client.cookies.items()))
    with socket.create_connection(("127.0.0.1", running.port), timeout=60) as connection:
        connection.sendall(
            f"POST /audit HTTP/1.1\r\nHost: 127.0.0.1:{running.port}\r\nOrigin: {running.origin}\r\n"
            f"Cookie: {cookie}\r\nContent-Type: multipart/form-data; boundary=a\r\n"
            f"Content-Length: {2 * MAX_UPLOAD_BYTES}\r\n\r\n".encode()
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert "up to 50 MB" in running.get("/audit").text
