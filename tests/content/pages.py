"""Reading a page of https://example.com/ into blocks, as the judge reads one that the state has kept."""

from sitemapcrawler.content.edits import edits_between
from sitemapcrawler.content.page import ContentReader
from sitemapcrawler.content.roles import Template
from sitemapcrawler.options.fields import Options
from sitemapcrawler.scope import Scope
from tests.extract.pages import SITE, extract


def read(html, path="/page", template=None, **options):
    reader = ContentReader(Scope.around(SITE + "/"), Options(**options))
    return reader.read(SITE + path, extract(html, path).html, template or Template())


def difference(before, after, path="/page", template=None, **options):
    return edits_between(read(before, path, template, **options), read(after, path, template, **options))
