from datetime import UTC, datetime

import pytest

from sitemapcrawler.audits.files.check import SitemapChecks
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.inputs.sitemaps import sitemap_file
from sitemapcrawler.options.fields import Options
from tests.support.sitemaps import alternate, index, news, url, urlset, video

A, B = "https://example.com/a", "https://example.com/b"
NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
XML = "application/xml"


def checked(*sources, on_entries=None):
    checks = SitemapChecks(Fetcher(Options(retries=0)), NOW, on_entries)
    for source in sources:
        checks.check(sitemap_file(source))
    return checks.finish()


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ("<url/>", "loc-missing"),
        (url("example.com:8080/a"), "loc-relative"),
        (url("https:/example.com/a"), "loc-invalid"),
        (url("mailto:a@example.com"), "loc-invalid"),
        (url(A + "a" * 2048), "loc-too-long"),
        (url(f"{A}é"), "loc-unescaped"),
        (url(f"{A}?a&amp;amp;b"), "loc-double-escaped"),
        (url(f"{B}#top"), "loc-fragment"),
        (url(f"{A}?gclid=1"), "loc-tracking"),
        (url("https://EXAMPLE.com:443/x/../%62"), "loc-duplicate"),
        (url(A, "<lastmod>2026-04-23T24:00:00Z</lastmod>"), "lastmod-invalid"),
        (url(A, "<lastmod>1969-12-31T19:00:00-05:00</lastmod>"), "lastmod-invalid"),
        (url(A, "<lastmod>0001-01-01</lastmod>"), "lastmod-invalid"),
        (url(A, "<lastmod>2027</lastmod>"), "lastmod-future"),
        (url(A, "<changefreq>Daily</changefreq>"), "changefreq-invalid"),
        (url(A, "<priority>nan</priority>"), "priority-invalid"),
        (url(A, "<title/>"), "element-unknown"),
        (url(A, f"<loc>{A}</loc>"), "element-repeated"),
        (url(A, video() + "<priority>1</priority>"), "element-order"),
        (url(A, f'<image xmlns="http://google.com/sitemap-image"><loc>{B}</loc></image>'), "namespace-wrong"),
        (url(A, "<image:image><image:loc/></image:image>"), "image-invalid"),
        (url(A, video(title="")), "video-missing-tag"),
        (url(A, video(source=A)), "video-invalid-value"),
        (url(A, video("<video:platform>web</video:platform>")), "video-invalid-value"),
        (url(A, video("<video:category>x</video:category>")), "tag-retired"),
        (url(A, news(language="zh")), "news-invalid-value"),
        (url(A, news(date="2026-06-12")), "news-too-old"),
        (url(A, news() + news()), "news-too-many"),
        (url(A, alternate("es-419", A)), "hreflang-invalid-code"),
        (url(A, alternate("en", "/a")), "hreflang-relative"),
        (url(A, alternate("en", A) + alternate("EN", f"{A}2")), "hreflang-conflict"),
        (url(A, alternate("de", f"{A}2")), "hreflang-no-self"),
        (url(A, alternate("en", A) + alternate("de", B)), "hreflang-no-return"),
    ],
)
def test_one_fault_gives_one_finding_on_its_line(tmp_path, entry, code):
    path = tmp_path / "sitemap.xml"
    path.write_text(urlset(url(B), entry))
    assert [(finding.code, finding.line) for finding in checked(path).findings] == [(code, 3)]


def test_the_faults_of_parts_are_placed_in_the_index(site):
    names = ("gone", "moved", "inner", "moved", "html")
    site.page("/index", type=XML, body=index(*(site.url + name for name in names)))
    site.redirect("/moved", "/part")
    site.page("/part", type=XML, body=urlset(url(f"{site.url}a")))
    site.page("/inner", type=XML, body=index(f"{site.url}moved"))
    site.page("/html", type="text/html", body=urlset(url(f"{site.url}b")))
    checks = checked(f"{site.url}index")
    assert {(finding.code, finding.place.removeprefix(site.url)) for finding in checks.findings} == {
        ("sitemap-unreachable", "index:2"),
        ("sitemap-redirected", "index:3"),
        ("index-nested", "index:4"),
        ("index-duplicate", "index:5"),
        ("sitemap-content-type", "html"),
    }
    assert checks.unread == {f"{site.url}gone"}


def test_robots_txt_is_fetched_only_to_widen_the_scope(site):
    site.page("/maps/inside", type=XML, body=urlset(url(f"{site.url}maps/a")))
    site.page("/maps/outside", type=XML, body=urlset(url(f"{site.url}a")))
    assert checked(f"{site.url}maps/inside").findings == []
    assert not site.requested("/robots.txt")
    assert [each.code for each in checked(f"{site.url}maps/outside").findings] == ["loc-out-of-scope"]
    site.robots(f"Sitemap: {site.url}maps/outside")
    assert checked(f"{site.url}maps/outside").findings == []


def test_several_sources_hand_on_each_page_once(tmp_path):
    (tmp_path / "1.xml").write_text(urlset(url(A, "<lastmod>2026-04-23</lastmod>\n" + alternate("en", A))))
    (tmp_path / "2.txt").write_text(f"{A}\n{B}\n")
    entries = []
    assert checked(tmp_path / "1.xml", tmp_path / "2.txt", on_entries=entries.extend).findings == []
    assert [(entry.url, entry.line, entry.lastmod) for entry in entries] == [
        (A, 2, "2026-04-23"),
        (B, 2, None),
    ]
    assert entries[0].alternates == (("en", A, 3),)
