"""``redirects``: following each URL of an old site to the new one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sitemapcrawler import urls, variants
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.report import Command, Report
from sitemapcrawler.audits.site.chains import RedirectChain, Stop, follow
from sitemapcrawler.audits.site.crawl import audit_job, audit_run, crawl, named_origins, with_other_hosts
from sitemapcrawler.audits.site.host import Host
from sitemapcrawler.audits.site.record import record_findings
from sitemapcrawler.audits.site.tables import RunTables
from sitemapcrawler.audits.site.verdicts import DEAD_ENDS, PageFault, Verdicts
from sitemapcrawler.errors import UsageError
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.inputs.formats import read_pairs
from sitemapcrawler.inputs.header import is_address
from sitemapcrawler.inputs.row import RowError
from sitemapcrawler.inputs.sitemaps import SitemapFile, page_records
from sitemapcrawler.inputs.tables_as_sitemaps import LeftOutRows, table_url
from sitemapcrawler.judge.stand_ins import made_up_url
from sitemapcrawler.records.page import TEMPORARY_REDIRECTS, Outcome
from sitemapcrawler.records.visit import Source
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.supervise import Watcher
from sitemapcrawler.scope import Scope
from sitemapcrawler.sitemap.values import is_relative, meant_url
from sitemapcrawler.store.database import batches
from sitemapcrawler.store.listings import Listing, Listings
from sitemapcrawler.store.pages import Pages
from sitemapcrawler.store.runs import PROBE_MARK, Run
from sitemapcrawler.text import counted

GONE = ""
"""In a map, the target of a URL that is meant to have none."""

# Files are redirected too. And of two duplicates, the target may be the one worth keeping.
_FIT_AS_TARGETS = ("page-type", "page-duplicate")
_HOME_NAMES = ("", "index.html", "index.htm", "index.php", "default.aspx")
# A config file's limits on a crawl would leave old URLs out.
_WHOLE_LIST = {"listed_only": True, "sample": None, "known": (), "max_pages": None, "public_url": None}


def check_moves(
    job: Job, old: SitemapFile, map_file: Path | None = None, watch: Watcher | None = None
) -> tuple[Report, list[str]]:
    """The report, and the names of the files that were read. The job's site is the new one."""
    job = audit_job(replace(job, options=job.options.but(**_WHOLE_LIST)))
    planned = RedirectMap(map_file, job) if map_file else None
    with audit_run(job) as (run, workers):
        old_site = _OldSite(job, run, old)
        run.seed([made_up_url(job.scope.root) + PROBE_MARK], 0, Source.PROBE)
        origins = [*named_origins(job, ()), *sorted(old_site.origins), urls.origin(job.scope.root)]
        job, findings = with_other_hosts(job, Host(job), origins)
        verdicts = Verdicts(run, crawl(job, run, workers, watch), job, file_facts={})
        rules, unchecked = MoveRules(verdicts.scope, verdicts), Counter[str]()
        for entry, chain in _chains(run):
            expected = planned.target_of(entry.url) if planned else None
            fault = rules.fault(chain, expected)
            if fault:
                file = old_site.files[entry.file]
                findings.append(Finding(fault.code, file, entry.line, entry.loc, fault.message))
            elif reason := verdicts.why_unchecked(chain.end.details):
                unchecked[reason] += 1
        findings += verdicts.wall.findings()
        record_findings(run, findings, old_site.files)
    notes = [f"{counted(count, 'old URL')} went unchecked: {why}." for why, count in unchecked.most_common()]
    notes += old_site.left_out.notes(old.name)
    if old_site.unusable:
        notes.append(f"{counted(old_site.unusable, 'location')} of {old.name} could not be requested.")
    if planned and planned.unused:
        rows = counted(planned.unused, "row")
        notes.append(f"{rows} of {map_file} went unchecked: {old.name} lacks the URL.")
    counts = len(old_site.files), old_site.entries
    report = Report(Command.REDIRECTS, verdicts.scope.root, run.now, tuple(findings), *counts)
    tables = RunTables(findings, old_site.files, job, run.id, verdicts)
    return replace(report, notes=tuple(notes), tables=tables), [old.name, *old_site.files]


