"""What is particular to S3 and Google buckets: types, readers and credentials."""

import gzip

import pytest

from tests.delivery.conftest import PASSWORD, RULES
from tests.support.publishing import served

EVERYONE = "http://acs.amazonaws.com/groups/global/AllUsers"

pytestmark = pytest.mark.slow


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


def test_a_bucket_that_does_not_exist_is_not_made(s3, send):
    assert "bucket does not exist" in send("s3://no-such-bucket/www", ["a"]).error
