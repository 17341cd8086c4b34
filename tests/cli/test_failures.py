"""A machine that fails, time that runs out, and text that must stay text."""

import json
import re
import resource
import time
from pathlib import Path

import pytest

from sitemapcrawler.text import without_passwords


def with_room_for(size):
    """Python would cut its cached bytecode short too, and later fail to read it."""
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        "env": {"PYTHONDONTWRITEBYTECODE": "1"},
    }


def test_a_crawl_with_no_room_for_a_temporary_file_says_so_and_posts_it(site, crawl):
    site.page("/hook")
    done = crawl(site, "--dry-run", "--webhook", f"{site.url}hook", **with_room_for(0), exit=3)
    assert "temporary directory" in done.said
    assert [json.loads(hit.body)["status"] for hit in site.hits] == ["failed"]


@pytest.mark.parametrize("command", ["list", "check"])
def test_a_full_stdout_is_exit_3(run, tmp_path, command):
    (tmp_path / "map.txt").write_text("https://shop.example/\n")
    with Path("/dev/full").open("w") as full:
        assert "No space left" in run(command, "map.txt", stdout=full, exit=3).stderr


def test_a_report_that_does_not_fit_leaves_the_last_one_whole(run, tmp_path):
    (tmp_path / "map.txt").write_text("https://shop.example/\n")
    (tmp_path / "report.html").write_text("Yesterday's report")
    arguments = "check", "map.txt", "--format", "html", "--output"
    run(*arguments, "report.html", **with_room_for(1_000), exit=3)
    assert [path.read_text() for path in tmp_path.glob("*report*")] == ["Yesterday's report"]
    assert "</html>" in run(*arguments, "/dev/stdout").stdout


@pytest.mark.parametrize("flags", [["audit"], ["crawl", "--start", "/sitemap.xml"]])
def test_max_time_covers_the_reading_of_sitemaps(site, run, flags):
    site.page("/")
    site.page("/sitemap.xml", delay=25)
    assert "--max-time ran out" in run(*flags, site.url, "--max-time", "2s", exit=3).stderr
    assert time.monotonic() < site.requested("/sitemap.xml")[0].at + 25


@pytest.mark.parametrize("cell", ["/b\n::error::boo", "::error::boo", "/b\r  ::error::boo ##[error]boo"])
def test_no_cell_gives_a_ci_runner_a_command(run, tmp_path, cell):
    (tmp_path / "rows.csv").write_text(f'url,lastmod\n/a,"{cell}"\n"{cell}",\n')
    for arguments in (["build", "--public-url", "https://shop.example/"], ["list"]):
        done = run(*arguments, "rows.csv")
        assert "boo" in done.stdout + done.stderr
        assert not re.search(r"(?m)^\s*::|##\[", done.stdout + done.stderr)


def test_init_writes_no_password_of_start(site, run, tmp_path):
    site.page("/")
    site.page("/hidden")
    run("init", site.url, "--start", site.url.replace("//", "//ann:hunter2@") + "hidden")
    config = (tmp_path / "sitemapcrawler.toml").read_text()
    assert (f'start = ["{site.url}hidden"]' in config, "hunter2" in config) == (True, False)


def test_a_password_with_a_slash_is_not_echoed(site, run):
    typed = site.url.replace("//", "//ann:hunter/2@")
    for arguments in ([typed], [typed.removeprefix("http://")], [site.url, "--start", typed]):
        assert "hunter" not in run("init", *arguments, exit=2).stderr


def test_a_login_is_masked_and_a_port_is_not():
    assert without_passwords("ftp://ann@mail.example:p@s/s@host/") == "ftp://ann@mail.example:***@host/"
    assert without_passwords("http://[::1]:80/@ann http://host:80/@bo").count("*") == 0
