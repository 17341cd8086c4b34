"""The places that ``--upload`` writes to, each as a folder in which a file is replaced in one step."""

import logging
import netrc
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import PurePosixPath
from typing import Protocol
from urllib.parse import SplitResult, unquote, urlsplit

from sitemapcrawler.errors import RefusedError
from sitemapcrawler.options.fields import Options

_TEMPORARY = ".sitemapcrawler-tmp"
_SET_ASIDE = ".sitemapcrawler-old"
# The web server must be able to read them, whatever the umask of the login.
_FILE_MODE = 0o644
_FOLDER_MODE = 0o755

# Their debug lines, which --verbose would show, hold signed requests and tokens.
_LIBRARY_LOGS = (
    "aiobotocore",
    "botocore",
    "s3fs",
    "gcsfs",
    "google",
    "oauthlib",
    "requests_oauthlib",
    "paramiko",
)


class Destination(Protocol):
    names: set[str]
    """Of all that was in the folder when the connection was made."""
    warning: str | None

    def read(self, name: str) -> bytes: ...

    def prepare(self) -> None:
        """Called before the first change. Until then the destination has only been read."""

    def write(self, name: str, content: bytes) -> None: ...

    def delete(self, name: str) -> None: ...


class Server(Protocol):
    """The commands of FTP and SFTP. Paths are absolute, and a command that is refused raises OSError."""

    warning: str | None

    def home(self) -> str: ...

    def names_in(self, folder: str) -> list[str]:
        """Raises FileNotFoundError if there is no such folder."""

    def read(self, path: str) -> bytes: ...
    def store(self, path: str, content: bytes) -> None: ...
    def rename(self, path: str, new_path: str) -> None: ...
    def remove(self, path: str) -> None: ...
    def make_folder(self, path: str) -> None: ...
    def set_mode(self, path: str, mode: int) -> None: ...
    def close(self) -> None: ...


class ServerFolder:
    """A file grows while it is sent, so it is sent under another name and then renamed."""

    def __init__(self, server: Server, path: str) -> None:
        """As with curl, ``/~/`` stands for the folder in which the login starts. So does no path at all."""
        if path in ("", "/~") or path.startswith("/~/"):
            path = f"{server.home()}/{path.removeprefix('/~')}"
        self._server, self._folder = server, PurePosixPath("/", path.lstrip("/"))
        self.warning = server.warning
        self._listing: set[str] | None = None
        with suppress(FileNotFoundError):
            self._listing = set(server.names_in(str(self._folder)))
        self.names = {name.removesuffix(_SET_ASIDE) for name in self._listing or ()}
        self._only_aside = self.names - (self._listing or set())
        """The files that a killed upload had moved out of the way, and not yet replaced."""

    def _path(self, name: str) -> str:
        return str(self._folder / name)

    def read(self, name: str) -> bytes:
        if name in self._only_aside:
            name += _SET_ASIDE
        return self._server.read(self._path(name))

    def prepare(self) -> None:
        if self._listing is None:
            self._make_folder()
        for name in sorted(self._listing or ()):
            if name.removesuffix(_SET_ASIDE) in self._only_aside:
                self._server.rename(self._path(name), self._path(name.removesuffix(_SET_ASIDE)))
            elif name.endswith((_TEMPORARY, _SET_ASIDE)):
                self.delete(name)
        self._only_aside = set()

    def _make_folder(self) -> None:
        for folder in map(str, (*reversed(self._folder.parents[:-1]), self._folder)):
            # Most of them exist, and those keep their modes.
            with suppress(OSError):
                self._server.make_folder(folder)
                self._server.set_mode(folder, _FOLDER_MODE)
        # A folder that only could not be listed must not pass for an empty one.
        self._server.names_in(str(self._folder))

    def write(self, name: str, content: bytes) -> None:
        server, path, temporary = self._server, self._path(name), self._path(f".{name}{_TEMPORARY}")
        server.store(temporary, content)
        with suppress(OSError):  # Not every server has modes.
            server.set_mode(temporary, _FILE_MODE)
        try:
            server.rename(temporary, path)
        except OSError:
            if name not in self.names:
                raise
            self._replace_in_two_steps(temporary, path)

    def _replace_in_two_steps(self, temporary: str, path: str) -> None:
        """IIS renames no file over another. The old one may have the owner's rules, so it is deleted last."""
        server, aside = self._server, path + _SET_ASIDE
        server.rename(path, aside)
        try:
            server.rename(temporary, path)
        except OSError:
            server.rename(aside, path)
            raise
        server.remove(aside)

    def delete(self, name: str) -> None:
        self._server.remove(self._path(name))


class UploadError(Exception):
    """Whatever went wrong at a destination. The message is only the cause, and holds no password."""


@contextmanager
def connect(options: Options) -> Iterator[Destination]:
    """Each service's library is imported only when it is used, since each takes up to a second."""
    for library in _LIBRARY_LOGS:
        logging.getLogger(library).setLevel(logging.WARNING)
    address = urlsplit(options.upload or "")
    path = unquote(address.path)
    try:
        if address.scheme in ("s3", "gs"):
            from sitemapcrawler.delivery.buckets import GoogleBucket, S3Bucket

            kind = S3Bucket if address.scheme == "s3" else GoogleBucket
            yield kind(address.hostname or "", path, options)
        else:
            with closing(_server(address, options.timeout)) as server:
                yield ServerFolder(server, path)
    except Exception as error:  # The libraries of the four services share no narrower base class.
        raise UploadError(_cause(error, address.password)) from None


def _cause(error: Exception, password: str | None) -> str:
    cause = str(error).strip().rstrip(".")
    if isinstance(error, FileNotFoundError) and error.errno is None:
        cause = f"not found: {cause}"  # fsspec gives only the path.
    if isinstance(error, EOFError):
        cause = "the server closed the connection"
    if password:
        cause = cause.replace(password, "***").replace(unquote(password), "***")
    return cause or type(error).__name__


def _server(address: SplitResult, timeout: float) -> Server:
    user, password = _login(address)
    if address.scheme == "sftp":
        from sitemapcrawler.delivery.sftp import SftpServer

        return SftpServer(address, user, password, timeout)
    from sitemapcrawler.delivery.ftp import FtpServer

    return FtpServer(address, user, password, timeout)


def _login(address: SplitResult) -> tuple[str | None, str | None]:
    """The user and the password. What the URL leaves out comes from the netrc file."""
    user = unquote(address.username or "") or None
    if address.password:
        return user, unquote(address.password)
    try:
        entries = netrc.netrc(os.environ.get("NETRC")).hosts
    except FileNotFoundError:
        entries = {}
    except (netrc.NetrcParseError, UnicodeDecodeError):
        # The parser's own message may quote a password.
        raise RefusedError("the netrc file is not valid, or other users may read it") from None
    entry = entries.get(address.hostname or "")
    # The default entry is there for anonymous FTP. With SSH, its password would take the place of the keys.
    if entry is None and address.scheme != "sftp":
        entry = entries.get("default")
    if entry and user in (None, entry[0]):
        return entry[0] or None, entry[2] or None
    return user, None
