"""Why a sitemap is empty or nearly so, and what to do about it."""

from sitemapcrawler import urls
from sitemapcrawler.judge import namesakes, outcomes, tools
from sitemapcrawler.records.page import Facts, Outcome, Page, Verdict
from sitemapcrawler.records.summary import Reason
from sitemapcrawler.text import counted

KEEP = "If it is a real page, add a [[rule]] that matches it, with keep = true."

_BY_STATUS = {
    401: "The site wants a login: give one with --auth USER:PASSWORD or --header.",
    403: "A firewall or bot wall may be blocking the crawler: allow its user agent, sitemapcrawler, "
    "or send a bypass token with --header.",
    407: "The proxy wants a login: put it in the proxy's URL in http_proxy or https_proxy.",
    429: "The site limits the rate of requests: try --delay 1 or --concurrency 1.",
}
_BY_OUTCOME = {
    Outcome.ROBOTS_BLOCKED: "Allow sitemapcrawler in robots.txt or, on a staging site, add --ignore robots.",
    Outcome.NOINDEX: "Remove the noindex or, on a staging site, add --ignore noindex,page-nofollow.",
    Outcome.CANONICAL_ELSEWHERE: "Fix the canonicals, or add --ignore canonical.",
    Outcome.REDIRECT: "Open it in a browser, and crawl the address at which it ends up.",
    Outcome.DUPLICATE: "If scripts fill in the pages, add --render.",
    Outcome.NOT_A_PAGE: "Start from an HTML page, or fix the server's Content-Type.",
    Outcome.NOT_FOUND: "Check the address.",
    Outcome.HTTP_ERROR: "Try again when the site has recovered.",
    Outcome.UNREACHABLE: "Check the address, the network, the certificate and any proxy, or raise --timeout.",
    Outcome.EXCLUDED: "Change or remove the option that excludes it.",
    Outcome.OUT_OF_SCOPE: "To cover more, start from a higher directory or the other host; "
    "if this is a staging copy of that host, add --public-url.",
    Outcome.TRAP: "If a parameter is the cause, name it with --drop-param. " + KEEP,
    Outcome.OVER_LIMIT: "Raise the limit.",
}
_BY_VERDICT = {
    outcomes.NOFOLLOW: "On a staging site add --ignore page-nofollow; "
    "to follow every link, --ignore nofollow.",
    outcomes.NOT_YET: "Wait for the crawl to end or, if it was stopped, run the same command again.",
    outcomes.ACTION: KEEP,
    outcomes.CDN_SERVICE: KEEP,
    outcomes.REPEATED_PARAMETER: KEEP,
    outcomes.REPEATED_SEGMENT: KEEP,
    tools.SIGN_IN: KEEP,
    tools.TOOL: KEEP,
    namesakes.NOTICE: KEEP,
    outcomes.NOFOLLOW_PAGING: KEEP,
}


def next_step(page: Page) -> str:
    """What would get a page listed."""
    target = page.target or page.url
    if page.outcome is Outcome.CANONICAL_ELSEWHERE and urls.origin(target) != urls.origin(page.url):
        return (
            f"If this is a staging copy, add --public-url {urls.origin(target)}/ ; else crawl that address."
        )
    verdict = Verdict(page.outcome, page.reason)
    return _BY_VERDICT.get(verdict) or _BY_STATUS.get(page.status or 0) or _BY_OUTCOME[page.outcome]


def why_so_few(start: Page, facts: Facts | None, commonest: tuple[Reason, Page] | None) -> str:
    """``commonest`` is the reason that keeps most of the other URLs out, with its example."""
    if facts and facts.app_shell:
        return (
            f"The start page, {start.url}, has scripts but no text and no links. "
            "If JavaScript builds the site, add --render."
        )
    if start.outcome is not Outcome.LISTED:
        step = next_step(start)
        return f"The start page, {start.url}, {outcomes.in_words(start)}. {step}"
    if commonest is None:
        return f"The start page, {start.url}, links to no other page. Name further pages with --start."
    reason, page = commonest
    step = next_step(page)
    left_out = f"The crawl left out {counted(reason.count, 'URL')}, such as {page.url}"
    return f"{left_out}, which {outcomes.in_words(page)}. {step}"
