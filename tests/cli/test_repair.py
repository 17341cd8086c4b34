from xml.etree import ElementTree

import pytest

from tests.support.command import NOW
from tests.support.sitemaps import alternate, index, news, url, urlset, video

A, B = "https://example.com/a", "https://example.com/b"


@pytest.fixture
def repaired(run, tmp_path):
    """The root of the repaired file, in which check must find no error, and the report of changes."""

    def repair(content, *flags):
        changes = run("repair", "-", "--out", "out", *flags, stdin=content).stderr
        run("check", "out/sitemap.xml", "--now", NOW, "--no-follow")
        return ElementTree.parse(tmp_path / "out/sitemap.xml").getroot(), changes

    return repair


def test_what_has_one_meaning_is_respelled_and_the_rest_left_out(repaired):
    values = "<lastmod>03/04/2026</lastmod><changefreq>Daily</changefreq><priority>0,8</priority>"
    more = values + video("<video:duration>0</video:duration>") + news("en-GB") + alternate("en_UK", "/a")
    root, changes = repaired(urlset(url("/a#top", more), url(A)), "--location", "https://example.com/s.xml")
    (entry,) = root
    assert [child.text for child in entry[:3]] == [A, "daily", "0.8"]
    assert (entry.findtext(".//{*}language"), entry.find("{*}link").get("hreflang")) == ("en", "en-GB")
    assert entry.findtext(".//{*}title") == "Sowing"
    for change in ('Line 2: Left out lastmod "03/04/2026"', "Left out <duration>", "repeats line 2"):
        assert change in changes


def test_foreign_extensions_are_kept(repaired):
    root, changes = repaired(
        urlset(url(A, '<s:stock xmlns:s="urn:s" s:unit="kg" xml:lang="de"><s:n>1</s:n></s:stock>'))
    )
    stock = root.find(".//{urn:s}stock")
    assert (stock.get("{urn:s}unit"), stock.findtext("{urn:s}n")) == ("kg", "1")
    assert "0 changes" in changes


@pytest.mark.parametrize(
    "extension",
    [
        '<s:a xmlns:s="urn:s"><undeclared:b/></s:a>',
        '<s:a xmlns:s="http://www.google.com/schemas/sitemap\0-news/0.9"/>',
        '<s:a xmlns:s="urn:s" 1="b"/>',
        '<s:loc xmlns:s="urn:s">a<s:loc/></s:loc>',
        video(title="\x01"),
    ],
)
def test_damage_inside_an_extension_does_not_reach_the_result(repaired, extension):
    root, _ = repaired(urlset(url(A, extension)))
    assert root.findtext(".//{*}loc") == A


def test_an_index_is_repaired_without_its_parts(repaired, site):
    root, _ = repaired(
        index(f"{site.url}a b.xml", f"{site.url}a%20b.xml", more="<lastmod>2026-04-23</lastmod>")
    )
    assert [[child.text for child in part] for part in root] == [[f"{site.url}a%20b.xml", "2026-04-23"]]
    assert not site.hits


def test_a_file_past_the_limits_is_split_around_other_peoples_files(repaired, run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/sitemap-1.xml").write_text("not ours")
    root, _ = repaired(urlset(*(url(f"{A}{number}", news()) for number in range(1_001))))
    assert [part[0].text for part in root] == [f"https://example.com/sitemap-{n}.xml" for n in (2, 3)]
    assert (tmp_path / "out/sitemap-1.xml").read_text() == "not ours"
    assert len(run("list", "out/sitemap.xml").stdout.split()) == 1_001


def test_the_input_is_kept_when_it_is_also_the_output(run, tmp_path):
    broken = urlset(url(A), url("/b"))
    (tmp_path / "sitemap.xml").write_text(broken)
    (tmp_path / "sitemap.xml.orig").write_text("older")
    assert "sitemap.xml.orig2" in run("repair", "sitemap.xml", "--out", ".").stderr
    assert [(tmp_path / f"sitemap.xml.{end}").read_text() for end in ("orig", "orig2")] == ["older", broken]


def test_with_no_usable_entry_nothing_is_written(run, tmp_path):
    assert "--location" in run("repair", "-", "--out", "out", stdin=urlset(url("/b")), exit=2).stderr
    assert not (tmp_path / "out").exists()
