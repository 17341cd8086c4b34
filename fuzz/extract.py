"""Fuzz the reading of pages: ``pip install atheris``, then ``python fuzz/extract.py -max_total_time=120``.

The first line of an input is the value of every header, and the rest is the body.
"""

import re
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["sitemapcrawler"]):
    from sitemapcrawler import urls
    from sitemapcrawler.content.additions import said_key, vocabulary
    from sitemapcrawler.content.edits import edits_between
    from sitemapcrawler.content.page import ContentReader
    from sitemapcrawler.content.roles import Template
    from sitemapcrawler.extract.extractor import Extractor
    from sitemapcrawler.options.fields import Options
    from sitemapcrawler.scope import Scope

SITE = "https://example.com/"
HEADERS = ("link", "x-robots-tag", "location", "refresh", "etag", "last-modified", "content-language")
SEEDS = (
    b"</a>; rel=alternate; hreflang=en\n<html lang=de><base href=/b/>"
    b"<link rel=canonical href=c><a href='../d?e'>",
    b"unavailable_after: 2026-01-31\n<meta http-equiv=refresh content='20;url=/a'>"
    b"<div id=side-menu><ol><li>a",
    b"\n<main><h1>A</h1><table><tr><th>Views<tr><td><a href=/b>3 days ago</a></table>"
    b"<select><option>$1</select>"
    b"<!--$?--><template id=B:1></template><!--/$--><div hidden id=S:1><time datetime=1><h2><a href=#c>d</a>",
    b"charset=shift_jis\n<title>\x92n</title><a href='?\x92n'><noscript><picture><img srcset='a 1x, b 2x'>",
    b"Mon, 15 Jun 2026 12:00:00 GMT\n<main itemscope itemtype=Article><p itemprop=dateModified>2026-01-01",
    b'\n<script type=application/ld+json>{"@type":"VideoObject","name":"a\\u00e9","description":"b",'
    b'"url":"/",'
    b'"thumbnailUrl":"c","contentUrl":"d","duration":"PT1M","uploadDate":"2026-01-01","keywords":"e,f",'
    b'"aggregateRating":{"ratingValue":4,"bestRating":5}}</script>'
    b"<meta property=og:video content=d><video src=d>",
)
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
EXTRACTOR = Extractor(Scope.around(SITE), Options(with_=("images", "videos", "news", "hreflang")))
READER = ContentReader(Scope.around(SITE), Options())


def texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts(part)


def extract(data: bytes) -> None:
    line, _, body = data.partition(b"\n")
    value = line.decode("utf-8", "surrogateescape")
    headers = {name: [value] for name in HEADERS} | {"content-type": [f"text/html; {value}"]}
    for status in (200, 302):
        page = EXTRACTOR.extract(SITE + "2026/", status, headers, body)
        # The kept page is stored as bytes, so only what is read from it must suit a column of text.
        assert not any(map(UNSTORABLE.search, texts(asdict(page) | {"html": None})))
        assert all(link.isascii() and urls.absolute(link) == link for link in page.links), page.links
        if page.html:
            compare(page.html)


def compare(html: str) -> None:
    whole, half = (READER.read(SITE + "2026/", each, Template()) for each in (html, html[: len(html) // 2]))
    assert not any(UNSTORABLE.search(block.text) for block in whole.blocks)
    assert not edits_between(whole, whole)
    edits_between(half, whole)
    said_key(whole, SITE + "2026/")
    vocabulary(whole)


if __name__ == "__main__":
    with TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], extract)
        atheris.Fuzz()
