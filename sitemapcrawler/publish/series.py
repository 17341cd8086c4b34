"""Files that come in a numbered series: news, HTML and text sitemaps."""

from collections.abc import Iterator
from itertools import count

from sitemapcrawler.publish.folder import OutputFolder
from sitemapcrawler.publish.state import digest
from sitemapcrawler.sitemap.write.names import in_series
from sitemapcrawler.sitemap.write.writer import Limits, Line


def free_names(folder: OutputFolder, stem: str, suffix: str) -> Iterator[str]:
    """The names of a series, less those that somebody else's files have."""
    for number in count(1):
        name = in_series(stem, number, suffix)
        if folder.is_free(name):
            yield name
        else:
            folder.warnings.append(
                f"{folder.path / name} was not written by sitemapcrawler, so it is left alone and the next "
                "number is used. Delete it to free the name."
            )


class TextFiles:
    """``sitemap.txt``: one URL a line."""

    def __init__(self, folder: OutputFolder, limits: Limits) -> None:
        self.digests: list[str] = []
        self._folder = folder
        self._limits = limits
        self._content = bytearray()
        self._count = 0

    def add(self, page: Line) -> None:
        line = f"{page.loc}\n".encode()
        if len(line) > self._limits.size:
            return
        if self._count == self._limits.urls or len(self._content) + len(line) > self._limits.size:
            self.flush()
        self._content += line
        self._count += 1

    def flush(self) -> None:
        if self._count:
            content = bytes(self._content)
            self.digests.append(digest(content))
            self._folder.write(in_series("sitemap", len(self.digests), ".txt"), content, self._count)
            self._content, self._count = bytearray(), 0
