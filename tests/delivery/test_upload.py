import getpass
import gzip
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from lxml import etree

from sitemapcrawler.delivery.upload import check_upload, places_of, upload
from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.options.config import Source, gather
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.robots import SiteRobots
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.runs.build import write_sitemap
from sitemapcrawler.sitemap.entry import Entry
from tests.delivery.conftest import TLS_FTPHandler, ftp_server
from tests.support.certificates import self_signed
from tests.support.crawls import grow_tree, listed_in, snapshot, wait_until
from tests.support.publishing import NOW, ROOT, numbered, publish, served

PASSWORD = "hunter2-not-for-logs"
KEY = "0123456789abcdef"
LINE = f"Sitemap: {ROOT}sitemap.xml\n".encode()
RULES = b"User-agent: *\nDisallow: /cart\n"
EVERYONE = "http://acs.amazonaws.com/groups/global/AllUsers"

pytestmark = pytest.mark.slow


class Uploader:
    """Publishes to a folder and uploads it, remembering what a state would."""

    def __init__(self, out):
        self.out, self._memory = out, None

    def __call__(self, url, pages, root=ROOT, **arguments):
        options = Options(out=self.out, upload=url, retries=0, robots=arguments.get("robots", "write"))
        with places_of(options, root) as places:
            staged = publish(self.out, pages, memory=self._memory, root=root, **arguments)
            self._memory = staged.state
            return upload(Summary(root, Status.UNCHANGED, NOW), staged, places, options)


@pytest.fixture
def send(tmp_path):
    return Uploader(tmp_path / "out")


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


def test_a_bucket_serves_each_file_with_its_type(s3, send):
    types = {name: s3.get(name)["ContentType"] for name in send(s3.url, ["a"], gzip=True).uploaded_files}
    assert types == {
        "sitemap-1.xml.gz": "application/gzip",
        "sitemap.xml": "application/xml",
        "robots.txt": "text/plain; charset=utf-8",
    }
    assert gzip.decompress(s3.files()["sitemap-1.xml.gz"]).startswith(b"<?xml")


def test_a_google_bucket_gets_the_type_too_and_is_told_not_to_cache(gs, send):
    send(gs.url, ["a"])
    assert gs.objects()["sitemap.xml"]["contentType"] == "application/xml"
    assert gs.objects()["sitemap.xml"]["cacheControl"] == "no-cache"


def test_a_replaced_google_object_keeps_its_readers(gs, send):
    send(gs.url, ["a"])
    gs.make_public("sitemap.xml")
    assert send(gs.url, ["b"]).uploaded_files == ("sitemap.xml",)
    assert [each["entity"] for each in gs.objects()["sitemap.xml"]["acl"]] == ["allUsers"]


@pytest.mark.parametrize(
    "access", [{}, {"ACL": "public-read"}, {"GrantRead": f"uri={EVERYONE}", "GrantFullControl": "id=0a1b2c"}]
)
def test_a_replaced_s3_object_keeps_its_readers_and_a_new_part_gets_those_of_the_index(s3, send, access):
    s3.put("sitemap.xml", b"<urlset/>", **access)
    s3.put("robots.txt", RULES, **access)
    before = s3.grants("sitemap.xml")
    written = send(s3.url, ["a"], gzip=True).uploaded_files
    assert written == ("sitemap.xml.orig", "sitemap-1.xml.gz", "sitemap.xml", "robots.txt")
    assert [s3.grants(name) for name in written] == [before] * 4


def test_no_object_is_labelled_aws_chunked_over_https(s3_over_https, send):
    bucket, labels = s3_over_https
    assert send(bucket.url, ["a"]).error is None
    assert labels == {"sitemap.xml": None, "robots.txt": None}


def test_a_gzipped_robots_file_is_left_alone(s3, send):
    s3.put("robots.txt", packed := gzip.compress(RULES), ContentEncoding="gzip")
    (warning,) = send(s3.url, ["a"], site_robots=served(RULES)).warnings
    assert "is not plain text" in warning
    assert (s3.files()["robots.txt"], s3.get("robots.txt")["ContentEncoding"]) == (packed, "gzip")


def test_not_even_the_verbose_log_shows_a_buckets_credentials(site, s3, crawl, monkeypatch):
    site.page("/")
    monkeypatch.setenv("AWS_SESSION_TOKEN", PASSWORD)
    uploaded = crawl(site, "--upload", s3.url, "--verbose", fresh=True)
    assert s3.files() == uploaded.files
    assert PASSWORD not in uploaded.said
    assert "Signature" not in uploaded.said


