"""What a run suggests for the next one, in words and flags that can be pasted."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish import guard
from sitemapcrawler.records.summary import UrlPattern
from sitemapcrawler.system.shell import quote
from sitemapcrawler.text import counted

MAX_PARAMETERS_NAMED = 8


def toml_value(value: object) -> str:
    """A string, a number, a boolean or a list of them. JSON writes them as TOML does, except for DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def flags(name: str, values: Iterable[str]) -> str:
    return " ".join(f"--{name} {quote(value)}" for value in values)


def excludes(patterns: Sequence[UrlPattern], listed: int, options: Options) -> Iterator[str]:
    if not patterns:
        return
    requests = sum(pattern.requests for pattern in patterns)
    lost = sum(pattern.listed for pattern in patterns)
    cost = "costs no listed page"
    if lost:
        cost = f"leaves out {counted(lost, 'listed page')} with no text of their own, and no other page"
    # A flag replaces the config file's list, so the line must be whole.
    globs = [*options.exclude, *(pattern.glob for pattern in patterns)]
    yield (
        f"This saves {counted(requests, 'request')} and {cost}:\n"
        f"  {flags('exclude', globs)}\n"
        "The same in sitemapcrawler.toml:\n"
        f"  exclude = {toml_value(globs)}"
    )
    if guard.is_large_loss(lost, listed, options.max_loss):
        yield "The sitemap will shrink by so much that the first such crawl needs --force."


def views(parameters: Counter[str]) -> Iterator[str]:
    if parameters:
        commonest = sorted(parameters, key=lambda name: (-parameters[name], name))[:MAX_PARAMETERS_NAMED]
        names = ", ".join(f"{name}= ({parameters[name]:,})" for name in commonest)
        yield f"Views that only sort, filter or page a list are not listed. They came from {names}."
