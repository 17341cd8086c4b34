"""The config file as the one record of the sites: noticing edits by hand, and making edits of our own."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import RLock
from typing import Any

import tomlkit

from sitemapcrawler.errors import UsageError, machine_fault
from sitemapcrawler.options.config import ADDRESS_KEYS, ZONE_KEYS, Config, Source, config_text, parse_config
from sitemapcrawler.options.fields import SECRET_KEYS, key_of
from sitemapcrawler.schedule.sites import ScheduledSite, read_sites
from sitemapcrawler.system.files import draft_of

Changes = Mapping[str, Any]
"""New values by key. None takes the key out."""

_BEFORE_TABLE = re.compile(r"""(?im)^(?=[ \t]*\[\[[ \t]*["']?site["']?[ \t]*\]\])""")
_SYNONYMS = {"url": ADDRESS_KEYS, "timezone": ZONE_KEYS}


class SiteFile:
    """While the file has a fault, the sites stay as they last were. The file need not exist yet."""

    def __init__(
        self,
        path: Path,
        overrides: Sequence[Source],
        check: Callable[[ScheduledSite], object],
        on_edit: Callable[[str | None], object],
    ) -> None:
        """``check`` raises for a table that must not run. ``on_edit`` gets the fault of an edit, if any."""
        self.path, self.overrides = path, overrides
        self._check, self._on_edit = check, on_edit
        self._lock = RLock()
        self._sites: list[ScheduledSite] = []
        self.config = Config()
        self.fault: str | None = None
        self._version = self._version_on_disk()
        self._read()

    def sites(self) -> list[ScheduledSite]:
        with self._lock:
            version = self._version_on_disk()
            if version != self._version:
                self._version = version
                self._read()
                self._on_edit(self.fault)
            return self._sites

    def _version_on_disk(self) -> tuple[int, ...]:
        with suppress(OSError):
            status = self.path.stat()
            return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
        return ()

    def _text(self) -> str:
        # An editor may remove the file for a moment as it saves, so only a file that never was is empty.
        if not self._sites and not self.path.exists():
            return ""
        return config_text(self.path)

    def _read(self) -> None:
        try:
            self.config, self._sites = self._checked(self._text())
            self.fault = None
        except UsageError as error:
            self.fault = str(error)

    def _checked(self, text: str) -> tuple[Config, list[ScheduledSite]]:
        config = parse_config(text, self.path)
        sites = read_sites(config, self.overrides)
        for site in sites:
            self._check(site)
        return config, sites

    def add(self, values: Changes) -> ScheduledSite:
        with self._lock:
            text = "".join(self._pieces()).rstrip()
            table = _edited("[[site]]\n", values)
            return self._write(f"{text}\n\n{table}".lstrip(), values)[-1]

    def change(self, site: ScheduledSite, changes: Changes) -> ScheduledSite:
        with self._lock:
            pieces, at = self._pieces(), self._place_of(site)
            pieces[at + 1] = _edited(pieces[at + 1], changes)
            return self._write("".join(pieces), changes)[at]

    def remove(self, site: ScheduledSite) -> None:
        with self._lock:
            pieces, at = self._pieces(), self._place_of(site)
            pieces[at + 1] = _edited(pieces[at + 1], None)
            self._write("".join(pieces), {})

    def _pieces(self) -> list[str]:
        """The top of the file, and then the text of each ``[[site]]`` table."""
        sites = self.sites()
        if self.fault:
            raise UsageError(f"Nothing was saved, since the config file must be mended first. {self.fault}")
        pieces = _BEFORE_TABLE.split(self._text())
        if len(pieces) != len(sites) + 1:
            raise UsageError(f"Nothing was saved. Give each site in {self.path} a [[site]] line of its own.")
        return pieces

    def _place_of(self, site: ScheduledSite) -> int:
        ids = [each.id for each in self._sites]
        if site.id not in ids:
            raise UsageError(f"Nothing was saved, since this site is no longer in {self.path}.")
        return ids.index(site.id)

    def _write(self, text: str, changes: Changes) -> list[ScheduledSite]:
        """Only a file that has no fault is written."""
        config, sites = self._checked(text)
        if "\r\n" in text:
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        try:
            if self.path.exists() and any(changes.get(key) for key in SECRET_KEYS):
                self.path.chmod(self.path.stat().st_mode & 0o770)
            with draft_of(self.path) as draft:
                draft.touch(0o600)
                draft.write_bytes(text.encode())
        except OSError as error:
            raise UsageError(f"Nothing was saved: {machine_fault(error)}") from None
        self.config, self._sites, self._version = config, sites, self._version_on_disk()
        return sites


def _edited(text: str, changes: Changes | None) -> str:
    """The text of one table, changed or, with None, removed. The comments at its end are the next one's."""
    lines, ending = text.splitlines(keepends=True), ""
    while not lines[-1].strip() or lines[-1].lstrip().startswith("#"):
        ending = lines.pop() + ending
    document = tomlkit.parse("".join(lines).rstrip("\r\n") + "\n")
    name = next(iter(document))
    if changes is None:
        del document[name]
    for key, value in (changes or {}).items():
        _assign(document[name][0], key, value)
    return document.as_string() + ending


def _assign(table: Any, key: str, value: Any) -> None:
    """A key keeps its spelling, and the items that stay in a list keep their comments."""
    names = _SYNONYMS.get(key, (key,))
    key = next((typed for typed in table if key_of(typed.strip().lower()) in names), key)
    old = table.get(key)
    if value is None:
        table.pop(key, None)
    elif isinstance(old, list) and old and isinstance(value, list):
        for at in reversed(range(len(old))):
            if old[at] not in value:
                del old[at]
        for at, item in enumerate(value):
            if item not in old:
                old.insert(at, item)
        if old != value:
            table[key] = value
    else:
        table[key] = value
