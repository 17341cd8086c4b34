"""A static site in CI: its dates from git, and its folder against the same pages from a server."""

import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, Measured, crawl, in_turns, ratio
from benchmarks.reading import SPHINX_SITE
from sitemapcrawler.runs.git_dates import commit_dates
from tests.support.servers import nginx

FILES = 10_000
COMMITS = 20_000
_FIRST_COMMIT = 1_600_000_000


def history(folder: Path) -> Iterator[Figure]:
    """Some files never change after the first commit, so the whole log must be read."""
    pages = [f"part-{number % 100}/page-{number}" for number in range(FILES)]
    choose = random.Random(1)
    stream, expected = [], {}
    for number in range(COMMITS):
        seconds = _FIRST_COMMIT + 3600 * number
        stream.append(f"commit refs/heads/main\ncommitter test <test> {seconds} +0000\ndata 0\n")
        for page in choose.sample(pages, 2) if number else pages:
            stream.append(f"M 100644 inline docs/{page}.md\ndata <<END\n{page}, version {number}\nEND\n")
            expected[page] = seconds
    subprocess.run(["git", "init", "--quiet", "--initial-branch", "main"], cwd=folder, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(stream).encode(), cwd=folder, check=True)
    subprocess.run(["git", "reset", "--quiet", "--hard"], cwd=folder, check=True)

    began = time.monotonic()
    dates = commit_dates(folder / "docs", {page: f"docs/{page}/" for page in pages})
    seconds = time.monotonic() - began
    assert {page: date.timestamp() for page, date in dates.items()} == expected
    yield Figure(f"--git: {FILES:,} files and {COMMITS:,} commits", seconds, "s", "", at_most=10)


def build_folder(folder: Path) -> Iterator[Figure]:
    """Python's documentation twice, as two versions of a manual."""
    build = folder / "dist"
    for version in ("3.10", "3.11"):
        shutil.copytree(SPHINX_SITE, build / version, ignore_dangling_symlinks=True)
    (build / "index.html").write_text('<a href="3.10/">3.10</a> <a href="3.11/">3.11</a>')

    def first_crawl(*site: str) -> Measured:
        return crawl(site[0], Path(tempfile.mkdtemp(dir=folder)), "site", *site[1:])

    with nginx(build) as server:
        read, served = in_turns(
            lambda: first_crawl(str(build), "--public-url", server.url), lambda: first_crawl(server.url)
        )
    listed = read.summary["listed"]
    assert listed == served.summary["listed"]
    yield ratio(f"{listed:,} Sphinx pages: from a folder / from nginx", read, served, at_most=1)
