"""Announcing changed URLs to search engines, through IndexNow."""

import json
from collections.abc import Iterator
from itertools import chain

from sitemapcrawler import urls
from sitemapcrawler.headers import status_in_words
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.http.messages import NoAnswerError
from sitemapcrawler.options.fields import Options

INDEXNOW_BATCH = 10_000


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
