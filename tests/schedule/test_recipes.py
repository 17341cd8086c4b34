import json
import os
import re
import shlex
import subprocess

import pytest

from sitemapcrawler.schedule.recipes import git_source
from tests.support.crawls import listed_in

ODD = """it's 100% "${{odd}}" a\\%b"""


@pytest.fixture
def config(tmp_path, site):
    (tmp_path / ODD).mkdir()
    (tmp_path / ODD / "sites.toml").write_text(f"""
        [[site]]
        url = "{site.url}"
        out = "public"
        every = "6h"
        auth = "me:hunter2"
    """)
    return tmp_path / ODD / "sites.toml"


def test_the_crontab_line_runs_as_cron_would_run_it(site, run, config, tmp_path):
    site.page("/", links=["/a", "/b"])
    site.page("/a")
    site.page("/b")
    line = run("schedule", "--print", "cron", "--config", config, "--exclude", "/b*").stdout.splitlines()[-1]
    command = line.removeprefix("*/5 * * * * ").removesuffix(" | logger -t sitemapcrawler")
    assert "%" not in re.sub(r"\\.", "", command)
    bare = {"PATH": os.defpath, "HOME": str(tmp_path / "elsewhere")}
    subprocess.run(command.replace(r"\%", "%"), shell=True, check=True, cwd="/", env=bare)
    assert listed_in(config.parent / "public") == [site.url, f"{site.url}a"]
    assert list((tmp_path / "state-home/sitemapcrawler").glob("*.db"))


def test_the_unit_quotes_an_odd_path_and_holds_no_secret(run, config):
    units = run("schedule", "--print", "systemd", "--config", config, "--jobs", "2").stdout
    words = shlex.split(re.search("^ExecStart=(.*)", units, re.MULTILINE)[1])
    assert words[-3:] == ["--config", str(config).replace("%", "%%").replace("$", "$$"), "--jobs=2"]
    assert "\nOnCalendar=*:0/5\n" in units
    assert "hunter2" not in units
    refusal = run("schedule", "--print", "systemd", "--config", config, "--auth", "me:hunter2", exit=2).stderr
    assert "SITEMAPCRAWLER_AUTH" in refusal


def test_the_workflow_names_files_from_the_repository_and_caches_the_state(run, config, tmp_path):
    (tmp_path / ".git").mkdir()
    workflow = run("schedule", "--print", "github", "--config", config).stdout
    words = shlex.split(re.search("^ +(sitemapcrawler schedule .*)", workflow, re.MULTILINE)[1])
    assert words[-3:] == [f"{ODD}/sites.toml", "--state", "~/sitemapcrawler-state/state.db"]
    assert workflow.count("path: ~/sitemapcrawler-state\n") == 2
    assert not re.search(r"hunter2|\$\{\{odd|install .?sitemapcrawler", workflow)


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://me:token@git.example/s.git", "git+https://git.example/s.git@abc"),
        ("ssh://git@git.example/s.git", "git+ssh://git@git.example/s.git@abc"),
        ("file:///home/me/s", None),
    ],
)
def test_the_workflow_installs_from_where_this_copy_came(url, source):
    assert git_source(json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}})) == source
