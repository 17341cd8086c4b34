"""Publishing rows or entries, under the same guard as a crawl."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter

from sitemapcrawler.dates import current_time
from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.inputs.formats import read_rows
from sitemapcrawler.inputs.row import Row, RowError
from sitemapcrawler.options.config import Source, gather
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish import guard
from sitemapcrawler.publish.files import check_out, stage_lines
from sitemapcrawler.publish.published import locations_on_site
from sitemapcrawler.publish.rows.pages import EntryCollector, NumberedLine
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
        return _publish(lambda pages: pages.add_entries(entries), chosen)
    except RowError as error:
        raise UsageError(f"Nothing was published: entry {error.line}: {error}") from None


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
    with Sorter[NumberedLine](key=itemgetter(0)) as sorter, Sorter[tuple[str]]() as earlier:
        pages = EntryCollector(sorter, root, options, now)
        fill(pages)
        if not pages.count:
            raise RefusedError(_why_empty(pages.omissions.reasons))
        comparison = _Comparison(earlier, options, root)
        with stage_lines(comparison.counting(pages), root, options, now) as staged:
            refusal = comparison.refusal()
            if refusal:
                raise RefusedError(refusal)
            staged.put_in_place()
    reasons = pages.omissions.reasons
    outcomes = Counter({Outcome.LISTED: comparison.listed})
    for reason in reasons:
        outcomes[reason.outcome] += reason.count
    if options.dry_run:
        status = Status.DRY_RUN
    elif staged.deleted or any(file.changed for file in staged.files):
        status = Status.PUBLISHED
    else:
        status = Status.UNCHANGED
    return Summary(
        root,
        status,
        now,
        seconds=round(time.monotonic() - started, 3),
        listed=comparison.listed,
        added=comparison.listed - (comparison.before - comparison.lost),
        removed=comparison.lost,
        outcomes=dict(outcomes),
        reasons=reasons,
        out=str(options.out),
        files=staged.files,
        deleted_files=staged.deleted,
        warnings=(*pages.warnings, *staged.warnings),
    )


def _why_empty(reasons: Iterable[Reason]) -> str:
    causes = "".join(f"\n  {counted(r.count, 'row')}: {r.reason}, such as {r.example}" for r in reasons)
    if not causes:
        return "Nothing was published: there are no rows. If they come from a query, check that it ran."
    return f"Nothing was published: no row has a URL to list. Check --public-url and the url column.{causes}"


class _Comparison:
    """Compares the new URLs with the published ones as they pass, both in order."""

    def __init__(self, earlier: Sorter[tuple[str]], options: Options, root: str) -> None:
        self.listed = self.before = self.lost = 0
        self.example = ""
        self._earlier = earlier
        self._options, self._root = options, root
        self._still_required = set(guard.required_urls(options.require, root))

    def refusal(self) -> str | None:
        if self._still_required:
            return guard.missing_requirement(min(self._still_required), "no usable row has it")
        if self._options.force:
            return None
        return guard.loss(self.lost, self.before, self.example, self._options.max_loss)

    def counting(self, lines: Iterable[Line]) -> Iterator[Line]:
        published = self._published()
        old = next(published, None)
        for line in lines:
            self.listed += 1
            self._still_required.discard(line.loc)
            while old is not None and old <= line.loc:
                if old != line.loc:
                    self._lose(old)
                old = next(published, None)
            yield line
        while old is not None:
            self._lose(old)
            old = next(published, None)

    def _published(self) -> Iterator[str]:
        for loc in locations_on_site(self._options.out, self._root):
            self._earlier.add((loc,), len(loc))
        previous = None
        for (loc,) in self._earlier:
            if loc != previous:
                self.before += 1
                previous = loc
                yield loc

    def _lose(self, loc: str) -> None:
        self.lost += 1
        self.example = self.example or loc
