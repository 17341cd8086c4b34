"""Following the redirects that a run recorded, and what to list in a URL's place. Nothing is requested."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from http import HTTPStatus

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.site.verdicts import DEAD_ENDS, Verdicts
from sitemapcrawler.records.page import MAX_REDIRECTS, Outcome
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.pages import PageDetails, Pages


@dataclass(frozen=True, slots=True)
class Stop:
    url: str
    details: PageDetails | None
    """None if the run never met the URL."""

    @property
    def status(self) -> int | None:
        return self.details.page.status if self.details else None

    @property
    def is_gone(self) -> bool:
        """A file on another host, or outside the site's directory, has a status and no verdict on it."""
        return self.status in (404, 410) or bool(
            self.details and self.details.page.outcome is Outcome.NOT_FOUND
        )

    @property
    def was_requested(self) -> bool:
        return self.details is not None and self.details.response is not None

    def __str__(self) -> str:
        if not self.was_requested:
            return f"{self.url} (not requested)"
        return f"{self.url} ({self.status or 'no answer'})"


@dataclass
class RedirectChain:
    stops: list[Stop] = field(default_factory=list)
    """The first URL and each that it leads to. In a loop, the last is an earlier one again."""
    is_endless: bool = False
    """It loops, or is longer than any search engine follows."""

    @property
    def start(self) -> Stop:
        return self.stops[0]

    @property
    def end(self) -> Stop:
        return self.stops[-1]

    @property
    def hops(self) -> int:
        return len(self.stops) - 1

    def __str__(self) -> str:
        return " → ".join(map(str, self.stops))


def redirect_of(details: PageDetails) -> str | None:
    return details.response.redirect if details.response else None


def follow(
    pages: Pages, starts: Iterable[str], next_url: Callable[[PageDetails], str | None] = redirect_of
) -> Iterator[RedirectChain]:
    """The chain from each URL. Those of a batch advance together, so a step is one query."""
    for batch in batches(starts, 500):
        chains = [RedirectChain() for _ in batch]
        heading = list(zip(chains, batch, strict=True))
        while heading:
            found = pages.find({url for _, url in heading})
            arrived, heading = heading, []
            for chain, url in arrived:
                details = found.get(url)
                chain.is_endless = len(chain.stops) > MAX_REDIRECTS or any(url == s.url for s in chain.stops)
                chain.stops.append(Stop(url, details))
                if details and not chain.is_endless and (target := next_url(details)):
                    heading.append((chain, target))
        yield from chains


def with_advice(found: Mapping[str, Finding], verdicts: Verdicts) -> Iterator[tuple[Finding, str]]:
    """Each URL's finding with advice added, and the URL that should be listed in its place."""

    def replacement_of(details: PageDetails) -> str | None:
        """Besides a redirect's target, this may be a canonical or the original of a duplicate."""
        fault = verdicts.fault(details)
        return fault.target if fault else None

    chains = follow(verdicts.pages, found), follow(verdicts.pages, found, replacement_of)
    for finding, redirects, replacements in zip(found.values(), *chains, strict=True):
        code, message, end = finding.code, finding.message, replacements.end.url
        if code == "page-redirect":
            code, message = _redirect_fault(redirects, verdicts)
        if code != "page-redirect-broken":
            message += f" {_advice(replacements, verdicts)}"
        depends_on = (end,) if code == "page-duplicate" else ()
        yield replace(finding, code=code, message=message, depends_on=depends_on), end


def _redirect_fault(chain: RedirectChain, verdicts: Verdicts) -> tuple[str, str]:
    if chain.is_endless:
        return "page-redirect-broken", f"Its redirects never end: {chain}"
    fault = verdicts.answer_fault(chain.end.details)
    if fault and fault.code in DEAD_ENDS:
        return "page-redirect-broken", f"Its redirects end at a dead page: {chain}. {fault.message}"
    if chain.start.status == HTTPStatus.OK:
        return "page-redirect", f"It redirects by a meta refresh or a script: {chain}."
    return "page-redirect", f"It redirects: {chain}."


def _advice(replacements: RedirectChain, verdicts: Verdicts) -> str:
    end = replacements.end
    if replacements.is_endless:
        return f"It leads to {end.url} which cannot be listed either. They form a loop."
    if fault := verdicts.fault(end.details):
        return f"It leads to {end.url} which cannot be listed either. {fault.message}"
    if reason := verdicts.why_unchecked(end.details):
        return f"It leads to {end.url} which was not checked: {reason}."
    return f"List {end.url} instead."
