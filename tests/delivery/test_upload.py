"""What an upload sends, keeps and deletes, wherever it goes."""

import os
import shutil
import signal
import sys

import pytest
from lxml import etree

from sitemapcrawler.delivery.upload import check_upload
from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.options.config import Source, gather
from sitemapcrawler.publish.robots import SiteRobots
from sitemapcrawler.runs.build import write_sitemap
from sitemapcrawler.sitemap.entry import Entry
from tests.delivery.conftest import LINE, PASSWORD, RULES
from tests.support.crawls import grow_tree, listed_in, snapshot
from tests.support.publishing import ROOT, numbered, served

KEY = "0123456789abcdef"

pytestmark = pytest.mark.slow


def test_only_changed_files_are_sent_and_only_ours_are_deleted(destination, send):
    theirs = {"index.html": b"Hello", "sitemap-blog-1.xml": b"<urlset/>", "sitemap.9.txt": b"https://a/\n"}
    for name, content in theirs.items():
        destination.put(name, content)
    first = send(destination.url, numbered(25), max_urls_per_file=10, with_="text,html", gzip=True)
    assert (first.error, first.uploaded_files[-2:]) == (None, ("sitemap.xml", "robots.txt"))
    assert destination.files() == snapshot(send.out) | theirs

    again = send(destination.url, numbered(25), max_urls_per_file=10, with_="text,html", gzip=True)
    assert (again.error, again.uploaded_files, again.deleted_uploads) == (None, (), ())

    theirs["sitemap-7.xml.gz"] = destination.files()["sitemap-1.xml.gz"]  # A copy that the owner made.
    destination.put("sitemap-7.xml.gz", theirs["sitemap-7.xml.gz"])
    assert send(destination.url, numbered(5)).uploaded_files == ("sitemap.xml",)
    assert set(snapshot(send.out)) == {"sitemap.xml", "robots.txt"}
    assert destination.files() == snapshot(send.out) | theirs


def test_a_text_file_is_deleted_though_uploads_failed_since_it_was_sent(ftp, send):
    send(ftp.url, numbered(15), max_urls_per_file=10, with_="text")
    for count in (5, 6):
        assert send(ftp.url.replace("me:", "you:"), numbered(count), with_="text").error
    assert "sitemap.2.txt" in send(ftp.url, numbered(7), with_="text").deleted_uploads
    assert ftp.files() == snapshot(send.out)


def test_a_worker_whose_own_folder_is_old_or_empty_sends_what_the_destination_lacks(ftp, send):
    send(ftp.url, numbered(25), max_urls_per_file=10)
    old_copy = shutil.copytree(send.out, send.out.with_name("old"))
    send(ftp.url, numbered(45), max_urls_per_file=10)
    shutil.rmtree(send.out)
    assert send(ftp.url, numbered(45), max_urls_per_file=10).uploaded_files == ()
    send.out = old_copy
    assert send(ftp.url, numbered(25), max_urls_per_file=10).deleted_uploads
    assert ftp.files() == snapshot(old_copy)


def test_files_that_a_deploy_wiped_or_replaced_are_sent_again(ftp, send):
    send(ftp.url, numbered(25), max_urls_per_file=10)
    (ftp.path / "sitemap-2.xml").unlink()
    ftp.put("sitemap.xml", b"x" * len(ftp.files()["sitemap.xml"]))
    assert send(ftp.url, numbered(25), max_urls_per_file=10).uploaded_files == (
        "sitemap.xml.orig",
        "sitemap-2.xml",
        "sitemap.xml",
    )


@pytest.mark.parametrize(
    "site_robots", [served(b"Disallow: /stale\n"), served(b""), SiteRobots(b"", True, True), SiteRobots()]
)
def test_a_robots_file_only_gains_the_line_whatever_the_site_serves(ftp, send, site_robots):
    ftp.put("robots.txt", RULES)
    send(ftp.url, ["a"], site_robots=served(RULES))
    send(ftp.url, ["a"], site_robots=site_robots)
    assert ftp.files()["robots.txt"] == RULES + LINE
    ftp.put("robots.txt", b"Disallow: /edited\n")
    send(ftp.url, ["a"], site_robots=site_robots)
    assert ftp.files()["robots.txt"] == b"Disallow: /edited\n" + LINE


@pytest.mark.parametrize(
    "arguments", [{"site_robots": SiteRobots()}, {"site_robots": served(RULES)}, {"root": f"{ROOT}docs/"}]
)
def test_no_robots_file_is_created_if_it_could_hide_one_or_the_folder_is_not_the_top(ftp, send, arguments):
    summary = send(ftp.url, ["a"], **arguments)
    assert summary.uploaded_files == ("sitemap.xml",)
    assert "add this line" in summary.warnings[-1]


def test_robots_leave_touches_no_robots_file(ftp, send):
    ftp.put("robots.txt", RULES)
    assert send(ftp.url, ["a"], robots="leave").uploaded_files == ("sitemap.xml",)


def test_somebody_elses_file_is_never_replaced_by_a_part_or_a_page(ftp, send):
    ftp.put("sitemap.html", b"Our own page")
    assert "left alone" in send(ftp.url, ["a"], with_="html").warnings[-1]
    ftp.put("sitemap-2.xml", b"<urlset/>")
    before = ftp.files()
    assert "needs the name sitemap-2.xml" in send(ftp.url, numbered(25), max_urls_per_file=10).error
    assert ftp.files() == before
    assert before["sitemap.html"] == b"Our own page"


