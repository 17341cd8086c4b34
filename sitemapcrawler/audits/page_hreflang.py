"""The checks on the alternates that pages declare in their markup and headers."""

from collections.abc import Iterator, Mapping, Sequence

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.hreflang import invalid_code_message
from sitemapcrawler.audits.verdicts import Verdicts
from sitemapcrawler.sitemap.entry import Alternate
from sitemapcrawler.sitemap.languages import is_hreflang
from sitemapcrawler.store.listings import Listing, Listings
from sitemapcrawler.store.pages import PageDetails, Pages


def check_page_alternates(
    declaring: Sequence[PageDetails], pages: Pages, listings: Listings, verdicts: Verdicts
) -> Iterator[Finding]:
    """A page's entry in a sitemap counts as part of what it declares, and has been checked already."""
    addresses = {each.href for details in declaring for each in _declared(details) if each.href}
    addresses.update(details.page.url for details in declaring)
    targets, entries = pages.find(addresses), listings.find(addresses)
    for details in declaring:
        url = details.page.url
        in_sitemap = _named_in_sitemap(entries, url)
        for code, message in _faults_within(url, _declared(details), in_sitemap):
            yield Finding(code, None, None, url, message)
        codes = {each.href: each.hreflang for each in _declared(details) if is_hreflang(each.hreflang)}
        for href, hreflang in codes.items():
            target = targets.get(href)
            if target is None or href == url or href in in_sitemap:
                continue
            fault = verdicts.fault(target)
            if fault:
                message = f"The page's alternate {href} for {hreflang} cannot be listed. {fault.message}"
                yield Finding("hreflang-target-bad", None, None, url, message)
            elif verdicts.was_checked(target):
                returned = {each.href for each in _declared(target)} | _named_in_sitemap(entries, href)
                if url not in returned:
                    message = f"The page's alternate {href} does not name this page back."
                    yield Finding("hreflang-no-return", None, None, url, message)


def _faults_within(
    url: str, declared: Sequence[Alternate], in_sitemap: set[str]
) -> Iterator[tuple[str, str]]:
    first: dict[str, str] = {}
    for alternate in declared:
        code, href = alternate.hreflang, alternate.href
        if not is_hreflang(code):
            yield "hreflang-invalid-code", f"In the page, {invalid_code_message(code)}"
        elif not href:
            yield "hreflang-relative", f"The page's alternate for {code} is not an http(s) URL."
        elif first.setdefault(code.lower(), href) != href:
            yield "hreflang-conflict", f"In the page, {code} is both {first[code.lower()]} and {href}"
    if url not in in_sitemap and all(alternate.href != url for alternate in declared):
        yield "hreflang-no-self", "None of the page's alternates is the page itself."


def _declared(details: PageDetails) -> tuple[Alternate, ...]:
    if not details.response:
        return ()
    return details.response.declared_alternates


def _named_in_sitemap(entries: Mapping[str, Listing], url: str) -> set[str]:
    if url not in entries:
        return set()
    return {href for _, href, _ in entries[url].alternates}
