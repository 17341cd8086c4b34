import re

import pytest
from click.testing import CliRunner

from sitemapcrawler.cli.main import COMMANDS, cli


def flags_in(help_text):
    return re.findall(r"(?m)^  (?:-h, )?(--[a-z-]+)", help_text)


def help_of(*arguments):
    done = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert done.exit_code == 0
    return done.output


@pytest.mark.parametrize("command", COMMANDS)
def test_the_longest_help_lists_every_flag_once(command):
    names = [name for flag in cli.get_command(None, command).params for name in flag.opts]
    expected = [name for name in names if name.startswith("--")] + ["--help"]
    text = help_of(command, "--help")
    if "--help-all" in text:
        text = help_of(command, "--help-all")
        expected.append("--help-all")
    listed = flags_in(re.split(r"(?m)^\w.*:$", text, maxsplit=1)[1])
    assert sorted(listed) == sorted(expected)


def test_the_short_help_has_the_common_flags_and_fits_a_screen():
    text = help_of("crawl", "--help")
    assert {"--out", "--exclude", "--dry-run", "--help-all"} <= set(flags_in(text))
    assert "--indexnow-endpoint" not in text
    assert text.count("\n") <= 36


def test_the_commands_are_grouped_by_job_with_the_fleet_last():
    headings = re.findall(r"(?m)^(\w.*):$", help_of("--help"))
    assert (headings[1], headings[-1]) == ("Do it all in a browser", "Use many machines")


def test_an_address_in_place_of_a_command_is_told_what_to_type(run, site):
    said = run(site.url.replace("//", "//me:secret@"), exit=2).stderr
    assert re.search(r"sitemapcrawler crawl '?http://", said)
    assert "secret" not in said
    assert site.hits == []
