"""Filling a template, with its styles and its script inside it."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from sitemapcrawler.reports.html.text import decoded, moment, shown
from sitemapcrawler.text import counted

TEMPLATES = Path(__file__).with_name("templates")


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
