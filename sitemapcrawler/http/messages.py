"""Requests and responses, as every part of the package sees them."""

from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any

from sitemapcrawler import urls
from sitemapcrawler.errors import RefusedError
from sitemapcrawler.headers import Headers, escape_raw_bytes, first, media_type
from sitemapcrawler.http.cookies import CookieJar
from sitemapcrawler.records.page import MAX_BODY_BYTES


class NoAnswerError(RefusedError):
    """No whole response came."""

    def __init__(self, url: str, cause: str, next_step: str | None = None) -> None:
        super().__init__(f"{url} gave no whole answer: {cause}.")
        self.cause = cause
        """In words that name no address, so that pages with one cause are counted together."""
        self.next_step = next_step or "Check the address, the network and any proxy, or raise --timeout."


@dataclass(frozen=True, slots=True)
class HttpRequest:
    url: str
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    """Their names in title case."""
    body: bytes = b""
    cookies: CookieJar | None = None
    """The jar that gives the request its cookies, and takes those of the response."""
    proxy: str | None = None
    """In place of the one that the environment names."""
    max_bytes: int = MAX_BODY_BYTES
    """A longer body is cut here, once it is unpacked."""
    reads_type: Callable[[str], bool] | None = None
    """Whether the body of this media type is wanted. By default every body is."""


@dataclass(slots=True)
class PageRequests:
    """How the requests of one rendered page for the site's own scripts and data went, by address."""

    loaded: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)
    """With a 5xx, a 429 or no answer."""
    waiting: set[str] = field(default_factory=set)
    """Not yet answered. A poll, whose path has been answered before, is not among them."""


@dataclass(frozen=True, slots=True)
class HttpResponse:
    url: str
    status: int
    headers: Headers = field(default_factory=dict)
    """By lower-case name. A byte that is not UTF-8 is kept as a surrogate."""
    body: bytes = b""
    """With any Content-Encoding undone."""
    latency: float = 0
    """Seconds until the server began to answer."""
    page_requests: PageRequests | None = None
    """Set for a page that has been rendered."""

    def header(self, name: str) -> str | None:
        return first(self.headers, name)

    @property
    def media_type(self) -> str:
        """As declared, or else as the body's first bytes show."""
        return media_type(", ".join(self.headers.get("content-type", ())), self.body)

    @property
    def redirect(self) -> str | None:
        """The normalised target, if this is a redirect to an http(s) address."""
        location = self.header("location")
        if location and 300 <= self.status < 400 and self.status != 304:
            return urls.absolute(escape_raw_bytes(location), self.url)
        return None


Send = Callable[[HttpRequest], Coroutine[Any, Any, HttpResponse]]
"""Gives the response to one request, or raises NoAnswerError. It follows no redirect."""
