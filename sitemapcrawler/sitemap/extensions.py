"""What Google's image, video and news extensions require, as one table for checking and for repair."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sitemapcrawler import urls
from sitemapcrawler.sitemap import languages, limits, values
from sitemapcrawler.sitemap.entry import IMAGE_NS, NEWS_NS, VIDEO_NS, XHTML_NS, Video
from sitemapcrawler.sitemap.read.records import Element
from sitemapcrawler.sitemap.write.writer import escaped
from sitemapcrawler.text import quoted

ANY_NUMBER = 1_000_000


@dataclass(frozen=True)
class ValueFormat:
    """What the text of a field must look like."""

    wanted: str
    """In words, to follow "should be"."""
    accepts: Callable[[str], object]
    meant: Callable[[str, str | None], str | None] = lambda text, base: text
    """Gives the corrected text, from the text and the base URL of relative addresses."""


@dataclass(frozen=True)
class FieldRule:
    form: ValueFormat | None = None
    required: bool = False
    most: int = 1
    retired: bool = False
    children: Mapping[str, "FieldRule"] = field(default_factory=dict)
    """In the schema's order."""

    @property
    def too_often(self) -> str:
        if self.most > 1:
            return f"comes more than {self.most:,} times"
        return "is repeated"


def _text(most: int = ANY_NUMBER) -> ValueFormat:
    return ValueFormat(
        f"text of 1 to {most:,} characters",
        accepts=lambda text: 0 < len(text) <= most,
        meant=lambda text, _: text[:most].strip(),
    )


def _whole_number(wanted: str, least: int, most: int) -> ValueFormat:
    return ValueFormat(wanted, lambda text: re.fullmatch("[0-9]{1,18}", text) and least <= int(text) <= most)


def _words(wanted: str, accepts: Callable[[str], bool], spell: Callable[[str], str]) -> ValueFormat:
    return ValueFormat(
        wanted,
        accepts=lambda text: all(accepts(word) for word in text.split()),
        meant=lambda text, _: spell(text.replace(",", " ")),
    )


def _is_day_or_finer(text: str) -> bool:
    return len(text) >= values.DAY_LENGTH and values.w3c_moment(text) is not None


def _meant_yes_or_no(text: str, base: str | None) -> str:
    return {"true": "yes", "false": "no"}.get(text.lower(), text.lower())


def _meant_address(text: str, base: str | None) -> str | None:
    if values.web_url(text) and " " not in text:
        return text
    return values.meant_url(text, base)


_ADDRESS = ValueFormat("an absolute http(s) URL", values.web_url, _meant_address)
_VIDEO_DATE = ValueFormat(
    "a day, or a time with seconds and a zone",
    lambda text: values.w3c_moment(text) and values.schema_date(text) == text,
    lambda text, _: values.schema_date(text),
)
_NEWS_DATE = ValueFormat("a W3C date with at least a day", _is_day_or_finer, _VIDEO_DATE.meant)
_YES_OR_NO = ValueFormat(
    "yes or no", lambda text: re.fullmatch("yes|Yes|YES|no|No|NO", text), _meant_yes_or_no
)
_RATING = ValueFormat(
    f"a number from 0.0 to {limits.MAX_VIDEO_RATING}",
    lambda text: values.is_decimal(text, limits.MAX_VIDEO_RATING),
    lambda text, _: text.replace(",", "."),
)
_LANGUAGE = ValueFormat(
    "an ISO 639 code with no region, zh-cn or zh-tw",
    languages.is_news_language,
    lambda text, _: languages.meant_news_language(text),
)
_TITLE = _text(limits.MAX_VIDEO_TITLE)
_DESCRIPTION = _text(limits.MAX_VIDEO_DESCRIPTION)
_DURATION = _whole_number(f"1 to {limits.MAX_VIDEO_SECONDS:,} whole seconds", 1, limits.MAX_VIDEO_SECONDS)
_VIEW_COUNT = _whole_number("a whole number", 0, 10**18)
_RETIRED = FieldRule(retired=True)

