"""Comparing a judged run with what was published before, for the guard."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice

from sitemapcrawler import globs, urls
from sitemapcrawler.http.folder import is_same_file
from sitemapcrawler.judge.outcomes import in_words
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish import guard
from sitemapcrawler.publish.published import Place, locations_on_site, on_site
from sitemapcrawler.records.page import Outcome, Page
from sitemapcrawler.records.summary import Summary
from sitemapcrawler.runs.counts import MAX_WARNINGS, Examples
from sitemapcrawler.scope import Scope
from sitemapcrawler.sitemap.write.split import first_folder
from sitemapcrawler.store import history
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.pages import Change, Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.variants import are_variants

_SAMPLED_NEW_URLS = 1_000


@dataclass
class _Removed:
    """The earlier URLs that are no longer listed."""

    by_cause: Examples = field(default_factory=Examples)
    by_folder: Examples = field(default_factory=Examples)
    merged: int = 0
    """Those that gave way to a listed variant, and so do not count as lost."""

    @property
    def lost(self) -> guard.Tally:
        return guard.Tally(self.by_cause.counts.total(), self.by_cause.example())


class Losses:
    """The last published sitemap is the baseline's or, if the state has none, the largest in any place."""

    def __init__(
        self, run: Run, scope: Scope, options: Options, summary: Summary, places: Sequence[Place]
    ) -> None:
        """``places`` hold the files that the run would replace."""
        self._run, self._scope, self._options = run, scope, options
        self._pages = Pages(run)
        self._listed = summary.listed
        baseline_id = run.site.state().baseline_run
        self._baseline = Run.of(run.site, baseline_id)[0] if baseline_id else None
        self._file_sizes = {place: sum(1 for _ in self._urls_in(place)) for place in places}
        self._largest = max(places, key=self._file_sizes.__getitem__)
        self._size_before = self._file_sizes[self._largest]
        if self._baseline:
            self._size_before = summary.listed - summary.added + summary.removed
        self._removed = self._sorted_out(self.removed_urls())

    @property
    def removed(self) -> int:
        return self._removed.lost.urls + self._removed.merged

    def removed_urls(self) -> Iterator[str]:
        if self._baseline:
            return self._pages.with_change(Change.REMOVED)
        return self._pages.missing(self._urls_in(self._largest))

    def _urls_in(self, place: Place) -> Iterator[str]:
        return locations_on_site(place.path, self._scope.root)

    def _earlier_urls(self) -> Iterator[str]:
        if not self._baseline:
            return self._urls_in(self._largest)
        return (self._here(page.url) for page in Pages(self._baseline).all(Outcome.LISTED))

    def _here(self, url: str) -> str:
        return on_site(url, self._scope.root) or url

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
        places = sorted(self._file_sizes, key=self._file_sizes.__getitem__, reverse=True)
        earlier = [*self._on_record(), *map(self._in_files, places)]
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
        last = guard.Earlier(
            _as_of(self._baseline.now), self._size_before, self._removed.lost, self._removed.merged, days
        )
        yield last
        largest = history.largest_size(self._run, guard.SIZE_SPAN)
        if largest:
            size, time = largest
            yield replace(last, where=_as_of(time), size=size, days=None)

    def _in_files(self, place: Place) -> guard.Earlier:
        size = self._file_sizes[place]
        earlier = guard.Earlier(
            f"in {place.label}",
            size,
            is_files=True,
            other_site=guard.Tally(*place.other_site(self._scope.root)),
        )
        if self._baseline and place.is_ours():
            # The baseline has their turnover. They are larger if the state was restored from a backup.
            earlier = replace(earlier, days=None)
            if not guard.is_much_smaller(self._listed, size, self._options.max_loss):
                return earlier
        removed = self._removed
        if self._baseline or place != self._largest:
            removed = self._sorted_out(self._urls_in(place))
        return replace(earlier, lost=removed.lost, merged=removed.merged)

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
        yield from self._folder_losses()
        if guard.has_doubled(self._listed, self._size_before):
            yield self._growth()

    def _folder_losses(self) -> list[str]:
        lost = self._removed.by_folder
        folders = {name for name, count in lost.counts.items() if name and 2 * count > guard.MANY}
        if not folders:
            return []
        before = Counter(name for name in map(self._folder_of, self._earlier_urls()) if name in folders)
        found = []
        for name in sorted(folders, key=lambda name: (-lost.counts[name], name)):
            url = lost.examples[name]
            details = self._pages.find([url]).get(url)
            example = f"{url} ({_cause(details.page if details else None)})"
            warning = guard.folder_loss(name, lost.counts[name], before[name], example)
            if warning:
                found.append(warning)
        return found[:MAX_WARNINGS]

    def _growth(self) -> str:
        # An even sample, since the first of the URLs in order all lie in one corner of the site.
        step = max((self._listed - self._size_before) // _SAMPLED_NEW_URLS, 1)
        sample = list(islice(self._new_urls(), 0, step * _SAMPLED_NEW_URLS, step))
        pattern = globs.dominant(sample)
        if pattern is None or urls.matching_glob(self._scope.start, [pattern[0]]):
            return guard.growth(self._listed, self._size_before, sample[0])
        glob = pattern[0]
        example = next((url for url in sample if urls.matching_glob(url, [glob])), sample[0])
        cost = sum(1 for url in self._earlier_urls() if urls.matching_glob(url, [glob]))
        return guard.growth(self._listed, self._size_before, example, glob, cost)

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
