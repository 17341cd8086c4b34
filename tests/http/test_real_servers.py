import ssl
import subprocess
from pathlib import Path

import pycurl
import pytest

from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.http.messages import NoAnswerError
from sitemapcrawler.http.transfer import trusted_authorities
from sitemapcrawler.options.fields import Options
from tests.support.certificates import self_signed
from tests.support.crawls import wait_until
from tests.support.servers import apache, nginx
from tests.support.site import Site

pytestmark = pytest.mark.slow

DEMO = Path(__file__).parents[2] / "examples/site"


def tls(certificate):
    return f"ssl_certificate {certificate}; ssl_certificate_key {certificate};"


def test_a_site_is_crawled_over_http_2(crawl, tmp_path):
    certificate = self_signed(tmp_path)
    only_http_2 = 'if ($server_protocol != "HTTP/2.0") { return 505; }'
    with nginx(DEMO, "ssl http2", f"{tls(certificate)} {only_http_2}") as server:
        assert len(crawl(server, env={"SSL_CERT_FILE": str(certificate)}).urls) == 9


def test_a_recrawl_of_apache_with_compression_gets_304s(crawl):
    with apache(DEMO) as server:
        assert Fetcher(Options()).get(server.url).header("etag").endswith('-gzip"')
        listed = crawl(server).urls
        server.take_log()
        statuses = {}

        def has_logged_every_page():
            statuses.update(
                {path.removesuffix("index.html"): status for status, _, path in server.take_log()}
            )
            return listed <= statuses.keys()

        assert crawl(server, now="2026-06-16T12:00:00Z").urls == listed
        wait_until(has_logged_every_page)
    assert {statuses[path] for path in listed} == {304}


@pytest.mark.parametrize(
    ("protocol", "cipher"),
    [("TLSv1.2", "AES128-GCM-SHA256"), ("TLSv1.2", "AES128-SHA"), ("TLSv1", "AES128-SHA")],
)
def test_insecure_accepts_rsa_key_exchange_and_cbc_ciphers(tmp_path, protocol, cipher):
    key = tmp_path / "rsa.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=old"]
    subprocess.run([*request, "-keyout", key, "-out", key], check=True, capture_output=True)
    old = f"{tls(key)} ssl_protocols {protocol}; ssl_ciphers {cipher}:@SECLEVEL=0;"
    with nginx(DEMO, "ssl", old) as server:
        assert Fetcher(Options(insecure=True)).get(server.url).status == 200


def test_a_certificate_error_gives_its_cause(tmp_path, monkeypatch):
    certificate = self_signed(tmp_path, "127.0.0.2")
    with Site(certificate) as site:
        with pytest.raises(NoAnswerError, match="self-signed"):
            Fetcher(Options(retries=0)).get(site.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with pytest.raises(NoAnswerError, match=r"matches target .*127\.0\.0\.1"):
            Fetcher(Options(retries=0)).get(site.url)


def test_ssl_cert_file_adds_to_the_authorities_of_the_system(tmp_path, monkeypatch):
    certificate = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    bundle = trusted_authorities()[pycurl.CAINFO_BLOB]
    assert certificate.read_bytes() in bundle
    assert bundle.count(b"BEGIN CERTIFICATE") > 50


def test_a_site_whose_http_2_has_apaches_upgrade_header_is_read_over_http_1(crawl, tmp_path, monkeypatch):
    certificate = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with nginx(DEMO, "ssl http2", f"{tls(certificate)} add_header Upgrade h2 always;") as server:
        assert Fetcher(Options(retries=0)).get(server.url).status == 200
        assert len(crawl(server, "--retries", "0").urls) == 9


def test_the_systems_authorities_count_where_they_are_only_a_folder(tmp_path, monkeypatch):
    system, own = tmp_path / "system", tmp_path / "own"
    system.mkdir()
    own.mkdir()
    certificate = self_signed(system)
    subprocess.run(["openssl", "rehash", system], check=True)
    paths = ssl.get_default_verify_paths()._replace(
        openssl_cafile=str(tmp_path / "cert.pem"), openssl_capath=str(system)
    )
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    monkeypatch.setenv("SSL_CERT_DIR", str(own))
    with Site(certificate) as site:
        assert Fetcher(Options(retries=0)).get(site.url).status == 404
