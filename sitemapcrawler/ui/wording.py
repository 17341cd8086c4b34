"""The product's messages name flags and commands. In the app they name its own controls."""

import re

from sitemapcrawler.dates import parse_date
from sitemapcrawler.reports.html.document import decoded, moment

LABELS = {
    "with": "Also list",
    "render": "Run JavaScript",
    "ignore": "Disregard",
    "drop-param": "Parameters to drop",
    "max-pages": "Most pages",
    "public-url": "Public address",
    "delay": "Pause between requests",
    "concurrency": "Requests at once",
    "timeout": "Longest wait",
    "max-loss": "Largest loss",
    "auth": "Login",
    "header": "Headers and cookies",
    "webhook": "Webhook",
    "out": "Folder",
}
"""The options that the settings have a field for."""
_PHRASES = {
    "add --force": "choose “Publish anyway”",
    "--force": "“Publish anyway”",
    "the same command again": "it again",
    " --verbose shows more.": "",
    "`sitemapcrawler history`": "The history",
    "a [[rule]] that matches it, with keep = true": "a rule for it under Rules, with “Always list”",
    "[[rule]]": "a rule",
    "--upload": "The upload",
    ", with --due": "",
}
_CONTROLS = LABELS | {"exclude": "Leave out", "include": "List only"}
_TIME = re.compile(r"(?<!\S)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_FLAG = re.compile(
    r"(?<!\S)--(?P<key>[a-z][a-z-]*[a-z])"
    r"(?: [A-Z:]{3,}\b| (?P<value>(?:(?<=--ignore )|(?<=--lastmod )|(?<=--unlinked ))[a-z,-]*[a-z]"
    r"|(?<=--content-ignore )[^'\s]+|\d+|'[^']*'|https?://\S+))?"
)


def in_words_of_app(message: str | None) -> str:
    text = decoded(message)
    for phrase, words in _PHRASES.items():
        text = text.replace(phrase, words)
    text = _TIME.sub(_time_in_words, text)
    return _FLAG.sub(_control, text)


def _time_in_words(time: re.Match[str]) -> str:
    date = parse_date(time[0])
    return moment(date) if date else time[0]


def _control(flag: re.Match[str]) -> str:
    value = ": " + flag["value"].strip("'") if flag["value"] else ""
    if flag["key"] in _CONTROLS:
        return f"the setting “{_CONTROLS[flag['key']]}{value}”"
    return f"“{flag['key']}{value}” in the config file"
