"""A web site on a loopback port, built page by page inside a test."""

import re
import ssl
import sys
import threading
import time
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ERROR_PAGE = (
    "<html><head><title>Error {0}</title></head><body><h1>Error {0}</h1><p>A web server</p></body></html>"
)
"""As on a real server, every error of one status has the same page."""


@dataclass
class Reply:
    """A generated page, unique to its address, unless ``body`` is given (bytes, text or an iterator)."""

    links: list = field(default_factory=list)
    head: str = ""
    main: str | None = None
    footer: str = ""
    body: object = None
    status: int = 200
    type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)
    delay: float = 0
    drop: bool = False
    """Close the connection with no answer."""
    truncate: bool = False
    """Close it halfway through the body."""
    cut: bool = False
    """The same, with no ``Content-Length`` to give the loss away."""

    def content(self, target):
        if self.body is not None:
            return self.body.encode() if isinstance(self.body, str) else self.body
        if self.status >= 400 and not (self.links or self.head or self.main or self.footer):
            return ERROR_PAGE.format(self.status).encode()
        links = "".join(f'<a href="{escape(link)}">link</a>' for link in self.links)
        main = f"<p>All about {escape(target)}</p>" if self.main is None else self.main
        return (
            f'<!doctype html><html lang="en"><head><title>{escape(target)}</title>{self.head}</head>'
            f"<body><nav>{links}</nav><main>{main}</main><footer>{self.footer}</footer></body></html>"
        ).encode()


@dataclass
class Hit:
    target: str
    method: str
    headers: dict
    body: bytes
    at: float
    status: int = 0


class Site(ThreadingHTTPServer):
    """Also an HTTP proxy: a target may be a whole URL on a ``*.localhost`` host."""

    request_queue_size = 256

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.origin = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/"
        self.hits = []
        self.most_at_once = 0
        self.at_once = 0
        self._counting = threading.Lock()
        self._pages = {}
        self._routes = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def page(self, target, **reply):
        self._pages[target] = Reply(**reply)

    def redirect(self, target, location, status=301):
        self.page(target, status=status, headers={"Location": location})

    def robots(self, text):
        self.page("/robots.txt", type="text/plain", body=text)

    def route(self, pattern, answer):
        """``answer(hit, *groups)`` gives the Reply for each target that matches and is no page."""
        self._routes[pattern] = answer

    def requested(self, pattern=".*"):
        return [hit for hit in self.hits if re.fullmatch(pattern, hit.target)]

    def reply_to(self, hit):
        if hit.target in self._pages:
            return self._pages[hit.target]
        for pattern, answer in self._routes.items():
            if match := re.fullmatch(pattern, hit.target):
                return answer(hit, *match.groups())
        return Reply(status=404)

    def count(self, step):
        with self._counting:
            self.at_once += step
            self.most_at_once = max(self.most_at_once, self.at_once)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        target = self.requestline.split()[1].removeprefix(site.origin)
        hit = Hit(target, self.command, headers, sent, time.monotonic())
        site.hits.append(hit)
        site.count(+1)
        try:
            reply = site.reply_to(hit)
            time.sleep(reply.delay)
        finally:
            site.count(-1)
        if reply.drop:
            self.close_connection = True
        else:
            self._send(hit, reply)

    do_HEAD = do_POST = do_GET  # noqa: N815

    def _send(self, hit, reply):
        body, headers = reply.content(hit.target), dict(reply.headers)
        hit.status = 304 if reply.status == 200 and _is_fresh(hit.headers, headers) else reply.status
        if reply.type:
            headers["Content-Type"] = reply.type
        if hit.status == 304:
            body = b""
        elif reply.cut:
            headers["Connection"] = "close"
        elif isinstance(body, bytes):
            headers.setdefault("Content-Length", str(len(body)))
        else:
            self.close_connection = True
        self.send_response_only(hit.status)
        for name, values in headers.items():
            for value in values if isinstance(values, list) else [values]:
                self.send_header(name, value)
        self.end_headers()
        if reply.truncate or reply.cut:
            body = body[: len(body) // 2]
            self.close_connection = True
        if hit.method == "HEAD":
            return
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)


def _is_fresh(asked, headers):
    if "if-none-match" in asked:
        return headers.get("ETag") in [tag.strip() for tag in asked["if-none-match"].split(",")]
    try:
        modified = parsedate_to_datetime(headers["Last-Modified"])
        return modified <= parsedate_to_datetime(asked["if-modified-since"])
    except (KeyError, TypeError, ValueError):
        return False
