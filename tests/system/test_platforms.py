"""The rules for Windows and macOS, as far as Linux can check them. ``.ci/windows`` has the rest."""

import os
import ssl

import certifi
import pytest

from sitemapcrawler.errors import UsageError
from sitemapcrawler.options.config import read_config
from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs.job import Job
from sitemapcrawler.system import browsers, files, processes, shell
from sitemapcrawler.system.browsers import find_browser


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\site\public", r"C:\site\public"),
        ("/cart/*", '"/cart/*"'),
        ("/it's?a=1&b=*", '"/it\'s?a=1&b=*"'),
        ("/$(name)/*", "'/$(name)/*'"),
        ("/$a&b'", "('/$a'+[char]38+'b'+[char]39+'')"),
    ],
)
def test_advice_on_windows_is_quoted_for_its_shells(monkeypatch, word, quoted):
    monkeypatch.setattr(shell, "IS_WINDOWS", True)
    assert shell.quote(word) == quoted


def test_windows_has_names_that_are_no_files(monkeypatch):
    names = ["a\\b", "C:", "a.html:stream", "a.", "a ", "NUL", "con.html", "com1", "a?"]
    usual = ["a.html", "..", ".well-known", "console.html", "café"]
    assert all(map(files.is_file_name, names))
    monkeypatch.setattr(files, "IS_WINDOWS", True)
    assert list(filter(files.is_file_name, names + usual)) == usual


def test_on_macos_a_name_must_have_its_case_but_may_be_stored_decomposed(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "IS_MACOS", True)
    (tmp_path / "cafe\u0301.html").touch()
    assert files.is_spelled_as_on_disk(tmp_path, "caf\u00e9.html")
    assert not files.is_spelled_as_on_disk(tmp_path, "Caf\u00e9.html")


@pytest.mark.parametrize("path", [r"C:\site", "C:/site", r"site\dist", r".\dist", r"\dist"])
def test_a_windows_path_is_not_taken_for_a_host(path):
    with pytest.raises(UsageError, match="There is no folder"):
        Job.of(path, Options())


def test_a_backslash_that_spoils_a_config_file_gets_advice(tmp_path):
    (tmp_path / "config.toml").write_text(r'out = "C:\Users\me"')
    with pytest.raises(UsageError, match="single quotes"):
        read_config(tmp_path / "config.toml")


@pytest.mark.parametrize(
    ("system", "program"),
    [
        ("IS_WINDOWS", "Google/Chrome/Application/chrome.exe"),
        ("IS_WINDOWS", "Microsoft/Edge/Application/msedge.exe"),
        ("IS_MACOS", "Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"),
        ("IS_MACOS", "chromium-1200/chrome-mac-arm64/Chromium.app/Contents/MacOS/Chromium"),
        ("IS_WINDOWS", "chromium-1200/chrome-win64/chrome.exe"),
        (None, "chromium_headless_shell-1200/chrome-headless-shell-linux64/chrome-headless-shell"),
    ],
)
def test_a_browser_is_found_off_the_path_before_an_older_download(tmp_path, monkeypatch, system, program):
    for name in ("PATH", "HOME", "PROGRAMFILES(X86)", "PLAYWRIGHT_BROWSERS_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    if system:
        monkeypatch.setattr(browsers, system, True)
    for path in (tmp_path / program, tmp_path / "chromium-999/chrome-linux/chrome"):
        path.parent.mkdir(parents=True)
        path.touch(mode=0o755)
    assert find_browser(None) == str(tmp_path / program)


def test_a_python_with_no_authorities_on_macos_gets_certifis(monkeypatch):
    paths = ssl.get_default_verify_paths()._replace(cafile=None)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    monkeypatch.setattr(processes, "IS_MACOS", True)
    monkeypatch.setattr(os, "environ", {})
    processes.prepare_process()
    assert os.environ.get("SSL_CERT_FILE") == certifi.where()