def test_build_is_guarded_by_the_destination_on_a_fresh_machine(destination, tmp_path):
    def build(machine, count, public_url=ROOT, **options):
        entries = map(Entry, numbered(count))
        options |= {"out": tmp_path / machine, "upload": destination.url, "max_urls_per_file": 10}
        return write_sitemap(entries, public_url=public_url, **options)

    build("first", 25)
    before = destination.files()
    with pytest.raises(RefusedError, match="would lose 24 of its 25 URLs"):
        build("second", 1)
    with pytest.raises(RefusedError, match="another site"):
        build("third", 25, "https://example.org/")
    assert destination.files() == before
    assert build("fourth", 1, force=True).deleted_uploads == (
        "sitemap-1.xml",
        "sitemap-2.xml",
        "sitemap-3.xml",
    )


def test_a_dry_run_changes_nothing_at_the_destination(ftp, tmp_path):
    write_sitemap([Entry("a")], public_url=ROOT, out=tmp_path / "out", upload=ftp.url, dry_run=True)
    assert not ftp.path.exists()


@pytest.mark.parametrize(
    "url",
    [
        "/var/www",
        "https://a.example/",
        "s3://",
        "ftp://me:top/secret@host/",
        "ftp://me:top#secret@host/",
        "ftp://me:21?secret@host/",
        "ftp://host/?certificate=secret",
        "sftp://host/?certificate=none",
    ],
)
def test_a_wrong_destination_is_refused_without_being_quoted(url):
    with pytest.raises(UsageError, match=r"--upload: the value") as refusal:
        gather(Source({"upload": url}, "--{}"))
    assert "secret" not in str(refusal.value)


def test_a_missing_extra_is_named_with_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    with pytest.raises(UsageError, match=r"pip install '\.\[upload\]'"):
        check_upload("s3://bucket/")


def test_a_killed_upload_leaves_the_destination_whole_and_the_next_run_finishes_it(
    site, ftp, crawl, tmp_path
):
    site.page(f"/{KEY}.txt", type="text/plain", body=KEY)
    site.page("/indexnow")
    flags = ["--upload", ftp.url, "--max-urls-per-file", 10, "--force"]
    grow_tree(site, 20)
    crawl(site, *flags)
    old_index = ftp.files()["sitemap.xml"]

    class KillingChannel(ftp.handler.dtp_handler):
        """Takes the first 200 bytes of the third file, and kills its sender."""

        ac_in_buffer_size = 200
        files = 0

        def enable_receiving(self, *arguments):
            KillingChannel.files += 1
            super().enable_receiving(*arguments)

        def handle_read_event(self):
            self.handle_read()
            if KillingChannel.files == 3:
                os.killpg(crawling.pid, signal.SIGKILL)
                self.close()

    ftp.handler.dtp_handler = KillingChannel
    grow_tree(site, 60, section="moved")
    flags += ["--indexnow-key", KEY, "--indexnow-endpoint", f"{site.url}indexnow"]
    crawling = crawl.start(site, *flags)
    assert crawling.wait(120) == -signal.SIGKILL
    del ftp.handler.dtp_handler
    assert [len(content) for name, content in ftp.files().items() if name.startswith(".")] == [200]
    for path in ftp.path.glob("sitemap*.xml"):
        etree.parse(path)
    assert ftp.files()["sitemap.xml"] == old_index
    assert listed_in(ftp.path), "every part that the index names can be read"
    assert not site.requested("/indexnow")

    finished = crawl(site, *flags)
    assert ftp.files() == finished.files
    assert len(listed_in(ftp.path)) == 60
    assert len(site.requested("/indexnow")) == 1
    assert finished.summary["status"] == "published"
    state = b"".join(snapshot(tmp_path)[name] for name in snapshot(tmp_path) if name.startswith("state.db"))
    assert PASSWORD.encode() not in state + finished.said.encode()


def test_a_failed_upload_is_exit_3_alerts_and_is_finished_by_the_next_run(site, ftp, crawl):
    site.page("/")
    site.page("/hook")
    site.page("/beat")
    flags = "--webhook", f"{site.url}hook", "--heartbeat", f"{site.url}beat", "--verbose"
    failed = crawl(site, "--upload", ftp.url.replace("me:", "you:"), *flags, exit=3)
    (alert,) = site.requested("/hook|/beat")
    assert b"the upload to ftp://127.0.0.1" in alert.body
    assert PASSWORD not in failed.said + alert.body.decode()
    assert crawl(site, "--upload", ftp.url, *flags).summary["uploaded_files"] == ["sitemap.xml", "robots.txt"]
    assert [hit.target for hit in site.requested("/hook|/beat")] == ["/hook", "/beat"]


def test_fresh_machines_keep_the_pages_and_dates_of_the_sitemap_that_was_replaced(site, ftp, crawl):
    def on_machine(name, *flags, **running):
        return crawl(site, "--upload", ftp.url, *flags, state=f"{name}.db", out=name, **running)

    grow_tree(site, 12)
    site.page("/landing")
    index = f"<sitemapindex><sitemap><loc>{site.url}maps/pages.xml</loc></sitemap></sitemapindex>".encode()
    part = f"<urlset><url><loc>{site.url}landing</loc><lastmod>2025-03-04</lastmod></url></urlset>"
    ftp.put("sitemap.xml", index)
    (ftp.path / "maps").mkdir()
    (ftp.path / "maps/pages.xml").write_text(part)
    on_machine("first", "--max-urls-per-file", 10)
    assert ftp.files()["sitemap.xml.orig"] == index

    shutil.rmtree(ftp.path / "maps")
    assert (
        "Deleted at the destination, as no longer needed: sitemap-1.xml, sitemap-2"
        in on_machine("second").said
    )
    assert b"/landing</loc><lastmod>2025-03-04" in ftp.files()["sitemap.xml"]

    before = ftp.files()
    site.page("/", main="Back soon")
    assert "of its 13 URLs in ftp://127.0.0.1" in on_machine("third", exit=3).said
    assert ftp.files() == before
