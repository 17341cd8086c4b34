"""The pages that the state keeps, and the edits of their last changes, each once under its hash."""

import sys
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, except_, select

from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.visit import Edit
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.encoding import EDITS
from sitemapcrawler.store.schema import kept, pages
from sitemapcrawler.store.sites import Site

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PREFIX_PAGES = 32
"""The prefix is made of the beginnings and ends of so many pages, which is where a site's template is."""
_PREFIX_START, _PREFIX_END = 3_000, 1_000
_PREFIX_KEY = 0
_LEVEL = 3
_PLAIN, _PREFIXED = b"0", b"1"


class KeptTexts:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._prefix: zstd.ZstdDict | None = None
        self._prefix_parts: list[bytes] = []
        self._compressor = zstd.ZstdCompressor(_LEVEL)

    def add(self, connection: Connection, texts: Mapping[int, str]) -> None:
        """Needs ``Site.write``. Once that has failed, this object is void."""
        if not texts:
            return
        site = self._site
        new = dict(texts)
        for batch in batches(texts):
            for key in connection.scalars(select(kept.c.key).where(site.owns(kept), kept.c.key.in_(batch))):
                del new[key]
        self._find_prefix(connection)
        rows = [{"key": key, "data": self._packed(connection, text)} for key, text in new.items()]
        if rows:
            connection.execute(kept.insert().values(site_id=site.id), rows)

    def _packed(self, connection: Connection, text: str) -> bytes:
        data = text.encode(errors="replace")
        mark = _PREFIXED if self._prefix else _PLAIN
        packed = mark + self._compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)
        if self._prefix is None:
            self._prefix_parts.append(data[:_PREFIX_START] + data[_PREFIX_START:][-_PREFIX_END:])
            if len(self._prefix_parts) == PREFIX_PAGES:
                prefix = zstd.compress(b"".join(self._prefix_parts))
                connection.execute(kept.insert().values(site_id=self._site.id, key=_PREFIX_KEY, data=prefix))
                self._find_prefix(connection)
        return packed

    def _find_prefix(self, connection: Connection) -> None:
        if self._prefix is None:
            data = connection.scalar(
                select(kept.c.data).where(self._site.owns(kept), kept.c.key == _PREFIX_KEY)
            )
            if data is not None:
                self._prefix = zstd.ZstdDict(zstd.decompress(data), is_raw=True)
                self._compressor = zstd.ZstdCompressor(_LEVEL, zstd_dict=self._prefix.as_digested_dict)

    def texts(self, keys: Iterable[int | None]) -> dict[int | None, str]:
        """Those that the state has."""
        found: dict[int | None, str] = {}
        query = select(kept.c.key, kept.c.data).where(self._site.owns(kept))
        for batch in batches(set(filter(None, keys))):
            for key, data in self._site.rows(query.where(kept.c.key.in_(batch))):
                found[key] = self._unpacked(data)
        return found

    def having(self, keys: Iterable[int | None]) -> set[int]:
        query = select(kept.c.key).where(self._site.owns(kept))
        wanted = batches(set(filter(None, keys)))
        return {row[0] for batch in wanted for row in self._site.rows(query.where(kept.c.key.in_(batch)))}

    def text(self, key: int | None) -> str | None:
        return self.texts([key]).get(key)

    def edits(self, key: int | None) -> list[Edit]:
        """Those of a page's last change, by ``PageState.edits_key``."""
        return EDITS.validate_json(self.text(key) or "[]")

    def _unpacked(self, data: bytes) -> str:
        if not data.startswith(_PREFIXED):
            return zstd.decompress(data[1:]).decode()
        if self._prefix is None:
            with self._site.database.read() as connection:
                self._find_prefix(connection)
        return zstd.decompress(data[1:], self._prefix).decode()


def forget_unneeded(connection: Connection, site: Site) -> None:
    """All but what belongs to a page that is listed, or that has lately left."""
    is_needed = site.owns(pages), (pages.c.outcome == Outcome.LISTED.value) | pages.c.left_at.is_not(None)
    unneeded = except_(
        select(kept.c.key).where(site.owns(kept), kept.c.key != _PREFIX_KEY),
        select(pages.c.fingerprint).where(*is_needed),
        select(pages.c.edits_key).where(*is_needed),
    )
    connection.execute(kept.delete().where(site.owns(kept), kept.c.key.in_(unneeded)))
