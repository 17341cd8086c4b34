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
) -> dict[str, RedirectChain]:
    """The chain from each URL. They all advance together, so a step is one query."""
    chains = {url: RedirectChain() for url in starts}
    heading_to = {url: url for url in chains}
    while heading_to:
        found = pages.find(set(heading_to.values()))
        arrived, heading_to = heading_to, {}
        for start, url in arrived.items():
            chain, details = chains[start], found.get(url)
            chain.is_endless = len(chain.stops) > MAX_REDIRECTS or any(url == s.url for s in chain.stops)
            chain.stops.append(Stop(url, details))
            if details and not chain.is_endless:
                target = next_url(details)
                if target:
                    heading_to[start] = target
    return chains


def with_advice(found: Mapping[str, Finding], verdicts: Verdicts) -> Iterator[tuple[Finding, str]]:
    """Each URL's finding with advice added, and the URL that should be listed in its place."""

    def replacement_of(details: PageDetails) -> str | None:
        fault = verdicts.fault(details)
        return fault.target if fault else None

    for batch in batches(found, 500):
        redirects = follow(verdicts.pages, batch)
        # These also follow canonicals and duplicates.
        replacements = follow(verdicts.pages, batch, replacement_of)
        for url in batch:
            finding, end = found[url], replacements[url].end.url
            if finding.code == "page-duplicate":
                finding = replace(finding, depends_on=(end,))
            yield _completed(finding, redirects[url], replacements[url], verdicts), end


def _completed(
    finding: Finding, redirects: RedirectChain, replacements: RedirectChain, verdicts: Verdicts
) -> Finding:
    message = finding.message
    if finding.code == "page-redirect":
        if redirects.is_endless:
            return replace(
                finding, code="page-redirect-broken", message=f"Its redirects never end: {redirects}"
            )
        fault = redirects.end.details and verdicts.answer_fault(redirects.end.details)
        if fault and fault.code in DEAD_ENDS:
            message = f"Its redirects end at a dead page: {redirects}. {fault.message}"
            return replace(finding, code="page-redirect-broken", message=message)
        message = f"It redirects: {redirects}."
        if redirects.stops[0].status == HTTPStatus.OK:
            message = f"It redirects by a meta refresh or a script: {redirects}."
    return replace(finding, message=f"{message} {_advice(replacements, verdicts)}")


def _advice(replacements: RedirectChain, verdicts: Verdicts) -> str:
    end = replacements.end
    if replacements.is_endless:
        return f"It leads to {end.url} which cannot be listed either. They form a loop."
    fault = end.details and verdicts.fault(end.details)
    if fault:
        return f"It leads to {end.url} which cannot be listed either. {fault.message}"
    reason = verdicts.why_unchecked(end.details)
    if reason:
        return f"It leads to {end.url} which was not checked: {reason}."
    return f"List {end.url} instead."
