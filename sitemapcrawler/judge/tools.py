"""Pages that are a visitor's tools, with nothing for a reader: a sign-in form, a basket, "Who's online"."""

import re
from collections.abc import Iterable

from sitemapcrawler import globs, urls, variants
from sitemapcrawler.content.forms import (
    MAX_LENGTH_BESIDE_FORM,
    has_sign_in_form,
    is_sign_in_page,
    says_little,
)
from sitemapcrawler.content.roles import MIN_ARTICLE_LENGTH
from sitemapcrawler.judge.evidence import Evidence
from sitemapcrawler.judge.outcomes import ACTION_PARAMETERS
from sitemapcrawler.quorums import MANY
from sitemapcrawler.records.page import Outcome, Verdict
from sitemapcrawler.store.visits import UrlRecord

SIGN_IN = Verdict(Outcome.EXCLUDED, "only a form with a password field")
TOOL = Verdict(Outcome.EXCLUDED, "a visitor's tool, such as a basket or a search form, with next to no text")

_TOOL = (
    r"(?:(?:my|shopping|view|lost|forgot|reset|(?:re)?send|discount)[-_]?)?"
    r"(?:basket|cart|checkout|wishlist|compare|coupon|search|account|(?:log|sign)[-_]?(?:in|up)"
    r"|(?:password|pwd?)(?:[-_]?(?:reset|recovery|forgotten))?)"
    r"|who(?:s|-is)-?online|warenkorb|kasse|mein-konto|panier|mon-compte|carrito|mi-cuenta"
    r"|carrello|carrinho|winkelwagen|koszyk"
)
_FOLDER = r"[a-z]{2}(?:[-_][a-z]{2})?|shop|store|product|customer|affiliate|user|accounts|auth"
# All that is under /account/ is a tool. /register alone may be a conference's page.
_TOOL_ROUTE = re.compile(
    rf"(?:/(?:{_FOLDER}))*(?:/accounts?(?:/[\w-]+){{1,2}}|(?:/(?:{_TOOL}))+)(?:/|\.\w{{3,4}})?", re.IGNORECASE
)
# Forums name these by a script or an action. As a plain path, /online may be a school's courses.
_FORUM_TOOL = r"(?:view)?online|reputation|syndication"
_TOOL_SCRIPT = re.compile(rf"/(?:{_FORUM_TOOL})\.{urls.SCRIPT_SUFFIX}\Z")
_TOOL_ACTION = re.compile(rf"{_TOOL}|{_FORUM_TOOL}|register", re.IGNORECASE)


def has_address_of_tool(url: str) -> bool:
    return _is_named_outright(url) or _has_route_of_tool(url)


def _has_route_of_tool(url: str) -> bool:
    return any(_TOOL_ROUTE.fullmatch(route) for route in (globs.route_of(url), urls.path_of(url)))


def _is_named_outright(url: str) -> bool:
    """By an action or a script, in a way that no page about baskets or searching would be."""
    actions = [value for name, value in variants.parameters(url) if name in ACTION_PARAMETERS]
    if any(map(_TOOL_ACTION.fullmatch, actions)) or (actions and _TOOL_ROUTE.fullmatch(urls.path_of(url))):
        return True
    return _TOOL_SCRIPT.search(url.partition("?")[0]) is not None


def is_sign_in(evidence: Evidence, record: UrlRecord) -> bool:
    if not record.page_facts.has_password_field or record.url == evidence.scope.start:
        return False
    own = evidence.own_text(record)
    return own is not None and is_sign_in_page(own.page, evidence.template)


def is_bare(evidence: Evidence, record: UrlRecord) -> bool:
    own = evidence.own_text(record)
    return own is not None and says_little(own.page, evidence.template, MAX_LENGTH_BESIDE_FORM)


def tools_among(evidence: Evidence, suspects: Iterable[UrlRecord], listed: bytearray) -> set[int]:
    """The suspects have a tool's address. Where that leaves no doubt, a tool may explain itself at length."""
    found: set[int] = set()
    doubtful: set[int] = set()
    for record in suspects:
        own = evidence.own_text(record)
        if own and (_is_named_outright(record.url) or has_sign_in_form(own.page)):
            if says_little(own.page, evidence.template, MIN_ARTICLE_LENGTH):
                found.add(record.url_id)
        elif is_bare(evidence, record):
            doubtful.add(record.url_id)
    # A tool is in the site's menu or behind other tools. A short page about baskets has a link or two.
    links_from_listed: dict[int, int] = {}
    for page, links, _ in evidence.visits.all_links() if doubtful else ():
        is_listed = listed[page] and page not in found and page not in doubtful
        for link in doubtful.intersection(links):
            links_from_listed[link] = links_from_listed.get(link, 0) + is_listed
    return found | {url_id for url_id, count in links_from_listed.items() if count == 0 or count >= MANY}
