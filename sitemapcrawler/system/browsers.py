"""Finding the browser that ``--render`` needs."""

import os
import re
import shutil
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from sitemapcrawler.errors import UsageError
from sitemapcrawler.system import IS_MACOS, IS_WINDOWS
from sitemapcrawler.system.shell import needs_extra

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")


_PLAYWRIGHT_PROGRAMS = (
    "chrome",
    "chrome.exe",
    "*.app/Contents/MacOS/*",
    "*headless?shell",
    "*headless?shell.exe",
)


def find_browser(chromium: Path | None) -> str:
    """The path of Chromium, or of a browser that is built on it."""
    if not find_spec("playwright"):
        raise UsageError(f"--render {needs_extra('render')}")
    if chromium:
        path = shutil.which(str(chromium))
        if path:
            return path
        raise UsageError(
            f"--render needs Chromium, and --chromium {chromium} is not a program. "
            f"Name another, or {browser_advice()}"
        )
    for name in (*_NAMES, *browser_places(), *playwright_browsers()):
        path = shutil.which(str(name))
        if path:
            return path
    raise UsageError(
        f"--render needs Chromium, and none was found. Name one with --chromium, or {browser_advice()}"
    )


def browser_places() -> list[Path]:
    """Where installers put Chrome, Chromium and Edge, which they leave off the PATH."""
    if IS_WINDOWS:
        variables = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
        folders = [Path(os.environ[name]) for name in variables if name in os.environ]
        programs = {"Google/Chrome": "chrome.exe", "Chromium": "chrome.exe", "Microsoft/Edge": "msedge.exe"}
        return [
            folder / maker / "Application" / name for maker, name in programs.items() for folder in folders
        ]
    if IS_MACOS:
        folders = [Path("/Applications"), Path.home() / "Applications"]
        names = ("Google Chrome", "Chromium", "Microsoft Edge")
        return [folder / f"{name}.app/Contents/MacOS/{name}" for name in names for folder in folders]
    return []


def playwright_browsers() -> list[Path]:
    """Those that ``playwright install chromium`` has downloaded, the newest first."""
    cache = Path(
        os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
        or user_cache_path("ms-playwright", appauthor=False, opinion=False)
    )
    found = [path for pattern in _PLAYWRIGHT_PROGRAMS for path in cache.glob(f"chromium*-[0-9]*/*/{pattern}")]

    def revision(path: Path) -> int:
        return int(re.sub(r"\D", "", path.relative_to(cache).parts[0]))

    return sorted(found, key=revision, reverse=True)


def browser_advice() -> str:
    if IS_WINDOWS or IS_MACOS:
        return "install Chrome or Edge"
    return "install one: sudo apt install chromium"
