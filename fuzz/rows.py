"""Fuzz the reader of ``build``: any bytes give a RowError, or lines that are valid and under the root.

pip install atheris && python fuzz/rows.py -max_total_time=120 FOLDER_OF_SAMPLES
"""

import re
import sys
from datetime import UTC, datetime
from io import BufferedReader, BytesIO

import atheris
from lxml import etree

with atheris.instrument_imports(include=["sitemapcrawler"]):
    from sitemapcrawler.inputs.formats import read_rows
    from sitemapcrawler.inputs.row import RowError
    from sitemapcrawler.options.fields import Options
    from sitemapcrawler.publish.rows import EntryCollector
    from sitemapcrawler.sitemap.write.sorting import Sorter
    from sitemapcrawler.urls import absolute

ROOT = "https://example.com/"
NOW = datetime(2026, 6, 15, tzinfo=UTC)
OPTIONS = Options(with_=("html",))


def read(data: bytes) -> None:
    with Sorter() as sorter:
        pages = EntryCollector(sorter, ROOT, OPTIONS, NOW)
        try:
            pages.add_rows(read_rows(BufferedReader(BytesIO(data))))
        except RowError:
            return
        for line in pages:
            assert etree.fromstring(line.xml).findtext("loc") == line.loc == absolute(line.loc)
            assert line.loc.startswith(ROOT)
            assert re.fullmatch(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)?", line.lastmod)
            assert 0 <= line.priority <= 1


if __name__ == "__main__":
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
