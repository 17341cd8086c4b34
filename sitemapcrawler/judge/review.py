"""What the judge does whenever a crawl's queue is empty, until it asks for no more visits.

A review marks visits, and never rewrites what was observed, so any worker can carry it on or do it again.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from sitemapcrawler.content.roles import Template
from sitemapcrawler.judge import tries
from sitemapcrawler.judge.changes import Changes
from sitemapcrawler.judge.evidence import Evidence
from sitemapcrawler.judge.namesakes import Namesakes
from sitemapcrawler.judge.stand_ins import StandIns
from sitemapcrawler.judge.versions import Versions
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.visit import Source
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.recorder import Lead
from sitemapcrawler.store.runs import UNLINKED_DEPTH, Run
from sitemapcrawler.store.sites import Purpose


class Reviewer:
    """One worker's part in the review of a run."""

    def __init__(
        self,
        run: Run,
        options: Options,
        start_url: str,
        can_differ_by_fetch: bool,
        unlinked: Callable[[Evidence], Iterable[str]] | None = None,
    ) -> None:
        """``start_url`` is the one that the user gave. The files of a folder cannot differ by fetch.

        ``unlinked`` gives the pages to visit once all that links lead to is known.
        """
        self._unlinked = unlinked
        self._run, self._options, self._start_url = run, options, start_url
        self._can_differ_by_fetch = can_differ_by_fetch
        self._recent = tries.RecentPages()
        self._template: Template | None = None
        self._template_learnt_at = 0
        self._versions: Versions | None = None
        """Its samples are slow to read, and still hold after the second fetches."""

    def note(self, pages: Iterable[str], root: str, requests_before: int, requests: int) -> None:
        """Call this after each batch. At every thousandth request, it looks for an endless section."""
        for url in pages:
            self._recent.add(url, root)
        if requests // tries.PAGES_BETWEEN_LOOKS == requests_before // tries.PAGES_BETWEEN_LOOKS:
            return
        with self._run.site.database.lock(f"review-{self._run.site.id}") as is_held:
            location = self._run.location()
            if is_held and location:
                self._recent.look_for_idle_sections(Evidence(self._run, location, self._options))

    def is_complete(self, is_queue_empty: Callable[[], bool]) -> bool:
        """Whether the crawl may be concluded. If not, there is more to fetch, or another worker reviews."""
        if not is_queue_empty():
            return False
        run = self._run
        with run.site.database.lock(f"review-{run.site.id}") as is_held:
            while (location := run.location()) and run.is_open():
                evidence = Evidence(run, location, self._options)
                if evidence.state.is_done:
                    break
                # The worker that had the lock before may have refilled the queue.
                if not (is_held and is_queue_empty()):
                    return False
                if not self._judge_held_pages(evidence):
                    self._review(evidence, is_queue_empty)
                    evidence.save_state()
        return True

    def _judge_held_pages(self, evidence: Evidence) -> bool:
        held = evidence.visits.held(tries.PAGES_PER_ROUND)
        if not held:
            return False
        # Provisional verdicts make do with a template that is learnt again only as the crawl doubles.
        done = self._run.progress().done
        if done < 2 * self._template_learnt_at:
            evidence.known_template = self._template
        else:
            self._template, self._template_learnt_at = None, done
        tries.Tries(evidence, held).carry_out()
        self._template = evidence.known_template
        return True

    def _review(self, evidence: Evidence, is_queue_empty: Callable[[], bool]) -> None:
        """One step, which may refill the queue."""
        state = evidence.state
        if state.second_fetches is None:
            if self._unlinked:
                self._run.seed(list(self._unlinked(evidence)), UNLINKED_DEPTH, Source.SEED)
                if not is_queue_empty():
                    return
            stand_ins = StandIns(evidence, self._start_url, self._run.site.purpose is not Purpose.SPOT_CHECK)
            if not stand_ins.are_settled() or self._moves_start(evidence, stand_ins.start_page()):
                return
            if mark_unlisted_pages(evidence) or not is_queue_empty():
                return
            state.warnings.clear()
            if not evidence.has_baseline:
                state.is_done = True
                return
            self._versions = Versions(evidence)
            changes = Changes(evidence, self._versions)
            changes.store_edits()
            state.second_fetches = changes.second_fetches() if self._can_differ_by_fetch else []
            if state.second_fetches:
                evidence.marks.probe(state.second_fetches)
                return
        else:
            changes = Changes(evidence, self._versions or Versions(evidence))
        changes.decide(state.second_fetches)
        state.is_done = True

    def _moves_start(self, evidence: Evidence, start: str | None) -> bool:
        """If the start URL's redirect was a stand-in, the start page is where it was before."""
        if start is None or start == evidence.scope.start:
            return False
        self._run.locate(replace(evidence.location, scope=replace(evidence.scope, start=start)))
        return True


def mark_unlisted_pages(evidence: Evidence) -> bool:
    """Mark copies, views, sign-in pages and traps. True if it let go of links that a listed page has."""
    namesakes = Namesakes(evidence)
    namesakes.compare()
    verdicts, listed = namesakes.verdicts, namesakes.listed
    waiting = list(evidence.visits.waiting())
    for url_id in list(tries.traps(evidence, waiting, listed)):
        verdicts[url_id], listed[url_id] = tries.NO_NEW_WORDS, False
    evidence.marks.replace_verdicts(verdicts.items())
    evidence.marks.set_listable(listed.count(True))
    depths = {record.url_id: record.depth or 0 for record in waiting}
    due: set[int] = set()
    for page, links, _ in evidence.visits.all_links() if waiting else ():
        if listed[page]:
            due.update(depths.keys() & links)
    for batch in batches(due):
        evidence.marks.queue({url_id: Lead(depths[url_id]) for url_id in batch})
    return bool(due)
