"""A row of a table: which columns it is read from, and what its cells mean."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from operator import itemgetter
from unicodedata import normalize

from sitemapcrawler.dates import read_date, w3c
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.sitemap.entry import ChangeFreq
from sitemapcrawler.sitemap.values import meant_changefreq, meant_priority

FIELDS = ("url", "lastmod", "changefreq", "priority", "title")

# The headings of spreadsheets, crawlers and Search Console, as name_of spells them.
_COMMON_HEADINGS = {
    "url": (
        "urls address addresses page pages toppages pageurl fullurl landingpage pagelocation pagepath "
        "path link permalink adresse adres adress dirección direccion indirizzo endereço адрес アドレス"
    ),
    "lastmod": (
        "lastmodified lastmodifieddate lastmodification lastmoddate modified datemodified modifieddate "
        "modifiedat modifiedon modificationdate postmodified lastupdated lastupdate updated updatedat "
        "updatedon dateupdated lastchanged lastchange letzteänderung zuletztgeändert dernièremodification "
        "últimamodificación ultimamodifica"
    ),
    "changefreq": "changefrequency frequency updatefrequency",
    "priority": "sitemappriority",
    "title": "title1 pagetitle titel titel1 titre titre1 título título1 titolo titolo1",
}
_COMMON = {field: frozenset(headings.split()) for field, headings in _COMMON_HEADINGS.items()}

# A heading, and the values with which it says that a page is not to be indexed.
_NO = re.compile(r"(?i)(?:non?|not|nicht|niet|não|false|n|0)\b|nonindex|noindex|nie|не")
_NOT_200 = re.compile(r"[345]\d\d\b")
_NOINDEX = re.compile(r"(?i).*\b(?:noindex|none)\b")
_UNINDEXABLE = {
    **dict.fromkeys(("indexability", "indexable", "isindexable", "isindexablepage"), _NO),
    **dict.fromkeys(("indexierbarkeit", "indexabilité", "indexabilidad", "indicizzabilità"), _NO),
    **dict.fromkeys(("indexabilidade", "indexeerbaarheid", "indeksowalność", "индексируемость"), _NO),
    **dict.fromkeys(("codehttp", "códigoderespuesta", "códigodeestado", "codicedistato"), _NOT_200),
    **dict.fromkeys(("statuscode", "status", "httpstatus", "httpstatuscode", "responsecode"), _NOT_200),
    **dict.fromkeys(("robots", "metarobots", "metarobots1", "xrobotstag", "xrobotstag1"), _NOINDEX),
    "noindex": re.compile(r"(?i)(?:yes|y|true|1|x|noindex)$"),
}

# A CMS's "Content type" may be Article or News/Events. Only a media type says that a row is no page.
_TYPE_HEADINGS = (
    *("contenttype", "content", "type", "mimetype", "mime", "mediatype"),
    *("inhaltstyp", "typedecontenu", "tipodecontenido", "tipodicontenuto"),
)
_NO_PAGE_TYPE = re.compile(
    r"(?i)(?!text/html|application/(?:xhtml|(?:x-)?pdf))(?:application|audio|binary|font|image|text|video)/\w"
)

_NOT_A_LETTER = re.compile(r"[\s_\-\ufeff\"':]")


Row = tuple[int, str, str, str, str, str, Outcome | None]
"""A line's number, then ``FIELDS``, then why the table itself says that the URL is not to be listed.

A plain tuple is the quickest to make, and there may be millions.
"""


NO_VALUE = frozenset({"", "NULL", "null", "Null", r"\N"})

NOT_UTF8 = "this is not UTF-8. Save the file with that encoding (in a spreadsheet, as CSV UTF-8)."

_UNDECODED = re.compile("[\ud800-\udfff]")
# What most programs print. It needs no arithmetic, which makes it several times quicker to read.
_UTC_TIME = re.compile(
    r"([12]\d{3}-\d\d-\d\d)(?:[T ]((?!24)\d\d:\d\d:\d\d)(?:\.\d+)?(?:Z|\+00(?::00)?)?)?", re.ASCII
)
_MYSQL_NO_DATE = "0000-00-00"
_UNIX_TIME = re.compile(r"([0-9]{9,10})(?:[0-9]{3}|\.[0-9]+)?")
# A spreadsheet's date that has lost its format: days since the epoch, here from 1982 to 2064.
_SERIAL_DATE = re.compile(r"[345][0-9]{4}(?:[.,][0-9]+)?")
_SERIAL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class RowError(Exception):
    """Input that cannot be read safely. The message is written to follow "line N: "."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def name_of(heading: str) -> str:
    """``Last Mod`` and ``last_mod`` are ``lastmod``."""
    return _NOT_A_LETTER.sub("", normalize("NFKC", heading)).lower()


