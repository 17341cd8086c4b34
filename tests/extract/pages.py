"""Extracting one page of https://example.com/ in one call."""

import json

from sitemapcrawler.extract.extractor import Extractor
from sitemapcrawler.options.fields import Options
from sitemapcrawler.scope import Scope

SITE = "https://example.com"


def extract(body="", path="/page", status=200, headers=None, **options):
    given = {"content-type": "text/html; charset=utf-8", **(headers or {})}
    lists = {name: [value] if isinstance(value, str) else value for name, value in given.items()}
    extractor = Extractor(Scope.around(SITE + "/"), Options(**options))
    return extractor.extract(SITE + path, status, lists, body.encode() if isinstance(body, str) else body)


def paths(addresses) -> list[str]:
    return [address.removeprefix(SITE) for address in addresses]


def json_ld(data) -> str:
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'
