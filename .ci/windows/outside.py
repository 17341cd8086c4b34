"""The command on Windows's Python, against servers that run on Linux."""

import json
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import requests

from tests.conftest import _clean_environment, crawl, run, site  # noqa: F401
from tests.support.certificates import self_signed
from tests.support.command import NOW
from tests.support.crawls import grow_tree, listed_in, snapshot, wait_until
from tests.support.site import Site

PROJECT = Path(__file__).parents[2]
WINDOWS = PROJECT.parent / "shared/windows"
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


@pytest.fixture
def windows(tmp_path):
    def finish(*args, exit=0):
        """The bytes of stdout and stderr together."""
        done = subprocess.run([WINDOWS, *args], cwd=tmp_path, input=b"", capture_output=True, timeout=300)
        assert (done.returncode, b"Traceback" in done.stderr) == (exit, False), done.stderr.decode()
        return done.stdout + done.stderr

    return finish


def crawlers_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_crawler = b"sitemapcrawler.crawler.process" in (process / "cmdline").read_bytes()
            if is_crawler and (process / "cwd").resolve() == folder:
                found.append(process)
    return found


def test_a_killed_crawl_goes_on_and_gives_the_bytes_that_linux_does(site, crawl, windows, tmp_path):
    grow_tree(site, 200, delay=0.1)
    flags = "--max-urls-per-file", "40", "--with", "html,text", "--concurrency", "8"
    command = "crawl", site.url, "--out", "out", "--state", "state.db", "--now", NOW, *flags
    with subprocess.Popen([WINDOWS, *command], cwd=tmp_path, **PIPES) as process:
        try:
            wait_until(lambda: len(site.hits) > 100, 200)
            assert crawlers_in(tmp_path)
        finally:
            process.kill()
    wait_until(lambda: not crawlers_in(tmp_path))
    assert not snapshot(tmp_path / "out")
    site.hits.clear()
    windows(*command)
    assert 0 < len(site.hits) < 170
    assert snapshot(tmp_path / "out") == crawl(site, *flags, out="linux", state="linux.db").files


def test_the_app_makes_a_sitemap_and_its_crawler_is_killed_with_it(site, tmp_path):
    site.page("/", links=["/a"])
    site.page("/a")
    (tmp_path / "sitemapcrawler.toml").write_bytes(b"# Ours\r\nstate = 'state.db'\r\n")
    command = WINDOWS, "ui", "--no-browser", "--port", "0"
    with subprocess.Popen(command, cwd=tmp_path, **PIPES) as process, requests.Session() as client:
        try:
            home = client.get(process.stdout.readline().decode().split()[-1]).url
            client.headers["Origin"] = home.rstrip("/")
            overview = client.post(home, {"url": site.url}).url
            assert any(b"Next run" in line for line in process.stderr)
            assert "Your sitemap lists 2 pages" in client.get(overview).text
            assert f"{site.url}a" in client.get(f"{overview}files/sitemap.xml").text
            site.page("/a", delay=100)
            client.post(f"{overview}run", {"action": "run"})
            wait_until(lambda: len(site.requested("/a")) == 2, 200)
        finally:
            process.kill()
    wait_until(lambda: not crawlers_in(tmp_path))


def test_https_is_verified(windows, tmp_path, monkeypatch):
    certificate = self_signed(tmp_path)
    with Site(certificate) as site:
        site.page("/sitemap.txt", type="text/plain", body=site.url)
        for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
            monkeypatch.delenv(name, raising=False)
        assert b"certificate" in windows("list", f"{site.url}sitemap.txt", "--retries", "0", exit=3)
        for name, value in {"SSL_CERT_FILE": certificate.name, "SSL_CERT_DIR": "."}.items():
            with monkeypatch.context() as patch:
                patch.setenv(name, value)
                assert site.url.encode() in windows("list", f"{site.url}sitemap.txt")


def test_a_build_folder_is_crawled_audited_and_explained(windows, tmp_path):
    shutil.copytree(PROJECT / "examples/site", tmp_path / "dist/café")
    (tmp_path / "dist/café/join.html").write_text("<title>Join</title><p>Привет <a href='Привет'>here</a>")
    root, folder, state = "https://shop.localhost/", r"dist\café", ("--state", r"states\ёж.db")
    place = folder, "--public-url", root, *state
    told = "--after-publish", "echo %SITEMAP_SITE%> told.txt"
    said = windows("crawl", *place, "--out", folder, "--exclude", "*", "--dry-run", exit=3)
    assert b"'*'" in said
    said = windows("crawl", *place, "--out", folder, "--report", "report.html", *told)
    assert "dist\\café".encode() in said
    assert b"\r" not in said
    assert f"{root}about.html" in listed_in(tmp_path / "dist/café")
    assert (tmp_path / "told.txt").read_text().strip() == root
    assert b"\r\r" not in windows("pages", root, *state, "--format", "csv")
    assert b"listed" in windows("explain", f"{root}about.html", *state)
    assert b"published" in windows("history", root, *state)
    assert root.encode() in windows("status", *state)
    windows("audit", *place, "--export", "audit.xlsx", "--fail-on", "never")
    assert (tmp_path / "audit.xlsx").read_bytes().startswith(b"PK")
    windows("init", folder, "--public-url", root)
    assert b"\r" not in (tmp_path / "sitemapcrawler.toml").read_bytes()
    assert b"There is no folder" in windows("crawl", r"C:\no\such", exit=2)


def test_files_are_built_compared_and_repaired(windows, tmp_path):
    for name in ("old", "new"):
        (tmp_path / f"{name}.csv").write_text(f"url\r\nhttps://shop.localhost/{name}\r\n", encoding="utf-16")
        windows("build", f"{name}.csv", "--public-url", "https://shop.localhost/", "--out", name)
    assert b"+ https://shop.localhost/new\n" in windows("diff", r"old\sitemap.xml", r"new\sitemap.xml")
    windows("repair", r"old\sitemap.xml", "--out", "new")
    assert listed_in(tmp_path / "new") == ["https://shop.localhost/old"]


def test_a_schedule_runs_and_alerts(site, windows, tmp_path):
    site.page("/")
    site.page("/hook")
    (tmp_path / "sitemapcrawler.toml").write_text(
        f"state = 'state.db'\nwebhook = '{site.url}hook'\ncron = '@daily'\ntimezone = 'Europe/Berlin'\n"
        f"[[site]]\nurl = '{site.url}'\nout = 'maps\\shop'\n"
        f"[[site]]\nurl = '{site.url}gone/'\nout = 'maps\\gone'\n"
    )
    windows("schedule", "--once", "--log", r"logs\schedule.log", exit=3)
    assert listed_in(tmp_path / "maps/shop") == [site.url]
    assert [json.loads(hit.body)["site"] for hit in site.requested("/hook")] == [f"{site.url}gone/"]
    assert b"pythonw.exe" in windows("schedule", "--print", "windows")
    assert b"does not run on Windows" in windows("worker", exit=2)


def test_playwright_starts_the_browser_that_is_named(site, windows, monkeypatch):
    """No browser runs under Wine, so this goes as far as the start of a program that is none."""
    site.page("/")
    monkeypatch.setenv("NODE_SKIP_PLATFORM_CHECK", "1")  # Wine calls itself Windows 7.
    program = r"C:\windows\system32\hostname.exe"
    said = windows("crawl", site.url, "--state", "state.db", "--render", "--chromium", program, exit=3)
    assert b"hostname.exe did not start" in said
