import os
import resource
import shutil
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest

from sitemapcrawler.errors import RefusedError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.files import check_out
from sitemapcrawler.publish.published import locations_on_site
from tests.support.publishing import NOW, ROOT, contents, listed, numbered, parts, publish, served, staging

OPTIONS = {"max_urls_per_file": 10}
CHANGES = {
    "a split and a removal": (numbered(40)[9:] + [f"item/0020-{n}" for n in range(3)], OPTIONS),
    "a merge": (numbered(5), OPTIONS),
    "gzip and sections": (numbered(40), OPTIONS | {"gzip": True, "split": "section"}),
}


def publish_until_killed(out, steps, pages, **arguments):
    """Whether a process that dies after so many renames and removals got to the end."""
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] == 0
    try:
        with staging(out, pages, **arguments) as staged:
            calls = count()

            def mortal(call):
                return lambda *a, **k: os._exit(9) if next(calls) == steps else call(*a, **k)

            Path.replace, Path.unlink = mortal(Path.replace), mortal(Path.unlink)
            staged.put_in_place()
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("stored", ["old", "new", "none"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_kill_at_any_step_leaves_a_whole_sitemap_and_the_rerun_ends_the_same(tmp_path, change, stored):
    first = publish(
        tmp_path / "first", numbered(40), with_="html,text", site_robots=served(b"Allow: /1\n"), **OPTIONS
    )
    pages, options = CHANGES[change]
    run = {"now": NOW + timedelta(days=1), "site_robots": served(b"Allow: /2\n"), **options}
    old = None if stored == "none" else first.state
    whole = shutil.copytree(tmp_path / "first", tmp_path / "whole")
    new = publish(whole, pages, memory=old, **run).state
    for steps in count():
        out = shutil.copytree(tmp_path / "first", tmp_path / str(steps))
        finished = publish_until_killed(out, steps, pages, memory=old, **run)
        assert all(parts(out).values())
        publish(out, pages, memory=new if stored == "new" else old, **run)
        assert contents(out) == contents(whole)
        if finished:
            break
    assert steps > 3


def test_nothing_changes_until_it_is_put_in_place(tmp_path):
    publish(tmp_path, numbered(3))
    before = contents(tmp_path)
    with staging(tmp_path, numbered(30), **OPTIONS) as staged:
        assert staged.changed_to_serve[-1] == "sitemap.xml"
        assert len(listed(tmp_path)) == 3
    assert contents(tmp_path) == before


def test_a_dry_run_creates_nothing(tmp_path):
    check_out(Options(out=tmp_path / "out", dry_run=True))
    staged = publish(tmp_path / "out", numbered(3), dry_run=True, with_="html,text")
    assert [file.changed for file in staged.files] == [True] * 4
    assert contents(tmp_path) == {}


def test_other_peoples_files_stay_even_with_the_name_or_bytes_of_ours(tmp_path):
    theirs = {"sitemap-1.xml": b"<urlset/>", "sitemap.html": b"<p>By hand", "sitemap.txt": b"notes"}
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    staged = publish(tmp_path, numbered(12), with_="html", **OPTIONS)
    assert list(parts(tmp_path)) == ["sitemap-2.xml", "sitemap-3.xml"]
    assert "sitemap.html was not written by sitemapcrawler" in staged.warnings[0]
    theirs["sitemap-copy-2.xml"] = shutil.copy(
        tmp_path / "sitemap-2.xml", tmp_path / "sitemap-copy-2.xml"
    ).read_bytes()
    staged = publish(tmp_path, numbered(12), memory=staged.state)
    assert staged.deleted == ("sitemap-2.xml", "sitemap-3.xml", "sitemap.2.html")
    assert theirs.items() <= contents(tmp_path).items()


def test_text_goes_on_in_further_files_which_go_when_unwanted(tmp_path):
    staged = publish(tmp_path, ["a?b&c", "d", "e"], with_="text", max_urls_per_file=2)
    assert (tmp_path / "sitemap.txt").read_text() == f"{ROOT}a?b&c\n{ROOT}d\n"
    assert (tmp_path / "sitemap.2.txt").read_text() == f"{ROOT}e\n"
    publish(tmp_path, ["d"], memory=staged.state)
    assert set(contents(tmp_path)) == {"sitemap.xml", "robots.txt"}


def test_the_sites_own_sitemap_is_kept_once_and_is_not_for_the_site(tmp_path):
    for content in (b"<urlset>first</urlset>", b"<urlset>second</urlset>"):
        (tmp_path / "sitemap.xml").write_bytes(content)
        assert publish(tmp_path, ["a"]).to_serve == ("sitemap.xml", "robots.txt")
        assert (tmp_path / "sitemap.xml.orig").read_bytes() == b"<urlset>first</urlset>"


def test_the_indexnow_key_is_written(tmp_path):
    publish(tmp_path, [""], indexnow_key="0123456789")
    assert (tmp_path / "0123456789.txt").read_text() == "0123456789"


def test_new_files_are_readable_by_a_web_server_and_old_ones_keep_their_mode(tmp_path):
    (tmp_path / "robots.txt").touch(0o600)
    umask = os.umask(0o077)
    try:
        publish(tmp_path, [""])
    finally:
        os.umask(umask)
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert modes == {"sitemap.xml": 0o644, "robots.txt": 0o600}


def test_a_link_is_followed_only_to_a_file_of_its_own_name(tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    for link, target in (("robots.txt", "robots.txt"), ("sitemap.xml", "notes")):
        (tmp_path / target).write_text("# mine\n")
        (out / link).symlink_to(tmp_path / target)
    publish(out, [""])
    assert (tmp_path / "robots.txt").read_text() == f"# mine\nSitemap: {ROOT}sitemap.xml\n"
    assert (tmp_path / "notes").read_text() == "# mine\n"
    assert listed(out) == [ROOT]


def test_a_write_that_fails_leaves_the_published_files(tmp_path):
    publish(tmp_path, numbered(3))
    before = contents(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        with pytest.raises(RefusedError, match="cannot write to"):
            check_out(Options(out=tmp_path))
        with pytest.raises(RefusedError, match="untouched"):
            publish(tmp_path, numbered(500))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("out", ["file", "file/below"])
def test_an_out_that_cannot_be_a_folder_is_found_early(tmp_path, out, dry_run):
    (tmp_path / "file").touch()
    with pytest.raises(RefusedError, match="--out"):
        check_out(Options(out=tmp_path / out, dry_run=dry_run))


def test_a_second_run_on_one_folder_is_refused(tmp_path):
    with staging(tmp_path, ["a"]) as staged:
        with pytest.raises(RefusedError, match="another run"):
            publish(tmp_path, ["b"])
        staged.put_in_place()
    assert listed(tmp_path) == [ROOT + "a"]


def test_another_generators_pages_are_read_through_its_local_parts(tmp_path):
    out = tmp_path / "out"
    (out / "maps").mkdir(parents=True)
    locs = "".join(f"<sitemap><loc>{ROOT}{p}</loc></sitemap>" for p in ("maps/a.xml", "gone.xml", "../b.xml"))
    (out / "sitemap.xml").write_text(f"<sitemapindex>{locs}</sitemapindex>")
    (out / "maps/a.xml").write_text(f"<urlset><url><loc>{ROOT}café</loc></url></urlset>")
    (tmp_path / "b.xml").write_text(f"<urlset><url><loc>{ROOT}outside</loc></url></urlset>")
    assert list(locations_on_site(out, ROOT)) == [ROOT + "caf%C3%A9"]
