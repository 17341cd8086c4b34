"""The guides show what their commands really print on the demo site."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.servers import nginx

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parents[1]
GUIDES = ["first-sitemap.md", "keeping-fresh.md", "auditing.md", "static-site.md"]
# A comment holds a step that the reader need not see, such as an edit to the site.
STEP = re.compile(r"^```(\w+)\n(.*?)^```|^<!-- (.*?) -->", re.MULTILINE | re.DOTALL)


def without_times(text):
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:]+Z|[\d.]+ s\b", "TIME", text)


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_shows_real_output(guide, tmp_path):
    served = shutil.copytree(PROJECT / "examples/site", tmp_path / "served")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    config, printed, compared = tmp_path / "sitemapcrawler.toml", "", 0
    with nginx(served) as server:
        for language, block, comment in STEP.findall((PROJECT / "docs/guides" / guide).read_text()):
            text = block or comment
            text = text.replace("https://example.com/", server.url).replace("/var/www/html", str(served))
            if language == "text":
                for passage in text.split("…\n"):
                    assert without_times(passage) in without_times(printed), printed
                compared += 1
            elif language == "toml":
                if not config.exists():
                    config.write_text(text)
            elif language != "yaml":
                done = subprocess.run(
                    ["bash", "-eo", "pipefail", "-c", text],
                    cwd=tmp_path,
                    env=environment,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    timeout=120,
                )
                printed = done.stdout
                assert done.returncode == 0, printed
    assert compared >= 2
