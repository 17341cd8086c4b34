"""The gravest fault of an old URL's redirects to the new site."""

from dataclasses import dataclass

from sitemapcrawler import urls, variants
from sitemapcrawler.audits.chains import RedirectChain, Stop
from sitemapcrawler.audits.verdicts import DEAD_ENDS, PageFault, Verdicts
from sitemapcrawler.records.page import TEMPORARY_REDIRECTS, Outcome
from sitemapcrawler.scope import Scope
from sitemapcrawler.urls import authority

GONE = ""
"""In a map, the target of a URL that is meant to have none."""

# Files are redirected too. And of two duplicates, the target may be the one worth keeping.
_FIT_AS_TARGETS = ("page-type", "page-duplicate")
_HOME_NAMES = ("", "index.html", "index.htm", "index.php", "default.aspx")


@dataclass(frozen=True)
class MoveRules:
    scope: Scope
    """The new site's."""
    verdicts: Verdicts

    def fault(self, chain: RedirectChain, expected: str | None) -> PageFault | None:
        """The gravest fault. ``expected`` is the URL's target in the map, if the map has it."""
        if chain.is_endless:
            return PageFault("move-loop", f"Its redirects never end: {chain}")
        if not chain.hops:
            return self._without_redirect(chain, expected)
        return self._error(chain, expected) or self._warning(chain, expected)

    def _without_redirect(self, chain: RedirectChain, expected: str | None) -> PageFault | None:
        url, details = chain.end.url, chain.end.details
        if details is None or not self.verdicts.was_checked(details):
            return None
        fault = self.verdicts.answer_fault(details)
        if fault and fault.code in DEAD_ENDS:
            if expected == GONE and fault.code == "page-not-found":
                return None
            advice = ""
            if expected:
                advice = f" By the map, it should lead to {expected}"
            return PageFault("move-missing", f"{fault.message} There is no redirect.{advice}")
        if expected and expected != url:
            message = f"It does not redirect. By the map, it should lead to {expected}"
            return PageFault("move-wrong-target", message)
        if url not in self.scope and url != expected:
            return PageFault("move-wrong-target", f"It still answers, with no redirect to {self.scope.root}")
        return None

    def _error(self, chain: RedirectChain, expected: str | None) -> PageFault | None:
        end = chain.end
        if not end.was_requested and self.verdicts.covers(end.url) and end.url not in self.scope:
            # A rule forbade the next request on an old host, so nobody knows where the chain ends.
            return None
        if end.url not in self.scope and end.url != expected:
            hint = ""
            if not end.was_requested:
                hint = f" If that is a step on the way, add --host {authority(end.url)}"
            return PageFault("move-wrong-target", f"It leads outside {self.scope.root}: {chain}.{hint}")
        if expected and all(stop.url != expected for stop in chain.stops[1:]):
            message = f"By the map, it should lead to {expected}, but it goes {chain}"
            return PageFault("move-wrong-target", message)
        fault = end.details and self.verdicts.fault(end.details)
        if fault and fault.code not in _FIT_AS_TARGETS:
            return PageFault("move-target-bad", f"Its target cannot be indexed: {chain}. {fault.message}")
        return None

    def _warning(self, chain: RedirectChain, expected: str | None) -> PageFault | None:
        if self._is_home(chain.end) and not expected and not self._was_home(chain.stops[0].url):
            return PageFault("move-to-home", f"It leads to the home page: {chain}")
        if any(stop.status in TEMPORARY_REDIRECTS for stop in chain.stops[:-1]):
            return PageFault("move-temporary", f"A redirect is temporary: {chain}")
        if chain.hops > 1:
            return PageFault("move-chain", f"It takes {chain.hops} redirects: {chain}")
        return None

    def _is_home(self, stop: Stop) -> bool:
        """Whether this is the home page or a copy of it, such as ``/?from=old``."""
        homes = (self.scope.root, self.scope.start)
        if stop.url in homes:
            return True
        page = stop.details and stop.details.page
        if page and page.outcome is Outcome.DUPLICATE and page.target in homes:
            # Every page of an app has the bytes of its home page until scripts run.
            return variants.are_variants(stop.url, page.target)
        return False

    def _was_home(self, url: str) -> bool:
        folder, _, name = urls.target(url).rpartition("/")
        homes = ("/", urls.target(self.scope.root), urls.target(self.scope.start))
        return urls.target(url) in homes or (f"{folder}/" in homes and name.lower() in _HOME_NAMES)
