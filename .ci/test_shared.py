"""Checks against other people's schemas and test files, which are kept beside the project and not in it."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from lxml import etree

from sitemapcrawler import urls
from sitemapcrawler.robots import Robots
from tests.conftest import _clean_environment, crawl, run, site  # noqa: F401
from tests.support.servers import POSTGRESQL_DOCS, nginx

SHARED = Path(__file__).parents[2] / "shared"
SITEMAPS = SHARED / "corpus/sitemaps"
EXPECTED = list(
    csv.DictReader(
        (SITEMAPS / "expected.tsv").read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE
    )
)


def test_addresses_resolve_as_the_web_platform_tests_say():
    rows = json.loads((SHARED / "corpus/urls/urltestdata.json").read_text())
    web = [row for row in rows if isinstance(row, dict) and row.get("protocol") in ("http:", "https:")]
    assert len(web) > 200
    assert [urls.resolve(row["input"], row["base"] or "about:blank") for row in web] == [
        row["href"] for row in web
    ]


def test_robots_txt_gives_the_verdicts_of_the_specification_tests():
    rows = list(map(json.loads, (SHARED / "corpus/robots-verdicts.jsonl").read_text().splitlines()))
    assert len(rows) > 100
    for row in rows:
        robots = Robots(row["robots"].encode("latin-1"), row["agent"])
        assert robots.allows(row["url"] or "http://example.com/") == row["allowed"], row


@pytest.mark.parametrize("path", sorted((SHARED / "corpus/robots").iterdir()), ids=lambda path: path.name)
def test_the_sitemap_line_keeps_every_other_byte_of_robots_txt(run, tmp_path, path):
    shutil.copyfile(path, tmp_path / "robots.txt")
    done = run("build", "-", "--public-url", "https://shop.localhost/", "--out", ".", stdin="/a\n")
    before, after = path.read_bytes(), (tmp_path / "robots.txt").read_bytes()
    if before.startswith(b"\xff\xfe"):
        assert (after, "UTF-16" in done.stderr) == (before, True)
    else:
        assert after.startswith(before)
        assert after.removeprefix(before).strip() == b"Sitemap: https://shop.localhost/sitemap.xml"


@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["file"])
def test_each_sitemap_is_read_and_can_be_repaired(run, row):
    locations = run("list", "--no-follow", SITEMAPS / row["file"]).stdout.splitlines()
    assert (len(locations), locations[:1]) == (int(row["entries"]), [row["first_loc"]] * bool(locations))
    if any(map(urls.absolute, locations)):
        run("repair", SITEMAPS / row["file"], "--out", "out")
        run("check", "--no-follow", "out/sitemap.xml")


def test_a_real_site_gives_files_that_pass_the_schemas(crawl):
    schema = etree.XMLSchema(etree.parse(SHARED / "schemas/all.xsd"))
    with nginx(POSTGRESQL_DOCS) as server:
        files = crawl(server, "--with", "images,hreflang", "--max-urls-per-file", "500").files
    assert len(files) > 4
    for name in files.keys() - {"robots.txt"}:
        schema.assertValid(etree.fromstring(files[name]))
