"""Following the redirects that a run recorded. Nothing is requested."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from sitemapcrawler.records.page import MAX_REDIRECTS
from sitemapcrawler.store.pages import PageDetails, Pages


@dataclass(frozen=True, slots=True)
class Stop:
    url: str
    details: PageDetails | None
    """None if the run never met the URL."""

    @property
    def status(self) -> int | None:
        if not self.details:
            return None
        return self.details.page.status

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
    if not details.response:
        return None
    return details.response.redirect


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
