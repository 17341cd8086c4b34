"""The videos that a page describes, each once and valid for a sitemap."""

import re
from collections.abc import Iterator
from dataclasses import fields, replace
from datetime import timedelta
from itertools import chain, filterfalse, islice

from pydantic import TypeAdapter, ValidationError

from sitemapcrawler.dates import parse_date
from sitemapcrawler.extract.addresses import Base
from sitemapcrawler.extract.document import Document, tidy
from sitemapcrawler.extract.items import Item
from sitemapcrawler.sitemap import limits
from sitemapcrawler.sitemap.entry import Video
from sitemapcrawler.sitemap.extensions import missing_video_fields, valid_video

MAX_VIDEOS_PER_PAGE = 100
MAX_SOURCES = 16
MAX_TAG_LENGTH = 100

_VIDEO_FILE = re.compile(r"[^?]*\.(?:mp4|m4v|webm|ogv|mov|mpe?g|avi|wmv|mkv|m3u8)(?:\?.*)?", re.IGNORECASE)
_NUMBER = re.compile(r"\d{1,15}(?:\.\d+)?", re.ASCII)
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):(\d\d)", re.ASCII)
_ISO_DURATION = TypeAdapter(timedelta)
_YES_OR_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_videos(
    document: Document, items: list[Item], url: str, base: Base, warnings: list[str]
) -> tuple[Video, ...]:
    described = (item for top in items for item in top.walk() if "VideoObject" in item.types)
    # A bare reference to an item says nothing of the video.
    described = (item for item in described if item.properties.keys() - {"@type", "@id"})
    found = chain(described, _open_graph(document), _elements(document))
    drafts = [_draft(item, url, base) for item in islice(found, 3 * MAX_VIDEOS_PER_PAGE)]

    videos = []
    for video in _merged(drafts):
        missing = missing_video_fields(video)
        if missing:
            warnings.append(f"a video is left out: it has no {' and no '.join(missing)}")
        else:
            videos.append(video)
    if len(videos) > MAX_VIDEOS_PER_PAGE:
        warnings.append(f"over {MAX_VIDEOS_PER_PAGE} videos; the rest are left out")
    return tuple(videos[:MAX_VIDEOS_PER_PAGE])


def _open_graph(document: Document) -> Iterator[Item]:
    """Sites repeat ``og:video`` for each format of one video, so all of them make one."""
    addresses = document.metas("og:video", "og:video:url", "og:video:secure_url")
    if not addresses:
        return
    files = _video_files(document, addresses)
    yield Item(
        {
            "name": [*document.metas("og:title"), document.title],
            "description": document.metas("og:description", "description"),
            "thumbnailUrl": document.metas("og:image", "og:image:url", "og:image:secure_url"),
            "contentUrl": files,
            "embedUrl": list(filterfalse(set(files).__contains__, addresses)),
            "duration": document.metas("og:video:duration", "video:duration"),
            "uploadDate": document.metas("video:release_date"),
            "keywords": document.metas("og:video:tag", "video:tag"),
        }
    )


def _video_files(document: Document, addresses: list[str]) -> list[str]:
    """Those of the ``og:video`` addresses that are files, and not players."""
    types = [name.strip().lower() for name in document.metas("og:video:type")]
    if len(set(types)) == 1:
        if not types[0].startswith("video/"):
            return []
        return addresses
    primary = document.metas("og:video") or document.metas("og:video:url")
    if len(types) == len(primary):
        return [href for href, name in zip(primary, types, strict=True) if name.startswith("video/")]
    return list(filter(_VIDEO_FILE.fullmatch, addresses))


def _elements(document: Document) -> Iterator[Item]:
    for element in document.tree.iter_elements("video"):
        sources = [element, *element.iter_elements("source")]
        yield Item(
            {
                "name": [document.title, *document.metas("og:title")],
                "description": document.metas("description", "og:description"),
                "thumbnailUrl": [element.attr(name) for name in ("poster", "data-poster")],
                "contentUrl": [source.attr(name) for source in sources for name in ("src", "data-src")],
            }
        )


