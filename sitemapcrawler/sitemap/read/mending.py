"""Making an entry valid: what is right stays, what has one meaning is respelled, the rest is left out."""

import re
from collections import Counter
from dataclasses import replace

from sitemapcrawler import urls
from sitemapcrawler.sitemap import languages, values
from sitemapcrawler.sitemap.entry import (
    IMAGE_NS,
    NEWS_NS,
    VIDEO_NS,
    Alternate,
    ChangeFreq,
    Entry,
    News,
    Video,
)
from sitemapcrawler.sitemap.extensions import (
    EXTENSIONS,
    FieldRule,
    is_alternate,
    known_children,
    missing_children,
    objection,
)
from sitemapcrawler.sitemap.read.records import Element, Record, quoted
from sitemapcrawler.sitemap.values import w3c_moment

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPED_AGAIN = re.compile(r"&(?:amp;)+")


class Mending:
    """The work on one entry. ``record`` is None if it has no usable location."""

    def __init__(self, written: Record, base: str | None, is_part: bool = False) -> None:
        self.changes: list[tuple[int, str]] = []
        """Each with its line."""
        self._written, self._base, self._is_part = written, base, is_part
        self._page = self._location()
        self.record = self._record(self._page) if self._page else None

    def _location(self) -> str | None:
        text, line = self._written.loc, self._written.line_of("loc")
        url = self._address(text) if text else None
        if not text:
            self._note(line, "Left out an entry with no loc.")
        elif not url and values.is_relative(text):
            self._note(line, f"Left out {quoted(text)}: it is relative. Give its base with --location.")
        elif not url:
            self._note(line, f"Left out {quoted(text)}: it is not a web address.")
        elif len(url) > urls.MAX_URL_LENGTH:
            self._note(line, f"Left out {quoted(text)}: it is over {urls.MAX_URL_LENGTH:,} characters.")
        else:
            return self._corrected("loc", line, text, url)
        return None

    def _address(self, text: str) -> str | None:
        url = values.meant_url(_ESCAPED_AGAIN.sub("&", text), self._base)
        if self._is_part:
            return url
        return url and urls.without_tracking(url)

    def _record(self, page: str) -> Record:
        written = self._written
        lastmod, changefreq, priority = written.lastmod, written.changefreq, written.priority
        if lastmod is not None:
            date = values.schema_date(lastmod)
            cause = "it is not a date, or is ambiguous"
            if date and date < values.EARLIEST_LASTMOD:
                date, cause = None, "it is before 1970"
            lastmod = self._corrected("lastmod", written.line_of("lastmod"), lastmod, date, cause)
        if changefreq is not None:
            word = values.meant_changefreq(changefreq)
            cause = "it is not always, hourly, daily, weekly, monthly, yearly or never"
            changefreq = self._corrected("changefreq", written.line_of("changefreq"), changefreq, word, cause)
        if priority is not None:
            number = values.meant_priority(priority)
            cause = "it is not a number from 0.0 to 1.0"
            priority = self._corrected("priority", written.line_of("priority"), priority, number, cause)
        return Record(written.line, page, lastmod, changefreq, priority, written.offsets, self._extensions())

    def _extensions(self) -> tuple[Element, ...]:
        kept: list[Element] = []
        counts: Counter[str] = Counter()
        hrefs: dict[str, str] = {}
        for element in self._written.extensions:
            mended: Element | None = element
            extension = EXTENSIONS.get(element.namespace)
            if is_alternate(element):
                mended = self._alternate(element, hrefs)
            elif extension and element.name == extension.name:
                mended = self._by_rule(element, extension.rule, counts)
            elif extension or not element.namespace:
                self._note(element.line, f"Left out <{element.name}>: it is not allowed in an entry.")
                continue
            if mended:
                kept.append(mended)
        return tuple(kept)

    def _alternate(self, link: Element, hrefs: dict[str, str]) -> Element | None:
        written_code, written_href = link.attributes["hreflang"], link.attributes.get("href", "")
        code, href = languages.meant_hreflang(written_code.strip()), self._address(written_href.strip())
        if not languages.is_hreflang(code):
            cause = "it is not a language code"
        elif not href:
            cause = "its href is not an absolute URL"
        elif code.lower() in hrefs:
            cause = "the entry has that code already"
        else:
            hrefs[code.lower()] = href
            self._corrected("hreflang", link.line, written_code, code)
            self._corrected("href", link.line, written_href, href)
            return replace(link, attributes=link.attributes | {"hreflang": code, "href": href})
        self._note(link.line, f"Left out the alternate for {quoted(written_code)}: {cause}.")
        return None

    def _by_rule(self, element: Element, rule: FieldRule, siblings: Counter[str]) -> Element | None:
        mended = element
        if rule.children:
            mended = replace(element, text="", children=self._children(element, rule))
        elif rule.form:
            text = rule.form.meant(_NOT_IN_XML.sub("", element.text).strip(), self._base)
            mended = replace(element, text=element.text if text is None else text, children=[])
        missing = missing_children(mended, rule)
        if missing:
            cause = f"has no valid {missing[0]}"
        elif siblings[element.name] >= rule.most:
            cause = rule.too_often
        else:
            cause = objection(mended, rule, self._page) or ""
        if cause:
            self._note(element.line, f"Left out <{element.name}>: it {cause}.")
            return None
        siblings[element.name] += 1
        self._corrected(element.name, element.line, element.text, mended.text)
        return mended

    def _children(self, parent: Element, rule: FieldRule) -> list[Element]:
        known, counts = dict(known_children(parent, rule)), Counter[str]()
        kept = []
        for child in parent.children:
            if child not in known:
                self._note(child.line, f"Left out <{child.name}>: it is not allowed in <{parent.name}>.")
            elif mended := self._by_rule(child, known[child], counts):
                kept.append(replace(mended, tail=""))
        order = list(rule.children)
        ordered = sorted(kept, key=lambda child: order.index(child.name))
        if ordered != kept:
            self._note(parent.line, f"Put the children of <{parent.name}> in the schema's order.")
        return ordered

    def _corrected(self, name: str, line: int, old: str, new: str | None, cause: str = "") -> str | None:
        if new is None:
            self._note(line, f"Left out {name} {quoted(old)}: {cause}.")
        elif new != old:
            self._note(line, f"Changed {name} {quoted(old)} to {quoted(new)}.")
        return new

    def _note(self, line: int, change: str) -> None:
        self.changes.append((line, change))


def entry_of(written: Record, base: str | None) -> Entry | None:
    """What ``repair`` would keep of this entry; None if it has no usable location."""
    record = Mending(written, base).record
    if not (record and record.loc):
        return None

    def within(namespace: str) -> list[Element]:
        return [element for element in record.extensions if element.namespace == namespace]

    links = (link.attributes for link in record.extensions if is_alternate(link))
    return Entry(
        record.loc,
        lastmod=w3c_moment(record.lastmod or ""),
        changefreq=ChangeFreq(record.changefreq) if record.changefreq else None,
        priority=float(record.priority) if record.priority else None,
        images=tuple(image.text_of("loc") for image in within(IMAGE_NS)),
        videos=tuple(map(_video, within(VIDEO_NS))),
        alternates=tuple(Alternate(link["hreflang"], link["href"]) for link in links),
        news=next(map(_news, within(NEWS_NS)), None),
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
