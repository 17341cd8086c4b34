"""Pages that are a visitor's tools, with nothing for a reader: a sign-in form, a basket, a search form."""

import re
from collections.abc import Iterator, Sequence

from sitemapcrawler import globs, urls, variants
from sitemapcrawler.content.forms import is_sign_in_page, says_little
from sitemapcrawler.judge.evidence import Evidence
from sitemapcrawler.records.page import Outcome, Verdict
from sitemapcrawler.store.visits import UrlRecord

MIN_LINKS_FROM_FRAME = 10
"""A tool is in the site's menu, while a short page about baskets is linked from one or two others."""
MAX_TOOLS = 100

SIGN_IN = Verdict(Outcome.EXCLUDED, "only a form with a password field")
TOOL = Verdict(Outcome.EXCLUDED, "a visitor's basket, account or search form, with next to no text")

_TOOL = (
    r"(?:(?:my|shopping|view|lost|forgot|reset|discount)[-_]?)?"
    r"(?:basket|cart|checkout|wishlist|compare|coupon|search|account|(?:log|sign)[-_]?(?:in|up)"
    r"|(?:password|pw)(?:[-_]?(?:reset|recovery|forgotten))?)"
    r"|warenkorb|kasse|mein-konto|panier|mon-compte|carrito|mi-cuenta|carrello|carrinho|winkelwagen|koszyk"
)
_FOLDER = r"[a-z]{2}(?:[-_][a-z]{2})?|shop|store|product|customer|affiliate|user|accounts"
# All that is under /account/ is a tool. /register alone may be a conference's page.
_TOOL_ROUTE = re.compile(
    rf"(?:/(?:{_FOLDER}))*(?:/accounts?(?:/[\w-]+){{1,2}}|(?:/(?:{_TOOL}))+)(?:/|\.\w{{3,4}})?", re.IGNORECASE
)
_TOOL_ACTION = re.compile(rf"{_TOOL}|register", re.IGNORECASE)


def has_address_of_tool(url: str) -> bool:
    if any(name == "action" and _TOOL_ACTION.fullmatch(value) for name, value in variants.parameters(url)):
        return True
    return any(_TOOL_ROUTE.fullmatch(route) for route in (globs.route_of(url), urls.path_of(url)))


def is_sign_in(evidence: Evidence, record: UrlRecord) -> bool:
    if not (record.facts and record.facts.has_password_field) or record.url == evidence.scope.start:
        return False
    own = evidence.own_text(record)
    return own is not None and is_sign_in_page(own.page, evidence.template)


def is_bare(evidence: Evidence, record: UrlRecord) -> bool:
    own = evidence.own_text(record)
    return own is not None and says_little(own.page, evidence.template)


def tools_among(evidence: Evidence, suspects: Sequence[UrlRecord], listable: bytearray) -> Iterator[int]:
    """The suspects have a tool's address. They must also say little, and be linked to as a tool is."""
    bare = [record.url_id for record in suspects if is_bare(evidence, record)]
    if not bare:
        return
    links_from_listed = dict.fromkeys(bare, 0)
    linked: set[int] = set()
    for page, links, _ in evidence.visits.all_links():
        for link in links_from_listed.keys() & links:
            linked.add(link)
            links_from_listed[link] += listable[page] and page not in links_from_listed
    for url_id in linked:
        if not 0 < links_from_listed[url_id] < MIN_LINKS_FROM_FRAME:
            yield url_id
