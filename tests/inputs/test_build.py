from datetime import datetime

import pytest
from lxml import etree

from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs.build import build, write_sitemap
from sitemapcrawler.sitemap.entry import Alternate, Entry, Video
from tests.support.publishing import NOW, ROOT, children, listed

TEA_AND_CAKE = [
    {"loc": ROOT + "cake"},
    {"loc": ROOT + "tea", "lastmod": "2026-03-25T14:30:00Z"},
]


@pytest.fixture
def built(tmp_path):
    def built(content, public_url=ROOT):
        (tmp_path / "rows").write_bytes(content if isinstance(content, bytes) else content.encode())
        summary = build(str(tmp_path / "rows"), Options(public_url=public_url, out=tmp_path / "out", now=NOW))
        return children(tmp_path / "out/sitemap.xml"), summary

    return built


@pytest.mark.parametrize(
    "content",
    [
        " url   |        lastmod\n-------+------\n /tea  | 2026-03-25 16:30:00+02\n /cake | \n(2 rows)\n\n",
        'url\tnote\tlastmod\n/tea\t"open\t2026-03-25 14:30:00\n/cake\tx\tNULL\n',
        "+--+\n| url | lastmod |\n+--+\n| /tea | 2026-03-25 14:30:00 |\n| /cake | 0000-00-00 |\n+--+\n",
        "```csv\nurl,lastmod\n/tea,２０２６-０３-２５ １４:３０\n/cake,\nTotal,\n```",
        "url|lastmod\n/tea|1774449000\n/cake|\n",
        "sep=;\rPages, all;\r;\rLast Mod;LOC\r25.03.2026 14:30;/tea\r;/cake\r",
        '\tURL\tlastmod\r\n"two\r\nlines"\t/tea\t3/25/2026 2:30 PM\r\n\t/cake\r\n'.encode("utf-16"),
        b'url, note, lastmod\n/tea, "caf\xe9,\nnoir", "25 March 2026 14:30"\nurl, note, lastmod\n/cake',
        '// x\n{"URL": "tea", "lastmod": 1774449000000}\r\n\r\n{"loc": "example.com/cake", "lastmod": null}',
        "url,lastmod\n/tea#top,Mar 25 2026 16:30 GMT+0200 (EET)\n/cake?utm_source=x,\\N\n/tea,2020-01-01",
    ],
    ids=[
        "psql",
        "mysql",
        "mysql-table",
        "pasted",
        "sqlite3",
        "excel",
        "utf-16",
        "by-hand",
        "json",
        "repeats",
    ],
)
def test_rows_give_the_same_entries_however_they_are_saved(built, content):
    entries, summary = built(content)
    assert (entries, summary.warnings[:-1]) == (TEA_AND_CAKE, ())


@pytest.mark.parametrize("header", ["", "url\n"])
def test_in_a_single_column_a_comma_is_part_of_the_url(built, header):
    entries, _ = built(f'{header}/a,1\n"/b,2"\n\n/c;d\n')
    assert [entry["loc"] for entry in entries] == [ROOT + "a,1", ROOT + "b,2", ROOT + "c;d"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('url,note,lastmod\n/a,"two\nlines",\n/b,,03/04/2024', "line 4: .* 2024-03-04 or 2024-04-03"),
        ("url,lastmod\n/a,15/09/06", "line 2: .* can mean"),
        ("url,priority\n/a,0,5", "line 2: the row has 3 cells"),
        ('url,note\n/a,"open\n/b,x\n', "line 2: a quotation mark"),
        ("/a|2026-01-01\n/b|", "line 1: .* no header"),
        ("page,changed\na,x\nb,y\nc,z\nd,z\n/e,x", "line 1: .* no header"),
        ("url,loc\n/a,/b", "line 1: two columns"),
        (b"/a\n/caf\xe9", "line 2: this is not UTF-8"),
        ('{"url": "/a"}\n{"url": "/b', "line 2: .* JSON"),
        ('[{"url": "/a"}]', "JSON array"),
        (b"PK\x03\x04", "workbook"),
        pytest.param("/a\n" + "x" * 5_000_000, "line 2: the line has", id="endless"),
    ],
)
def test_input_that_could_be_misread_is_refused_by_line(built, tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        built(content)
    assert not (tmp_path / "out").exists()


def test_bad_rows_and_values_are_left_out_and_counted(built):
    entries, summary = built(
        "url,lastmod,changefreq,priority\n"
        "a,2026-02-30,often,7\nb,2099-01-01,,nan\nc,March 2026\nd,2026-03-05 10:00 CST\n"
        "/outside\nhttps://example.org/shop/\n../up\nmailto:a@example.com\n"
        f"#N/A\nAll our pages\n,2026-01-01\n{'x' * 2048}",
        public_url=ROOT + "shop",
    )
    assert entries == [{"loc": f"{ROOT}shop/{page}"} for page in "abcd"]
    assert [(reason.count, reason.reason) for reason in summary.reasons] == [
        (3, "outside --public-url"),
        (3, "not an http(s) URL or a path"),
        (1, "no URL"),
        (1, "a URL of 2,048 characters or more"),
    ]
    assert "3 times, first: 2026-02-30 (line 2)" in summary.warnings[0]


def test_a_stray_word_among_urls_is_pointed_out(built):
    _, summary = built("Seiten\n/a\n/b\n")
    assert "Seiten (line 1)" in summary.warnings[0]


@pytest.mark.parametrize(("content", "message"), [("", "no rows"), ("https://example.org/", "outside")])
def test_nothing_to_list_is_refused_with_the_cause(built, content, message):
    with pytest.raises(RefusedError, match=message):
        built(content)


def test_a_program_may_give_entries_in_any_order_with_repeats_and_bad_values(tmp_path):
    video = Video("/t.jpg", "T" * 300, "About\x00", content_loc="/v.mp4", duration=0, rating=4.5)
    entries = [
        Entry("/b", datetime(2026, 1, 2), priority=3),  # noqa: DTZ001
        Entry(
            "/a",
            images=("i.png", "/i.png", "data:,"),
            videos=(video, Video("", "No thumbnail", "About", "/w.mp4")),
            alternates=(Alternate("en_GB", "/a"), Alternate("english", "/a")),
        ),
        Entry("/b"),
    ]
    summary = write_sitemap(entries, public_url=ROOT, out=tmp_path)
    assert listed(tmp_path) == [ROOT + "a", ROOT + "b"]
    first, second = etree.parse(tmp_path / "sitemap.xml").getroot()
    assert list(first.itertext())[1:] == [
        ROOT + "t.jpg",
        "T" * 100,
        "About",
        ROOT + "v.mp4",
        "4.5",
        ROOT + "i.png",
    ]
    assert [link.get("hreflang") for link in first.iterfind("{*}link")] == ["en-GB"]
    assert list(second.itertext())[1:] == ["2026-01-02T00:00:00Z"]
    assert sum(warning.startswith("Left out") for warning in summary.warnings) == 4


def test_a_misspelt_keyword_is_named(tmp_path):
    with pytest.raises(UsageError, match="Did you mean gzip"):
        write_sitemap([Entry("/")], public_url=ROOT, out=tmp_path, gzipp=True)
