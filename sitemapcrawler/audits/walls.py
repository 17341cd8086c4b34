"""A firewall that blocks the audit. It may let search engines through, so the pages are not to blame."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.headers import is_challenge
from sitemapcrawler.http.messages import HttpResponse
from sitemapcrawler.records.page import Facts, StandIn
from sitemapcrawler.store.pages import Pages
from sitemapcrawler.text import counted

MIN_REFUSED = 5
_CHALLENGE = "a challenge"
# What firewalls answer a robot with. A 401 is left out, since it asks every visitor for a login.
_REFUSALS = (202, 402, 403, 406, 418, 429, 999)


class BotWall:
    """Known by a CDN's mark of a challenge, or by one refusal at many addresses."""

    def __init__(self, pages: Pages, start: Facts | None, refused_files: Mapping[str, Facts]) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._refused_files = refused_files
        for details in chain.from_iterable(pages.failing()):
            self._count(details.page.url, _refusal(details.response))
        for url, facts in refused_files.items():
            # A bucket answers 403 for any file that it lacks, but not for the start page too.
            if _refusal(facts) in (_CHALLENGE, _refusal(start)):
                self._count(url, _refusal(facts))
        self._walls = {
            refusal
            for refusal, count in self._counts.items()
            if refusal == _CHALLENGE or count >= MIN_REFUSED
        }

    def _count(self, url: str, refusal: str | None) -> None:
        if refusal:
            self._counts[refusal] += 1
            self._examples.setdefault(refusal, url)

    def explains(self, finding: Finding) -> bool:
        """Whether a finding about the sitemaps is only the result of the wall blocking a file."""
        if finding.code == "sitemap-missing":
            return any(map(self.blocks, self._refused_files.values()))
        if finding.code == "sitemap-unreachable" and self.blocks(self._refused_files.get(finding.url or "")):
            return True
        return self.blocks(self._refused_files.get(finding.file or ""))

    def blocks(self, facts: Facts | None) -> bool:
        return _refusal(facts) in self._walls

    def findings(self) -> Iterator[Finding]:
        for refusal in sorted(self._walls):
            message = (
                f"A bot wall answered {counted(self._counts[refusal], 'URL')}, such as this one, with "
                f"{refusal}. Neither those nor the links on them could be checked."
            )
            yield Finding("bot-wall", None, None, self._examples[refusal], message)


def refusal_in(response: HttpResponse) -> Facts | None:
    """The response's facts, if it may be a wall's."""
    if is_challenge(response.headers):
        return Facts(response.status, stand_in=StandIn.CHALLENGE)
    if response.status in _REFUSALS:
        return Facts(response.status)
    return None


def _refusal(facts: Facts | None) -> str | None:
    if facts and facts.stand_in is StandIn.CHALLENGE:
        return _CHALLENGE
    if facts and facts.status in _REFUSALS:
        return f"status {facts.status}"
    return None
