"""Filling a template, with its styles and its script inside it, and text from a site as a page shows it."""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, unquote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from sitemapcrawler.text import counted, printable, shortened, without_passwords

TEMPLATES = Path(__file__).with_name("templates")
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


def template_environment(*more_folders: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([*more_folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters.update(
        shown=shown, decoded=decoded, message=decoded, moment=moment, counted=counted, number="{:,}".format
    )
    return environment


def render_document(template: str, scripts: Sequence[str], **values: object) -> Iterator[str]:
    """``scripts`` are joined in order, since a page opened from a file cannot import modules."""
    environment = template_environment()
    sources = [(TEMPLATES / "scripts" / f"{name}.js").read_text(encoding="utf-8") for name in scripts]
    script = "\n".join(['"use strict";', *sources])
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    return environment.get_template(template).generate(values, script=Markup(script), script_hash=script_hash)
