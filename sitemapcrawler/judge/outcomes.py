"""The outcome of one URL: first by the rules that need no request, then by its response."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from sitemapcrawler import urls, variants
from sitemapcrawler.headers import status_in_words
from sitemapcrawler.judge.values import archive_of
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.page import MAX_REDIRECTS, PAGE_TYPES, Facts, Outcome, Page, StandIn, Verdict
from sitemapcrawler.robots import Robots
from sitemapcrawler.scope import Scope

MAX_SAME_SEGMENTS = 3
"""A relative link that is wrong makes a path grow for ever, while ``/songs/la/la/`` is real."""

ACTION_PARAMETERS = ("action", "do", "op", "cmd", "task", "mode", "act")
"""Those by which a script is told what to do."""

_LEAVE = r"(?:log|sign)[-_]?out"
_SIGN_OUT_PATH = re.compile(rf"/{_LEAVE}(?:\.{urls.SCRIPT_SUFFIX})?/?(?:$|;)", re.IGNORECASE)
_ADD_TO_CART = r"add[-_]?to[-_]?(?:cart|basket|wishlist|compare)"
_CHANGE = (
    r"(?:delete|destroy|remove|trash|purge|unsubscribe|cancel|revoke|disable|deactivate|approve|reject|accept"
    r"|decline|ban|block|publish|unpublish|archive|restore|reset|toggle|vote|follow|unfollow|leave)"
)
_ACTION_PATH = re.compile(
    rf"/{_CHANGE}(?:[-_](?:all|account|user|post|item))?(?:\.\w{{2,4}})?(?:[/;]|$)", re.IGNORECASE
)
_ACTION_PARAMETER = re.compile(
    rf"[?&](?:(?:{'|'.join(ACTION_PARAMETERS)})=\w*?)?{_CHANGE}(?:$|[=&_])", re.IGNORECASE
)
_HAS_ID = re.compile(r"/\d+(?:/|$)|=\d|[\da-f]{16}")
_ACTION_QUERY = re.compile(
    rf"[?&](?:action|do)=(?:{_LEAVE}|delete|trash|{_ADD_TO_CART}|add_product|buy_now)(?:$|&)"
    rf"|[?&](?:_wpnonce|nonce|sectok|sesskey|\w*(?:post|form)_key|csrf[^=&]*|{_ADD_TO_CART}|remove_item)(?:$|[=&])",
    re.IGNORECASE,
)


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
REPEATED_SEGMENT = Verdict(Outcome.TRAP, "its path repeats a segment, as a wrong relative link makes it do")
NOFOLLOW_PAGING = Verdict(Outcome.EXCLUDED, "a later page of a list, linked only with nofollow")

_IN_WORDS = {
    Outcome.NOT_FOUND: "answers {}",
    Outcome.HTTP_ERROR: "answers {}",
    Outcome.UNREACHABLE: "gives no whole answer: {}",
    Outcome.NOINDEX: "may not be indexed: {}",
    Outcome.REDIRECT: "redirects: {}",
    Outcome.CANONICAL_ELSEWHERE: "is not canonical: {}",
    Outcome.DUPLICATE: "is a duplicate: {}",
    Outcome.NOT_A_PAGE: "is {}",
    Outcome.ROBOTS_BLOCKED: "is blocked: {}",
}


def in_words(verdict: Verdict | Page) -> str:
    """Why a URL is not listed, to follow "It" in a sentence."""
    return _IN_WORDS.get(verdict.outcome, "is left out: {}").format(verdict.reason)


@dataclass(frozen=True)
class OutcomeRules:
    scope: Scope
    robots: Robots
    options: Options
    now: datetime
    other_hosts: Mapping[str, Robots] = field(default_factory=dict)
    """Those that an audit may request too, each with its own rules."""

    def forbids(self, url: str, depth: int | None, is_in_sitemap: bool = False) -> Verdict | None:
        """Why the URL may not be requested, traps aside."""
        options = self.options
        is_elsewhere = self.is_on_other_host(url)
        if url not in self.scope and not is_elsewhere and not self.scope.is_twin(url):
            return OUTSIDE
        if options.exclude:
            glob = urls.matching_glob(url, options.exclude)
            if glob:
                return Verdict(Outcome.EXCLUDED, f"matches --exclude '{glob}'")
        if options.private_headers and self._looks_like_action(url, is_in_sitemap):
            return UNSAFE
        no_page = by_address(url)
        if no_page and url != self.scope.start and not self.keeps(url):
            return no_page
        if is_elsewhere:
            robots = self.other_hosts[urls.authority(url)]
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

    def _looks_like_action(self, url: str, is_in_sitemap: bool) -> bool:
        """A manual has pages such as /commands/delete, so a word in the path needs more to count."""
        path = urls.path_of(url)
        if _is_action(url) or _SIGN_OUT_PATH.search(path):
            return True
        if is_in_sitemap or url == self.scope.start:
            return False
        if _ACTION_PARAMETER.search("?" + url.partition("?")[2]):
            return True
        may_act = "Cookie" in self.options.private_headers or _HAS_ID.search(urls.target(url))
        return bool(may_act and _ACTION_PATH.search(path))

    def is_on_other_host(self, url: str) -> bool:
        return bool(self.other_hosts) and url not in self.scope and urls.authority(url) in self.other_hosts

    def covers(self, url: str) -> bool:
        """Whether the URL is on the site, or on another host that an audit was given."""
        return url in self.scope or self.is_on_other_host(url)

    def within_reach(self, url: str, facts: Facts, is_spot_check: bool) -> Facts:
        """The facts with only the links that an audit follows.

        It follows none on a named host. A spot check follows only the alternates and canonicals there.
        """
        if url not in self.scope:
            return replace(facts, links=(), nofollow_links=(), anchors=())
        if not is_spot_check:
            return facts
        named = {facts.canonical, *(alternate.href for alternate in facts.declared_alternates)}
        elsewhere = tuple(link for link in facts.links if link in named and self.is_on_other_host(link))
        return replace(facts, links=elsewhere, nofollow_links=())

    def keeps(self, url: str, facts: Facts | None = None) -> bool:
        """Whether a ``[[rule]]`` exempts the URL from what the crawler leaves out by its own judgement."""
        tags = facts.tags if facts else ()
        return any(rule.keep and rule.applies_to(url, tags) for rule in self.options.rule)

    def by_response(self, url: str, facts: Facts, ignore_canonical: bool = False) -> Verdict:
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
        return self.by_directives(url, facts, ignore_canonical)

    def by_directives(self, url: str, facts: Facts, ignore_canonical: bool = False) -> Verdict:
        """Whether a search engine could index the page, whichever pages the user wants listed."""
        options = self.options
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
    if target.count("/") > MAX_SAME_SEGMENTS and _repeats_a_segment(urls.path_of(url)):
        return REPEATED_SEGMENT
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


def _repeats_a_segment(path: str) -> bool:
    segments = [segment for segment in path.split("/") if segment and not segment.isdigit()]
    return (
        len(set(segments)) + MAX_SAME_SEGMENTS <= len(segments)
        and max(Counter(segments).values()) > MAX_SAME_SEGMENTS
    )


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
