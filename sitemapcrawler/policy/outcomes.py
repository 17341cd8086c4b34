"""The outcome of one URL: first by the rules that need no request, then by its answer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sitemapcrawler import urls, variants
from sitemapcrawler.headers import status_in_words
from sitemapcrawler.http.robots import Robots
from sitemapcrawler.options.fields import Options
from sitemapcrawler.policy.articles import archive_of
from sitemapcrawler.policy.reach import authority, is_on_other_host
from sitemapcrawler.policy.traps import Pattern
from sitemapcrawler.records.page import PAGE_TYPES, Facts, Outcome, StandIn
from sitemapcrawler.scope import Scope

MAX_REDIRECTS = 20

_LEAVE = r"(?:log|sign)[-_]?out"
_SIGN_OUT_PATH = re.compile(rf"/{_LEAVE}(?:\.(?:php|aspx?|jsp|do|cgi|cfm))?/?(?:$|;)", re.IGNORECASE)
_ADD_TO_CART = r"add[-_]?to[-_]?(?:cart|basket|wishlist|compare)"
_ACTION_QUERY = re.compile(
    rf"[?&](?:action|do)=(?:{_LEAVE}|delete|trash|{_ADD_TO_CART}|add_product|buy_now)(?:$|&)"
    rf"|[?&](?:_wpnonce|nonce|sectok|csrf[^=&]*|{_ADD_TO_CART}|remove_item)(?:$|[=&])",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    reason: str | None = None
    target: str | None = None


LISTED = Verdict(Outcome.LISTED)
OUTSIDE = Verdict(Outcome.OUT_OF_SCOPE, "outside the site's origin and directory")
TOO_DEEP = Verdict(Outcome.OVER_LIMIT, "deeper than --max-depth")
TOO_MANY = Verdict(Outcome.OVER_LIMIT, "past --max-pages")
NOT_YET = Verdict(Outcome.OVER_LIMIT, "still in the queue of an unfinished crawl")
TOO_LONG = Verdict(Outcome.OVER_LIMIT, f"longer than {urls.MAX_URL_LENGTH:,} characters")
TOO_MANY_REDIRECTS = Verdict(Outcome.OVER_LIMIT, f"behind more than {MAX_REDIRECTS} redirects in a row")
NOFOLLOW = Verdict(Outcome.EXCLUDED, "linked only with nofollow")
NOT_INCLUDED = Verdict(Outcome.EXCLUDED, "matches no --include")
ARCHIVE = Verdict(Outcome.EXCLUDED, "an archive, with --archives skip")
UNSAFE = Verdict(Outcome.EXCLUDED, "might log out or change the site, and the crawl has credentials")
ACTION = Verdict(Outcome.EXCLUDED, "its query is an action, such as adding to a cart")
CDN_SERVICE = Verdict(Outcome.EXCLUDED, "under /cdn-cgi/, which belongs to the CDN")
REPEATED_PARAMETER = Verdict(Outcome.TRAP, "it has one parameter twice with the same value")
SIGN_IN = Verdict(Outcome.EXCLUDED, "only a form with a password field")
NOFOLLOW_PAGING = Verdict(Outcome.EXCLUDED, "a later page of a list, linked only with nofollow")


@dataclass(frozen=True)
class OutcomeRules:
    scope: Scope
    robots: Robots
    options: Options
    now: datetime
    other_hosts: Mapping[str, Robots] = field(default_factory=dict)
    """Those that an audit may request too, each with its own rules."""

    def forbids(self, url: str, depth: int | None) -> Verdict | None:
        """Why the URL may not be requested, traps aside."""
        options = self.options
        is_elsewhere = is_on_other_host(url, self.scope, self.other_hosts)
        if url not in self.scope and not is_elsewhere and not self.scope.is_twin(url):
            return OUTSIDE
        if options.exclude:
            glob = urls.matching_glob(url, options.exclude)
            if glob:
                return Verdict(Outcome.EXCLUDED, f"matches --exclude '{glob}'")
        if options.private_headers and (_is_action(url) or _SIGN_OUT_PATH.search(urls.path_of(url))):
            return UNSAFE
        no_page = by_address(url)
        if no_page and url != self.scope.start and not self.keeps(url):
            return no_page
        if is_elsewhere:
            robots = self.other_hosts[authority(url)]
        else:
            robots = self.robots
        if "robots" not in options.ignore:
            rule = robots.blocking_rule(self.scope.source_url(url))
            if rule:
                return Verdict(Outcome.ROBOTS_BLOCKED, f"robots.txt says {rule}")
        if len(url) > urls.MAX_URL_LENGTH:
            return TOO_LONG
        if options.max_depth is not None and (depth is None or depth > options.max_depth):
            return TOO_DEEP
        return None

    def keeps(self, url: str, facts: Facts | None = None) -> bool:
        """Whether a ``[[rule]]`` exempts the URL from what the crawler leaves out by its own judgement."""
        tags = facts.tags if facts else ()
        return any(rule.keep and rule.applies_to(url, tags) for rule in self.options.rule)

    def by_answer(self, url: str, facts: Facts, ignore_canonical: bool = False) -> Verdict:
        """The verdict from the response alone. Duplicates are found later, by comparing all pages."""
        options = self.options
        if url not in self.scope:
            if facts.redirect:
                return Verdict(Outcome.REDIRECT, _redirect_in_words(facts), facts.redirect)
            return OUTSIDE
        if options.include and not urls.matching_glob(url, options.include):
            return NOT_INCLUDED
        if options.archives == "skip" and url != self.scope.start and archive_of(url, facts, self.scope):
            return ARCHIVE
        if not facts.is_page:
            return by_status(facts)
        if "noindex" not in options.ignore:
            if facts.noindex:
                return Verdict(Outcome.NOINDEX, f"noindex in {facts.noindex}")
            if facts.unavailable_after and facts.unavailable_after < self.now:
                return Verdict(Outcome.NOINDEX, "its unavailable_after has passed")
        if facts.canonical and not ignore_canonical and "canonical" not in options.ignore:
            if facts.canonical in self.scope:
                where = "another page"
            else:
                where = self._outside(facts.canonical)
            return Verdict(Outcome.CANONICAL_ELSEWHERE, f"its canonical is {where}", facts.canonical)
        if facts.is_sign_in and url != self.scope.start and not self.keeps(url, facts):
            return SIGN_IN
        return LISTED

    def _outside(self, url: str) -> str:
        same_origin = urls.origin(url) == urls.origin(self.scope.root)
        if same_origin:
            return "outside the directory"
        return f"on {urls.origin(url)}/"


def by_address(url: str) -> Verdict | None:
    """The verdict on a URL whose address alone shows that it is not a page."""
    target = urls.target(url)
    if target.startswith("/cdn-cgi/"):
        return CDN_SERVICE
    if "?" not in target:
        return None
    if _is_action(url):
        return ACTION
    parameters = variants.parameters(url)
    if len(set(parameters)) < len(parameters):
        return REPEATED_PARAMETER
    return None


def _is_action(url: str) -> bool:
    return _ACTION_QUERY.search("?" + url.partition("?")[2]) is not None


def by_trap(url: str, traps: Sequence[Pattern]) -> Verdict | None:
    for trap in traps:
        if trap.holds(url):
            return Verdict(Outcome.TRAP, f"{trap.kind}, as in '{trap.glob}'")
    return None


def by_status(facts: Facts) -> Verdict:
    """The verdict on a response that is not a page."""
    if facts.status is None:
        return Verdict(Outcome.UNREACHABLE, facts.error)
    if facts.stand_in:
        return _by_stand_in(facts.stand_in, facts)
    if facts.redirect or (300 <= facts.status < 400 and facts.status != 304):
        return Verdict(Outcome.REDIRECT, _redirect_in_words(facts), facts.redirect)
    if facts.status == 200 and facts.media_type not in PAGE_TYPES:
        return Verdict(Outcome.NOT_A_PAGE, f"of type {facts.media_type}")
    if facts.status in (404, 410):
        outcome = Outcome.NOT_FOUND
    else:
        outcome = Outcome.HTTP_ERROR
    return Verdict(outcome, status_in_words(facts.status))


def _by_stand_in(kind: StandIn, facts: Facts) -> Verdict:
    if kind is StandIn.SOFT_404:
        return Verdict(Outcome.NOT_FOUND, "a soft 404, the page that the site gives for a made-up address")
    if kind is StandIn.SHARED_REDIRECT:
        return Verdict(Outcome.REDIRECT, "a temporary redirect that several listed pages suddenly share")
    if kind is StandIn.SHARED_CONTENT:
        return Verdict(
            Outcome.HTTP_ERROR, "content that several listed pages suddenly share, like a holding page"
        )
    if kind is StandIn.FAILED_REQUEST:
        return Verdict(Outcome.HTTP_ERROR, f"the page's request for {facts.failed_request} failed")
    return Verdict(Outcome.HTTP_ERROR, f"a bot wall's challenge, with status {facts.status}")


def _redirect_in_words(facts: Facts) -> str:
    if facts.status is None or facts.status == 200:
        return "a meta refresh or a script redirects at once"
    if facts.redirect:
        return status_in_words(facts.status)
    return f"{status_in_words(facts.status)} with no usable target"


def leading_back(pointers: Mapping[int, int]) -> set[int]:
    """The pages that are part of a loop of canonicals and redirects."""
    looping: set[int] = set()
    walked_from: dict[int, int] = {}
    for start in pointers:
        node = start
        while node in pointers and node not in walked_from:
            walked_from[node] = start
            node = pointers[node]
        while walked_from.get(node) == start and node not in looping:
            looping.add(node)
            node = pointers[node]
    return looping


def preference(url: str, facts: Facts) -> tuple[bool, int, str]:
    """A sort key for identical pages. The first is kept: a self-canonical one, else the shortest URL."""
    return not facts.self_canonical, len(url), url
