"""Installed away from the checkout, the command works from any folder."""

import shutil
import site as python_site
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement

PROJECT = Path(__file__).parents[1]


def call(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_crawls_reports_and_serves_the_app(site, tmp_path, source):
    copy, venv = tmp_path / "copy", tmp_path / "venv"
    shutil.copytree(PROJECT / "sitemapcrawler", copy / "sitemapcrawler")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(PROJECT / name, copy)
    pip = sys.executable, "-m", "pip"
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", ".", cwd=copy)
        (package,) = copy.glob("*.whl")
    else:
        author = "-c", "user.name=test", "-c", "user.email=test@localhost"
        for step in (["init"], ["add", "."], [*author, "commit", "-m", "All"]):
            call("git", *step, cwd=copy)
        package = f"git+{copy.as_uri()}"
    call(sys.executable, "-m", "venv", "--without-pip", venv, cwd=tmp_path)
    call(*pip, "--python", venv / "bin/python", "install", "--no-deps", package, cwd=tmp_path)
    # The dependencies are borrowed, after the new copy on the path.
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(python_site.getsitepackages()[0])
    shutil.rmtree(copy)

    site.page("/")
    call(
        venv / "bin/sitemapcrawler",
        "crawl",
        site.url,
        "--with",
        "html",
        "--report",
        "report.html",
        cwd=tmp_path,
    )
    assert site.url in (tmp_path / "sitemaps/sitemap.html").read_text()
    assert site.url in (tmp_path / "report.html").read_text()
    assert str(venv) in call(venv / "bin/python", "-c", "import sitemapcrawler as s; print(s)", cwd=tmp_path)
    command = venv / "bin/sitemapcrawler", "ui", "--no-browser", "--port", "0"
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as app:
        try:
            home = requests.get(app.stdout.readline().split()[-1])
            assets = [requests.get(f"{home.url}static/{name}") for name in ("app.css", "app.js", "icon.svg")]
        finally:
            app.terminate()
    assert "Make a sitemap" in home.text
    assert all(asset.ok for asset in assets)


@pytest.mark.parametrize(("machine", "allowed"), [("x86_64", False), ("arm64", True)])
def test_an_intel_mac_gets_a_cryptography_that_has_a_wheel(machine, allowed):
    needs = map(
        Requirement, tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    )
    mac = {"sys_platform": "darwin", "platform_machine": machine}
    bounds = [
        need.specifier
        for need in needs
        if need.name == "cryptography" and (not need.marker or need.marker.evaluate(mac))
    ]
    assert all("49.0.0" in bound for bound in bounds) == allowed
