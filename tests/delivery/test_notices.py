import json

from sitemapcrawler.delivery.deliver import run_after_publish
from tests.runs.small_site import Site as SmallSite
from tests.support.site import Site

KEY = "0123456789abcdef"
TELL = 'printf "%s" "$SITEMAP_CHANGED_FILES|$SITEMAP_DELETED_FILES" >told'


def test_after_publish_gets_the_changed_files_until_it_succeeds_and_then_rests(site, crawl, tmp_path):
    told = tmp_path / "told"
    site.page("/")
    failed = crawl(site, "--after-publish", "echo no space left >&2; exit 7", exit=3)
    assert "exited with 7" in failed.said
    assert "no space left" in failed.said
    crawl(site, "--after-publish", TELL)
    assert told.read_text() == "sitemap.xml\nrobots.txt|"
    told.unlink()
    crawl(site, "--after-publish", TELL)
    assert not told.exists()
    crawl(site, "--after-publish", TELL, "--gzip")
    crawl(site, "--after-publish", TELL)
    assert told.read_text() == "sitemap.xml|sitemap-1.xml.gz"


def test_after_publish_is_called_in_turns_for_more_names_than_a_variable_holds(tmp_path):
    names = [f"sitemap-{'section' * 8}-{number}.xml" for number in range(2_500)]
    command = 'echo "$SITEMAP_CHANGED_FILES" >>"$SITEMAP_DIR/told"'
    assert run_after_publish(command, tmp_path, "https://a.localhost/", dict.fromkeys(names, True)) is None
    assert (tmp_path / "told").read_text().split() == names


def test_indexnow_waits_for_the_upload_and_sends_batches(site, tmp_path, monkeypatch):
    monkeypatch.setattr("sitemapcrawler.delivery.deliver.INDEXNOW_BATCH", 10)
    site.page(f"/{KEY}.txt", type="text/plain", body=KEY)
    site.page("/indexnow")
    club = SmallSite(tmp_path)
    club.origin = site.origin
    options = {"indexnow_key": KEY, "indexnow_endpoint": f"{site.url}indexnow", "due": True}
    assert club.run(0, **options, after_publish="false").error
    club.run(0, **options, dry_run=True)
    assert not site.requested("/indexnow")
    assert club.run(0, **options, after_publish="true").listed == 17
    assert [len(json.loads(hit.body)["urlList"]) for hit in site.requested("/indexnow")] == [10, 7]


def test_the_webhook_hears_of_refusals_and_failures_only(site, crawl, tmp_path):
    with Site() as receiver:
        receiver.page("/hook/secret")
        flags = "--webhook", f"{receiver.url}hook/secret", "--retries", "0", "--header", "X-Key: plum"
        site.page("/")
        crawl(site, *flags)
        site.page("/", status=404)
        crawl(site, *flags, exit=3)
        site.page("/robots.txt", status=500)
        crawl(site, *flags, exit=3)
        (tmp_path / "file").touch()
        crawl(site, *flags, out="file/out", exit=3)
    posts = [json.loads(hit.body) for hit in receiver.hits]
    assert [post["status"] for post in posts] == ["refused", "refused", "failed"]
    assert "404" in posts[0]["text"]
    assert not any("x-key" in hit.headers for hit in receiver.hits)
    unheard = crawl(site, *flags, exit=3).said
    assert "webhook could not be reached" in unheard
    assert "secret" not in unheard