def field_of(heading: str) -> str:
    """The heading's name, with ``loc`` as ``url``."""
    name = name_of(heading)
    if name == "loc":
        return "url"
    return name


def is_url_heading(heading: str) -> bool:
    return field_of(heading) == "url" or _common_name(heading) in _COMMON["url"]


def _common_name(heading: str) -> str:
    """Less a remark and a full stop, as in ``Last modified (UTC)`` and ``Change freq.``"""
    return name_of(heading).partition("(")[0].rstrip(".")


class Columns:
    """Which cells of a row give its fields, and which can keep its URL out of the sitemap."""

    def __init__(self, headings: Sequence[str], line: int, url_place: int | None) -> None:
        if url_place is None:
            url_place = _place_of("url", headings, line)
        self._pick = itemgetter(url_place, *(_place_of(field, headings, line) for field in FIELDS[1:]))
        names = list(enumerate(map(name_of, headings)))
        self._marks = [
            *((place, _NO_PAGE_TYPE, Outcome.NOT_A_PAGE) for place, name in names if name in _TYPE_HEADINGS),
            *((place, _UNINDEXABLE[name], Outcome.NOINDEX) for place, name in names if name in _UNINDEXABLE),
        ]

    def row(self, line: int, cells: Sequence[str]) -> Row:
        """``cells`` has an empty one at its end, which stands in for each column that is lacking."""
        url, lastmod, changefreq, priority, title = map(str.strip, self._pick(cells))
        for place, values, outcome in self._marks:
            if values.match(cells[place].strip()):
                return line, url, lastmod, changefreq, priority, title, outcome
        return line, url, lastmod, changefreq, priority, title, None


def _place_of(field: str, headings: Sequence[str], line: int) -> int:
    """-1 if no column gives it. The field's own name wins over a common heading."""
    names = list(map(field_of, headings))
    if names.count(field) > 1:
        raise RowError(line, f"two columns give the {field}. Rename or remove one of them.")
    if field in names:
        return names.index(field)
    spellings = {field, *_COMMON[field]}
    return next((place for place, heading in enumerate(headings) if _common_name(heading) in spellings), -1)


def read_lastmod(text: str) -> str:
    """In UTC and W3C form, or empty for no value. Raises ValueError if the text is not a date."""
    written = _utc_time(text)
    if written:
        datetime.fromisoformat(written)  # There may be no such day.
        return written
    text = normalize("NFKC", text)
    if text in NO_VALUE or text.startswith(_MYSQL_NO_DATE):
        return ""
    seconds = _UNIX_TIME.fullmatch(text)
    if seconds:
        return w3c(datetime.fromtimestamp(int(seconds[1]), UTC))
    if _SERIAL_DATE.fullmatch(text):
        days = timedelta(days=float(text.replace(",", ".")))
        return w3c(_SERIAL_EPOCH + timedelta(seconds=round(days.total_seconds())))
    return w3c(read_date(text))


def _utc_time(text: str) -> str | None:
    if len(text) == 20 and text[4::3] == "--T::Z" and text[11:13] != "24" and text.isascii():
        return text
    match = _UTC_TIME.fullmatch(text)
    return match and f"{match[1]}T{match[2] or '00:00:00'}Z"


@lru_cache(maxsize=1024)
def read_hints(changefreq: str, priority: str) -> tuple[ChangeFreq | None, float | None]:
    """Each is None if it is missing or invalid. A file has few distinct pairs, so they are read as one."""
    number = meant_priority(priority)
    return meant_changefreq(changefreq), float(number) if number else None


def require_utf8(text: str, line: int) -> None:
    if not text.isascii() and _UNDECODED.search(text):
        raise RowError(line, NOT_UTF8)
