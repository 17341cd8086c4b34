"""What a response says before its body: its status, its type, its date, its validators and its links."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from http import HTTPStatus

from sitemapcrawler.dates import parse_date

Headers = Mapping[str, Sequence[str]]

GENERATED_WITHIN = timedelta(seconds=2)
MAX_VALIDATOR_LENGTH = 256
SNIFFED_BYTES = 1445

_ESSENCE = re.compile(r"(?:^|,)\s*([\w!#$%&'+.^`|~-]{1,127}/[\w!#$%&'+.^`|~-]{1,127})\s*(?![^;,])", re.ASCII)
_QUOTED = re.compile(r'"[^"]*"')
_UNKNOWN_TYPES = ("unknown/unknown", "application/unknown")
# WHATWG MIME Sniffing, "identifying a resource with an unknown MIME type", as far as pages need it.
_SIGNATURES = (
    (
        re.compile(
            rb"(?i)\s*<(?:!--|(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b"
            rb"|body|br|p)[\s>])"
        ),
        "text/html",
    ),
    (re.compile(rb"\s*<\?xml"), "text/xml"),
    (re.compile(rb"%PDF-"), "application/pdf"),
    (re.compile(rb"[^\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]*\Z"), "text/plain"),
)

# Of Cloudflare, AWS WAF, Vercel and SiteGround.
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha")
FACT_HEADERS = ("content-type", "content-language", "link", "refresh", "x-robots-tag", *_CHALLENGE_HEADERS)
"""All that a page's facts are taken from, other than its validators and its cookies."""
_CHALLENGES = ("challenge", "captcha", "deny")

_AGE = re.compile("[0-9]{1,9}")
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_LINK_PARAMETER = re.compile(r';\s*+([^\s=;,]*+)\s*+(?:=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;,]*+)))?')
_LINK = re.compile(rf"<([^<>]*+)>((?:\s*+{_LINK_PARAMETER.pattern})*+)")


def media_type(content_type: str | None, first_bytes: bytes) -> str:
    """The type in lower case, without parameters. The bytes count only if the header names none."""
    essences: list[str] = _ESSENCE.findall(_QUOTED.sub("", content_type or "").lower())
    if essences and essences[-1] not in _UNKNOWN_TYPES:
        return essences[-1]
    start = first_bytes[:SNIFFED_BYTES].removeprefix(b"\xef\xbb\xbf")
    return next((name for pattern, name in _SIGNATURES if pattern.match(start)), "application/octet-stream")


def first(headers: Headers, name: str) -> str | None:
    values = headers.get(name)
    return values[0].strip() if values else None


def is_challenge(headers: Headers) -> bool:
    """Whether a CDN or a firewall marks the answer as its own."""
    return any((first(headers, name) or "").lower() in _CHALLENGES for name in _CHALLENGE_HEADERS)


def validator(headers: Headers, name: str) -> str | None:
    """The header, if it can be stored and sent back as it came."""
    value = first(headers, name)
    if value and len(value) <= MAX_VALIDATOR_LENGTH and value.isprintable():
        return value
    return None


def header_date(headers: Headers) -> datetime | None:
    """``Last-Modified``, unless the server just stamped the time of the response, or a cache kept that."""
    text = first(headers, "last-modified")
    modified = text and parse_date(text)
    if not modified:
        return None
    sent = parse_date(first(headers, "date") or "")
    if sent is None:
        return modified
    age = first(headers, "age") or ""
    cached = sent - timedelta(seconds=int(age)) if _AGE.fullmatch(age) else sent
    if min(abs(sent - modified), abs(cached - modified)) <= GENERATED_WITHIN:
        return None
    return modified


def escape_raw_bytes(address: str) -> str:
    """A browser sends back the bytes of a header's address as they came, whatever their encoding."""
    return _RAW_BYTE.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", address)


def header_links(headers: Headers) -> Iterator[dict[str, str]]:
    """Each link of RFC 8288, as the attributes that a ``link`` element would have."""
    for value in headers.get("link", ()):
        for link in _LINK.finditer(value):
            parameters = reversed(_LINK_PARAMETER.findall(link[2]))
            attributes = {name.lower(): quoted or bare.strip() for name, quoted, bare in parameters}
            # With an anchor, the link is about some other resource.
            if "anchor" not in attributes:
                yield attributes | {"href": escape_raw_bytes(link[1])}


def is_passing_failure(status: int) -> bool:
    """Whether the server is failing or pushing back, so that the same request may succeed later."""
    return status >= 500 or status == 429


def status_in_words(status: int) -> str:
    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"status {status}"
