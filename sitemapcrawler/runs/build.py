"""``build``: publishing rows or a program's entries with no crawl, under the same guard as a crawl."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from operator import itemgetter

from sitemapcrawler.dates import current_time
from sitemapcrawler.delivery.upload import UnmarkedFiles, check_upload, places_of, upload
from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.inputs.formats import read_rows
from sitemapcrawler.inputs.row import Row, RowError
from sitemapcrawler.options.config import Source, gather
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish import guard
from sitemapcrawler.publish.files import check_out, stage
from sitemapcrawler.publish.published import Place, locations_on_site
from sitemapcrawler.publish.robots import SiteRobots
from sitemapcrawler.publish.rows import EntryCollector, NumberedLine
from sitemapcrawler.publish.state import PublishState
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.summary import Reason, Status, Summary
from sitemapcrawler.scope import root_of
from sitemapcrawler.sitemap.entry import Entry
from sitemapcrawler.sitemap.write.sorting import Sorter
from sitemapcrawler.sitemap.write.writer import Line
from sitemapcrawler.text import counted

STANDARD_INPUT = "-"


def build(source: str, options: Options) -> Summary:
    """Publish the rows of a file, or of standard input."""
    name = "standard input" if source == STANDARD_INPUT else source
    try:
        return _publish(lambda pages: pages.add_rows(_rows_in(source, name, options.column)), options)
    except RowError as error:
        raise UsageError(f"Nothing was published: {name}, line {error.line}: {error}") from None


def write_sitemap(entries: Iterable[Entry], *, public_url: str, **options: object) -> Summary:
    """Publish these entries as ``build`` does rows. The options are its flags, such as ``out`` and ``gzip``.

    Entries may come in any order, and locations may be relative to ``public_url``. Repeats and invalid
    values are left out, and counted in the summary. Raises UsageError or RefusedError.
    """
    try:
        chosen = gather(Source({**options, "public_url": public_url}))
        summary = _publish(lambda pages: pages.add_entries(entries), chosen)
    except RowError as error:
        raise UsageError(f"Nothing was published: entry {error.line}: {error}") from None
    if summary.error:
        raise RefusedError(summary.error)
    return summary


def _rows_in(source: str, name: str, column: str | None) -> Iterator[Row]:
    try:
        is_piped = source == STANDARD_INPUT
        with open(sys.stdin.fileno() if is_piped else source, "rb", closefd=not is_piped) as file:
            yield from read_rows(file, column)
    except OSError as error:
        raise UsageError(f"Nothing was published: cannot read {name}: {error.strerror}.") from None


def _publish(fill: Callable[[EntryCollector], None], options: Options) -> Summary:
    if options.public_url is None:
        raise UsageError("--public-url is needed: the site's address, such as https://example.com/")
    started = time.monotonic()
    now = options.now or current_time()
    root = root_of(options.public_url)
    check_out(options)
    if options.upload:
        check_upload(options.upload)
    with ExitStack() as stack:
        pages = EntryCollector(
            stack.enter_context(Sorter[NumberedLine](key=itemgetter(0))), root, options, now
        )
        fill(pages)
        if not pages.count:
            raise RefusedError(_why_empty(pages.omissions.reasons))
        places = stack.enter_context(places_of(options, root))
        comparisons = [_Comparison(place, root, stack.enter_context(Sorter())) for place in places.all]
        still_required = set(guard.required_urls(options.require, root))
        lines = _compared(pages, comparisons, still_required)
        with stage(lines, root, options, now, PublishState(), SiteRobots()) as staged:
            comparisons.sort(key=lambda each: each.before, reverse=True)
            missing = (min(still_required), "no usable row has it") if still_required else None
            evidence = guard.Evidence(
                comparisons[0].listed, [each.earlier() for each in comparisons], missing
            )
            decision = guard.decide(evidence, options, forced={})
            if decision.refusal:
                raise RefusedError(decision.refusal)
            staged.put_in_place()
        summary = staged.added_to(_summary(root, now, pages, comparisons[0]).warned(*decision.warnings))
        if options.dry_run:
            summary = summary.warned(places.unread_warning)
        else:
            summary = _verified(upload(summary, staged, places, options, UnmarkedFiles()), options)
    return replace(summary, seconds=round(time.monotonic() - started, 3))


def _summary(root: str, now: datetime, pages: EntryCollector, comparison: "_Comparison") -> Summary:
    reasons = pages.omissions.reasons
    outcomes = Counter({Outcome.LISTED: comparison.listed})
    for reason in reasons:
        outcomes[reason.outcome] += reason.count
    return Summary(
        root,
        Status.DRY_RUN,
        now,
        listed=comparison.listed,
        added=comparison.listed - (comparison.before - comparison.lost),
        removed=comparison.lost,
        outcomes=dict(outcomes),
        reasons=reasons,
        warnings=pages.warnings,
    )


def _verified(summary: Summary, options: Options) -> Summary:
    if summary.error or not options.verify:
        return summary
    # Imported here, since most builds send no request, and the client would slow their start.
    from sitemapcrawler.delivery.verify import verify_published
    from sitemapcrawler.http.client import Fetcher

    return verify_published(summary, options, Fetcher(options))


def _why_empty(reasons: Iterable[Reason]) -> str:
    causes = "".join(f"\n  {counted(r.count, 'row')}: {r.reason}, such as {r.example}" for r in reasons)
    if not causes:
        return "Nothing was published: there are no rows. If they come from a query, check that it ran."
    return f"Nothing was published: no row has a URL to list. Check --public-url and the url column.{causes}"


def _compared(lines: Iterable[Line], comparisons: list["_Comparison"], required: set[str]) -> Iterator[Line]:
    """The lines. Each is compared, and taken out of ``required``, as it passes."""
    for comparison in comparisons:
        lines = comparison.counting(lines)
    for line in lines:
        required.discard(line.loc)
        yield line


class _Comparison:
    """Compares the new URLs with those of the files in one place, both in order."""

    def __init__(self, place: Place, root: str, sorter: Sorter[tuple[str]]) -> None:
        self.listed = self.before = self.lost = 0
        self._example = ""
        self._place, self._root, self._sorter = place, root, sorter

    def earlier(self) -> guard.Earlier:
        """Once all the lines have passed."""
        lost, other_site = guard.Tally(self.lost, self._example), self._place.other_site(self._root)
        return guard.Earlier(
            f"in {self._place.label}", self.before, lost, other_site=guard.Tally(*other_site)
        )

    def counting(self, lines: Iterable[Line]) -> Iterator[Line]:
        published = self._published()
        old = next(published, None)
        for line in lines:
            self.listed += 1
            while old is not None and old <= line.loc:
                if old != line.loc:
                    self._lose(old)
                old = next(published, None)
            yield line
        while old is not None:
            self._lose(old)
            old = next(published, None)

    def _published(self) -> Iterator[str]:
        for loc in locations_on_site(self._place.path, self._root):
            self._sorter.add((loc,), len(loc))
        previous = None
        for (loc,) in self._sorter:
            if loc != previous:
                self.before += 1
                previous = loc
                yield loc

    def _lose(self, loc: str) -> None:
        self.lost += 1
        self._example = self._example or loc
