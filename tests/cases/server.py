"""The site that a case file describes."""

import base64
import gzip
import re
import sys
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from email.utils import format_datetime, parsedate_to_datetime
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Table = dict[str, Any]

NOW = "2026-06-15T12:00:00Z"


@dataclass
class Hit:
    target: str
    method: str
    headers: dict[str, str]
    body: str
    at: float
    status: int = 0


class Site(ThreadingHTTPServer):
    """Serves a case's pages, directly and as the proxy for its *.localhost hosts."""

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.pages: Table = {}
        self.patterns: Table = {}
        self.now = datetime.fromisoformat(NOW)
        self.hits: list[Hit] = []
        self.counts: Counter[str] = Counter()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def page(self, target: str) -> Table:
        page = self.pages.get(target) or self.matching(target) or {"status": 404}
        if isinstance(page, list):
            page = page[min(self.counts[target], len(page) - 1)]
        self.counts[target] += 1
        return page

    def matching(self, target: str) -> Table | None:
        for pattern, page in self.patterns.items():
            if match := re.fullmatch(pattern, target):
                return fill_groups(page, match)
        return None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Site

    def do_GET(self) -> None:
        site = self.server
        target = self.requestline.split()[1].removeprefix(site.origin)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        hit = Hit(
            target, self.command, {k.lower(): v for k, v in self.headers.items()}, sent, time.monotonic()
        )
        site.hits.append(hit)
        page = site.page(target)
        time.sleep(page.get("delay", 0))
        if page.get("fault") == "drop":
            self.close_connection = True
            return
        headers = {"Date": format_datetime(site.now, usegmt=True), **page.get("headers", {})}
        if content_type := page.get("type", "text/html; charset=utf-8"):
            headers["Content-Type"] = content_type
        hit.status, body = page.get("status", 200), content(page, target)
        if hit.status == 200 and self.not_modified(headers):
            hit.status, body = 304, b""
        else:
            headers["Content-Length"] = str(len(body))
        self.send_response_only(hit.status)
        for name, values in headers.items():
            for value in values if isinstance(values, list) else [values]:
                self.send_header(name, value.encode().decode("latin-1"))
        self.end_headers()
        if page.get("fault") == "truncate":
            body, self.close_connection = body[: len(body) // 2], True
        if self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_POST = do_GET  # noqa: N815

    def log_message(self, *args: Any) -> None:
        pass

    def not_modified(self, headers: Table) -> bool:
        if tag := self.headers.get("If-None-Match"):
            return tag == headers.get("ETag")
        try:
            return parsedate_to_datetime(headers["Last-Modified"]) <= parsedate_to_datetime(
                self.headers["If-Modified-Since"]
            )
        except (KeyError, TypeError, ValueError):
            return False


def content(page: Table | str, name: str) -> bytes:
    if isinstance(page, str):
        return page.encode()
    if "base64" in page:
        return base64.b64decode(page["base64"])
    text = page.get("body")
    if text is None:
        main = page.get("main", f"<p>All about {escape(name)}</p>")
        links = "".join(f'<a href="{escape(link)}">link</a>\n' for link in page.get("links", []))
        text = (
            '<!doctype html><html lang="en">'
            f"<head><title>{escape(name)}</title>{page.get('head', '')}</head>\n"
            f"<body><nav>{links}</nav><main>{main}</main>\n"
            f"<footer>{page.get('footer', '')}</footer></body></html>"
        )
    data = expand(text).encode(page.get("encoding", "utf-8"))
    return gzip.compress(data, mtime=0) if page.get("gzip") else data


def expand(text: str) -> str:
    """Write out each {each 1..N}…{i}…{end}."""
    return re.sub(
        r"\{each (\d+)\.\.(\d+)\}(.*?)\{end\}",
        lambda m: "".join(m[3].replace("{i}", str(i)) for i in range(int(m[1]), int(m[2]) + 1)),
        text,
        flags=re.DOTALL,
    )


def mapped(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {change(k): mapped(v, change) for k, v in value.items()}
    if isinstance(value, list):
        return [mapped(v, change) for v in value]
    return change(value) if isinstance(value, str) else value


def fill_groups(page: Table, match: re.Match[str]) -> Table:
    """Replace {g1} by the pattern's first group, and {g1+1} by the number after it."""

    def group(m: re.Match[str]) -> str:
        return str(int(match[int(m[1])]) + int(m[2])) if m[2] else match[int(m[1])]

    return mapped(page, lambda text: re.sub(r"\{g(\d)([+-]\d+)?\}", group, text))