def _chains(run: Run) -> Iterator[tuple[Listing, RedirectChain]]:
    for batch in batches(Listings(run).all(), 500):
        chains = follow(Pages(run), (entry.url for entry in batch))
        yield from ((entry, chains[entry.url]) for entry in batch)


class _OldSite:
    """Reads the old URLs into the run's listings and its queue."""

    def __init__(self, job: Job, run: Run, source: SitemapFile) -> None:
        self.origins: set[str] = set()
        self.entries = self.unusable = 0
        self.left_out = LeftOutRows()
        if source.table:
            source.table = replace(source.table, on_left_out=self.left_out)
        self._file_numbers: dict[str, int] = {}
        listings = Listings(run)
        listings.clear()
        for batch in batches(self._read(job, source)):
            listings.add(batch)
            run.seed((entry.url for entry in batch), 1, Source.SEED)
        if not self.entries:
            raise UsageError(f"{source.name} has no URL to check.")
        self.files = list(self._file_numbers)

    def _read(self, job: Job, source: SitemapFile) -> Iterator[Listing]:
        base = source.table and source.table.base
        for record, file in page_records(source, Fetcher(job.options, job.start)):
            loc, line = record.loc or "", record.line_of("loc")
            if is_relative(loc) and not (base or file.base):
                raise UsageError(
                    f"{file.name}, line {line}: {loc} has no host. Give the old site's address with --from."
                )
            url = meant_url(loc, base or file.base)
            if url is None or len(url) > urls.MAX_URL_LENGTH:
                self.unusable += 1
                continue
            self.entries += 1
            self.origins.add(urls.origin(url))
            number = self._file_numbers.setdefault(file.name, len(self._file_numbers))
            # Tracking parameters stay, since a server's redirects may depend on the whole query.
            yield Listing(url, url, number, line, record.lastmod, line)


class RedirectMap:
    """Where each old URL is meant to lead. A path in the old column stands for that path on any host."""

    def __init__(self, path: Path, job: Job) -> None:
        self._job = job
        self._targets: dict[str, str] = {}
        self._used: set[str] = set()
        try:
            with path.open("rb") as file:
                for line, old, new in read_pairs(file):
                    self._add(line, old, new)
        except OSError as error:
            raise UsageError(f"Cannot read --map {path}: {error.strerror}.") from None
        except RowError as error:
            raise UsageError(f"Cannot read --map {path}, line {error.line}: {error}") from None

    @property
    def unused(self) -> int:
        return len(self._targets) - len(self._used)

    def target_of(self, url: str) -> str | None:
        for key in (url.partition("://")[2], urls.target(url)):
            if key in self._targets:
                self._used.add(key)
                return self._targets[key]
        return None

    def _add(self, line: int, old: str, new: str) -> None:
        if not old:
            return
        source = self._url(line, old)
        # Without the scheme, since people write http and https interchangeably.
        key = urls.target(source) if old.startswith("/") else source.partition("://")[2]
        target = GONE
        if new not in ("", "404", "410"):
            target = self._job.scope.page_url(self._url(line, new), self._job.options.dropped_parameters)
        if self._targets.setdefault(key, target) != target:
            raise RowError(line, f"an earlier row gives {old} another target.")

    def _url(self, line: int, cell: str) -> str:
        url = is_address(cell) and urls.absolute(table_url(cell, self._job.start))
        if not url:
            raise RowError(line, f'"{cell}" is neither a URL nor a path that starts with /.')
        return url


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
            advice = f" By the map, it should lead to {expected}" if expected else ""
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
                hint = f" If that is a step on the way, add --host {urls.authority(end.url)}"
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
