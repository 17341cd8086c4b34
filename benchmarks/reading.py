"""Reading real pages for all their facts, beside lexbor only parsing them."""

import gc
import json
import lzma
from collections.abc import Iterator
from pathlib import Path
from time import process_time

from selectolax.lexbor import LexborHTMLParser

from benchmarks.measure import Figure
from sitemapcrawler import urls
from sitemapcrawler.extract.extractor import Extractor
from sitemapcrawler.options.fields import Options
from sitemapcrawler.scope import Scope

SPHINX_SITE = Path("/usr/share/doc/python3/html")
_HEADERS = {"content-type": ["text/html; charset=utf-8"]}


def _saved_pages(file: Path) -> dict[str, bytes]:
    with lzma.open(file) as lines:
        return {page["url"]: page["html"].encode() for page in map(json.loads, lines)}


def _sphinx_pages() -> dict[str, bytes]:
    files = sorted(SPHINX_SITE.rglob("*.html"))
    return {f"https://example.com/{file.relative_to(SPHINX_SITE)}": file.read_bytes() for file in files}


def reading(folder: Path, pages: Path | None) -> Iterator[Figure]:
    """Each page is read once, as in a crawl, so that no cache knows it already."""
    if pages:
        name, bodies = pages.name, _saved_pages(pages)
    else:
        name, bodies = "Python's docs", _sphinx_pages()
    origins = set(map(urls.origin, bodies))
    extractors = {origin: Extractor(Scope.around(f"{origin}/"), Options()) for origin in origins}
    # As in a crawler process.
    gc.freeze()
    gc.set_threshold(20_000)
    parsing = extracting = 0.0
    for url, body in bodies.items():
        began = process_time()
        LexborHTMLParser(body)
        parsed = process_time()
        facts = extractors[urls.origin(url)].extract(url, 200, _HEADERS, body)
        parsing, extracting = parsing + parsed - began, extracting + process_time() - parsed
        assert facts.html, f"{url} was not kept"
    count = len(bodies)
    detail = f"{1000 * extracting / count:.2f} ms / {1000 * parsing / count:.2f} ms, {count} pages"
    yield Figure(f"{name}: CPU of reading / of parsing", extracting / parsing, "x", detail)
