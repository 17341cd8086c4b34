"""Tests that Windows's own Python runs."""

import subprocess
import sys
import time
from threading import Timer

import psutil
import pytest

from sitemapcrawler.errors import UsageError
from sitemapcrawler.http.folder import BuildFolder
from sitemapcrawler.http.messages import HttpRequest
from sitemapcrawler.options.config import gather, read_config
from sitemapcrawler.system import files
from sitemapcrawler.system.processes import kill_tree, start_in_shell, tied_to_this_process

ROOT = "https://shop.localhost/"
SLEEPER = [sys.executable, "-c", "import os, time; print(os.getpid(), flush=True); time.sleep(100)"]


def test_a_rename_waits_for_a_reader_but_not_for_ever(tmp_path, monkeypatch):
    place, new = tmp_path / "sitemap.xml", tmp_path / "new"
    place.write_text("old")
    new.write_text("new")
    with place.open() as reader:
        with monkeypatch.context() as patch, pytest.raises(PermissionError):
            patch.setattr(files, "IN_USE_SECONDS", 0.1)
            files.replace_file(new, place)
        Timer(0.2, reader.close).start()
        files.replace_file(new, place)
    assert place.read_text() == "new"


def test_a_folder_has_one_writer_and_keeps_no_trace_of_it(tmp_path):
    with files.folder_lock(tmp_path) as first, files.folder_lock(tmp_path) as second:
        assert (first, second) == (True, False)
    assert not list(tmp_path.iterdir())


def test_a_child_dies_when_its_job_is_closed():
    with subprocess.Popen(SLEEPER, stdout=subprocess.PIPE) as child:
        with tied_to_this_process(child):
            child.stdout.readline()
        assert child.wait(30) is not None


def test_a_command_is_stopped_with_all_that_it_started():
    with start_in_shell(subprocess.list2cmdline(SLEEPER), stdout=subprocess.PIPE) as shell:
        grandchild = int(shell.stdout.readline())
        assert grandchild != shell.pid
        kill_tree(shell)
    deadline = time.monotonic() + 30
    while psutil.pid_exists(grandchild):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_build_folder_answers_only_for_names_that_a_web_host_would(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.html").write_text("<p>A")
    folder = BuildFolder(tmp_path.resolve(), ROOT)
    others = ["docs%5Ca.html", "Docs/a.html", "Docs", "docs/A.html", "docs/a.html.", "docs/a.html::$DATA"]
    others += ["nul", "con.html", f"{tmp_path.as_posix()}/docs/a.html"]
    statuses = {name: folder.respond(HttpRequest(ROOT + name)).status for name in ["docs/a.html", *others]}
    assert statuses == {"docs/a.html": 200} | dict.fromkeys(others, 404)


@pytest.mark.parametrize("path", [r"C:\new\table", r"C:\Users\me"])
def test_a_path_in_double_quotes_gets_advice(tmp_path, path):
    config = tmp_path / "config.toml"
    config.write_text(f'out = "{path}"')
    with pytest.raises(UsageError, match="single quotes"):
        gather(read_config(config).defaults)
    config.write_text(f"out = '{path}'")
    assert str(gather(read_config(config).defaults).out) == path
