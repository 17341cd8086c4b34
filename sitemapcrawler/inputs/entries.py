"""``read_sitemap``: what ``repair`` would keep of each entry, as values for a program."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from sitemapcrawler.errors import SitemapCrawlerError
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.inputs.sitemaps import page_records, sitemap_file
from sitemapcrawler.inputs.tables_as_sitemaps import TableOptions
from sitemapcrawler.options.config import Source, gather
from sitemapcrawler.sitemap.entry import PREFIXES, Alternate, ChangeFreq, Entry, News, Video
from sitemapcrawler.sitemap.extensions import is_alternate
from sitemapcrawler.sitemap.read.mending import Mending
from sitemapcrawler.sitemap.read.records import Element, Record
from sitemapcrawler.sitemap.values import w3c_moment


def read_sitemap(
    source: str | Path,
    *,
    follow: bool = True,
    headers: Mapping[str, str] | None = None,
    on_error: Callable[[SitemapCrawlerError], object] | None = None,
    **options: object,
) -> Iterator[Entry]:
    """The entries of a sitemap or table at a URL or in a file, with the values that are valid or fixable.

    An index gives the entries of its parts or, with ``follow=False``, an entry for each part. A file that
    cannot be read to its end raises ``UsageError`` or, if it is remote, ``RefusedError``. With ``on_error``,
    that function gets a part's error, and reading goes on. ``headers`` go only to the origin of ``source``.
    The other keywords are the options of ``list``, such as ``auth``, ``timeout`` and ``column``.
    """
    if headers:
        options["header"] = [f"{name}: {value}" for name, value in headers.items()]
    chosen = gather(Source(options))
    start = sitemap_file(source, table=TableOptions(chosen.column, chosen.public_url))
    fetcher = Fetcher(chosen, start.location or chosen.public_url)
    for record, file in page_records(start, fetcher, follow, on_error):
        mended = Mending(record, file.base).record
        if mended:
            yield entry_of(mended, file.name)


def entry_of(record: Record, file: str) -> Entry:
    def within(prefix: str) -> list[Element]:
        return [element for element in record.extensions if element.namespace == PREFIXES[prefix]]

    links = (link.attributes for link in record.extensions if is_alternate(link))
    return Entry(
        record.loc or "",
        lastmod=w3c_moment(record.lastmod or ""),
        changefreq=ChangeFreq(record.changefreq) if record.changefreq else None,
        priority=float(record.priority) if record.priority else None,
        images=tuple(image.text_of("loc") for image in within("image")),
        videos=tuple(map(_video, within("video"))),
        alternates=tuple(Alternate(link["hreflang"], link["href"]) for link in links),
        news=next(map(_news, within("news")), None),
        file=file,
    )


def _video(video: Element) -> Video:
    text = video.text_of
    return Video(
        text("thumbnail_loc"),
        text("title"),
        text("description"),
        content_loc=text("content_loc") or None,
        player_loc=text("player_loc") or None,
        duration=int(text("duration")) if text("duration") else None,
        expiration_date=w3c_moment(text("expiration_date")),
        rating=float(text("rating")) if text("rating") else None,
        view_count=int(text("view_count")) if text("view_count") else None,
        publication_date=w3c_moment(text("publication_date")),
        tags=tuple(tag.text for tag in video.find_all("tag")),
        family_friendly={"yes": True, "no": False}.get(text("family_friendly")),
    )


def _news(news: Element) -> News | None:
    publication, date = news.find("publication"), w3c_moment(news.text_of("publication_date"))
    if not (publication and date):
        return None
    return News(publication.text_of("name"), publication.text_of("language"), date, news.text_of("title"))
