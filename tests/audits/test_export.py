import csv
import json
from datetime import datetime

import pytest
from python_calamine import CalamineWorkbook

import sitemapcrawler
from sitemapcrawler.reports import export
from tests.audits.conftest import Audited
from tests.support.command import NOW, Command
from tests.support.site import Site
from tests.support.sitemaps import index, url, urlset

HOSTILE_TITLE = "=HYPERLINK(1)"


@pytest.fixture
def shop(site):
    stock(site)
    return site


def stock(site):
    """Two parts and a dead one, a chain, a loop, a broken link on several pages and a dead canonical."""
    dated = url(site.url, "<lastmod>2026-01-05</lastmod>")
    others = (url(site.origin + path) for path in ("/old", "/loop", "/print", "/tea"))
    site.robots(f"Sitemap: {site.url}sitemap.xml")
    site.page("/sitemap.xml", type="text/xml", body=index(*(site.url + f"{name}.xml" for name in "abc")))
    site.page("/a.xml", type="text/xml", body=urlset(dated))
    site.page("/b.xml", type="text/xml", body=urlset(*others))
    site.page("/", links=["/old", "/loop", "/print", "/tea"], main='<a href="gone#top">Summer\n offer</a>')
    image = '<a href="/gone" rel="nofollow"><img src="x.png" alt="<r>Sale</r>"></a>'
    site.page("/tea", body=f"<title>{HOSTILE_TITLE}</title><p>Green and black. {image}")
    site.page("/print", head='<link rel="canonical" href="/nowhere">')
    site.redirect("/old", "/older", 302)
    site.redirect("/older", "/new")
    site.redirect("/loop", "/loop2")
    site.redirect("/loop2", "/loop")
    site.page("/new")


def table(path, site):
    text = path.read_text(encoding="utf-8-sig").replace(site.origin, "")
    return list(csv.DictReader(text.splitlines()))