_IMAGE = {
    "loc": FieldRule(_ADDRESS, required=True),
    **dict.fromkeys(["caption", "geo_location", "title", "license"], _RETIRED),
}
_TVSHOW = {
    **dict.fromkeys(
        ["show_title", "video_type", "episode_title", "season_number", "episode_number"], FieldRule()
    ),
    "premier_date": FieldRule(_VIDEO_DATE),
}
_VIDEO = {
    "thumbnail_loc": FieldRule(_ADDRESS, required=True),
    "title": FieldRule(_TITLE, required=True),
    "description": FieldRule(_DESCRIPTION, required=True),
    "content_loc": FieldRule(_ADDRESS),
    "player_loc": FieldRule(_ADDRESS),
    "duration": FieldRule(_DURATION),
    "expiration_date": FieldRule(_VIDEO_DATE),
    "rating": FieldRule(_RATING),
    "content_segment_loc": FieldRule(most=ANY_NUMBER),
    "view_count": FieldRule(_VIEW_COUNT),
    "publication_date": FieldRule(_VIDEO_DATE),
    "tag": FieldRule(most=limits.MAX_VIDEO_TAGS),
    "category": _RETIRED,
    "family_friendly": FieldRule(_YES_OR_NO),
    "restriction": FieldRule(_words("ISO 3166 codes with spaces between", languages.is_region, str.upper)),
    "gallery_loc": _RETIRED,
    "price": FieldRule(retired=True, most=ANY_NUMBER),
    "requires_subscription": FieldRule(_YES_OR_NO),
    "uploader": FieldRule(_text(limits.MAX_VIDEO_UPLOADER)),
    "tvshow": FieldRule(retired=True, children=_TVSHOW),
    "platform": FieldRule(
        _words("some of web, mobile and tv", lambda word: word in ("web", "mobile", "tv"), str.lower)
    ),
    "live": FieldRule(_YES_OR_NO),
    "id": FieldRule(most=ANY_NUMBER),
}
_PUBLICATION = {"name": FieldRule(_text(), required=True), "language": FieldRule(_LANGUAGE, required=True)}
_NEWS = {
    "publication": FieldRule(required=True, children=_PUBLICATION),
    **dict.fromkeys(["access", "genres"], _RETIRED),
    "publication_date": FieldRule(_NEWS_DATE, required=True),
    "title": FieldRule(_text(), required=True),
    **dict.fromkeys(["keywords", "stock_tickers"], _RETIRED),
}

EXTENSIONS = {
    IMAGE_NS: FieldRule(most=limits.MAX_IMAGES_PER_PAGE, children=_IMAGE),
    VIDEO_NS: FieldRule(most=ANY_NUMBER, children=_VIDEO),
    NEWS_NS: FieldRule(children=_NEWS),
}
"""The rule of the one element that each may put in an entry. That is named like its prefix."""

_VIDEO_SOURCES = ("content_loc", "player_loc")


def known_children(parent: Element, rule: FieldRule) -> Iterator[tuple[Element, FieldRule]]:
    for child in parent.children:
        if child.namespace == parent.namespace and child.name in rule.children:
            yield child, rule.children[child.name]


def missing_children(parent: Element, rule: FieldRule) -> list[str]:
    """The names of the required children that are absent or empty."""
    present = {child.name for child, _ in known_children(parent, rule) if child.text or child.children}
    return _missing(present, rule)


def _missing(present: set[str], rule: FieldRule) -> list[str]:
    missing = [name for name, each in rule.children.items() if each.required and name not in present]
    if rule.children is _VIDEO and present.isdisjoint(_VIDEO_SOURCES):
        missing.append(" or ".join(_VIDEO_SOURCES))
    return missing


def objection(element: Element, rule: FieldRule, page: str | None) -> str | None:
    """What is wrong with this element's own value, to follow its name in a sentence."""
    if rule.form and not rule.form.accepts(element.text):
        return f"is {quoted(element.text)}, and should be {rule.form.wanted}"
    if element.name in _VIDEO_SOURCES and page and values.web_url(element.text) == page:
        return "is the page's own URL"
    needs_relationship = element.name in ("restriction", "platform")
    if needs_relationship and element.attributes.get("relationship") not in ("allow", "deny"):
        return 'needs relationship="allow" or "deny"'
    return None


def valid_video(video: Video, page: str) -> Video:
    """The video with its addresses resolved, its texts cut to length, and no value that the rules reject."""
    changes: dict[str, Any] = {"tags": tuple(filter(has_text, video.tags))[: _VIDEO["tag"].most]}
    for name in ("thumbnail_loc", *_VIDEO_SOURCES):
        url = file_url(getattr(video, name), page)
        changes[name] = None if url == page else url
    for name, form in (("title", _TITLE), ("description", _DESCRIPTION)):
        text = form.meant(getattr(video, name).strip(), page) or ""
        changes[name] = text if has_text(text) else ""
    for name, form in (("duration", _DURATION), ("view_count", _VIEW_COUNT)):
        count = getattr(video, name)
        is_valid = count is not None and form.accepts(f"{count:.0f}")
        changes[name] = round(count) if is_valid else None
    if video.rating is not None and not _RATING.accepts(f"{video.rating:f}"):
        changes["rating"] = None
    changes["thumbnail_loc"] = changes["thumbnail_loc"] or ""
    return replace(video, **changes)


def missing_video_fields(video: Video) -> list[str]:
    present = {name for name in _VIDEO if getattr(video, name, None)}
    return _missing(present, EXTENSIONS[VIDEO_NS])


def file_url(href: str | None, page: str) -> str | None:
    """The address of an image, a video or an alternate, if a sitemap can hold it."""
    url = urls.absolute(href, page) if href else None
    if url and len(url) <= urls.MAX_URL_LENGTH:
        return url
    return None


def has_text(text: str) -> bool:
    """Whether anything but white space is left once the characters that XML forbids are removed."""
    return bool(escaped(" ".join(text.split())).strip())


def is_alternate(element: Element) -> bool:
    """Other ``xhtml:link`` elements, such as those for mobile pages, have no ``hreflang``."""
    return element.namespace == XHTML_NS and element.name == "link" and "hreflang" in element.attributes
