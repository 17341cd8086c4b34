import os
import shutil
import subprocess
import sysconfig
import time
import venv
from pathlib import Path

import pytest
import requests

from tests.support.crawls import listed_in, wait_until
from tests.support.servers import free_port, is_listening

PROJECT = Path(__file__).parents[2]


def python_without_the_project(folder):
    """It has the dependencies, so all that it knows of sitemapcrawler comes from the egg."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/*/site-packages"))
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "sitemapcrawler" not in package.name:
            (packages / package.name).symlink_to(package)
    return folder / "bin" / "python"


@pytest.mark.slow
def test_a_crawl_runs_from_the_egg_in_a_real_scrapyd(site, tmp_path):
    site.page("/", links=["/a"])
    site.page("/a")
    python, port, checkout = python_without_the_project(tmp_path / "venv"), free_port(), tmp_path / "checkout"
    server = f"http://127.0.0.1:{port}/"
    shutil.copytree(PROJECT / "sitemapcrawler", checkout / "sitemapcrawler")
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, checkout)
    (checkout / "scrapy.cfg").write_text(f"{(PROJECT / 'scrapy.cfg').read_text()}url = {server}\n")
    (tmp_path / "scrapyd.conf").write_text(
        f"[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {port}\npoll_interval = 0.2\nmax_proc = 1\n"
    )
    running = {"env": os.environ | {"HOME": str(tmp_path)}, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([python, "-m", "scrapyd"], cwd=tmp_path, **running) as scrapyd:
        try:
            wait_until(lambda: is_listening(port))
            subprocess.run([python, "-m", "scrapyd_client.deploy"], cwd=checkout, check=True, **running)
            job = {"project": "sitemapcrawler", "spider": "sitemap", "url": site.url, "with": "html"}
            answer = requests.post(f"{server}schedule.json", job | {"out": tmp_path / "out"}).json()
            assert answer["status"] == "ok", answer
            wait_until(lambda: time.sleep(0.2) or requests.get(f"{server}listjobs.json").json()["finished"])
        finally:
            scrapyd.terminate()
    log = next(tmp_path.glob("logs/sitemapcrawler/sitemap/*.log")).read_text()
    assert "ERROR" not in log, log
    assert listed_in(tmp_path / "out") == [site.url, f"{site.url}a"]
    assert f"{site.url}a" in (tmp_path / "out" / "sitemap.html").read_text()
    assert site.hits[0].headers["user-agent"].startswith("sitemapcrawler/")
