"""Text from a site, as a page shows it."""

import re
from datetime import datetime
from urllib.parse import quote, unquote

from sitemapcrawler.text import printable, shortened, without_passwords

MAX_TEXT_LENGTH = 3_000

_ESCAPES = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
_PUNYCODE_HOST = re.compile(r"(?<=://)[a-z0-9.-]{0,253}xn--[a-z0-9.-]+")
# Decoded, these would change what the address means.
_DELIMITERS = "%/?#&=+"


def shown(text: str | None) -> str:
    return printable(without_passwords(shortened(text, MAX_TEXT_LENGTH))) if text else ""


def decoded(text: str | None) -> str:
    """With its addresses as people write them: ``/café``, not ``/caf%C3%A9``."""
    text = shown(text)
    if "xn--" in text:
        text = _PUNYCODE_HOST.sub(_unicode_host, text)
    if "%" not in text:
        return text
    kept = _DELIMITERS
    if " " in text:  # In a sentence, a space would seem to end the address.
        kept += " "
    return _ESCAPES.sub(lambda escapes: _unescaped(escapes[0], kept), text)


def _unicode_host(host: re.Match[str]) -> str:
    try:
        return printable(host[0].encode().decode("idna"))
    except UnicodeError:
        return host[0]


def _unescaped(escapes: str, kept: str) -> str:
    """What cannot be seen, or would reorder the text around it, stays escaped."""
    try:
        characters = list(unquote(escapes, errors="strict"))
    except UnicodeDecodeError:
        return escapes
    for at, character in enumerate(characters):
        if character in kept or not character.isprintable():
            characters[at] = quote(character, safe="")
    return "".join(characters)


def moment(time: datetime) -> str:
    return f"{time.day} {time:%B %Y, %H:%M} UTC"
