"""The blocking client and the one for the event loop must read every answer alike."""

import asyncio
import gzip
import socket
import time
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitemapcrawler.compression import CodingError, unpack, zstd
from sitemapcrawler.http.client import AsyncClient, Fetcher
from sitemapcrawler.http.cookies import CookieJar
from sitemapcrawler.http.messages import HttpRequest, NoAnswerError
from sitemapcrawler.options.fields import Options
from tests.support.certificates import self_signed
from tests.support.site import Reply, Site
from tests.support.sockets import answering, raw_server

OK = b"HTTP/1.1 200 OK\r\n"
PACKERS = {
    "gzip": gzip.compress,
    "x-gzip": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda data: zlib.compress(data, wbits=-15),
    "br": brotli.compress,
    "zstd": zstd.compress,
    "deflate, gzip": lambda data: gzip.compress(zlib.compress(data)),
}


@pytest.fixture(params=["blocking", "async"])
def send(request):
    async def on_a_loop(message, options):
        client = AsyncClient(options)
        try:
            return await client.send(message)
        finally:
            await client.close()

    def send(url, options=None, **fields):
        message, options = HttpRequest(url, **fields), Options(**options or {})
        if request.param == "blocking":
            return Fetcher(options).send_once(message)
        return asyncio.run(on_a_loop(message, options))

    return send


@pytest.mark.parametrize(
    "answer",
    [
        OK + b"Content-Length: 2\r\nContent-Length: 2\r\n\r\nok",
        OK
        + b"Content-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n"
        + b"2\r\nok\r\n0\r\nX-Robots-Tag: none\r\n\r\n",
        OK + b"Odd Name: 1\r\nContent-Length: 2\r\n\r\nok and more",
        OK + b"Content-Encoding: UTF-8\r\n\r\nok",
        OK + b"Content-Encoding: gzip, aws-chunked\r\n\r\n" + gzip.compress(b"ok", mtime=0),
        b"HTTP/1.0 200\nX-Folded: a\n b\n\nok",
        b"HTTP/1.1 103 Early Hints\r\nX-Robots-Tag: none\r\n\r\n" + OK + b"Content-Length: 2\r\n\r\nok",
    ],
)
def test_what_curl_reads_is_read(send, answer):
    with raw_server(answering(answer)) as port:
        response = send(f"http://127.0.0.1:{port}/")
    assert (response.status, response.body, response.header("x-robots-tag")) == (200, b"ok", None)


@pytest.mark.parametrize(
    "answer",
    [
        b"",
        OK + b"Content-Type: text/ht",
        OK + b"Content-Length: 9\r\n\r\nok",
        OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n",
        OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"ok", mtime=0)[:-3],
    ],
)
def test_an_answer_that_is_not_whole_is_a_failure(send, answer):
    with raw_server(answering(answer)) as port, pytest.raises(NoAnswerError):
        send(f"http://127.0.0.1:{port}/")


@pytest.mark.parametrize("coding", PACKERS)
@given(data=st.binary(min_size=1, max_size=200), repeats=st.integers(1, 500), cut=st.integers(1, 8))
def test_a_coding_is_undone_whole_or_to_the_limit_or_not_at_all(coding, data, repeats, cut):
    data *= repeats
    packed = PACKERS[coding](data)
    assert unpack(packed, [coding], 1_000_000, is_whole=True) == data
    assert unpack(packed, [coding], 1_000, is_whole=True) == data[:1_000]
    with pytest.raises(CodingError):
        unpack(packed[: max(len(packed) - cut, 1)], [coding], 1_000_000, is_whole=True)


def test_every_member_of_a_gzip_body_is_read():
    assert unpack(gzip.compress(b"a") + gzip.compress(b"b") + b"\n", ["gzip"], 9, is_whole=True) == b"ab"


def test_the_timeout_bounds_headers_that_trickle(send):
    def trickle(connection):
        connection.sendall(OK)
        for _ in range(100):
            connection.sendall(b"X-Wait: 1\r\n")
            time.sleep(0.05)
        connection.sendall(b"\r\n")

    with raw_server(trickle) as port, pytest.raises(NoAnswerError, match="--timeout"):
        send(f"http://127.0.0.1:{port}/", {"timeout": 0.2})


def test_a_location_in_latin_1_is_requested_byte_for_byte(site):
    site.redirect("/", "/caf\xe9?")
    site.page("/caf%E9?", body="here")
    response = Fetcher(Options()).get(site.url)
    assert (response.body, [hit.target for hit in site.hits]) == (b"here", ["/", "/caf%E9?"])


def test_a_line_break_cannot_add_a_header(send, site):
    with pytest.raises(NoAnswerError, match="line break"):
        send(site.url, headers={"X-Note": "a\r\nX-Added: 1"})
    assert site.hits == []


def test_a_cookie_in_a_header_is_sent_as_typed_beside_those_of_the_jar(send, site):
    site.page("/", headers={"Set-Cookie": ["mine=theirs", "other=1; HttpOnly", "elsewhere=1; Path=/x"]})
    jar = CookieJar()
    for _ in range(2):
        send(site.url, headers={"Cookie": 'mine="a b",{c}'}, cookies=jar)
    assert site.hits[1].headers["cookie"] == 'other=1; mine="a b",{c}'
    site.page("/", headers={"Set-Cookie": "other=; Max-Age=0"})
    for _ in range(2):
        send(site.url, cookies=jar)
    assert site.hits[3].headers["cookie"] == "mine=theirs"


def test_a_redirect_to_another_origin_gets_no_credentials(site):
    with Site() as other:
        site.route("/", lambda hit: Reply(status=302, headers={"Location": other.url}))
        Fetcher(Options(auth="ann:plum"), site.url).get(site.url)
    assert ["authorization" in server.hits[0].headers for server in (site, other)] == [True, False]


@pytest.mark.slow
def test_a_body_that_ends_with_its_tls_connection_is_whole(send, tmp_path):
    with raw_server(answering(OK + b"\r\nok"), self_signed(tmp_path)) as port:
        assert send(f"https://127.0.0.1:{port}/", {"insecure": True}).body == b"ok"


@pytest.mark.parametrize(("no_proxy", "is_proxied"), [("10.0.0.0/8", True), ("a.test, 127.0.0.0/8", False)])
def test_no_proxy_may_name_a_range_of_addresses(send, site, monkeypatch, no_proxy, is_proxied):
    with Site() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.origin)
        monkeypatch.setenv("no_proxy", no_proxy)
        send(site.url)
    assert (len(proxy.hits), len(site.hits)) == (is_proxied, not is_proxied)


def test_a_socks_proxy_is_spoken_to_in_socks(send, monkeypatch):
    heard = []

    def socks(connection):
        for reply in (b"\5\0", b"\5\0\0\1" + bytes(6), OK + b"\r\nok"):
            heard.append(connection.recv(4096))
            connection.sendall(reply)
        connection.shutdown(socket.SHUT_WR)

    with raw_server(socks) as port:
        monkeypatch.setenv("all_proxy", f"socks5h://127.0.0.1:{port}")
        assert send("http://shop.localhost/a").body == b"ok"
    assert b"shop.localhost" in heard[1]
    assert heard[2].startswith(b"GET /a HTTP/1.1")


def test_a_proxy_that_wants_a_login_is_named(send, monkeypatch):
    with raw_server(answering(b"HTTP/1.1 407 Login\r\nContent-Length: 0\r\n\r\n")) as port:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{port}")
        with pytest.raises(NoAnswerError, match="the proxy wants a login"):
            send("https://shop.localhost/")
