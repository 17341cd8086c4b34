import json
import time

from sitemapcrawler.delivery.verify import verify_published
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.summary import Status, Summary
from tests.support.publishing import NOW, numbered, publish
from tests.support.servers import nginx
from tests.support.site import Reply


def verified(site, out, wait="1s", **options):
    staged = publish(out, numbered(25), root=site.url, max_urls_per_file=10, **options)
    chosen = Options(out=out, verify=True, verify_wait=wait, retries=0)
    return verify_published(
        Summary(site.url, Status.PUBLISHED, NOW, files=staged.files), chosen, Fetcher(chosen)
    )


def serve(site, out, **reply):
    site.route(r"/(sitemap.*|robots\.txt)", lambda hit, name: Reply(body=(out / name).read_bytes(), **reply))


def test_a_cache_that_takes_a_moment_is_waited_for(site, tmp_path):
    fresh_from = time.monotonic() + 0.5
    site.route(
        "/sitemap.xml",
        lambda hit: Reply(body=(tmp_path / "sitemap.xml").read_bytes() if hit.at > fresh_from else "old"),
    )
    serve(site, tmp_path)
    summary = verified(site, tmp_path, wait="30s")
    assert (summary.verified, summary.error, summary.warnings) == (True, None, ())


def test_a_part_that_is_missing_or_old_is_named(site, tmp_path):
    serve(site, tmp_path)
    site.page("/sitemap-2.xml", status=404)
    assert "/sitemap-2.xml answers 404" in verified(site, tmp_path).error
    site.page("/sitemap-2.xml", body="<urlset><url><loc>a</loc></url></urlset>", headers={"Age": "7200"})
    assert "A cache has held it for 7200 seconds" in verified(site, tmp_path).error


def test_a_gzip_part_that_the_client_unpacks_is_the_same_file_and_robots_only_warns(site, tmp_path):
    site.route(
        r"/(.*\.gz)",
        lambda hit, name: Reply(body=(tmp_path / name).read_bytes(), headers={"Content-Encoding": "gzip"}),
    )
    serve(site, tmp_path)
    site.robots(f"Sitemap: {site.url}other.xml")
    summary = verified(site, tmp_path, gzip=True)
    assert summary.verified
    assert summary.warnings[0].endswith(f"Sitemap: {site.url}sitemap.xml")


def test_build_uploads_to_the_folder_that_a_web_server_serves(ftp, run):
    ftp.put("index.html", b"Hello")
    with nginx(ftp.path) as server:
        flags = "build", "-", "--public-url", server.url, "--verify", "--verify-wait", "1s", "--json"
        wrong = run(*flags, "--upload", f"{ftp.url}/typo", stdin="/a\n/b\n", exit=3)
        assert "sitemap.xml answers 404" in wrong.stderr
        right = json.loads(run(*flags, "--upload", ftp.url, stdin="/a\n/b\n").stdout)
    assert (right["uploaded_files"], right["verified"]) == (["sitemap.xml"], True)
