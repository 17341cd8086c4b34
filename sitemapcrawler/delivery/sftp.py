"""SFTP with the user's own SSH set-up: the config file, the agent, the keys and the known hosts."""

import logging
import re
import shlex
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult

import paramiko
from paramiko.hostkeys import HostKeyEntry, InvalidHostKey
from paramiko.sftp import CMD_CLOSE, CMD_OPENDIR, CMD_READDIR

from sitemapcrawler.errors import RefusedError

SSH_PORT = 22

_OWN_KNOWN_HOSTS = "~/.ssh/known_hosts"
_SYSTEM_KNOWN_HOSTS = "/etc/ssh/ssh_known_hosts"

# With no handler, Python would print the tracebacks that paramiko logs beside the error that it raises.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class SftpServer:
    """Talks only to a server whose key is known."""

    warning: str | None = None

    def __init__(self, address: SplitResult, user: str | None, password: str | None, timeout: float) -> None:
        config_text = _text_of(Path("~/.ssh/config").expanduser())
        config = paramiko.SSHConfig.from_text(config_text).lookup(address.hostname or "")
        own_files = _file_names(config.get("userknownhostsfile", _OWN_KNOWN_HOSTS))
        self._client = client = paramiko.SSHClient()
        client.set_missing_host_key_policy(_RefuseUnknownHost())
        known_hosts = [Path(name).expanduser() for name in (*own_files, _SYSTEM_KNOWN_HOSTS)]
        _add_known_hosts(client.get_host_keys(), known_hosts)
        try:
            client.connect(
                config["hostname"],
                address.port or int(config.get("port", SSH_PORT)),
                user or config.get("user"),
                password,
                key_filename=[name for name in config.get("identityfile", ()) if Path(name).is_file()],
                # A server hangs up after a few wrong keys, before the password's turn.
                allow_agent=password is None,
                look_for_keys=password is None,
                timeout=timeout,
                banner_timeout=timeout,
                auth_timeout=timeout,
                channel_timeout=timeout,
            )
            self._sftp = client.open_sftp()
        except paramiko.BadHostKeyException as error:
            self.close()
            raise RefusedError(
                f"the server's key, {error.key.fingerprint}, is not the one in known_hosts, so no login was "
                "sent. If the key was really changed, replace it there"
            ) from None
        except BaseException:
            self.close()
            raise
        channel = self._sftp.get_channel()
        assert channel is not None
        channel.settimeout(timeout)

    def home(self) -> str:
        return self._sftp.normalize(".")

    def names_in(self, folder: str) -> list[str]:
        """paramiko's own listing fails as a whole on one name that is not UTF-8."""
        request = self._sftp._request  # type: ignore[attr-defined]
        handle = request(CMD_OPENDIR, folder)[1].get_binary()
        names = []
        with suppress(EOFError):
            while True:
                entries = request(CMD_READDIR, handle)[1]
                for _ in range(entries.get_int()):
                    names.append(entries.get_binary().decode(errors="replace"))
                    entries.get_binary()  # The same in the style of ls -l.
                    paramiko.SFTPAttributes._from_msg(entries)  # type: ignore[attr-defined]
        request(CMD_CLOSE, handle)
        return names

    def read(self, path: str) -> bytes:
        with self._sftp.open(path, "rb") as file:
            file.prefetch()  # Else each 32 KiB would wait for a round trip.
            return file.read()

    def store(self, path: str, content: bytes) -> None:
        with self._sftp.open(path, "wb") as file:
            file.set_pipelined()
            file.write(content)
        # paramiko drops the errors of pipelined writes, such as that of a full disk.
        if self._sftp.stat(path).st_size != len(content):
            raise RefusedError(f"the server did not store all of {path}. Check its free space")

    def rename(self, path: str, new_path: str) -> None:
        """Only OpenSSH's extension renames over a file, and not every server has it."""
        try:
            self._sftp.posix_rename(path, new_path)
        except OSError:
            self._sftp.rename(path, new_path)

    def remove(self, path: str) -> None:
        self._sftp.remove(path)

    def make_folder(self, path: str) -> None:
        self._sftp.mkdir(path)

    def set_mode(self, path: str, mode: int) -> None:
        self._sftp.chmod(path, mode)

    def close(self) -> None:
        self._client.close()


class _RefuseUnknownHost(paramiko.MissingHostKeyPolicy):
    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        raise RefusedError(
            f"{hostname} is not in known_hosts, so no login was sent. Its key is {key.fingerprint}. "
            "Connect once with ssh or sftp, as the user who runs sitemapcrawler, to check and record it"
        )


def _file_names(value: str) -> list[str]:
    """As in OpenSSH, a backslash escapes little but a space, so that a Windows path stays whole."""
    return shlex.split(re.sub(r"\\(?! )", r"\\\\", value))


def _add_known_hosts(known: paramiko.HostKeys, files: list[Path]) -> None:
    """Line by line, since paramiko gives up on a file that has a ``@cert-authority`` or a damaged line."""
    lines = [line.split() for file in files for line in _text_of(file).splitlines()]
    lines = [words for words in lines if len(words) >= 3 and not words[0].startswith("#")]
    revoked = {word for words in lines if words[0] == "@revoked" for word in words[3:4]}
    for words in lines:
        if words[0].startswith("@") or words[2] in revoked:
            continue
        with suppress(InvalidHostKey, paramiko.SSHException, ValueError):
            entry = HostKeyEntry.from_line(" ".join(words))
            if entry and entry.key:
                for name in entry.hostnames:
                    known.add(name, entry.key.get_name(), entry.key)


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return ""