def test_a_worker_whose_own_folder_is_old_or_empty_sends_what_the_destination_lacks(ftp, send):
    send(ftp.url, numbered(25), max_urls_per_file=10)
    old_copy = shutil.copytree(send.out, send.out.with_name("old"))
    send(ftp.url, numbered(45), max_urls_per_file=10)
    shutil.rmtree(send.out)
    assert send(ftp.url, numbered(45), max_urls_per_file=10).uploaded_files == ()
    send.out = old_copy
    assert send(ftp.url, numbered(25), max_urls_per_file=10).deleted_uploads
    assert ftp.files() == snapshot(old_copy)


def test_a_bucket_that_does_not_exist_is_not_made(s3, send):
    assert "bucket does not exist" in send("s3://no-such-bucket/www", ["a"]).error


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


@pytest.mark.parametrize("kind", ["ftp", "sftp"])
def test_the_web_server_can_read_the_files_whatever_the_umask(request, kind, send):
    server = request.getfixturevalue(kind)
    umask = os.umask(0o077)  # That of the FTP server, which runs in this process.
    try:
        send(server.url, ["a"])
    finally:
        os.umask(umask)
    paths = (server.path, server.path / "sitemap.xml", server.path / "robots.txt")
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o755, 0o644, 0o644]


@pytest.mark.parametrize("kind", ["ftp", "sftp"])
def test_a_latin_1_name_in_the_folder_stops_nothing(request, kind, send):
    server = request.getfixturevalue(kind)
    if server.handler:
        server.handler.unicode_errors = "surrogateescape"  # It sends the name's own bytes.
    server.put(os.fsdecode(b"caf\xe9.html"), b"Menu")
    assert send(server.url, ["a"]).uploaded_files == ("sitemap.xml", "robots.txt")


def test_a_server_with_no_mlsd_that_renames_over_no_file_is_updated(iis, send):
    iis.put("robots.txt", RULES)
    send(iis.url, numbered(25), max_urls_per_file=10)
    assert send(iis.url, ["b"]).error is None
    assert iis.files() == snapshot(send.out) | {"robots.txt": RULES + LINE}


def test_the_file_that_a_killed_upload_had_set_aside_is_put_back(iis, send):
    iis.put("robots.txt.sitemapcrawler-old", RULES)
    iis.put(".robots.txt.sitemapcrawler-tmp", RULES + LINE)
    send(iis.url, ["a"])
    assert iis.files() == snapshot(send.out) | {"robots.txt": RULES + LINE}


def test_a_folder_that_cannot_be_listed_does_not_pass_for_an_empty_one(ftp, send):
    ftp.put("robots.txt", RULES)
    ftp.handler.ftp_CWD = lambda handler, path: handler.respond("550 Permission denied.")
    assert "Permission denied" in send(ftp.url, ["a"]).error
    assert ftp.files() == {"robots.txt": RULES}


def logins_at(server):
    logins, log_in = [], server.handler.ftp_USER
    server.handler.ftp_USER = lambda handler, name: (logins.append(name), log_in(handler, name))
    return logins


@pytest.mark.parametrize("scheme", ["ftp", "ftps"])
def test_a_certificate_that_is_not_trusted_gets_no_login_until_the_address_names_it(
    ftps, send, monkeypatch, scheme
):
    monkeypatch.delenv("SSL_CERT_FILE")
    url, logins = ftps.url.replace("ftps:", f"{scheme}:"), logins_at(ftps)
    refusal = send(url, ["a"]).error
    assert "certificate verify failed" in refusal
    assert "not the one that the address names" in send(f"{url}?certificate={'0' * 64}", ["a"]).error
    assert logins == []
    (advised,) = re.findall(r"\?certificate=\w+", refusal)
    openssl = ["openssl", "x509", "-noout", "-fingerprint", "-sha256", "-in", ftps.handler.certfile]
    printed = subprocess.check_output(openssl, text=True).strip().partition("=")[2]
    for page, ending in enumerate([advised, f"?certificate={printed}"]):
        summary = send(url + ending, [str(page)])
        assert (summary.error, summary.warnings) == (None, ())
        assert ftps.files() == snapshot(send.out)


