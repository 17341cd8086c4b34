"""``--after-publish``: the user's own command."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from sitemapcrawler.store.database import batches
from sitemapcrawler.system.processes import MAX_NAMES_A_VARIABLE, kill_tree, start_in_shell

AFTER_PUBLISH_SECONDS = 900
_OUTPUT_SHOWN = 500


def run_after_publish(command: str, out: Path, site: str, files: Mapping[str, bool]) -> str | None:
    """Run the command, and return its failure if any. ``files`` says of each changed name if it exists."""
    for batch in batches(files.items(), MAX_NAMES_A_VARIABLE):
        failure = _call(command, out, site, dict(batch))
        if failure:
            return failure
    return None


def _call(command: str, out: Path, site: str, files: Mapping[str, bool]) -> str | None:
    environment = os.environ | {
        "SITEMAP_SITE": site,
        "SITEMAP_DIR": str(out.absolute()),
        "SITEMAP_CHANGED_FILES": "\n".join(name for name, exists in files.items() if exists),
        "SITEMAP_DELETED_FILES": "\n".join(name for name, exists in files.items() if not exists),
    }
    with tempfile.TemporaryFile() as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        with start_in_shell(command, env=environment, **streams) as process:
            try:
                code = process.wait(AFTER_PUBLISH_SECONDS)
                if not code:
                    return None
                failure = f"exited with {code}"
            except subprocess.TimeoutExpired:
                kill_tree(process)
                failure = f"was stopped after {AFTER_PUBLISH_SECONDS} seconds"
        output.seek(max(output.seek(0, os.SEEK_END) - _OUTPUT_SHOWN, 0))
        last_output = output.read().decode(errors="replace").strip()
    message = (
        f"The files are in {out}, but the --after-publish command {failure}. The next run tries it again."
    )
    if last_output:
        message += f"\nIts output ended with: {last_output}"
    return message
