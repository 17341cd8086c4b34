"""A browser profile with one tab. It shows one page at a time, and is wiped before the next.

Opening a window costs Chromium several times as much as showing a page in it.
"""

from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from typing import Self

from playwright.async_api import BrowserContext, CDPSession, Error, Page

from sitemapcrawler.http.cookies import Cookie, CookieJar

MAX_PAGES_PER_PROFILE = 100

_WATCHER = files(__package__).joinpath("watcher.js").read_text(encoding="utf-8")


@dataclass
class Profile:
    context: BrowserContext
    page: Page
    devtools: CDPSession
    pages_left: int = MAX_PAGES_PER_PROFILE

    @classmethod
    async def open(cls, context: BrowserContext) -> Self:
        page = await context.new_page()
        await page.add_init_script(_WATCHER)
        devtools = await context.new_cdp_session(page)
        await devtools.send("Fetch.enable")
        return cls(context, page, devtools)

    async def wipe(self, origin: str) -> None:
        """No frame is ever loaded, so a page can have stored only under its own origin, or in cookies.

        The tab's name and its session storage are cleared by the watcher, as the next page begins.
        """
        send = self.devtools.send
        # Or the page could store and request as it unloads.
        await send("Emulation.setScriptExecutionDisabled", {"value": True})
        await self.page.goto("about:blank")
        await send("Emulation.setScriptExecutionDisabled", {"value": False})
        await send("Page.resetNavigationHistory")
        await send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
        await send("Network.clearBrowserCookies")
        await send("Network.clearBrowserCache")


async def lend_cookies(jar: CookieJar, profile: BrowserContext) -> list[Cookie]:
    """Gives those that the browser took. They go one by one, since it refuses some that the jar holds."""
    if not jar:
        return []
    for cookie in jar:
        with suppress(Error):
            await profile.add_cookies(
                [
                    {
                        "name": cookie.name,
                        "value": cookie.value,
                        "domain": cookie.domain,
                        "path": cookie.path,
                        "secure": cookie.is_secure,
                        "httpOnly": cookie.is_http_only,
                    }
                ]
            )
    return await cookies_in(profile)


async def cookies_in(profile: BrowserContext) -> list[Cookie]:
    return [
        Cookie(each["name"], each["value"], each["domain"], each["path"], each["secure"], each["httpOnly"])
        for each in await profile.cookies()
    ]
