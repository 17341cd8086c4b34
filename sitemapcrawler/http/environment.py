"""What the machine says of connections: its proxies, and the certificate authorities that it trusts."""

import os
import re
import ssl
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

import certifi

from sitemapcrawler import urls
from sitemapcrawler.errors import UsageError
from sitemapcrawler.system import IS_WINDOWS

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")


def proxy_for(origin: str) -> str | None:
    """libcurl would choose too, but it ignores HTTP_PROXY, and does not tell what it chose in time."""
    scheme, _, authority = origin.partition("://")
    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or proxy_bypass(authority) or _is_in_range(urls.host(f"{origin}/"), proxies.get("no", "")):
        return None
    return proxy


def _is_in_range(host: str, no_proxy: str) -> bool:
    for entry in no_proxy.replace(",", " ").split():
        with suppress(ValueError):
            if ip_address(host.strip("[]")) in ip_network(entry, strict=False):
                return True
    return False


@dataclass(frozen=True)
class Authorities:
    system_file: str
    bundle: bytes | None
    """All of them together, where the system's file is not enough."""
    folder: str | None


def trusted_authorities() -> Authorities:
    """SSL_CERT_FILE and SSL_CERT_DIR add to the system's authorities. They do not replace them."""
    defaults = ssl.get_default_verify_paths()
    system, folder = Path(defaults.openssl_cafile), os.environ.get("SSL_CERT_DIR") or None
    if not IS_WINDOWS and not system.is_file() and Path(defaults.openssl_capath).is_dir():
        # Ubuntu 22.04 keeps its authorities in the folder alone. OpenSSL takes a list of folders.
        folder = os.pathsep.join(filter(None, (defaults.openssl_capath, folder)))
    if IS_WINDOWS or not system.is_file():
        # Python has no file of its own on Windows, nor on macOS when it comes from python.org.
        system = Path(certifi.where())
    added = []
    file = os.environ.get("SSL_CERT_FILE")
    if file:
        try:
            added.append(Path(file).read_bytes())
        except OSError as error:
            raise UsageError(f"Cannot read SSL_CERT_FILE, {file}: {error.strerror}.") from None
    if IS_WINDOWS:
        return Authorities(str(system), _bundle_for_windows([system.read_bytes(), *added], folder), None)
    if not added:
        return Authorities(str(system), None, folder)
    return Authorities(str(system), b"\n".join([system.read_bytes(), *added]), folder)


def _bundle_for_windows(files: list[bytes], folder: str | None) -> bytes:
    """There libcurl reads no folder, and takes a bundle in place of the system's store. So it holds all."""
    stored = ssl.create_default_context().get_ca_certs(binary_form=True)
    texts = [*files, *(ssl.DER_cert_to_PEM_cert(certificate).encode() for certificate in stored)]
    if folder:
        for path in Path(folder).glob("*"):
            with suppress(OSError):
                texts.append(path.read_bytes())
    certificates = _CERTIFICATE.findall(b"\n".join(texts).replace(b"\r\n", b"\n"))
    return b"\n".join(dict.fromkeys(certificates)) + b"\n"
