"""Finding the stand-ins that only a comparison of answers shows, whenever a crawl's queue is empty.

A stand-in is replaced by the page's earlier observation, whose links may refill the queue. So crawl and
review alternate until a review changes nothing. The judge then sees only the responses that are trusted.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice

from sitemapcrawler import urls
from sitemapcrawler.policy import revisits, stand_ins
from sitemapcrawler.policy.depth import Depths
from sitemapcrawler.policy.outcomes import MAX_REDIRECTS
from sitemapcrawler.publish.published import on_site
from sitemapcrawler.records.page import Facts, StandIn
from sitemapcrawler.runs.job import Job
from sitemapcrawler.scope import Scope
from sitemapcrawler.store import review_state
from sitemapcrawler.store.answers import Answer, Answers
from sitemapcrawler.store.crawl_results import CrawlResults
from sitemapcrawler.store.database import batches, retry_on_disconnect
from sitemapcrawler.store.runs import Location, Run
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.store.url_ids import id_of

MAX_SAMPLED_HUBS = 20
SAMPLES_PER_HUB = 10
"""More than the three that prove a stand-in, since some of them may be gone."""
MAX_NOT_FOUND_PAGES = 8


def queue_made_up_url(job: Job, run: Run, scope: Scope) -> None:
    """It goes through the crawl, so that it is paced and rendered like the pages that it is compared with."""
    if job.purpose is Purpose.CRAWL:
        run.seed([stand_ins.made_up_url(scope.root)], depth=1, are_start_links=False)


def is_complete(job: Job, run: Run, is_queue_empty: Callable[[], bool]) -> bool:
    """Whether the crawl may be judged. If not, there is more to fetch, or another worker is reviewing it."""
    if not is_queue_empty():
        return False
    if job.purpose is not Purpose.CRAWL:
        return True
    with run.site.database.lock(f"review-{run.site.id}") as is_held:
        location = run.location()
        if location is None or not run.is_open() or review_state.load_review(run).is_done:
            return True
        # The worker that had the lock before may have refilled the queue.
        while is_held and is_queue_empty():
            if _Review(job, run, location).is_settled():
                return True
    return False


class _Review:
    def __init__(self, job: Job, run: Run, location: Location) -> None:
        self._job, self._run, self._location, self._scope = job, run, location, location.scope
        self._baseline = run.site.state().baseline_run
        self._answers = Answers(run, self._baseline, job.keys)
        self._state = review_state.load_review(run)
        self._start_chain = self._chain_from(job.scope.start)
        self._made_up_chain = self._chain_from(stand_ins.made_up_url(self._scope.root))

    def is_settled(self) -> bool:
        """One round. False if it changed what the run believes, or queued more pages."""
        # Both are noted at once, since the answers that show them may be set aside in this round.
        state = self._state
        state.gate = state.gate or self._gate()
        state.not_found_page = state.not_found_page or self._not_found_page()
        shared = self._find_shared_answers()
        searches = [self._soft_404s(), self._with_shared_answer(shared)]
        if any(shared.kind_of(each.url, each.facts, each.earlier) for each in self._start_chain):
            # A site-wide holding page is at the made-up address too, which does not make it a soft 404.
            searches.reverse()
        changed = sum(map(self._set_aside, searches))
        if changed and shared.signatures:
            # All are queued at once, or a site behind one holding page would take a round for each depth.
            self._answers.queue_unvisited()
        if changed or self._sample_behind_replaced_pages():
            return False
        self._finish()
        return True

    def _chain_from(self, url: str) -> list[Answer]:
        """The answers along a URL's redirects."""
        found: list[Answer] = []
        answer = self._answers.of(url)
        while answer and len(found) <= MAX_REDIRECTS:
            found.append(answer)
            if answer.facts.redirect is None:
                break
            answer = self._answers.of(answer.facts.redirect)
        return found

    def _find_shared_answers(self) -> stand_ins.SharedAnswers:
        state = self._state
        hashes = state.shared_hashes | self._answers.shared_by_changed_pages(stand_ins.MIN_ALIKE_PAGES)
        shared = stand_ins.SharedAnswers(state.shared_signatures)
        for answer in self._answers.with_hash(hashes):
            if answer.was_listed and answer.earlier:
                shared.add(answer.url, answer.facts, answer.earlier)
        if shared.signatures:
            state.shared_hashes = hashes
        return shared

    def _with_shared_answer(self, shared: stand_ins.SharedAnswers) -> Iterator[Answer]:
        for answer in self._answers.with_hash(self._state.shared_hashes):
            kind = shared.kind_of(answer.url, answer.facts, answer.earlier)
            is_made_up = answer.url == stand_ins.made_up_url(self._scope.root)
            if kind and not is_made_up and not self._is_believed(answer):
                yield _marked(answer, kind)

    def _is_believed(self, answer: Answer) -> bool:
        """After the grace period, pages with shared content are removed, and the next run sees them as new.

        A redirect and the start page are believed at once, since the way to other pages leads through them.
        """
        if revisits.is_in_grace(answer.memory, self._run.now):
            return False
        return answer.facts.redirect is not None or answer.url == self._scope.start or self._job.options.force

    def _soft_404s(self) -> Iterator[Answer]:
        current = self._state.not_found_page
        # On a bad day the made-up address fails too, and dead links must not be listed for that.
        remembered = [facts for _, facts in self._remembered_not_found_pages()]
        hashes = set()
        for facts in filter(None, [current, *remembered]):
            hashes |= {facts.fingerprint, stand_ins.likeness_key(self._scope.root, facts)}
        made_up = stand_ins.made_up_url(self._scope.root)
        start = self._answers.of(self._scope.start)

        def matches() -> Iterator[Answer]:
            for answer in self._answers.with_hash(set(filter(None, hashes))):
                samples = [current]
                if not answer.was_listed:
                    samples += remembered
                is_match = any(each and stand_ins.is_soft_404(answer.facts, each) for each in samples)
                if not is_match or answer.url == made_up:
                    continue
                if not (start and stand_ins.is_start_page(answer.url, answer.facts, start.url, start.facts)):
                    yield answer

        ids = {answer.url_id for answer in matches()}
        if not ids:
            return
        links_in, pages = self._answers.links_to(ids)
        for answer in matches():
            if not stand_ins.is_linked_like_a_real_page(links_in[answer.url_id], pages):
                yield _marked(answer, StandIn.SOFT_404)

    def _not_found_page(self) -> Facts | None:
        """The answer to the made-up address, unless that leads to one of the site's own pages."""
        if not self._made_up_chain or self._made_up_chain[-1].facts.fingerprint is None:
            return None
        end = self._made_up_chain[-1]
        if len(self._made_up_chain) > 1:
            links_in, _ = self._answers.links_to([hop.url_id for hop in self._made_up_chain])
            if end.url == self._scope.start or any(links_in.values()):
                return None
        return end.facts

    def _remembered_not_found_pages(self) -> list[tuple[datetime, Facts]]:
        remembered = review_state.load_not_found_pages(self._run.site)
        return [(time, facts) for time, facts in remembered if abs(self._run.now - time) <= revisits.GRACE]

    def _remember_not_found_page(self, current: Facts) -> None:
        key = stand_ins.likeness_key(self._scope.root, current)
        others = [
            (time, facts)
            for time, facts in self._remembered_not_found_pages()
            if stand_ins.likeness_key(self._scope.root, facts) != key
        ]
        review_state.save_not_found_pages(
            self._run.site, [(self._run.now, current), *others][:MAX_NOT_FOUND_PAGES]
        )

    def _set_aside(self, found: Iterable[Answer]) -> int:
        count = 0
        for batch in batches(found):
            self._state.has_detours = True
            review_state.save_review(self._run, self._state)
            excused, rejected = [], []
            for answer in {answer.url_id: answer for answer in batch}.values():
                if answer.earlier and revisits.may_stand(answer.earlier, answer.memory, self._run.now):
                    excused.append(answer)
                else:
                    rejected.append(answer)
            if excused:
                self._answers.excuse(excused)
            if rejected:
                self._answers.reject(rejected)
            count += len(batch)
        return count

    def _sample_behind_replaced_pages(self) -> bool:
        """A holding page on a hub hides the pages that would expose it, so a few are fetched anyway."""
        if self._state.has_sampled:
            return False
        replaced = (
            answer.url_id
            for answer in self._answers.parents_of_unvisited()
            if answer.earlier and stand_ins.is_replaced(answer.url, answer.facts, answer.earlier)
        )
        hubs = list(islice(replaced, MAX_SAMPLED_HUBS))
        if not hubs:
            return False
        self._state.has_sampled = self._state.has_detours = True
        review_state.save_review(self._run, self._state)
        for hub in hubs:
            self._answers.queue_children(hub, SAMPLES_PER_HUB)
        return True

    def _gate(self) -> str | None:
        start = _form_after_temporary_redirect(self._start_chain)
        if start is None:
            return None
        # A form on another host or outside the directory moved the crawl, and the made-up address with it.
        has_moved = on_site(self._job.scope.source_root, self._scope.source_root) != self._scope.source_root
        made_up = _form_after_temporary_redirect(self._made_up_chain)
        if has_moved or (made_up and urls.path_of(made_up) == urls.path_of(start)):
            return start.partition("?")[0]
        return None

    @retry_on_disconnect
    def _finish(self) -> None:
        run, state, location = self._run, self._state, self._location
        if state.not_found_page:
            self._remember_not_found_page(state.not_found_page)
        for start in self._start_chain[-1:]:
            # If the start URL's redirect was a stand-in, the start page is where it was before.
            if state.has_detours and start.facts.is_page and start.url in self._scope:
                location = replace(location, scope=replace(self._scope, start=start.url))
        made_up = id_of(run.site, stand_ins.made_up_url(self._scope.root))
        unreached = [] if made_up is None else [made_up]
        if state.has_detours or (self._made_up_chain and self._made_up_chain[0].facts.redirect):
            unreached += self._unreached(location.scope.start, made_up)
        state.is_done = True
        with run.site.write() as connection:
            self._answers.drop(connection, unreached)
            run.locate(connection, location)
            review_state.write_review(connection, run, state)

    def _unreached(self, start_url: str, made_up: int | None) -> list[int]:
        """The queued URLs to which no chain of believed links leads from the start URL or a sitemap."""
        site = self._run.site
        results = CrawlResults(self._run, self._baseline)
        start = id_of(site, start_url) or 0

        def links_of(pages: Sequence[int]) -> Iterator[tuple[int, Iterable[int]]]:
            for page, links in results.links_of(pages):
                yield page, links
                if page == start:
                    yield page, results.start_links()
                    yield page, (id for id in results.sitemap_pages() if id != made_up)

        depths = Depths(site.state().url_count, start, links_of, results.pointers()[0])
        on_the_way = {answer.url_id for answer in self._start_chain}
        return [id for id in self._answers.queued_ids() if depths.depth(id) is None and id not in on_the_way]


def _marked(answer: Answer, kind: StandIn) -> Answer:
    return replace(answer, facts=stand_ins.stripped(replace(answer.facts, stand_in=kind)))


def _form_after_temporary_redirect(hops: Sequence[Answer]) -> str | None:
    if any(stand_ins.temporary_target(hop.url, hop.facts) for hop in hops) and hops[-1].facts.is_form:
        return hops[-1].url
    return None
