"""One answer in, its facts and links out."""

from collections.abc import Iterable
from itertools import chain

from sitemapcrawler import headers as http
from sitemapcrawler.extract import blocks
from sitemapcrawler.extract.addresses import Base, LinkResolver
from sitemapcrawler.extract.content import PageParts, check_selectors
from sitemapcrawler.extract.document import Document
from sitemapcrawler.extract.reading import FactFields, PageReading
from sitemapcrawler.extract.sessions import Sessions, cookie_value
from sitemapcrawler.headers import Headers, media_type
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.content import Content
from sitemapcrawler.records.page import HTML_TYPES, PAGE_TYPES, Facts, StandIn
from sitemapcrawler.scope import Scope

EXTRACTION_VERSION = 2
"""Raised when stored facts no longer suffice, so that pages are fetched anew."""


class Extractor:
    def __init__(self, scope: Scope, options: Options, keeps_anchors: bool = False) -> None:
        check_selectors(options)
        self._scope = scope
        self._keeps_anchors = keeps_anchors
        self._options = options
        self._addresses = LinkResolver(scope, options.dropped_parameters)

    def extract(
        self,
        url: str,
        status: int,
        headers: Headers,
        body: bytes,
        encoding: str | None = None,
        cookie_values: Iterable[str] = (),
    ) -> Facts:
        """What the answer for a published address says. No input makes it raise.

        Header names are in lower case. ``encoding`` overrides the one that the page declares.
        ``cookie_values`` are those that the site set before this answer.
        """
        content_type = ", ".join(headers.get("content-type", ()))
        cookie_values = chain(cookie_values, map(cookie_value, headers.get("set-cookie", ())))
        sessions = Sessions(url, cookie_values, self._options.keep_param)
        base = Base(self._addresses, self._scope.source_url(url), sessions=sessions)
        kind = None
        if content_type or body or status == 200:
            kind = media_type(content_type, body)
        if http.is_challenge(headers):
            return Facts(status, media_type=kind, stand_in=StandIn.CHALLENGE)
        facts: FactFields = {
            "status": status,
            "media_type": kind,
            "etag": http.validator(headers, "etag"),
            "last_modified": http.validator(headers, "last-modified"),
        }
        if status == 304:
            return PageReading(url, headers, base, self._options, facts).result()
        if 300 <= status < 400:
            return Facts(**facts, **_redirect(headers, base))
        is_error_page = status in (404, 410) and kind in HTML_TYPES
        if not is_error_page and (status != 200 or kind not in PAGE_TYPES):
            return Facts(**facts)

        facts["digest"] = facts["fingerprint"] = blocks.digest(body)
        reading = PageReading(url, headers, base, self._options, facts)
        if self._keeps_anchors:
            reading.keep_anchors()
        if kind in HTML_TYPES:
            label = content_type
            if encoding:
                label = f"text/html; charset={encoding}"
            reading.read(_document(body, label, kind))
        result = reading.result()
        if is_error_page:
            return _error_page(result)
        return result

    def parts_of(self, url: str, headers: Headers, body: bytes) -> tuple[PageParts, Content] | None:
        """Every part of a page with its role, and the content. None unless it is HTML, parsed whole."""
        content_type = ", ".join(headers.get("content-type", ()))
        kind = media_type(content_type, body)
        if kind not in HTML_TYPES:
            return None
        base = Base(self._addresses, self._scope.source_url(url))
        reading = PageReading(url, headers, base, self._options, {})
        reading.read(_document(body, content_type, kind))
        content = reading.result().content
        if reading.parts is None or content is None:
            return None
        return reading.parts, content


def _document(body: bytes, content_type: str, kind: str | None) -> Document:
    return Document(body, content_type.encode("ascii", "replace").decode(), xhtml=kind != "text/html")


def _error_page(facts: Facts) -> Facts:
    """Only what a soft 404 is recognised by. An error page's links and directives say nothing."""
    kept = ("status", "media_type", "title", "content", "fingerprint", "masked_fingerprint", "main_text_hash")
    return Facts(**{name: getattr(facts, name) for name in kept})


def _redirect(headers: Headers, base: Base) -> FactFields:
    location = http.first(headers, "location")
    target = location and base.page(http.escape_raw_bytes(location))
    if target:
        return {"redirect": target}
    return {"warnings": ("a redirect has no usable http(s) Location",)}
