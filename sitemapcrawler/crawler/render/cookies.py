"""The crawl's cookies, lent to one page's browser profile and taken back with the page's changes."""

from contextlib import suppress
from dataclasses import dataclass

from aiohttp.abc import AbstractCookieJar
from playwright.async_api import BrowserContext, Error
from yarl import URL


@dataclass(frozen=True, slots=True)
class _Cookie:
    name: str
    value: str
    domain: str
    """With a leading dot if it holds for subdomains."""
    path: str
    is_secure: bool
    is_http_only: bool

    def as_header(self) -> str:
        parts = {
            f"{self.name}={self.value}": True,
            f"Path={self.path}": True,
            f"Domain={self.domain}": self.domain.startswith("."),
            "Secure": self.is_secure,
            "HttpOnly": self.is_http_only,
        }
        return "; ".join(part for part, applies in parts.items() if applies)


class Cookies:
    def __init__(self, jar: AbstractCookieJar, context: BrowserContext) -> None:
        self._jar, self._context = jar, context
        self._lent: set[_Cookie] = set()

    async def lend(self) -> None:
        host_only = {(key[0], key[-1]) for key in self._jar.host_only_cookies}
        for cookie in list(self._jar):
            dot = "" if (cookie["domain"], cookie.key) in host_only else "."
            # One by one, since the browser refuses some that the jar takes.
            with suppress(Error):
                await self._context.add_cookies(
                    [
                        {
                            "name": cookie.key,
                            "value": cookie.coded_value,
                            "domain": dot + cookie["domain"],
                            "path": cookie["path"] or "/",
                            "secure": bool(cookie["secure"]),
                            "httpOnly": bool(cookie["httponly"]),
                        }
                    ]
                )
        self._lent = await self._in_browser()

    async def take_back(self) -> bool:
        """Only the changes, as other pages make theirs at the same time. Gives whether there were any."""
        now = await self._in_browser()
        for cookies, ending in ((self._lent - now, "; Max-Age=0"), (now - self._lent, "")):
            for cookie in cookies:
                setter = URL(f"https://{cookie.domain.removeprefix('.')}/")
                self._jar.update_cookies_from_headers([cookie.as_header() + ending], setter)
        return now != self._lent

    async def _in_browser(self) -> set[_Cookie]:
        return {
            _Cookie(
                each["name"], each["value"], each["domain"], each["path"], each["secure"], each["httpOnly"]
            )
            for each in await self._context.cookies()
        }
