"""The steps between ``--out`` and the search engines, in order. Each waits for those before it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

from sitemapcrawler import urls
from sitemapcrawler.delivery.upload import Places, upload
from sitemapcrawler.delivery.verify import verify_published
from sitemapcrawler.headers import status_in_words
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.http.messages import NoAnswerError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.files import Staged
from sitemapcrawler.records.summary import Summary
from sitemapcrawler.store import history
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.sites import Site
from sitemapcrawler.system.processes import MAX_NAMES_A_VARIABLE, kill_tree, start_in_shell

AFTER_PUBLISH_SECONDS = 900
INDEXNOW_BATCH = 10_000
_OUTPUT_SHOWN = 500


def deliver(
    summary: Summary, staged: Staged, places: Places, site: Site, options: Options, start: str
) -> Summary:
    """Only the origin of ``start`` gets the user's credentials."""
    summary = upload(summary, staged, places, options)
    if summary.error or options.dry_run:
        return summary
    if options.after_publish and (files := site.state().pending_files):
        failure = run_after_publish(options.after_publish, options.out, summary.site, files)
        if failure:
            return summary.failed(failure)
        site.remember(pending_files={})
    if options.verify:
        summary = verify_published(summary, options, Fetcher(options, start))
    if summary.error or not options.indexnow_key:
        return summary
    waiting = history.pending_announcements(site, INDEXNOW_BATCH)
    return summary.warned(announce(waiting, summary.site, options))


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


def announce(pending: Iterator[list[str]], root: str, options: Options) -> str | None:
    """Post each batch to IndexNow, and stop at the first that is not accepted."""
    first = next(pending, None)
    if first is None:
        return None
    key = options.indexnow_key
    once = options.but(retries=0)
    fetcher, engine = Fetcher(once), Fetcher.for_services(once)
    key_location = f"{root}{key}.txt"
    later = "The changed URLs wait for the next run."
    try:
        response = fetcher.get(key_location, max_bytes=1024)
        if response.status != 200 or response.body.decode("utf-8-sig", "replace").strip() != key:
            return f"Nothing was sent to IndexNow: {key_location} does not serve the key yet. {later}"
        for batch in chain([first], pending):
            # A key covers one origin and directory, and one URL outside it gets a whole post refused.
            covered = [url for url in batch if url.startswith(root)]
            if not covered:
                continue
            body = {"host": urls.host(root), "key": key, "keyLocation": key_location, "urlList": covered}
            status = engine.post_json(options.indexnow_endpoint, json.dumps(body))
            if status not in (200, 202):
                return f"IndexNow answered {status_in_words(status)}. {later}"
    except NoAnswerError as error:
        return f"Not all URLs were sent to IndexNow: {error} {later}"
    return None
