"""The sitemap entries of a judged run."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime

from sitemapcrawler.judge.values import archive_of, publication_date
from sitemapcrawler.options.fields import Options
from sitemapcrawler.quorums import MANY, is_most
from sitemapcrawler.records.page import Facts, Outcome
from sitemapcrawler.runs.counts import Examples
from sitemapcrawler.scope import Scope
from sitemapcrawler.sitemap.entry import Alternate, Entry, News
from sitemapcrawler.sitemap.limits import MAX_NEWS_AGE
from sitemapcrawler.store.pages import PageDetails, Pages


def entries(
    pages: Pages, scope: Scope, options: Options, now: datetime, left_out: Examples
) -> Iterator[Entry]:
    """In the order of their URLs. What could not be made valid is counted in ``left_out``."""
    if set(options.with_) <= {"html", "text"}:
        for page in pages.all(Outcome.LISTED):
            yield Entry(page.url, page.lastmod, page.changefreq, page.priority, title=page.title)
        return
    shared_images = _shared_images(pages) if "images" in options.with_ else set()
    for batch in pages.details(Outcome.LISTED):
        versions = None
        if "hreflang" in options.with_:
            versions = _listed_versions(pages, batch)
        for details in batch:
            page, facts = details.page, details.facts or Facts()
            news = None
            if "news" in options.with_:
                news = news_of(page.url, facts, scope, options.news_name, now)
            if isinstance(news, str):
                left_out.add(f"A post is not in the news sitemap: it has {news}", page.url)
                news = None
            alternates: tuple[Alternate, ...] = ()
            if versions is not None:
                alternates = mutual_alternates(page.url, facts, versions, scope)
                kept = {page.url, *(alternate.href for alternate in alternates)}
                if any(alternate.href not in kept for alternate in facts.alternates):
                    left_out.add(
                        "An alternate was left out: it is not listed, or does not link back", page.url
                    )
            images = tuple(image for image in facts.images if image not in shared_images)
            videos = facts.videos if "videos" in options.with_ else ()
            yield Entry(
                page.url,
                page.lastmod,
                page.changefreq,
                page.priority,
                images,
                videos,
                alternates,
                news,
                page.title,
            )


def _shared_images(pages: Pages) -> set[str]:
    """Those on most of the first pages: a logo, an icon, or a lazy image's placeholder."""
    sample = next(pages.details(Outcome.LISTED), [])
    counts = Counter(image for details in sample if details.facts for image in details.facts.images)
    return {image for image in counts if is_most(counts[image], len(sample), MANY)}


def _listed_versions(pages: Pages, batch: list[PageDetails]) -> dict[str, Facts]:
    named = {alternate.href for details in batch if details.facts for alternate in details.facts.alternates}
    found = pages.find(named).items()
    return {url: each.facts for url, each in found if each.facts and each.page.outcome is Outcome.LISTED}


def mutual_alternates(
    url: str, facts: Facts, listed: Mapping[str, Facts], scope: Scope
) -> tuple[Alternate, ...]:
    """The page's alternates, itself included. One on the site must be listed and must link back."""

    def links_back(href: str) -> list[Alternate]:
        if href not in listed:
            return []
        return [back for back in listed[href].alternates if back.href == url]

    kept = {
        alternate.hreflang.lower(): alternate
        for alternate in facts.alternates
        if alternate.href == url or alternate.href not in scope or links_back(alternate.href)
    }
    has_own_language = any(alternate.href == url and code != "x-default" for code, alternate in kept.items())
    if not has_own_language:
        for alternate in facts.alternates:
            for back in links_back(alternate.href):
                kept.setdefault(back.hreflang.lower(), back)
    hrefs = {alternate.href for alternate in kept.values()}
    if url not in hrefs or len(hrefs) == 1:
        return ()
    return tuple(kept[code] for code in sorted(kept))


def news_of(url: str, facts: Facts, scope: Scope, name: str | None, now: datetime) -> News | str | None:
    """A fresh post's news entry, or what it lacks for one. None for any other page."""
    if archive_of(url, facts, scope):
        return None
    published = publication_date(url, facts)
    if published is None or not now - MAX_NEWS_AGE <= published <= now:
        return None
    name = name or facts.site_name
    title = facts.headline or facts.title
    if not name:
        return "no og:site_name; name the publication with --news-name"
    if not facts.language:
        return "no language in <html lang>"
    if not title:
        return "no title"
    return News(name, facts.language, published, _without_name(title, name))


def _without_name(title: str, name: str) -> str:
    """Google wants the headline alone, and a page's title often ends in the publication's name."""
    return re.sub(rf"(?<=\S) [-|:·•»–—]+ {re.escape(name)}$", "", title)
