"""The site that a case file describes."""

import base64
import gzip
import re
from collections import Counter
from datetime import datetime
from email.utils import format_datetime
from html import escape
from typing import Any

from tests.support.command import NOW
from tests.support.site import ERROR_PAGE, Hit, Reply, Site

Table = dict[str, Any]


class CaseSite(Site):
    """Answers from a case's ``pages`` and ``patterns`` tables."""

    def __init__(self) -> None:
        super().__init__()
        self.pages: Table = {}
        self.patterns: Table = {}
        self.now = datetime.fromisoformat(NOW)
        self.counts: Counter[str] = Counter()

    def reply_to(self, hit: Hit) -> Reply:
        page = self._page_for(hit)
        headers = {"Date": format_datetime(self.now, usegmt=True), **page.get("headers", {})}
        return Reply(
            body=content(page, hit.target),
            status=page.get("status", 200),
            type=page.get("type", Reply.type),
            # The server writes headers as Latin-1, and a case means their UTF-8 bytes.
            headers=mapped(headers, lambda text: text.encode().decode("latin-1")),
            delay=page.get("delay", 0),
            drop=page.get("fault") == "drop",
            truncate=page.get("fault") == "truncate",
            cut=page.get("fault") == "cut",
        )

    def _page_for(self, hit: Hit) -> Table:
        page = self.pages.get(hit.target) or self._matching(hit.target) or {"status": 404}
        if isinstance(page, list):
            page = page[min(self.counts[hit.target], len(page) - 1)]
        self.counts[hit.target] += 1
        has_cookie = re.search(page.get("cookie", "."), hit.headers.get("cookie", ""))
        if has_cookie:
            return page.get("with_cookie", page)
        return page

    def _matching(self, target: str) -> Table | None:
        for pattern, page in self.patterns.items():
            if match := re.fullmatch(pattern, target):
                return fill_groups(page, match)
        return None


def content(page: Table | str, name: str) -> bytes:
    if isinstance(page, str):
        return page.encode()
    if "base64" in page:
        return base64.b64decode(page["base64"])
    text = page.get("body")
    if (
        text is None
        and page.get("status", 200) >= 400
        and not page.keys() & {"links", "head", "main", "footer"}
    ):
        text = ERROR_PAGE.format(page["status"])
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
