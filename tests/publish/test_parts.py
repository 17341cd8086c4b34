from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitemapcrawler.errors import RefusedError
from sitemapcrawler.publish.published import locations_on_site
from sitemapcrawler.sitemap.entry import Entry, News
from tests.support.publishing import NOW, ROOT, children, contents, listed, numbered, parts, publish, unpacked

LATER = NOW + timedelta(days=1)

paths = st.builds(
    str.__add__, st.sampled_from(["", "a/", "A/", "a-1/", "news/", "%C3%A9/"]), st.text("ab&,?/", max_size=60)
)
limits = st.fixed_dictionaries(
    {
        "max_urls_per_file": st.integers(1, 12),
        "max_bytes_per_file": st.integers(1024, 2000),
        "gzip": st.booleans(),
        "split": st.sampled_from(["auto", "section"]),
    }
)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sets(paths, min_size=1, max_size=40), limits), min_size=1, max_size=3),
    st.booleans(),
)
def test_any_urls_are_written_within_the_limits_each_once_and_read_back(runs, remembers):
    with TemporaryDirectory() as folder:
        out, memory = Path(folder), None
        for pages, options in runs:
            staged = publish(out, pages, memory=memory, **options)
            memory = staged.state if remembers else None
            assert (
                listed(out) == sorted(locations_on_site(out, ROOT)) == sorted(ROOT + page for page in pages)
            )
            assert set(contents(out)) == {"sitemap.xml", "robots.txt", *parts(out)}
            for name, locs in parts(out).items():
                assert 1 <= len(locs) <= options["max_urls_per_file"]
                assert len(unpacked(out / name)) <= options["max_bytes_per_file"]
            assert publish(out, pages, memory=memory, now=LATER, **options).changed_to_serve == ()


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 199), st.booleans()), max_size=12), st.integers(1, 9), st.booleans())
def test_one_page_rewrites_one_part_or_two_when_it_splits(steps, limit, remembers):
    with TemporaryDirectory() as folder:
        out = Path(folder)
        pages = {number: Entry(f"{ROOT}{number:03}") for number in range(0, 200, 8)}
        staged = publish(out, pages.values(), max_urls_per_file=limit)
        for number, edits in steps:
            if number not in pages:
                pages[number] = Entry(f"{ROOT}{number:03}")
            elif edits:
                pages[number] = replace(pages[number], lastmod=NOW)
            else:
                del pages[number]
            before = parts(out)
            memory = staged.state if remembers else None
            staged = publish(out, pages.values(), memory=memory, max_urls_per_file=limit)
            touched = {*staged.changed_to_serve, *staged.deleted} - {"sitemap.xml"}
            assert len(touched & set(before)) <= 1
            assert len(touched - set(before)) <= 1


def test_a_full_file_is_one_urlset_and_a_byte_less_makes_an_index(tmp_path):
    publish(tmp_path, numbered(40))
    size = (tmp_path / "sitemap.xml").stat().st_size
    publish(tmp_path, numbered(40), max_bytes_per_file=size, max_urls_per_file=40)
    assert list(parts(tmp_path)) == ["sitemap.xml"]
    publish(tmp_path, numbered(40), max_bytes_per_file=size - 1)
    assert [len(locs) for locs in parts(tmp_path).values()] == [35, 5]


def test_parts_merge_only_when_all_fit_in_one_file(tmp_path):
    publish(tmp_path, numbered(36), max_urls_per_file=10)
    publish(tmp_path, numbered(36)[::3], max_urls_per_file=10, force=True)
    assert len(parts(tmp_path)) == 4
    staged = publish(tmp_path, numbered(36)[::4], max_urls_per_file=10)
    assert staged.deleted == ("sitemap-1.xml", "sitemap-2.xml", "sitemap-3.xml", "sitemap-4.xml")


@pytest.mark.parametrize("remembers", [True, False])
def test_the_index_dates_a_part_by_its_newest_page_or_the_last_removal(tmp_path, remembers):
    old = NOW - timedelta(days=30)
    pages = [Entry(ROOT + path, old) for path in ("a/1", "a/2", "a/3", "b/1", "b/2")]
    staged = publish(tmp_path, pages, split="section")
    for now in (LATER, LATER + timedelta(days=1)):
        staged = publish(
            tmp_path, pages[1:], split="section", now=now, memory=staged.state if remembers else None
        )
        dates = [entry["lastmod"] for entry in children(tmp_path / "sitemap.xml")]
        assert dates == ["2026-06-16T12:00:00Z", "2026-05-16T12:00:00Z"]


def test_a_file_lists_the_highest_priority_first_then_by_url(tmp_path):
    priorities = {"a": 0.1, "b": None, "c": 0.9, "d": 0.9}
    publish(tmp_path, [Entry(ROOT + path, priority=priority) for path, priority in priorities.items()])
    assert parts(tmp_path)["sitemap.xml"] == [ROOT + path for path in "cdba"]


def test_sections_get_names_that_are_short_safe_and_distinct_in_any_case(tmp_path):
    folders = ["docs", "Docs", "news", "..a%2F..", "%E6%97%A5", "%E6%9C%AC", "x" * 400, "1"]
    publish(tmp_path, ["", "lone/page", *(f"{f}/{n}" for f in folders for n in (1, 2))], split="section")
    files = parts(tmp_path)
    assert len({name.lower() for name in files}) == len(folders) + 1
    assert max(map(len, files)) < 100
    assert files["sitemap-1.xml"] == [ROOT, ROOT + "lone/page"]
    assert files["sitemap-news-1.xml"] == [ROOT + "news/1", ROOT + "news/2"]


def test_news_has_files_of_a_thousand_that_go_as_it_ages(tmp_path):
    news = News("Post", "en", NOW - timedelta(days=2), "Title")
    pages = [Entry(ROOT + path, news=news) for path in numbered(1001)]
    publish(tmp_path, pages, with_="news")
    counts = {name: len(locs) for name, locs in parts(tmp_path).items()}
    assert counts == {"sitemap-1.xml": 1001, "sitemap-news.xml": 1000, "sitemap-news.2.xml": 1}
    assert len(list(locations_on_site(tmp_path, ROOT))) == 1001
    publish(tmp_path, pages, with_="news", now=NOW + timedelta(seconds=1))
    assert set(contents(tmp_path)) == {"sitemap.xml", "robots.txt"}


def test_an_entry_larger_than_a_file_loses_images_or_is_left_out(tmp_path):
    gallery = Entry(ROOT + "gallery", images=tuple(f"{ROOT}{number}.png" for number in range(50)))
    staged = publish(tmp_path, [gallery, "x" * 1500], max_bytes_per_file=1024)
    content = (tmp_path / "sitemap.xml").read_bytes()
    assert listed(tmp_path) == [gallery.loc]
    assert len(content) <= 1024
    assert b"/0.png" in content
    assert "2 pages" in staged.warnings[0]


def test_no_entry_is_a_refusal_that_leaves_no_folder(tmp_path):
    with pytest.raises(RefusedError, match="no URL"):
        publish(tmp_path / "out", [])
    assert contents(tmp_path) == {}
