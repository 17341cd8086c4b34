"""The recorded sites, real pages and cases that are kept beside the project, each by its own player."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import COMMAND

PROJECT = Path(__file__).parents[1]
SHARED = PROJECT.parent / "shared"
RECORDINGS = sorted(path.stem for path in (SHARED / "recordings").glob("*.json"))
BUILT = ("audit", "dates", "judge", "pages", "safety", "static")
"""The folders of ``wanted`` whose behaviour is built."""


def play(player, *arguments):
    command = [sys.executable, SHARED / player, *arguments, "--command", COMMAND]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("name", RECORDINGS)
def test_exactly_the_edited_pages_of_a_recorded_site_move(name):
    done = play("recordings/play", "dates", name, "--verbose")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recorded_site_lists_each_page_once_and_no_junk(name):
    done = play("recordings/play", "listing", name, "--verbose")
    assert done.returncode == 0, done.stdout + done.stderr


def test_real_pages_move_with_their_article_and_not_with_its_surroundings():
    done = play("pages/run", "--verbose")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_shared_cases_that_have_no_copy_here_pass():
    cases = [
        *SHARED.glob("cases/*/*.toml"),
        *(path for name in BUILT for path in SHARED.glob(f"wanted/{name}/*.toml")),
    ]
    assert len(cases) > 300
    uncopied = [
        path for path in cases if not (PROJECT / "tests/cases" / path.parent.name / path.name).exists()
    ]
    if uncopied:
        done = play("cases/run", *uncopied)
        assert done.returncode == 0, done.stdout + done.stderr
