"""FTP, with TLS wherever the server has it."""

import ftplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

# Older servers give their greeting and names in a local encoding. Latin-1 takes any bytes, and keeps them.
_WIRE_ENCODING = "latin-1"


class FtpServer:
    def __init__(
        self,
        host: str,
        port: int | None,
        user: str | None,
        password: str | None,
        timeout: float,
        needs_trust: bool,
    ) -> None:
        """With ``needs_trust``, no login is sent but over TLS, to a server whose certificate is checked."""
        context = ssl.create_default_context()
        if not needs_trust:
            # Shared hosts have a certificate for their own name. Unchecked TLS is still better than none.
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        self._ftp = _FtpOverTls(context=context, timeout=timeout, encoding=_WIRE_ENCODING)
        self.warning: str | None = None
        try:
            self._ftp.connect(host, port or ftplib.FTP_PORT)
            self._log_in(user or "", password or "", needs_trust)
        except BaseException:
            self.close()
            raise

    def _log_in(self, user: str, password: str, needs_trust: bool) -> None:
        try:
            self._ftp.auth()
        except (ftplib.error_perm, ftplib.error_temp):
            if needs_trust:
                raise
            self.warning = (
                "The FTP server offers no TLS, so the password was sent in the clear. "
                "Ask your host for sftp:// or ftps://."
            )
        self._ftp.login(_to_wire(user), _to_wire(password), secure=False)
        if self.warning is None:
            self._ftp.prot_p()

    def home(self) -> str:
        return _from_wire(self._ftp.pwd())

    def names_in(self, folder: str) -> list[str]:
        """By NLST, since IIS and vsftpd have no MLSD, and no two servers write LIST alike."""
        with _refusals_as(FileNotFoundError, folder):
            self._ftp.cwd(_to_wire(folder))
        try:
            return [_from_wire(name).rpartition("/")[2] for name in self._ftp.nlst()]
        except (ftplib.error_perm, ftplib.error_temp) as error:
            # That is how some servers list an empty folder.
            if "no files" in str(error).lower():
                return []
            raise

    def read(self, path: str) -> bytes:
        content = BytesIO()
        with _refusals_as(FileNotFoundError, path):
            self._ftp.retrbinary(_to_wire(f"RETR {path}"), content.write)
        return content.getvalue()

    def store(self, path: str, content: bytes) -> None:
        with _refusals_as(OSError, path):
            self._ftp.storbinary(_to_wire(f"STOR {path}"), BytesIO(content))

    def rename(self, path: str, new_path: str) -> None:
        with _refusals_as(OSError, new_path):
            self._ftp.rename(_to_wire(path), _to_wire(new_path))

    def remove(self, path: str) -> None:
        self._command("DELE", path)

    def make_folder(self, path: str) -> None:
        self._command("MKD", path)

    def set_mode(self, path: str, mode: int) -> None:
        self._command(f"SITE CHMOD {mode:o}", path)

    def _command(self, command: str, path: str) -> None:
        with _refusals_as(OSError, path):
            self._ftp.voidcmd(_to_wire(f"{command} {path}"))

    def close(self) -> None:
        self._ftp.close()


class _FtpOverTls(ftplib.FTP_TLS):
    def ntransfercmd(self, cmd: str, rest: int | str | None = None) -> tuple[Any, int | None]:
        """vsftpd, ProFTPD and FileZilla take data only from a connection that resumes the TLS session."""
        connection, size = ftplib.FTP.ntransfercmd(self, cmd, rest)
        if not isinstance(self.sock, ssl.SSLSocket):
            return connection, size
        secured = self.context.wrap_socket(connection, server_hostname=self.host, session=self.sock.session)
        return secured, size


@contextmanager
def _refusals_as(kind: type[OSError], path: str) -> Iterator[None]:
    try:
        yield
    except ftplib.error_perm as error:
        raise kind(f"{path}: {error}") from None


def _to_wire(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(_WIRE_ENCODING)


def _from_wire(text: str) -> str:
    return text.encode(_WIRE_ENCODING).decode(errors="surrogateescape")