def test_a_shared_host_is_trusted_under_the_name_in_its_certificate(tmp_path, send, monkeypatch):
    certificate = str(self_signed(tmp_path, "localhost"))
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    with ftp_server("ftp", TLS_FTPHandler, tmp_path / "server", certfile=certificate) as server:
        assert "The certificate is for localhost" in send(server.url, ["a"]).error
        summary = send(server.url.replace("127.0.0.1", "localhost"), ["a"])
    assert (summary.error, summary.warnings) == (None, ())


def test_another_machine_with_no_tls_gets_no_login_until_the_address_allows_it(ftp, send, monkeypatch):
    monkeypatch.setattr("sitemapcrawler.delivery.ftp._is_this_machine", lambda ip: False)
    logins = logins_at(ftp)
    assert "?certificate=none" in send(ftp.url, ["a"]).error
    assert logins == []
    summary = send(f"{ftp.url}?certificate=none", ["a"])
    assert summary.error is None
    assert "in the clear" in summary.warnings[0]


def test_ftp_warns_where_the_server_has_no_tls_and_ftps_sends_no_login(ftp, send):
    assert "in the clear" in send(ftp.url, ["a"]).warnings[0]
    logins = logins_at(ftp)
    assert send(ftp.url.replace("ftp:", "ftps:"), ["a"]).error
    assert logins == []


def test_a_default_entry_in_netrc_leaves_the_ssh_agent_on(sftp, home, send, monkeypatch):
    (home / ".netrc").touch(0o600)
    (home / ".netrc").write_text(f"default login {getpass.getuser()} password {PASSWORD}\n")
    # The path of a socket must be short.
    with TemporaryDirectory() as folder:
        socket = Path(folder, "agent")
        monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
        with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
            try:
                wait_until(socket.exists)
                subprocess.run(["ssh-add", "-q", home / ".ssh/id_ed25519"], check=True)
                (home / ".ssh/id_ed25519").unlink()
                assert send(sftp.url, ["a"]).error is None
            finally:
                agent.terminate()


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


def test_sftp_refuses_a_host_whose_key_is_unknown_changed_or_revoked(sftp, sshd, home, send):
    right, wrong = ((sshd[0] / name).read_text() for name in ("host.pub", "user.pub"))
    host = f"[127.0.0.1]:{sftp.port}"
    for known, cause in [
        ("", "is not in known_hosts"),
        (f"{host} {wrong}", "is not the one in known_hosts"),
        (f"{host} {right}@revoked * {right}", "is not in known_hosts"),
    ]:
        (home / ".ssh/known_hosts").write_text(known)
        assert cause in send(sftp.url, ["a"]).error
    assert not sftp.path.exists()


def test_sftp_follows_the_ssh_config_and_an_untidy_known_hosts_file(sftp, sshd, home, send):
    (home / ".ssh/id_ed25519").rename(home / "deploy-key")
    known = home / ".ssh/known_hosts"
    subprocess.run(["ssh-keygen", "-H", "-f", known], check=True, capture_output=True)
    others = f"\n# Mine\n@cert-authority *.example {(sshd[0] / 'user.pub').read_text()}cut ssh-rsa AAA\n"
    known.write_text(others + known.read_text(), newline="\r\n")
    assert "|1|" in known.read_text()
    config = f"Host localhost\n  HostName 127.0.0.1\n  Port {sftp.port}\n  IdentityFile ~/deploy-key\n"
    (home / ".ssh/config").write_text(config)
    assert send(f"sftp://localhost{sftp.path}", ["a"]).error is None
    assert sftp.files() == snapshot(send.out)


def test_ftp_takes_its_login_from_netrc_and_names_no_password(ftp, home, send):
    wrong = send(ftp.url.replace(PASSWORD, "wrong%2Fsecret"), ["a"]).error
    assert "530" in wrong
    assert "secret" not in wrong
    url = f"ftp://127.0.0.1:{ftp.port}/~/www/site/"
    (home / ".netrc").touch(0o600)
    (home / ".netrc").write_text(f"machine 127.0.0.1 login me password my {PASSWORD}\n")
    assert PASSWORD not in send(url, ["a"]).error
    (home / ".netrc").write_text(f"machine 127.0.0.1 login me password {PASSWORD}\n")
    assert send(url, ["a"]).error is None
    assert ftp.files() == snapshot(send.out)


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
