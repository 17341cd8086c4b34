import json
import os
import plistlib
import re
import shlex
import subprocess
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from sitemapcrawler.schedule.cadence import Cron, Every
from sitemapcrawler.schedule.recipes import git_source, github_crons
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


def test_the_launchd_agent_is_a_property_list_whose_command_runs(site, run, config):
    site.page("/")
    agent = plistlib.loads(run("schedule", "--print", "launchd", "--config", config).stdout.encode())
    assert agent["StartInterval"] == 300
    subprocess.run(agent["ProgramArguments"], cwd=agent["WorkingDirectory"], check=True, capture_output=True)
    assert listed_in(config.parent / "public") == [site.url]


def test_the_windows_script_is_ascii_and_keeps_every_path_text(run, tmp_path):
    config = tmp_path / "Zoë’s $site's 🚣.toml"
    config.write_text('[[site]]\nurl = "example.com"\nevery = "30m"')
    script = run("schedule", "--print", "windows", "--config", config).stdout
    assert script.isascii()
    assert "-Minutes 1)" in script
    name = (
        "Zo' + [char]0x00EB + '' + [char]0x2019 + 's $site''s ' + [char]0xD83D + '' + [char]0xDEA3 + '.toml"
    )
    assert f'''--once --config "{tmp_path}/{name}" ''' in script


def test_the_workflow_installs_what_the_sites_need_and_commits_only_what_is_not_uploaded(run, tmp_path):
    table = '[[site]]\nurl = "example.com"\nevery = "1d"\nrender = true\n'
    (tmp_path / "sitemapcrawler.toml").write_text(table)
    committing = run("schedule", "--print", "github").stdout
    assert "SITEMAPCRAWLER_CHROMIUM: /usr/bin/google-chrome" in committing
    assert committing.index("git push") < committing.index("/pages/builds")
    (tmp_path / "sitemapcrawler.toml").write_text(f'{table}upload = "ftp://me:hunter2@example.com/"')
    uploading = run("schedule", "--print", "github").stdout
    assert "sitemapcrawler[render,upload] @" in uploading
    assert not re.search("git push|: write|hunter2", uploading)


@pytest.mark.parametrize(
    ("cadences", "crons"),
    [
        ([Every(timedelta(minutes=1))], ["2-59/5 * * * *"]),
        ([Every(timedelta(hours=1))], ["17 * * * *"]),
        ([Every(timedelta(hours=7)), Every(timedelta(days=1))], ["17 */6 * * *"]),
        ([Every(timedelta(days=1))], ["17 3 * * *"]),
        ([Every(timedelta(days=30))], ["17 3 * * 1,4"]),
        ([Cron("0,30 9-11 * * mon-fri")], ["0,30 9,10,11 * * 1,2,3,4,5"]),
        ([Cron("* * * * *")], ["2-59/5 * * * *"]),
        ([Cron("0 3 * * *", ZoneInfo("Europe/Berlin"))], ["0 1,2 * * *"]),
        ([Cron("0 3 * * *", ZoneInfo("Asia/Kolkata")), Cron("0 8 * * *")], ["0 8 * * *", "30 21 * * *"]),
        # The second line keeps the cache alive.
        ([Cron("0 3 1 * *")], ["0 3 1 * *", "17 3 * * 1,4"]),
    ],
)
def test_the_workflow_ticks_no_more_often_than_the_sites_need(cadences, crons):
    assert github_crons(cadences, is_cached=True)[0] == crons


def test_the_workflow_says_its_cost_and_a_late_tick_does_not_make_the_next_one_skip(site, run, tmp_path):
    site.page("/")
    table = f'[[site]]\nurl = "{site.url}"\nevery = "1d"\n'
    (tmp_path / "sitemapcrawler.toml").write_text(f'{table}git = "docs"')
    workflow = run("schedule", "--print", "github").stdout
    assert "at least 30 minutes a month" in workflow
    assert "fetch-depth: 0" in workflow
    (tmp_path / "sitemapcrawler.toml").write_text(table)
    command = re.search("^ +sitemapcrawler (schedule .*) --state", workflow, re.MULTILINE)[1].split()
    ticks = "2026-06-01T03:55:00Z", "2026-06-01T09:00:00Z", "2026-06-02T03:17:00Z"
    assert ["Starting" in run(*command, "--now", tick).stderr for tick in ticks] == [True, False, True]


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
