"""What a sitemap says of one page, as values that are ready to write."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

SITEMAP_NS = "http://www.sitemaps.org/schemas/sitemap/0.9"
IMAGE_NS = "http://www.google.com/schemas/sitemap-image/1.1"
VIDEO_NS = "http://www.google.com/schemas/sitemap-video/1.1"
NEWS_NS = "http://www.google.com/schemas/sitemap-news/0.9"
XHTML_NS = "http://www.w3.org/1999/xhtml"
PREFIXES = {"image": IMAGE_NS, "video": VIDEO_NS, "news": NEWS_NS, "xhtml": XHTML_NS}
PREFIX_OF = {namespace: prefix for prefix, namespace in PREFIXES.items()}
XML_NS = "http://www.w3.org/XML/1998/namespace"


class ChangeFreq(StrEnum):
    ALWAYS = "always"
    HOURLY = "hourly"
    DAILY = "daily"
    WEEKLY = "weekly"
    MONTHLY = "monthly"
    YEARLY = "yearly"
    NEVER = "never"


@dataclass(frozen=True, slots=True)
class Video:
    """The fields are written under their names and in this order, which is the schema's."""

    thumbnail_loc: str
    title: str
    description: str
    content_loc: str | None = None
    player_loc: str | None = None
    duration: int | None = None
    expiration_date: datetime | None = None
    rating: float | None = None
    view_count: int | None = None
    publication_date: datetime | None = None
    tags: tuple[str, ...] = ()
    family_friendly: bool | None = None


@dataclass(frozen=True, slots=True)
class News:
    name: str
    language: str
    publication_date: datetime
    title: str


@dataclass(frozen=True, slots=True)
class Alternate:
    hreflang: str
    href: str


@dataclass(frozen=True, slots=True)
class Entry:
    loc: str
    lastmod: datetime | None = None
    changefreq: ChangeFreq | None = None
    priority: float | None = None
    images: tuple[str, ...] = ()
    videos: tuple[Video, ...] = ()
    alternates: tuple[Alternate, ...] = ()
    news: News | None = None
    """Written in the news sitemap only."""
    title: str | None = None
    """Shown in the HTML sitemap only."""
    file: str | None = field(default=None, compare=False)
    """The URL or path that ``read_sitemap`` found it in. Never written."""
