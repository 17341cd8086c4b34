"""One visit under a run's rules: whether to request it, how, and what the response means.

Nothing here needs Scrapy or does I/O.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from sitemapcrawler import urls
from sitemapcrawler.crawler.items import PageItem
from sitemapcrawler.extract.blocks import digest
from sitemapcrawler.extract.extractor import Extractor
from sitemapcrawler.extract.sessions import Sessions
from sitemapcrawler.headers import FACT_HEADERS, header_date, validator
from sitemapcrawler.http.cookies import Cookie
from sitemapcrawler.http.messages import HttpResponse
from sitemapcrawler.http.robots import Robots
from sitemapcrawler.policy import outcomes, revisits, stand_ins, traps, views
from sitemapcrawler.policy.outcomes import MAX_REDIRECTS, OutcomeRules, Verdict
from sitemapcrawler.policy.reach import is_on_other_host, within_reach
from sitemapcrawler.publish.published import MARK_WITHIN_BYTES
from sitemapcrawler.records.page import Facts, Outcome
from sitemapcrawler.records.visit import CookieNeed, EarlierVisit, Result, Visit
from sitemapcrawler.runs.job import Job
from sitemapcrawler.sitemap.write.writer import mark
from sitemapcrawler.store.encoding import key_of
from sitemapcrawler.store.runs import Location
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.version import VERSION

_OUR_MARK = mark("").partition("(")[0].encode()
_NEEDS_START_COOKIES = "a page opens only with the start page's cookies, which search engines do not keep"


class Visitor:
    def __init__(self, job: Job, location: Location, now: datetime) -> None:
        self.scope = location.scope
        self.robots = Robots(location.robots or b"")
        self._other_hosts = {name: Robots(text.encode()) for name, text in job.other_hosts}
        self._is_spot_check = job.purpose is Purpose.SPOT_CHECK
        self.rules = OutcomeRules(self.scope, self.robots, job.options, now, self._other_hosts)
        self._options, self._facts_key, self._now = job.options, job.keys.facts_key, now
        self._extractor = Extractor(self.scope, job.options, job.keeps_anchors)
        self._made_up_url = stand_ins.made_up_url(self.scope.root)
        self._reader = key_of((VERSION, self.scope, job.options.keep_param))
        self._has_twins = job.folder is None
        self._excuses_failures = job.purpose is Purpose.CRAWL

    def without_request(self, visit: Visit, known_traps: Sequence[traps.Pattern]) -> PageItem | None:
        """The visit's item, if it needs no request."""
        verdict = self._reason_to_skip(visit)
        if verdict:
            return PageItem(visit, Result.SKIPPED, verdict=verdict)
        earlier = self._usable(visit) if self._options.due else None
        if earlier:
            is_due = revisits.is_due(earlier.memory, self._options, self._now, visit.given_lastmod)
            if is_due or visit.is_sample or self._gives_cookies(visit):
                return None
            return self._item(visit, Result.NOT_DUE, earlier.facts)
        if self.rules.keeps(visit.url):
            return None
        if visit.cut_off:
            return PageItem(visit, Result.SKIPPED, verdict=views.cut_off_verdict(visit.cut_off))
        stopping = [trap for trap in known_traps if trap.stops(visit.url, self._now.year)]
        if stopping:
            return PageItem(visit, Result.SKIPPED, verdict=outcomes.by_trap(visit.url, stopping))
        return None

    def covers(self, url: str) -> bool:
        """Whether the URL is on the site, or on another host that an audit was given."""
        return url in self.scope or is_on_other_host(url, self.scope, self._other_hosts)

    def _reason_to_skip(self, visit: Visit) -> Verdict | None:
        if not self._has_twins and not self.covers(visit.url):
            return outcomes.OUTSIDE
        forbidden = self.rules.forbids(visit.url, visit.depth)
        if forbidden:
            return forbidden
        if visit.redirects > MAX_REDIRECTS:
            return outcomes.TOO_MANY_REDIRECTS
        return None

    def _usable(self, visit: Visit) -> EarlierVisit | None:
        """The earlier observation, if its facts are all that this run would take from the same page."""
        if visit.earlier and visit.earlier.facts_key == self._facts_key:
            return visit.earlier
        return None

    def _gives_cookies(self, visit: Visit) -> bool:
        """Other pages may need the start page's cookies, which a 304 need not set."""
        return visit.url == self.scope.start and visit.earlier is not None and visit.earlier.facts.sets_cookie

    def validators(self, visit: Visit) -> dict[str, str]:
        """The headers that make the visit's request conditional."""
        earlier = self._usable(visit)
        # A trap shows itself only in links read anew, and scripts change a page whose HTML is the same.
        if earlier is None or earlier.was_trap or self._options.render or self._gives_cookies(visit):
            return {}
        if revisits.needs_whole_fetch(earlier.was_listed, earlier.memory, self._now):
            return {}
        return revisits.validators(earlier.facts, self._now)

    def is_contradicted(self, visit: Visit, not_modified: HttpResponse) -> bool:
        """Whether the headers of this 304 call for the whole page."""
        facts = self._extractor.extract(visit.url, not_modified.status, not_modified.headers, b"")
        return visit.earlier is not None and revisits.is_contradicted(visit.earlier.facts, facts)

    def is_made_up(self, visit: Visit) -> bool:
        """Whether the URL is requested only to see what the site gives for a missing page."""
        return visit.url == self._made_up_url

    def page_at(self, fetched_url: str, visited: str, cookies: Iterable[Cookie]) -> str:
        """The address by which the crawl knows what the visit to ``visited`` fetches at this one."""
        url = urls.without_tracking(self.scope.published(fetched_url), self._options.dropped_parameters)
        return Sessions(visited, _values(cookies), self._options.keep_param).dropped_from(url)

    def has_same_content(self, page: str, one: HttpResponse, other: HttpResponse) -> bool:
        return self._read(page, one).fingerprint == self._read(page, other).fingerprint

    def _read(self, page: str, response: HttpResponse, cookies: Iterable[Cookie] = ()) -> Facts:
        encoding = "utf-8" if response.is_rendered else None
        return self._extractor.extract(
            page, response.status, response.headers, response.body, encoding, _values(cookies)
        )

    def answered(
        self,
        visit: Visit,
        response: HttpResponse,
        need: CookieNeed | None = None,
        cookies: Iterable[Cookie] = (),
    ) -> PageItem:
        """``cookies`` are those that the site has set, on the way to the page and at the start page."""
        earlier = self._usable(visit)
        if response.status == 304 and earlier:
            return self._item(visit, Result.NOT_MODIFIED, earlier.facts)
        reading_key = self._reading_key(visit, response, need)
        if reading_key is not None and earlier and _is_same_page(earlier, reading_key, response):
            return self._same_page(visit, earlier.facts, response)
        facts = self._read(visit.url, response, cookies)
        if not self.covers(visit.url):
            # A twin leads somewhere only by redirecting.
            return self._item(visit, Result.FETCHED, Facts(response.status, redirect=facts.redirect))
        facts = within_reach(visit.url, facts, self.scope, self._other_hosts, self._is_spot_check)
        if _OUR_MARK in response.body[:MARK_WITHIN_BYTES]:
            # Our HTML sitemap links to all that was listed, and would keep it listed for ever.
            facts = replace(facts, links=(), nofollow_links=())
        if visit.url == self.scope.start and "set-cookie" in response.headers:
            facts = replace(facts, sets_cookie=True)
        if visit.url == self.scope.start and facts.content and self._excuses_failures:
            facts = stand_ins.with_plain_reading(facts, self._read(self._made_up_url, response))
        if need is CookieNeed.START_PAGE:
            facts = replace(facts, warnings=(*facts.warnings, _NEEDS_START_COOKIES))
        if need:
            facts = replace(facts, needs_cookie=True)
        if self.is_made_up(visit):
            facts = replace(facts, links=(), nofollow_links=(), canonical=None)
        elif response.page_requests:
            requests = response.page_requests
            before = earlier.facts if earlier else None
            facts = stand_ins.with_requests(
                facts, requests.loaded, requests.failed | requests.waiting, before
            )
        item = self._fetched(visit, facts)
        # A trap shows itself only in links read anew.
        if item.result is Result.FETCHED and facts.is_page and not item.suspicion:
            item.facts = replace(facts, reading_key=reading_key)
        return item

    def _reading_key(self, visit: Visit, response: HttpResponse, need: CookieNeed | None) -> int | None:
        """None for a page that is read at every visit."""
        requests = response.page_requests
        if response.status != 200 or visit.url == self.scope.start or self.is_made_up(visit):
            return None
        if requests and (requests.failed or requests.waiting):
            return None
        said = [response.headers.get(name) for name in FACT_HEADERS]
        return key_of(
            (self._reader, said, need, response.is_rendered, requests and sorted(requests.loaded)), 4
        )

    def _same_page(self, visit: Visit, facts: Facts, response: HttpResponse) -> PageItem:
        """A site that is built anew gives the same bytes under other validators."""
        facts = replace(
            facts,
            etag=validator(response.headers, "etag"),
            last_modified=validator(response.headers, "last-modified"),
            header_date=header_date(response.headers),
        )
        return PageItem(
            visit,
            Result.FETCHED,
            facts,
            listable_digest=self._listable_digest(visit, facts),
            is_same_body=True,
        )

    def unanswered(self, visit: Visit, cause: str) -> PageItem:
        return self._fetched(visit, Facts(error=cause))

    def _fetched(self, visit: Visit, facts: Facts) -> PageItem:
        earlier = visit.earlier
        if earlier and self._excuses_failures and revisits.is_excused(facts, earlier, self._now):
            return self._item(visit, Result.EXCUSED, earlier.facts, failure=facts)
        return self._item(visit, Result.FETCHED, facts)

    def _item(self, visit: Visit, result: Result, facts: Facts, failure: Facts | None = None) -> PageItem:
        item = PageItem(visit, result, facts, failure)
        if visit.url not in self.scope or self.is_made_up(visit):
            return item
        item.listable_digest = self._listable_digest(visit, facts)
        if result is Result.FETCHED and facts.is_page:
            item.suspicion = traps.suspect(visit.url, visit.depth, facts.links, self._now.year)
        return item

    def _listable_digest(self, visit: Visit, facts: Facts) -> int | None:
        if not self._options.max_pages or visit.url not in self.scope:
            return None
        if self.rules.by_answer(visit.url, facts).outcome is not Outcome.LISTED:
            return None
        # Variants with the same content count once.
        return facts.fingerprint


def _is_same_page(earlier: EarlierVisit, reading_key: int, response: HttpResponse) -> bool:
    facts = earlier.facts
    if earlier.was_trap or not facts.is_page or facts.reading_key != reading_key:
        return False
    return facts.digest == digest(response.body)


def _values(cookies: Iterable[Cookie]) -> list[str]:
    return [cookie.value for cookie in cookies]
