"""What a page declares of itself: its dates and headline, never those of a comment or a teaser."""

import re
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from turbohtml import Element

from sitemapcrawler import urls
from sitemapcrawler.dates import MAX_DATE_LENGTH, parse_date
from sitemapcrawler.extract.addresses import Base
from sitemapcrawler.extract.document import Document, ancestors
from sitemapcrawler.extract.items import Item

MAX_MODIFIED_DATES = 3
EARLIEST_YEAR = 1971
"""Earlier dates are what templates print for a date that was never set."""

_MODIFIED_METAS = (
    *("article:modified_time", "og:article:modified_time", "article:modified", "og:updated_time"),
    *("dcterms.modified", "dcterms:modified", "dc.date.modified", "dc.modified"),
)
_MAX_MARKED_DATES = 50
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?", re.ASCII)
_LABEL = re.compile(r"\A(?:last )?(?:updated|modified)(?: on| at)?:?\s*", re.IGNORECASE)
_OTHERS_DATES = re.compile(r"(?:^|\s)(?:comment|h-cite|widget|sidebar|related)")
_ARTICLE = re.compile(r"\w*(?:Article|Posting)(?<!JobPosting)|Report")
_CONTAINER = re.compile(r"\w*Page|Blog|WebSite")
_NEVER_THE_PAGE = frozenset(
    {"Answer", "Comment", "UserComments", "ImageObject", "ItemList", "ListItem", "BreadcrumbList"}
    | {"Organization", "Person", "WebSite", "WPFooter", "WPHeader", "WPSideBar"}
)
_SUBJECTS = ("mainEntity", "mainEntityOfPage", "blogPost", "@within")
_CONTAINER_DEPTH = 3


@dataclass(frozen=True, slots=True)
class Declared:
    modified: tuple[datetime, ...] = ()
    published: datetime | None = None
    headline: str | None = None
    is_paywalled: bool = False


def read_declared(document: Document, own: list[Item]) -> Declared:
    articles = [item for item in own if is_article(item)]
    modified = [item.text("dateModified") for item in own] + document.metas(*_MODIFIED_METAS)
    modified.append(_marked_updated(document))
    published = document.metas("article:published_time") + [item.text("datePublished") for item in articles]
    return Declared(
        modified=tuple(dict.fromkeys(_dates(modified)))[:MAX_MODIFIED_DATES],
        published=next(iter(_dates(published)), None),
        headline=next(filter(None, (item.prose("headline") for item in articles)), None),
        is_paywalled=any((item.text("isAccessibleForFree") or "").lower().endswith("false") for item in own),
    )


def marked_published(document: Document) -> datetime | None:
    """The date of the only element of class ``published``, as blog themes write it."""
    marked = document.tree.select(".published")
    if len(marked) != 1:
        return None
    return next(iter(_dates(map(marked[0].attr, ("datetime", "title")))), None)


def _marked_updated(document: Document) -> str | None:
    """hAtom's ``updated`` or its successor, if the page has one such date. A list has one for each entry."""
    marked = document.tree.select(".updated, .dt-updated")
    if len(marked) > _MAX_MARKED_DATES:
        return None
    texts = {_date_text(element) for element in marked if not _belongs_to_other_content(element)}
    if len(set(_dates(texts))) != 1:
        return None
    return next(text for text in texts if _dates([text]))


def _date_text(element: Element) -> str:
    dated = element
    if element.attr("datetime") is None:
        dated = element.select_one("[datetime]") or element
    return dated.attr("datetime") or dated.attr("title") or dated.text[:MAX_DATE_LENGTH].strip()


def _belongs_to_other_content(element: Element) -> bool:
    """In a comment or a sidebar, or in an entry that is not the one with the page's heading."""
    for above in ancestors(element):
        if above.tag in ("body", "main"):
            break
        if above.tag in ("aside", "nav") or _OTHERS_DATES.search(above.attr("class") or ""):
            return True
        if above.tag == "article":
            return (
                above.select_one("h1") is None and above.select_one("h2 > a[href], h3 > a[href]") is not None
            )
    return False


def _dates(texts: Iterable[str | None]) -> list[datetime]:
    moments = (_declared_date(text) for text in texts if text)
    return [moment for moment in moments if moment and moment.year >= EARLIEST_YEAR]


def _declared_date(text: str) -> datetime | None:
    """None unless the text has one meaning: 03/04/2020 has two."""
    seconds = _UNIX_TIME.fullmatch(text.strip())
    if seconds:
        return datetime.fromtimestamp(int(seconds[1]), UTC)
    return parse_date(_LABEL.sub("", text.strip()))


def own_items(tops: list[Item], url: str, base: Base, links: Container[str]) -> list[Item]:
    """The items that describe the page itself: its article or other subject first, and then the page."""
    candidates = level = tops
    for _ in range(_CONTAINER_DEPTH):
        level = [subject for item in level if _is_container(item) for subject in item.items(*_SUBJECTS)]
        candidates = candidates + level

    named, unnamed = [], []
    for item in candidates:
        if item.types & _NEVER_THE_PAGE or not item.text("dateModified", "datePublished"):
            continue
        pages = {base.page(href) for href in item.addresses("url", "mainEntityOfPage", "@id")}
        if url in pages:
            named.append(item)
        # A teaser links to its page. An address that is merely wrong, or the home page's, proves nothing.
        elif not any(page and page in links and urls.target(page) != "/" for page in pages):
            unnamed.append(item)

    def of_kind(is_kind: Callable[[Item], bool]) -> list[Item]:
        items = list(filter(is_kind, named)) or list(filter(is_kind, unnamed))
        return items if _are_one_thing(items) else []

    subjects = of_kind(is_article) or of_kind(lambda item: not (is_article(item) or _is_container(item)))
    return subjects + of_kind(_is_container)


def _are_one_thing(items: list[Item]) -> bool:
    """Two plugins may each describe the article. Items that differ in name and date are a list."""
    names = {item.text("headline", "name") for item in items}
    dates = {tuple(_dates([item.text("datePublished", "dateModified")])) for item in items}
    return len(dates) <= 1 or (len(names) == 1 and None not in names)


def is_article(item: Item) -> bool:
    return any(map(_ARTICLE.fullmatch, item.types))


def _is_container(item: Item) -> bool:
    return any(map(_CONTAINER.fullmatch, item.types))
