"""A firewall that blocks the audit. It may let search engines through, so the pages are not to blame."""

from collections import Counter
from collections.abc import Iterator, Mapping

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.quorums import A_FEW, SEVERAL
from sitemapcrawler.records.page import Facts, StandIn
from sitemapcrawler.store.pages import Pages
from sitemapcrawler.text import counted

_CHALLENGE, _SCRIPT = "a challenge", "an empty page with a script and noindex"
# What firewalls answer a robot with. A 401 is left out, since it asks every visitor for a login.
_STATUSES = {status: f"status {status}" for status in (202, 402, 403, 406, 418, 429, 999)}
_MIN_ADDRESSES = {_CHALLENGE: 1, _SCRIPT: A_FEW, **dict.fromkeys(_STATUSES.values(), SEVERAL)}


class BotWall:
    """It is known by a CDN's mark of a challenge, or by one refusal at several addresses."""

    def __init__(self, pages: Pages, start: Facts | None, file_facts: Mapping[str, Facts]) -> None:
        refused = {details.page.url: _refusal(details.response) for details in pages.refused()}
        for url, facts in file_facts.items():
            # A bucket answers 403 for any file that it lacks, but not for the start page too.
            if _refusal(facts) in (_CHALLENGE, _refusal(start)):
                refused[url] = _refusal(facts)
        counts = Counter(filter(None, refused.values()))
        self._walls = {
            refusal: count for refusal, count in counts.items() if count >= _MIN_ADDRESSES[refusal]
        }
        self._examples = {refusal: url for url, refusal in reversed(refused.items())}
        self.blocked_files = {url for url, facts in file_facts.items() if self.blocks(facts)}

    def explains(self, finding: Finding) -> bool:
        """Whether a finding about the sitemaps is only the result of the wall blocking a file."""
        if finding.code == "sitemap-missing":
            return bool(self.blocked_files)
        if finding.code == "sitemap-unreachable" and finding.url in self.blocked_files:
            return True
        return finding.file in self.blocked_files

    def blocks(self, facts: Facts | None) -> bool:
        return _refusal(facts) in self._walls

    def findings(self) -> Iterator[Finding]:
        for refusal, count in sorted(self._walls.items()):
            message = (
                f"A bot wall answered {counted(count, 'URL')}, such as this one, with {refusal}. "
                "Neither those nor the links on them could be checked."
            )
            yield Finding("bot-wall", None, None, self._examples[refusal], message)


def _refusal(facts: Facts | None) -> str | None:
    if facts is None:
        return None
    if facts.stand_in is StandIn.CHALLENGE:
        return _CHALLENGE
    if facts.looks_like_challenge:
        return _SCRIPT
    return _STATUSES.get(facts.status or 0)