def picked(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The shop, the command in the folder of its one audit, and what that found."""
    with Site() as site:
        stock(site)
        run = Command(tmp_path_factory.mktemp("audit"))
        flags = "--state", "state.db", "--retries", "0", "--format", "json", "--export", "tables"
        done = run("audit", site.url, *flags, exit=1, env={"no_proxy": "127.0.0.1"})
        yield site, run, Audited(done, site.origin)


@pytest.mark.slow
def test_the_tables_have_every_url_link_hop_and_part(exported):
    shop, run, audited = exported
    tables = run.folder / "tables"
    urls = {row["url"]: row for row in table(tables / "urls.csv", shop)}
    assert picked(
        [urls["/"], urls["/old"], urls["/loop"], urls["/new"]], "part", "health", "final_url", "hops"
    ) == [
        ("/a.xml", "healthy", "/", "0"),
        ("/b.xml", "warning", "/new", "2"),
        ("/b.xml", "error", "", "2"),
        ("", "healthy", "/new", "0"),
    ]
    assert (urls["/gone"]["links_in"], urls["/nowhere"]["links_in"]) == ("2", "0")
    assert (urls["/"]["lastmod"], urls["/tea"]["title"]) == ("2026-01-05T00:00:00Z", f"'{HOSTILE_TITLE}")
    assert not {"/qzvxkw", "/jwqzfy"} & urls.keys()

    links = [row for row in table(tables / "links.csv", shop) if row["status"] == "404"]
    assert picked(links, "source", "href", "target", "text", "kind") == [
        ("/", "gone#top", "/gone", "Summer offer", "link"),
        ("/print", "/nowhere", "/nowhere", "", "canonical"),
        ("/tea", "/gone", "/gone", "<r>Sale</r>", "nofollow"),
    ]
    assert picked(table(tables / "redirects.csv", shop), "url", "source", "status", "target") == [
        ("/loop", "/loop", "301", "/loop2"),
        ("/loop", "/loop2", "301", "/loop"),
        ("/old", "/old", "302", "/older"),
        ("/old", "/older", "301", "/new"),
    ]
    assert picked(table(tables / "parts.csv", shop), "part", "urls", "errors", "findings") == [
        ("/a.xml", "1", "0", ""),
        ("/b.xml", "4", "1", ""),
        ("/c.xml", "0", "0", "sitemap-unreachable"),
    ]
    assert len(table(tables / "findings.csv", shop)) == len(audited.findings)

    assert [link["source"] for link in audited.about("/gone")["links"]] == ["/", "/tea"]
    assert '/ ("Summer offer", written gone#top)' in audited.about("/gone")["message"]
    assert audited.about("/nowhere")["code"] == "canonical-broken"
    assert audited.about("/loop")["code"] == "page-redirect-broken"
    assert "/old (302) → /older (301) → /new (200). List /new instead." in audited.about("/old")["message"]


@pytest.mark.slow
def test_a_workbook_keeps_text_as_text_and_goes_on_in_the_next_sheet(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "MAX_SHEET_ROWS", 7)
    path = tmp_path / "audit.xlsx"
    result = sitemapcrawler.audit(shop.url, export=path, state=tmp_path / "state.db", now=NOW, retries=0)
    workbook = CalamineWorkbook.from_path(path)
    sheets = {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in workbook.sheet_names
    }
    assert list(sheets)[:2] == ["urls", "urls (2)"]
    header, *rows = sheets["urls"] + sheets["urls (2)"][1:]
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    assert [row["url"] for row in rows] == [row.url for row in result.urls]
    assert (rows[0]["status"], str(rows[0]["lastmod"])[:10]) == (200, "2026-01-05")
    assert rows[-1]["title"] == HOSTILE_TITLE
    assert " <r>Sale</r>" in [cell for name in sheets for row in sheets[name] for cell in row]
    assert [entry.loc for entry in sitemapcrawler.read_sitemap(path)] == [row.url for row in result.urls]
    assert result.failed
    assert isinstance(result.urls[0].lastmod, datetime)


@pytest.mark.slow
def test_an_audit_can_be_questioned_also_after_a_crawl_which_exports_its_own_tables(exported):
    shop, run, _ = exported
    state = "--state", "state.db"
    explained = run("explain", f"{shop.url}old", *state).stdout
    assert "b.xml, line" in explained
    assert "warning page-redirect" in explained
    pages = map(json.loads, run("pages", shop.url, "--format", "jsonl", *state).stdout.splitlines())
    assert {page["url"]: page["findings"] for page in pages}[f"{shop.url}gone"] == ["link-broken"]
    (record,) = map(json.loads, run("history", shop.url, "--json", *state).stdout.splitlines())
    assert record["findings"]["link-broken"] == 1

    run("crawl", shop.url, *state, "--export", "crawled", "--start", "/lost")
    explained = run("explain", f"{shop.url}old", *state).stdout
    assert "the crawl of" in explained
    assert "page-redirect" in explained
    assert "the audit of" in run("explain", f"{shop.url}old", "--audit", *state).stdout
    urls = {row["url"]: row for row in table(run.folder / "crawled/urls.csv", shop)}
    assert picked([urls["/tea"], urls["/gone"], urls["/lost"]], "part", "findings", "links_in") == [
        ("sitemap.xml", "", "1"),
        ("", "link-broken", "2"),
        ("", "", "0"),
    ]
    found = [urls[path] for path in ("/tea", "/lost", "/nowhere")]
    assert picked(found, "found_by", "health") == [
        ("link", "healthy"),
        ("start", "warning"),
        ("canonical", "warning"),
    ]
    assert ("Summer offer",) in picked(table(run.folder / "crawled/links.csv", shop), "text")


def test_a_crawl_s_summary_calls_neither_a_canonical_nor_a_start_entry_a_link(site, run):
    site.page("/", links=["/print"])
    site.page("/print", links=["/both"], head='<link rel="canonical" href="/nowhere">')
    done = run("crawl", site.url, "--state", "state.db", "--json", "--start", "/lost", "--start", "/both")
    assert {link["url"]: link["linked_from"] for link in json.loads(done.stdout)["broken_links"]} == {
        f"{site.url}both": f"{site.url}print",
        f"{site.url}lost": None,
        f"{site.url}nowhere": None,
    }


def test_an_export_that_would_replace_an_input_is_refused_before_any_request(site, run, tmp_path):
    (tmp_path / "urls.csv").write_text("url\n/\n")
    done = run("audit", site.url, "--sitemap", "urls.csv", "--export", ".", exit=2)
    assert "is an input" in done.stderr
    assert "should end in .xlsx" in run("audit", site.url, "--export", "all.csv", exit=2).stderr
    assert site.hits == []


def test_a_row_has_the_findings_on_its_entry_however_that_is_spelled(site, tmp_path):
    site.page("/", links=["/tea"])
    site.page("/tea")
    site.page("/sitemap.xml", type="text/xml", body=urlset(url(site.url), url(f"{site.url}tea#green")))
    audited = sitemapcrawler.audit(site.url, state=tmp_path / "state.db")
    (row,) = (row for row in audited.urls if row.url == f"{site.url}tea")
    assert (row.health, row.findings) == ("warning", "loc-fragment")
