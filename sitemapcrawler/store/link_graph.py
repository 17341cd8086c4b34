"""Which pages of a judged run link to which URLs, and with what words."""

import json
import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from sqlalchemy import and_, select

from sitemapcrawler.extract.document import tidy
from sitemapcrawler.extract.links import MAX_ANCHOR_TEXT_LENGTH
from sitemapcrawler.records.page import MAX_REDIRECTS, Anchor, LinkKind
from sitemapcrawler.records.tables import LinkRow
from sitemapcrawler.store.database import AnyRow, Query, batches
from sitemapcrawler.store.encoding import unpack
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import observations, pages, urls

_seen = observations.c
_KINDS = {kind.value: kind for kind in LinkKind}

_Reference = tuple[int, str | None, str | None, LinkKind]
"""The target's id, the address as written, the text and the kind."""


def pack_anchors(anchors: Iterable[Anchor], ids: Mapping[str, int]) -> bytes | None:
    """Only those to a URL that has an id, which every link that counts has."""
    rows = [(ids[target], href, text, kind) for target, href, text, kind in anchors if target in ids]
    if not rows:
        return None
    return zlib.compress(json.dumps(rows, separators=(",", ":")).encode(), level=1)


class LinkGraph:
    def __init__(self, run: Run) -> None:
        self._site = site = run.site
        self._judged = urls.join(
            pages, and_(site.owns(pages), pages.c.run_id == run.id, pages.c.url_id == urls.c.id)
        )
        observed = site.observation(urls.c.id, pages.c.observed_in)
        self._observed = (
            select(urls.c.url).select_from(self._judged.join(observations, observed)).where(site.owns(urls))
        )

    def to(self, targets: Iterable[str]) -> Iterator[LinkRow]:
        """Every reference to one of these URLs, in the order of the pages that have them."""
        query = select(urls.c.id, urls.c.url, pages.c.status).select_from(self._judged)
        wanted = {id: (url, status) for id, url, status in self._rows_of(query, targets)}
        if not wanted:
            return
        for page in self._pages():
            if wanted.keys().isdisjoint(_target_ids(page)):
                continue
            for id, href, text, kind in _references(page):
                if id in wanted:
                    url, status = wanted[id]
                    yield LinkRow(
                        page.url, href, url, text and tidy(text, MAX_ANCHOR_TEXT_LENGTH), kind, status
                    )

    def redirects_to(self, targets: Iterable[str]) -> dict[str, str]:
        """The URLs whose redirects end at one of these, each with that one."""
        wanted = self._by_id(targets)
        if not wanted:
            return {}
        query = self._observed.add_columns(urls.c.id, _seen.redirect_id)
        moves = self._site.rows(query.where(_seen.redirect_id.is_not(None)))
        redirects = {id: target for _, id, target in moves}
        found = {}
        for url, _, end in moves:
            for _ in range(MAX_REDIRECTS):
                end = redirects.get(end, end)
            if end in wanted:
                found[url] = wanted[end]
        return found

    def kinds(self, sources: Mapping[str, str]) -> dict[str, LinkKind]:
        """How each URL's source refers to it. A URL of ``--start`` has no such reference, and is left out."""
        wanted = self._by_id(sources)
        found: dict[str, LinkKind] = {}
        query = self._with_links().add_columns(_seen.redirect_id)
        for page in self._rows_of(query, set(sources.values())):
            references = _references(page)
            if page.redirect_id is not None:
                references.append((page.redirect_id, None, None, LinkKind.REDIRECT))
            for id, _, _, kind in references:
                url = wanted.get(id)
                if url and sources[url] == page.url and (kind.is_link or url not in found):
                    found[url] = kind
        return found

    def followed_from(self, ids: Iterable[int]) -> Iterator[tuple[int, "array[int]"]]:
        """The ids that a crawl goes on to from each of these: its links, and the target of its redirect."""
        query = self._observed.with_only_columns(urls.c.id, _seen.links, _seen.redirect_id)
        for batch in batches(ids, 500):
            for id, links, redirect in self._site.rows(query.where(urls.c.id.in_(batch))):
                targets = unpack(links)
                if redirect is not None:
                    targets.append(redirect)
                yield id, targets

    def links_in(self, targets: Iterable[str]) -> dict[str, int]:
        """How many other pages link to each."""
        counts = self._counts
        return {url: counts[id] for id, url in self._by_id(targets).items()}

    @cached_property
    def _counts(self) -> "array[int]":
        counts = array("i", [0]) * self._site.state().url_count
        for page in self._pages():
            for id in {id for id, _, _, kind in _references(page) if kind.is_link}:
                counts[id] += 1
        return counts

    def _with_links(self) -> Query:
        return self._observed.add_columns(
            _seen.links, _seen.nofollow_links, _seen.canonical_id, _seen.anchors
        )

    def _pages(self) -> Iterator[AnyRow]:
        for batch in self._site.stream(self._with_links(), urls.c.url, 500):
            yield from batch

    def _by_id(self, wanted: Iterable[str]) -> dict[int, str]:
        return {row.id: row.url for row in self._rows_of(select(urls.c.id, urls.c.url), wanted)}

    def _rows_of(self, query: Query, wanted: Iterable[str]) -> Iterator[AnyRow]:
        for batch in batches(wanted, 500):
            yield from self._site.rows(query.where(self._site.owns(urls), urls.c.url.in_(batch)))


def _target_ids(page: AnyRow) -> "array[int]":
    return unpack(page.links + (page.nofollow_links or b""))


def _references(page: AnyRow) -> list[_Reference]:
    """A link with no anchor has no text: the run kept none, or it is a slow refresh or past the limit."""
    unspelled = dict.fromkeys(unpack(page.links), LinkKind.LINK)
    unspelled |= dict.fromkeys(unpack(page.nofollow_links), LinkKind.NOFOLLOW)
    if page.canonical_id in unspelled:
        unspelled[page.canonical_id] = LinkKind.CANONICAL
    references: list[_Reference] = []
    if page.anchors:
        anchors = json.loads(zlib.decompress(page.anchors))
        references = [(id, href, text, _KINDS[kind]) for id, href, text, kind in anchors if id in unspelled]
        for reference in references:
            unspelled.pop(reference[0], None)
    return references + [(id, None, None, kind) for id, kind in unspelled.items()]
