"""``--upload``: making a folder elsewhere hold the published files.

The destination itself is compared with the files, and no list of pending changes is kept. So it does not
matter how the last upload ended, which machine made it, or whether a deploy has since wiped the folder.
"""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from sitemapcrawler import urls
from sitemapcrawler.errors import UsageError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.published import MARK_WITHIN_BYTES
from sitemapcrawler.publish.robots_line import ROBOTS, with_line
from sitemapcrawler.publish.state import digest
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.sitemap.write.names import ENTRY_POINT, PART, TEXT_FILE
from sitemapcrawler.sitemap.write.writer import mark
from sitemapcrawler.system.shell import needs_extra

if TYPE_CHECKING:
    from sitemapcrawler.delivery.destinations import Destination

_LIBRARIES = {"s3": "s3fs", "gs": "gcsfs", "sftp": "paramiko", "ftp": "fsspec", "ftps": "fsspec"}
_SERIES_FILE = re.compile(r"sitemap(?:-news)?(?:\.[0-9]+)?\.(?:html|xml(?:\.gz)?)")
_LEFTOVER = re.compile(r"\..+\.sitemapcrawler-tmp")
_GZIP_WINDOW = 16 + zlib.MAX_WBITS


class _NameTakenError(Exception):
    """A part's name belongs to somebody else's file."""


@dataclass
class UploadResult:
    written: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None


@dataclass(frozen=True)
class UnmarkedFiles:
    """robots.txt and text sitemaps can carry no mark, so those that we uploaded are known by digest."""

    digests: Sequence[str] = ()
    remember: Callable[[list[str]], None] = lambda digests: None


def check_upload(url: str) -> None:
    if not all(find_spec(library) for library in ("fsspec", _LIBRARIES[urlsplit(url).scheme])):
        raise UsageError(f"--upload {needs_extra('upload')}")


def without_login(url: str) -> str:
    """A destination as messages name it."""
    address = urlsplit(url)
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path.rstrip('/')}"


def upload_published(
    summary: Summary, names: Sequence[str], options: Options, unmarked: UnmarkedFiles
) -> Summary:
    if options.upload is None:
        return summary
    result = upload(options.upload, names, summary.site, options, unmarked)
    summary = replace(summary, uploaded_files=tuple(result.written)).warned(*result.warnings)
    if result.error:
        return summary.failed(result.error)
    if result.written or result.deleted:
        return replace(summary, status=Status.PUBLISHED)
    return summary


def upload(
    url: str, names: Sequence[str], root: str, options: Options, unmarked: UnmarkedFiles
) -> UploadResult:
    """``names`` are all the files in ``--out`` to serve, each before any file that refers to it."""
    from sitemapcrawler.delivery.destinations import connect

    result = UploadResult()
    try:
        with connect(url, options) as destination:
            _Upload(destination, root, options, unmarked, result).run(names)
    except Exception as error:  # The libraries of the four services share no narrower base class.
        result.error = (
            f"The files are in {options.out}, but the upload to {without_login(url)} failed: "
            f"{_cause(error, url)}.\nNo file there is half written, and the next run finishes the upload."
        )
    return result


def _cause(error: Exception, url: str) -> str:
    cause = str(error).strip().rstrip(".")
    if isinstance(error, FileNotFoundError) and error.errno is None:
        cause = f"not found: {cause}"  # fsspec gives only the path.
    if isinstance(error, EOFError):
        cause = "the server closed the connection"
    password = urlsplit(url).password
    if password:
        cause = cause.replace(password, "***").replace(unquote(password), "***")
    return cause or type(error).__name__


class _Upload:
    def __init__(
        self,
        destination: "Destination",
        root: str,
        options: Options,
        unmarked: UnmarkedFiles,
        result: UploadResult,
    ) -> None:
        self._destination = destination
        self._root = root
        self._out = options.out
        self._unmarked = unmarked
        self._result = result
        self._sizes = destination.sizes()

    def run(self, names: Sequence[str]) -> None:
        if self._root != urls.origin(self._root) + "/":
            # Search engines read robots.txt only at the top of the site, and this folder is below it.
            names = [name for name in names if name != ROBOTS]
        outdated = [name for name in names if self._is_outdated(name)]
        digests = [digest(self._local(name)) for name in names if name == ROBOTS or TEXT_FILE.fullmatch(name)]
        # If this upload is cut short, the destination holds some of the old and some of the new.
        self._unmarked.remember(sorted({*self._unmarked.digests, *digests}))
        for name in sorted(self._sizes):
            if _LEFTOVER.fullmatch(name):
                self._destination.delete(name)
        for name in outdated:
            self._write(name)
        for name in sorted(self._sizes.keys() - names):
            if self._is_ours(name):
                self._destination.delete(name)
                self._result.deleted.append(name)
        self._unmarked.remember(digests)

    def _is_outdated(self, name: str) -> bool:
        if name not in self._sizes:
            return True
        remote = self._destination.read(name)
        if remote == self._local(name):
            return False
        # As in --out, the entry point and the text files are replaced whoever wrote them.
        if name == ENTRY_POINT or name.endswith(".txt") or _has_mark(name, remote):
            return True
        if name.endswith(".html"):
            self._result.warnings.append(
                f"The {name} at the upload's destination was not written by sitemapcrawler, so it is left "
                "alone. Delete it to have the new one uploaded."
            )
            return False
        raise _NameTakenError(
            f"the index needs the name {name}, and the file of that name there was not written by "
            "sitemapcrawler. Nothing was uploaded. Delete or rename that file"
        )

    def _write(self, name: str) -> None:
        content = self._local(name)
        if name == ROBOTS and name in self._sizes:
            remote = self._destination.read(name)
            if digest(remote) not in self._unmarked.digests:
                # The owner's rules may be newer than our copy of them, so their file only gains the line.
                content = with_line(remote, self._root + ENTRY_POINT)
            if content == remote:
                return
        self._destination.write(name, content)
        self._result.written.append(name)

    def _is_ours(self, name: str) -> bool:
        if TEXT_FILE.fullmatch(name):
            return digest(self._destination.read(name)) in self._unmarked.digests
        if PART.fullmatch(name) or _SERIES_FILE.fullmatch(name):
            return _has_mark(name, self._destination.read(name))
        return False

    def _local(self, name: str) -> bytes:
        return (self._out / name).read_bytes()


def _has_mark(name: str, content: bytes) -> bool:
    if name.endswith(".gz"):
        try:
            content = zlib.decompressobj(_GZIP_WINDOW).decompress(content, MARK_WITHIN_BYTES)
        except zlib.error:
            return False
    return mark(name).encode() in content[:MARK_WITHIN_BYTES]
