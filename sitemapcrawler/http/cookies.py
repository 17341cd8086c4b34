"""A cookie jar. libcurl decides which cookies a response may set and a request gets; this only holds them."""

from base64 import urlsafe_b64encode
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

_HTTP_ONLY = "#HttpOnly_"


@dataclass(frozen=True, slots=True)
class Cookie:
    name: str
    value: str
    domain: str
    """With a leading dot if it holds for subdomains."""
    path: str = "/"
    is_secure: bool = False
    is_http_only: bool = False
    expires: int = 0
    """Seconds since 1970; 0 for a cookie that lasts as long as the jar."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.domain, self.path, self.name

    @classmethod
    def from_line(cls, line: str) -> "Cookie":
        """From a line of a Netscape cookie file, which is how libcurl lists them."""
        domain, _, path, secure, expires, name, value = line.removeprefix(_HTTP_ONLY).split("\t", 6)
        return cls(name, value, domain, path, secure == "TRUE", line.startswith(_HTTP_ONLY), int(expires))

    def to_line(self) -> str:
        prefix = _HTTP_ONLY if self.is_http_only else ""
        subdomains, secure = str(self.domain.startswith(".")).upper(), str(self.is_secure).upper()
        fields = self.domain, subdomains, self.path, secure, str(self.expires), self.name, self.value
        return prefix + "\t".join(fields)


class CookieJar:
    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._cookies = {cookie.key: cookie for cookie in cookies}

    def __iter__(self) -> Iterator[Cookie]:
        return iter(list(self._cookies.values()))

    def __len__(self) -> int:
        return len(self._cookies)

    @cached_property
    def for_other_origins(self) -> "CookieJar":
        """The jar beside this one, for the origins that the user's credentials may not reach."""
        return CookieJar()

    def apply_changes(self, before: Iterable[Cookie], after: Iterable[Cookie]) -> None:
        """Do here what was done to a copy. Other requests change the jar while one is out."""
        old, new = set(before), list(after)
        for cookie in old.difference(new):
            self._cookies.pop(cookie.key, None)
        for cookie in new:
            if cookie not in old:
                self._cookies[cookie.key] = cookie


class CookieCipher:
    """Turns cookies into bytes to store. Only the credentials that earned them can read those again."""

    def __init__(self, credentials: Mapping[str, str], salt: str) -> None:
        self._credentials, self._salt = credentials, salt

    def encrypt(self, cookies: Iterable[Cookie]) -> bytes:
        lines = "\n".join(cookie.to_line() for cookie in cookies).encode(errors="surrogateescape")
        return self._fernet.encrypt(lines) if self._credentials else lines

    def decrypt(self, stored: bytes) -> CookieJar:
        """Empty if other credentials stored them, as when a crawl is resumed with a new session."""
        from cryptography.fernet import InvalidToken

        try:
            lines = self._fernet.decrypt(stored) if self._credentials else stored
            return CookieJar(
                Cookie.from_line(line.decode(errors="surrogateescape")) for line in lines.splitlines()
            )
        except (InvalidToken, ValueError):
            return CookieJar()

    @cached_property
    def _fernet(self) -> "Fernet":
        """The key is slow to derive, so that a stolen state does not help to guess a password."""
        from cryptography.fernet import Fernet
        from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

        secret = repr(sorted(self._credentials.items())).encode()
        return Fernet(urlsafe_b64encode(Scrypt(self._salt.encode(), 32, n=2**14, r=8, p=1).derive(secret)))
