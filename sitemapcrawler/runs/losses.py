"""Comparing a judged run with what was published before, for the guard."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from sitemapcrawler import globs, urls
from sitemapcrawler.judge.outcomes import in_words
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish import guard
from sitemapcrawler.publish.published import Place
from sitemapcrawler.quorums import MANY, is_most
from sitemapcrawler.records.page import Outcome, Page
from sitemapcrawler.records.summary import Summary
from sitemapcrawler.runs.counts import MAX_WARNINGS, Examples
from sitemapcrawler.scope import Scope
from sitemapcrawler.sitemap.write.split import first_folder
from sitemapcrawler.store import history
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.pages import Change, Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.system.shell import quote
from sitemapcrawler.text import counted
from sitemapcrawler.variants import are_variants, is_same_file

MIN_GROWTH = 100
_SAMPLED_NEW_URLS = 1_000


@dataclass
class _Removed:
    """The earlier URLs that are no longer listed."""

    by_cause: Examples = field(default_factory=Examples)
    by_folder: Examples = field(default_factory=Examples)
    merged: int = 0
    """Those that gave way to a listed variant, and so do not count as lost."""


class Losses:
    """The last published sitemap is the baseline's or, if the state has none, the largest in any place."""

    def __init__(
        self, run: Run, scope: Scope, options: Options, summary: Summary, places: Sequence[Place]
    ) -> None:
        """``places`` hold the files that the run would replace."""
        self._run, self._scope, self._options = run, scope, options
        self._pages = Pages(run)
        self._listed = summary.listed
        self._baseline = Run.baseline(run.site)
        self._file_sizes = {place: sum(1 for _ in place.locations()) for place in places}
        self._places = sorted(places, key=self._file_sizes.__getitem__, reverse=True)
        self._size_before = self._file_sizes[self._places[0]]
        if self._baseline:
            self._size_before = summary.listed - summary.added + summary.removed
        self._removed = self._sorted_out(self.removed_urls())

    @property
    def removed(self) -> int:
        return self._removed.by_cause.counts.total() + self._removed.merged

    def removed_urls(self) -> Iterator[str]:
        if self._baseline:
            return self._pages.with_change(Change.REMOVED)
        return self._pages.missing(self._earlier_urls())

    def _earlier_urls(self) -> Iterator[str]:
        if not self._baseline:
            return self._places[0].locations()
        return (self._here(page.url) for page in Pages(self._baseline).all(Outcome.LISTED))

    def _here(self, url: str) -> str:
        return urls.on_site(url, self._scope.root) or url

    def _sorted_out(self, earlier: Iterator[str]) -> _Removed:
        removed = _Removed()
        for batch in batches(self._pages.missing(map(self._here, earlier))):
            found = {url: details.page for url, details in self._pages.find(batch).items()}
            variants = {url: page.target for url, page in found.items() if _gives_way_to_variant(page)}
            unlisted = set(self._pages.missing(filter(None, variants.values())))
            for url in batch:
                if url in variants and variants[url] not in unlisted:
                    removed.merged += 1
                else:
                    removed.by_cause.add(_cause(found.get(url)), url)
                    removed.by_folder.add(self._folder_of(url), url)
        return removed

    def _folder_of(self, url: str) -> str:
        """The first folder below the root, or nothing for a page that is in none."""
        folder = first_folder(url, self._scope.root)
        if not folder or url not in self._scope:
            return ""
        return f"{self._scope.root}{folder}/"

    def evidence(self, signs: guard.Signs) -> guard.Evidence:
        earlier = [*self._on_record(), *map(self._in_files, self._places)]
        return guard.Evidence(self._listed, earlier, self._missing_requirement(), signs)

    def _missing_requirement(self) -> tuple[str, str] | None:
        for url in self._pages.missing(guard.required_urls(self._options.require, self._scope.root)):
            details = self._pages.find([url]).get(url)
            return url, _cause(details.page) if details else "no page links to it"
        return None

    def _on_record(self) -> Iterator[guard.Earlier]:
        """The last published run, and the largest of late, which shows a slow loss."""
        if self._baseline is None:
            return
        days = max((self._run.now - self._baseline.now).days, 1)
        lost, merged = self._removed.by_cause.tally(), self._removed.merged
        yield guard.Earlier(_as_of(self._baseline.now), self._size_before, lost, merged, days)
        largest = history.largest_size(self._run, guard.SIZE_SPAN)
        if largest:
            size, time = largest
            yield guard.Earlier(_as_of(time), size, lost, merged, days=None)

    def _in_files(self, place: Place) -> guard.Earlier:
        size = self._file_sizes[place]
        earlier = guard.Earlier(f"in {place.label}", size, is_files=True, other_site=place.other_site())
        if self._baseline and place.is_ours():
            # The baseline has their turnover. They are larger if the state was restored from a backup.
            earlier.days = None
            if not guard.is_much_smaller(self._listed, size, self._options.max_loss):
                return earlier
        removed = self._removed
        if self._baseline or place is not self._places[0]:
            removed = self._sorted_out(place.locations())
        earlier.lost, earlier.merged = removed.by_cause.tally(), removed.merged
        return earlier

    def exceed(self, refused: Run) -> bool:
        """Whether this run loses a URL that the refused one kept, or is much smaller than that was."""
        for lost in batches(self._pages.missing(map(self._here, self.removed_urls()))):
            if set(lost) != set(Pages(refused).missing(lost)):
                return True
        summary = refused.summary()
        return summary is None or guard.is_much_smaller(self._listed, summary.listed, self._options.max_loss)

    def record_size(self, is_forced: bool) -> None:
        merged = self._removed.merged
        history.record_size(self._run, self._listed, merged, guard.SIZE_SPAN, forget_earlier=is_forced)

    def warnings(self) -> Iterator[str]:
        """Of a folder that loses most of its pages, and of a sitemap that doubles."""
        yield from islice(self._folder_losses(), MAX_WARNINGS)
        size, before = self._listed, self._size_before
        if before and size >= 2 * before and size - before >= MIN_GROWTH:
            yield f"The sitemap grows from {before:,} to {counted(size, 'URL')}. {self._growth()}"

    def _folder_losses(self) -> Iterator[str]:
        losses = self._removed.by_folder.commonest()
        large = [(folder, lost, url) for folder, lost, url in losses if folder and 2 * lost > MANY]
        if not large:
            return
        before = Counter(map(self._folder_of, self._earlier_urls()))
        for folder, lost, url in large:
            if before[folder] >= MANY and is_most(lost, before[folder]):
                details = self._pages.find([url]).get(url)
                yield (
                    f"{folder} loses {lost:,} of its {counted(before[folder], 'URL')}, such as {url} "
                    f"({_cause(details.page if details else None)}). If that is a mistake, fix the site and "
                    "run again. --require PATH refuses to publish without a given page."
                )

    def _growth(self) -> str:
        """What the new URLs have in common, and what excluding that would cost."""
        # An even sample, since the first of the URLs in order all lie in one corner of the site.
        step = max((self._listed - self._size_before) // _SAMPLED_NEW_URLS, 1)
        sample = list(islice(self._new_urls(), 0, step * _SAMPLED_NEW_URLS, step))
        glob = globs.dominant(sample)
        if glob is None or urls.matching_glob(self._scope.start, [glob]):
            return (
                f"The new ones, such as {sample[0]}, have no pattern of their own. "
                "`sitemapcrawler history` names them."
            )
        example = next((url for url in sample if urls.matching_glob(url, [glob])), sample[0])
        advice = (
            f"Most of the new ones match {quote(glob)}, such as {example}. "
            f"If they are not meant to be listed, add --exclude {quote(glob)}"
        )
        cost = sum(1 for url in self._earlier_urls() if urls.matching_glob(url, [glob]))
        if cost:
            advice += f", which also leaves out {counted(cost, 'page')} that the sitemap had before"
        return advice

    def _new_urls(self) -> Iterator[str]:
        if self._baseline:
            return self._pages.with_change(Change.ADDED)
        earlier = set(map(hash, self._earlier_urls()))
        return (page.url for page in self._pages.all(Outcome.LISTED) if hash(page.url) not in earlier)


def _as_of(time: datetime) -> str:
    return f"as of {time:%Y-%m-%d at %H:%M} UTC"


def _cause(page: Page | None) -> str:
    if page is None:
        return "no longer linked to"
    return f"it {in_words(page)}"


def _gives_way_to_variant(page: Page) -> bool:
    """As a copy of it, or by a redirect or canonical that only tidies ``/about`` to ``/about/``."""
    if page.target is None:
        return False
    if page.outcome is Outcome.DUPLICATE:
        return are_variants(page.url, page.target)
    return is_same_file(page.url, page.target)
