"""Comparing a judged run with what was published before, for the guard."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from sitemapcrawler import urls
from sitemapcrawler.options.fields import Options
from sitemapcrawler.policy import patterns
from sitemapcrawler.publish import guard
from sitemapcrawler.publish.published import locations_on_site, on_site
from sitemapcrawler.records.page import Outcome, Page
from sitemapcrawler.runs.counts import MAX_WARNINGS, Examples
from sitemapcrawler.scope import Scope
from sitemapcrawler.sitemap.write.names import first_folder
from sitemapcrawler.store import sizes
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.pages import Change, Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.variants import are_variants

_SAMPLED_NEW_URLS = 1_000


@dataclass
class _RemovedUrls:
    """The earlier URLs that are no longer listed."""

    by_cause: Examples = field(default_factory=Examples)
    by_folder: Examples = field(default_factory=Examples)
    merged: int = 0
    """Those that are duplicates of a listed variant, and so do not count as lost."""


class Losses:
    """The last published run is the measure or, if the state has none, the files in ``--out``."""

    def __init__(
        self, run: Run, scope: Scope, options: Options, listed: int, changes: Counter[Change]
    ) -> None:
        self._run, self._scope, self._options = run, scope, options
        self._pages = Pages(run)
        self._listed = listed
        self._baseline = run.site.state().baseline_run
        self._size_in_out = sum(1 for _ in self._in_out())
        if self._baseline:
            self.listed_before = listed - changes[Change.ADDED] + changes[Change.REMOVED]
            self._removed = self._removed_among(self._pages.with_change(Change.REMOVED))
        else:
            self.listed_before = self._size_in_out
            self._removed = self._removed_from_out

    def _in_out(self) -> Iterator[str]:
        return locations_on_site(self._options.out, self._scope.root)

    @cached_property
    def _removed_from_out(self) -> _RemovedUrls:
        return self._removed_among(self._in_out())

    def _removed_among(self, earlier: Iterable[str]) -> _RemovedUrls:
        removed = _RemovedUrls()
        here = (on_site(url, self._scope.root) or url for url in earlier)
        for batch in batches(self._pages.missing(here)):
            found = {url: details.page for url, details in self._pages.find(batch).items()}
            for url in batch:
                if _is_duplicate_of_variant(found.get(url)):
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

    def missing_requirement(self) -> str | None:
        for url in self._pages.missing(guard.required_urls(self._options.require, self._scope.root)):
            details = self._pages.find([url]).get(url)
            if details is None:
                return guard.missing_requirement(url, "no page links to it")
            return guard.missing_requirement(url, _cause(details.page))
        return None

    def refusal(self) -> str | None:
        lost = self._removed.by_cause
        return (
            guard.loss(lost.counts.total(), self.listed_before, lost.example(), self._options.max_loss)
            or self._smaller_than_lately()
            or self._smaller_than_out()
        )

    def _smaller_than_lately(self) -> str | None:
        largest = sizes.largest(self._run, guard.SIZE_SPAN)
        if largest is None:
            return None
        size, time = largest
        if not guard.is_much_smaller(self._listed, size - self._removed.merged, self._options.max_loss):
            return None
        where = f"on {time:%Y-%m-%d at %H:%M} UTC"
        return guard.shrinkage(self._listed, size, where, self._removed.by_cause.example())

    def _smaller_than_out(self) -> str | None:
        """The files are newer than the state if that was restored from a backup."""
        size, limit = self._size_in_out, self._options.max_loss
        if not guard.is_much_smaller(self._listed, size, limit):
            return None
        removed = self._removed_from_out
        if not guard.is_much_smaller(self._listed, size - removed.merged, limit):
            return None
        where = f"in the files in {self._options.out}"
        return guard.shrinkage(self._listed, size, where, removed.by_cause.example())

    def record_size(self) -> None:
        merged, is_forced = self._removed.merged, self._options.force
        sizes.record(self._run, self._listed, merged, guard.SIZE_SPAN, forget_earlier=is_forced)

    def warnings(self) -> Iterator[str]:
        yield from self._folder_losses()
        if guard.has_doubled(self._listed, self.listed_before):
            yield self._growth()

    def _folder_losses(self) -> list[str]:
        lost = self._removed.by_folder
        folders = {name for name, count in lost.counts.items() if name and 2 * count > guard.MIN_FOLDER_PAGES}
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

    def _earlier_urls(self) -> Iterator[str]:
        if not self._baseline:
            return self._in_out()
        (baseline,) = Run.of(self._run.site, self._baseline)
        pages = Pages(baseline).all(Outcome.LISTED)
        return (on_site(page.url, self._scope.root) or page.url for page in pages)

    def _growth(self) -> str:
        # An even sample, since the first of the URLs in order all lie in one corner of the site.
        step = max((self._listed - self.listed_before) // _SAMPLED_NEW_URLS, 1)
        sample = list(islice(self._new_urls(), 0, step * _SAMPLED_NEW_URLS, step))
        pattern = patterns.dominant(sample)
        if pattern is None:
            return guard.growth(self._listed, self.listed_before, None, sample[0])
        example = next((url for url in sample if urls.matching_glob(url, [pattern[0]])), sample[0])
        return guard.growth(self._listed, self.listed_before, pattern[0], example)

    def _new_urls(self) -> Iterator[str]:
        if self._baseline:
            return self._pages.with_change(Change.ADDED)
        earlier = set(map(hash, self._in_out()))
        return (page.url for page in self._pages.all(Outcome.LISTED) if hash(page.url) not in earlier)


def _cause(page: Page | None) -> str:
    if page is None:
        return "no longer linked to"
    return f"{page.outcome}: {page.reason}"


def _is_duplicate_of_variant(page: Page | None) -> bool:
    if page is None or page.outcome is not Outcome.DUPLICATE or page.target is None:
        return False
    return are_variants(page.url, page.target)
