"""Gathering the facts of one page from its headers and its document."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import Any

from sitemapcrawler import headers as http
from sitemapcrawler import urls, variants
from sitemapcrawler.extract import blocks, lists
from sitemapcrawler.extract.addresses import Base
from sitemapcrawler.extract.anchors import Anchors
from sitemapcrawler.extract.content import PageParts, Selectors, read_parts, selectors_for
from sitemapcrawler.extract.declared import marked_published, own_items, read_declared
from sitemapcrawler.extract.directives import RobotsRules, first_refresh
from sitemapcrawler.extract.document import Document, Tree, tidy, words_of
from sitemapcrawler.extract.gates import is_little_but_a_form
from sitemapcrawler.extract.images import images_in
from sitemapcrawler.extract.items import json_ld, microdata
from sitemapcrawler.extract.links import Links
from sitemapcrawler.extract.masking import masked_fingerprint
from sitemapcrawler.extract.own_images import own_images
from sitemapcrawler.extract.sign_in import is_sign_in_page
from sitemapcrawler.extract.videos import read_videos
from sitemapcrawler.headers import Headers
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.page import Facts
from sitemapcrawler.sitemap.languages import is_news_language, meant_news_language
from sitemapcrawler.sitemap.limits import MAX_IMAGES_PER_PAGE

MAX_TITLE_LENGTH = 200
MAX_ARTICLE_TAGS = 50

FactFields = dict[str, Any]
"""Some of the fields of ``Facts``."""

_ENDS_IN_YEAR = re.compile(r"/\d{4}/?\Z")


class PageReading:
    """The facts of one page, while they are being gathered."""

    def __init__(self, url: str, headers: Headers, base: Base, options: Options, facts: FactFields) -> None:
        self._url = url
        self._headers = headers
        self._base = base
        self._options = options
        self._facts = facts
        self._language = ""
        self._has_subject = False
        self.parts: PageParts | None = None
        self._warnings: list[str] = []
        self._images: dict[str, None] = {}
        self._rules = RobotsRules()
        self._rules.read_headers(headers.get("x-robots-tag", ()))
        self._anchors: Anchors | None = None
        self._links = Links(url, self._warnings)
        self._links.read_relations(http.header_links(headers), base, in_head=True)

    def keep_anchors(self) -> None:
        self._anchors = Anchors()
        self._anchors.read_relations(http.header_links(self._headers), self._base)

    def read(self, document: Document) -> None:
        self._base = self._base.moved_to(document.base_href, document.encoding)
        self._language = document.language
        for tree in document.trees():
            self._read_tags(tree)
        self._read_refresh(document)
        self._read_descriptions(document)
        self._read_content(document)
        if self._base.is_exhausted:
            self._warnings.append("too many links on one page; the last ones are not followed")

    def _read_tags(self, tree: Tree) -> None:
        self._rules.read_metas(tree.attributes("meta"))
        self._links.read_anchors(tree, self._base)
        if self._anchors:
            self._anchors.read(tree, self._base)
        for link in tree.elements("link"):
            parent = link.parent
            in_head = parent is not None and parent.tag == "head"
            self._links.read_relations([link.attributes], self._base, in_head=in_head)

    def _add_images(self, images: Iterable[str]) -> None:
        if "images" not in self._options.with_:
            return
        for image in images:
            if len(self._images) == MAX_IMAGES_PER_PAGE and image not in self._images:
                self._warnings.append(f"over {MAX_IMAGES_PER_PAGE:,} images; the rest are left out")
                break
            self._images[image] = None

    def _read_refresh(self, document: Document) -> None:
        metas = (meta for meta in document.tree.attributes("meta") if "http-equiv" in meta)
        refresh = first_refresh(
            chain(
                map(http.escape_raw_bytes, self._headers.get("refresh", ())),
                (meta.get("content") or "" for meta in metas if words_of(meta, "http-equiv") == ["refresh"]),
            )
        )
        if refresh is None or not refresh.href:
            return
        target = self._base.page(refresh.href)
        if not target or target == self._url:
            return
        if refresh.is_quick:
            self._facts["redirect"] = target
        else:
            self._links.plain[target] = None

    def _read_descriptions(self, document: Document) -> None:
        sources = json_ld(document, self._warnings), microdata(document)
        own = [item for tops in sources for item in own_items(tops, self._url, self._base, self._links.plain)]
        declared = read_declared(document, own)
        self._has_subject = declared.has_subject
        tags = (tidy(tag, MAX_TITLE_LENGTH) for tag in document.metas("article:tag")[:MAX_ARTICLE_TAGS])
        self._facts.update(
            title=tidy(document.title, MAX_TITLE_LENGTH),
            modified=declared.modified,
            published=declared.published,
            marked_published=marked_published(document),
            tags=tuple(dict.fromkeys(filter(None, tags))),
        )
        if "videos" in self._options.with_:
            items = list(chain(*sources))
            self._facts["videos"] = read_videos(document, items, self._url, self._base, self._warnings)
        if "news" in self._options.with_:
            headline = declared.headline or document.meta("og:title") or document.title
            stated = document.language or http.first(self._headers, "content-language")
            language = meant_news_language(stated or document.meta("og:locale") or "")
            self._facts.update(
                language=language if language and is_news_language(language) else None,
                site_name=tidy(document.meta("og:site_name"), MAX_TITLE_LENGTH),
                headline=tidy(headline, MAX_TITLE_LENGTH),
            )

    def _read_content(self, document: Document) -> None:
        if not document.is_whole:
            self._warnings.append(
                "the markup is too large or too deeply nested to parse whole; "
                "it is skimmed for links, and any change in its bytes counts as a change"
            )
            self._add_images(image for tree in document.trees() for image in images_in(tree, self._base))
            return
        has_scripts = bool(document.tree.elements("script"))
        selectors = selectors_for(self._url, self._facts["tags"], self._options)
        self.parts = parts = self._read_parts(document, selectors)
        if selectors.content and not parts.is_selected:
            self._warnings.append("--content-selector matches nothing, so the usual main content is used")
        content = blocks.content_of(parts, self._base, selectors)
        has_text = any(passage.text for passage in parts.body)
        self._facts.update(
            content=content,
            fingerprint=blocks.fingerprint(content),
            main_text_hash=blocks.main_text_hash(parts.body, self._url),
            app_shell=has_scripts and not has_text and not self._links.plain,
            is_sign_in=is_sign_in_page(document.tree, parts, self._url),
            is_form=is_little_but_a_form(document.tree, parts),
            masked_fingerprint=masked_fingerprint(content, self._base.scope.source_url(self._url)),
            uncounted_heading=lists.uncounted_heading(content),
            posts_hash=lists.posts_hash(parts.body, self._url),
        )
        if "?" in self._url:
            self._facts["list_controls"] = lists.list_controls(content, document.tree, self._url, self._base)
        if parts.is_selected and "images" in self._options.with_:
            # A selector says what to compare, and is often too narrow to hold the page's images.
            parts = self._read_parts(document, Selectors())
        self._add_images(own_images(document.tree, parts, self._url, self._base))

    def _read_parts(self, document: Document, selectors: Selectors) -> PageParts:
        is_start = self._is_start_page()
        return read_parts(
            document, self._url, self._base, selectors, is_start=is_start, has_subject=self._has_subject
        )

    def _is_start_page(self) -> bool:
        """Under any of its spellings, so that they all have the same content."""
        start = self._base.scope.start
        is_same_query = self._url.partition("?")[2] == start.partition("?")[2]
        return is_same_query and variants.are_variants(self._url, start)

    def result(self) -> Facts:
        canonical = self._links.canonical()
        if self._anchors:
            anchors, alternates = self._anchors.found, self._anchors.alternates
            self._facts.update(anchors=tuple(anchors), declared_alternates=tuple(alternates))
        links, nofollow_links = self._sorted_links(canonical)
        return Facts(
            **self._facts,
            links=links,
            nofollow_links=nofollow_links,
            header_date=http.header_date(self._headers),
            noindex=self._rules.noindex,
            nofollow=self._rules.nofollow,
            unavailable_after=self._rules.unavailable_after,
            canonical=None if canonical == self._url else canonical,
            self_canonical=canonical == self._url,
            links_beneath=self._links_beneath(),
            images=tuple(self._images),
            alternates=self._links.alternates(self._language),
            warnings=tuple(dict.fromkeys(self._warnings)),
        )

    def _links_beneath(self) -> bool:
        if not _ENDS_IN_YEAR.search(urls.path_of(self._url)):
            return False
        folder = self._url.partition("?")[0].rstrip("/") + "/"
        links = chain(self._links.plain, self._links.nofollow)
        return any(link.startswith(folder) and link.partition("?")[0] != folder for link in links)

    def _sorted_links(self, canonical: str | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The links to follow, and the nofollow links. The canonical is always followed."""
        if "redirect" in self._facts:
            return (), ()
        plain, nofollow, ignored = self._links.plain, self._links.nofollow, self._options.ignore
        if "nofollow" in ignored:
            return tuple(plain | nofollow), ()
        paging = self._links.nofollow_paging()
        if self._rules.nofollow and "page-nofollow" not in ignored:
            plain, nofollow, paging = {}, plain | nofollow, []
        if canonical and canonical != self._url:
            plain[canonical] = None
        followed = plain | dict.fromkeys(paging)
        return tuple(followed), tuple(link for link in nofollow if link not in plain)
