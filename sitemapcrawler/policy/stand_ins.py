"""Stand-ins: responses such as error or holding pages, sent in place of the page that was requested."""

from collections.abc import Set
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from sitemapcrawler import urls
from sitemapcrawler.extract.blocks import digest
from sitemapcrawler.records.page import TEMPORARY_REDIRECTS, Facts, StandIn
from sitemapcrawler.variants import are_variants

MIN_ALIKE_PAGES = 3
MIN_LINKS_TO_REAL_PAGE = 10
MAX_REMEMBERED_REQUESTS = 200

# Fixed, so that the state does not grow with each run.
_MADE_UP_NAME = "qzvxkw"


def made_up_url(root: str) -> str:
    """An address that no site has, whose answer shows what the site gives for a missing page."""
    return root + _MADE_UP_NAME


def is_soft_404(page: Facts, not_found: Facts) -> bool:
    """Whether a page is the site's answer to a made-up address, whatever that answer's status."""
    if not page.is_page or not_found.fingerprint is None or page.title != not_found.title:
        return False
    if not_found.main_text_hash is None:
        # Pages with no text all have one fingerprint. An app's shell may yet become any page.
        return not_found.status == 200 and not page.app_shell and page.digest == not_found.digest
    if page.fingerprint == not_found.fingerprint:
        return True
    return page.masked_fingerprint is not None and page.masked_fingerprint == not_found.masked_fingerprint


def is_start_page(url: str, page: Facts, start_url: str, start: Facts) -> bool:
    """Whether this is the start page, under any URL. It is never a soft 404, even if made-up URLs show it."""
    if url in (start_url, start.canonical):
        return True
    return are_variants(url, start_url) and page.fingerprint == start.fingerprint


def is_linked_like_a_real_page(links_in: int, pages: int) -> bool:
    """Some sites answer a made-up address with one of their main pages, which is not a soft 404."""
    return links_in >= MIN_LINKS_TO_REAL_PAGE and 2 * links_in > pages


def temporary_target(url: str, facts: Facts) -> str | None:
    """The target of a temporary redirect, without a query that only holds the address to return to."""
    if facts.redirect is None:
        return None
    address, _, query = facts.redirect.partition("?")
    own_path = unquote(urls.path_of(url))
    notes_way_back = own_path in unquote(unquote(query))
    if notes_way_back and facts.status in (200, *TEMPORARY_REDIRECTS):
        return address
    if facts.status in TEMPORARY_REDIRECTS:
        return facts.redirect
    return None


def likeness_key(url: str, facts: Facts) -> int | None:
    """A number that answers share if they differ only by their own address or a token."""
    target = temporary_target(url, facts)
    if target:
        return _hash(target)
    if facts.fingerprint is None or facts.redirect or facts.status != 200:
        return None
    return _hash(facts.title, facts.masked_fingerprint or _comparable(facts))


def with_plain_reading(start: Facts, plain: Facts) -> Facts:
    """The start page, made comparable with other pages by the same answer read at another address."""
    return replace(start, plain_fingerprint=plain.fingerprint, masked_fingerprint=plain.masked_fingerprint)


def _comparable(facts: Facts) -> int | None:
    return facts.plain_fingerprint or facts.fingerprint


def _hash(*values: object) -> int:
    return digest(repr(values).encode())


@dataclass
class SharedAnswers:
    """Finds the answers that several listed pages now give, though those pages used to differ."""

    signatures: set[int]
    """Of the answers that have proved to be shared."""
    _earlier_pages: dict[int, set[int]] = field(default_factory=dict)

    def add(self, url: str, answer: Facts, earlier: Facts) -> None:
        for signature in _signatures(url, answer, earlier):
            pages = self._earlier_pages.setdefault(signature, set())
            if len(pages) < MIN_ALIKE_PAGES:
                pages.add(_hash(earlier.title, earlier.fingerprint))
            if len(pages) == MIN_ALIKE_PAGES:
                self.signatures.add(signature)

    def kind_of(self, url: str, answer: Facts, earlier: Facts | None) -> StandIn | None:
        if self.signatures.isdisjoint(_signatures(url, answer, earlier)):
            return None
        if answer.redirect:
            return StandIn.SHARED_REDIRECT
        return StandIn.SHARED_CONTENT


def _signatures(url: str, answer: Facts, earlier: Facts | None) -> set[int]:
    key = likeness_key(url, answer)
    if key is None:
        return set()
    if answer.redirect:
        return {key}
    exact = _hash(answer.title, _comparable(answer))
    if earlier is None or earlier.title != answer.title:
        return {exact, key}
    # Real pages may share a title and differ only by a code, so under the same title all must be equal.
    if earlier.fingerprint == answer.fingerprint:
        return set()
    return {exact}


def is_replaced(url: str, answer: Facts, earlier: Facts) -> bool:
    """Whether a page's answer has so little of the earlier one that it may be a stand-in."""
    if answer.redirect:
        return temporary_target(url, answer) is not None
    if not answer.is_page or answer.fingerprint == earlier.fingerprint:
        return False
    # Many sites have one title for all pages, the holding page too.
    return answer.title != earlier.title or answer.main_text_hash != earlier.main_text_hash


def with_requests(answer: Facts, loaded: Set[str], failed: Set[str], earlier: Facts | None) -> Facts:
    """A rendered page with its requests on record. If some failed, it is a stand-in or gets a warning."""
    worked_before = earlier.loaded_requests if earlier else ()
    broken = sorted(url for url in failed if _request_key(url) in worked_before)
    if earlier and broken and earlier.digest != answer.digest:
        return stripped(replace(answer, stand_in=StandIn.FAILED_REQUEST, failed_request=broken[0]))
    keys = sorted(map(_request_key, [*loaded, *broken]))[:MAX_REMEMBERED_REQUESTS]
    answer = replace(answer, loaded_requests=tuple(keys))
    if not failed:
        return answer
    warning = f"a page may be incomplete, since its request for {min(failed)} failed"
    return replace(answer, warnings=(*answer.warnings, warning))


def _request_key(url: str) -> int:
    return _hash(url) % 2**32


def stripped(answer: Facts) -> Facts:
    """All that is kept of a stand-in."""
    return Facts(
        answer.status,
        answer.error,
        answer.media_type,
        stand_in=answer.stand_in,
        failed_request=answer.failed_request,
    )