def _draft(item: Item, url: str, base: Base) -> tuple[Video, set[str]]:
    """The video, with empty text for a required field that it lacks, and every address it plays from."""

    def addresses(*names: str) -> list[str]:
        hrefs = islice(item.addresses(*names), MAX_SOURCES)
        return [address for address in map(base.file, hrefs) if address and address != url]

    files, players = addresses("contentUrl", "contentURL"), addresses("embedUrl", "embedURL")
    video = Video(
        thumbnail_loc=next(iter(addresses("thumbnailUrl", "thumbnailURL", "thumbnail", "image")), ""),
        title=tidy(item.prose("name", "headline"), limits.MAX_VIDEO_TITLE) or "",
        description=tidy(item.prose("description"), limits.MAX_VIDEO_DESCRIPTION) or "",
        content_loc=next(iter(files), None),
        player_loc=next(iter(players), None),
        duration=_duration(item.text("duration") or ""),
        expiration_date=parse_date(item.text("expires") or ""),
        rating=_rating(item),
        view_count=_view_count(item),
        publication_date=parse_date(item.text("uploadDate", "datePublished") or ""),
        tags=_tags(item),
        family_friendly=_YES_OR_NO.get((item.text("isFamilyFriendly") or "").rpartition("/")[2].lower()),
    )
    return valid_video(video, url), {*files, *players}


def _merged(drafts: list[tuple[Video, set[str]]]) -> list[Video]:
    """Merge the descriptions of each video. The first one wins, and the others fill its gaps."""
    merged: list[tuple[Video, set[str]]] = []
    for video, addresses in drafts:
        for place, (known, known_addresses) in enumerate(merged):
            if addresses & known_addresses or _is_other_form(known, video):
                gaps = [field.name for field in fields(Video) if getattr(known, field.name) in (None, "", ())]
                filled = replace(known, **{name: getattr(video, name) for name in gaps})
                merged[place] = filled, addresses | known_addresses
                break
        else:
            merged.append((video, addresses))
    return [video for video, _ in merged]


def _is_other_form(one: Video, other: Video) -> bool:
    """One names the file and the other the player, and both show the same picture."""
    rivals = (one.content_loc and other.content_loc) or (one.player_loc and other.player_loc)
    return not rivals and bool(one.thumbnail_loc) and one.thumbnail_loc == other.thumbnail_loc


def _number(text: str | None) -> float | None:
    if text and _NUMBER.fullmatch(text):
        return float(text)
    return None


def _duration(text: str) -> int:
    """From ISO 8601, a clock's ``1:02:03`` or plain seconds; 0 for anything else."""
    clock = _CLOCK.fullmatch(text)
    if clock:
        seconds: float = int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + int(clock[3])
    else:
        seconds = _number(text) or _iso_seconds(text)
    return round(seconds)


def _iso_seconds(text: str) -> float:
    try:
        return _ISO_DURATION.validate_python(text[:64].upper()).total_seconds()
    except ValidationError:
        return 0


def _rating(video: Item) -> float | None:
    """Out of five, whatever the page's own best rating is."""
    for rating in video.items("aggregateRating"):
        value = _number((rating.text("ratingValue") or "").replace(",", "."))
        best = _number(rating.text("bestRating")) or limits.MAX_VIDEO_RATING
        if value is not None and value <= best:
            return round(value * limits.MAX_VIDEO_RATING / best, 1)
    return None


def _view_count(video: Item) -> int | None:
    counts = [
        counter.text("userInteractionCount")
        for counter in video.items("interactionStatistic")
        if any(kind.endswith("WatchAction") for kind in _interactions(counter))
    ]
    count = _number(next(filter(None, [*counts, video.text("interactionCount")]), "").replace(",", ""))
    if count is not None and count.is_integer():
        return int(count)
    return None


def _interactions(counter: Item) -> Iterator[str]:
    yield from counter.texts("interactionType")
    for kind in counter.items("interactionType"):
        yield from kind.types


def _tags(video: Item) -> tuple[str, ...]:
    tags = (tidy(tag, MAX_TAG_LENGTH) for text in video.texts("keywords") for tag in text.split(","))
    return tuple(dict.fromkeys(filter(None, tags)))
