from datetime import UTC, datetime

import pytest

from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.inputs.entries import read_sitemap
from sitemapcrawler.inputs.sitemaps import page_records, sitemap_file, start_pages
from sitemapcrawler.options.fields import Options
from sitemapcrawler.sitemap.entry import Alternate, ChangeFreq, Entry, News, Video
from tests.support.site import Reply
from tests.support.sitemaps import alternate, index, news, url, urlset, video

A, B = "https://example.com/a", "https://example.com/b"
FETCHER = Fetcher(Options(retries=0))


def page_locations(source, fetcher):
    return (record.loc for record, _ in page_records(sitemap_file(source), fetcher))


def test_each_file_of_an_index_is_read_once(site):
    site.page(
        "/sitemap.xml", body=index(f"{site.url}a.xml", f"{site.url}sitemap.xml", "/a.xml", "/moved.xml")
    )
    site.page("/a.xml", body=urlset(url(A)))
    site.redirect("/moved.xml", "/a.xml")
    assert list(page_locations(f"{site.url}sitemap.xml", FETCHER)) == [A]


def test_a_remote_index_cannot_name_a_local_file(site, tmp_path):
    local = tmp_path / "local.xml"
    local.write_text(urlset(url(A)))
    for loc in (local, local.as_uri()):
        site.page("/sitemap.xml", body=index(loc))
        with pytest.raises(RefusedError, match="Cannot read the sitemap"):
            next(page_locations(f"{site.url}sitemap.xml", FETCHER))


def test_a_local_index_reads_the_parts_beside_it_and_fetches_the_others(site, tmp_path):
    (tmp_path / "sitemap.xml").write_text(index(f"{site.url}docs/a.xml", f"{site.url}blog/sitemap.xml"))
    (tmp_path / "a.xml").write_text(urlset(url(A)))
    site.page("/blog/sitemap.xml", body=urlset(url(B)))
    assert list(page_locations(str(tmp_path / "sitemap.xml"), FETCHER)) == [A, B]
    assert [hit.target for hit in site.hits] == ["/blog/sitemap.xml"]


def test_a_local_index_cannot_reach_above_its_folder(site, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/sitemap.xml").write_text(index(f"{site.url}..%2Fabove.xml"))
    (tmp_path / "above.xml").write_text(urlset(url(A)))
    with pytest.raises(RefusedError, match="404"):
        next(page_locations(str(tmp_path / "out/sitemap.xml"), FETCHER))


def test_a_relative_part_that_is_not_beside_its_local_index_is_an_error(tmp_path):
    (tmp_path / "sitemap.xml").write_text(index("a.xml"))
    with pytest.raises(UsageError, match=r"a\.xml"):
        list(page_locations(str(tmp_path / "sitemap.xml"), FETCHER))
    (tmp_path / "a.xml").write_text(urlset(url(A)))
    assert list(page_locations(str(tmp_path / "sitemap.xml"), FETCHER)) == [A]


def test_indexes_without_end_are_refused(site):
    site.route(r"/(\d+)", lambda hit, number: Reply(body=index(f"/{int(number) + 1}")))
    with pytest.raises(RefusedError, match="nested over 3 deep"):
        list(page_locations(f"{site.url}0", FETCHER))


def test_a_missing_file_is_wrong_usage(tmp_path):
    with pytest.raises(UsageError, match=r"absent\.xml"):
        list(page_locations(str(tmp_path / "absent.xml"), FETCHER))


def test_a_start_is_a_sitemaps_pages_or_else_itself(site):
    site.page("/map", body=urlset(url(A), url("/b")))
    site.page("/flyer")
    assert [page.url for page in start_pages(f"{site.url}map", FETCHER)] == [A, f"{site.url}b"]
    assert [page.url for page in start_pages(f"{site.url}flyer", FETCHER)] == [f"{site.url}flyer"]
    assert [page.url for page in start_pages(f"{site.url}gone", FETCHER)] == [f"{site.url}gone"]
    with pytest.raises(RefusedError, match="404"):
        list(start_pages(f"{site.url}gone.xml", FETCHER))


def test_entries_have_their_valid_values_parsed(tmp_path):
    values = "<lastmod>2026-04-23</lastmod><changefreq>daily</changefreq><priority>7</priority>"
    image = f"<image:image><image:loc>{B}.jpg</image:loc></image:image>"
    more = values + image + video("<video:duration>60</video:duration>") + news() + alternate("de", B)
    (tmp_path / "sitemap.xml").write_text(urlset(url(A, more), url("")))
    assert list(read_sitemap(tmp_path / "sitemap.xml")) == [
        Entry(
            A,
            lastmod=datetime(2026, 4, 23, tzinfo=UTC),
            changefreq=ChangeFreq.DAILY,
            images=(f"{B}.jpg",),
            videos=(
                Video(
                    "https://example.com/v.jpg",
                    "Sowing",
                    "How to sow",
                    "https://example.com/v.mp4",
                    duration=60,
                ),
            ),
            alternates=(Alternate("de", B),),
            news=News("Daily", "en", datetime(2026, 6, 15, tzinfo=UTC), "Rain"),
        )
    ]
