"""The crawl behind an audit or a check of redirects: its job, its run and its other hosts."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from sitemapcrawler import urls
from sitemapcrawler.audits.files.check import MAX_ROBOTS_HOSTS
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.site.host import Host, robots_findings
from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.http.client import run_blocking
from sitemapcrawler.http.start import CannotCrawlError, crawl_delay, read_robots
from sitemapcrawler.robots import Robots
from sitemapcrawler.runs.begin import exclusive_run
from sitemapcrawler.runs.conclude import refuse
from sitemapcrawler.runs.job import Job, nothing_done
from sitemapcrawler.runs.processes import WorkerProcesses
from sitemapcrawler.runs.supervise import Watcher, attempt, supervise
from sitemapcrawler.store.runs import Location, Run
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.urls import authority

# A config file may set these for crawl. An audit visits every page, keeps its state, and sends no alert.
_CRAWL_ONLY = {"due": False, "dry_run": False, "webhook": None, "with_": (), "lastmod": "auto"}
_FORBIDS_ALL = "User-agent: *\nDisallow: /\n"


def audit_job(job: Job) -> Job:
    """The job as an audit or, if it follows no link, as a spot check."""
    options = job.options.but(**_CRAWL_ONLY)
    if options.is_spot_check:
        return replace(job, options=options.but(start=(), max_depth=None), purpose=Purpose.SPOT_CHECK)
    return replace(job, options=options, purpose=Purpose.AUDIT)


@contextmanager
def audit_run(job: Job) -> Iterator[tuple[Run, WorkerProcesses]]:
    try:
        with attempt(job), WorkerProcesses(job.options) as workers, exclusive_run(job) as run:
            try:
                yield run, workers
            finally:
                if run.location() is None:  # Otherwise the next audit would resume it, with its old time.
                    refuse(job, run, "The audit ended before any page was crawled.")
    except CannotCrawlError as error:
        raise RefusedError(nothing_done(job.purpose, error)) from None


def crawl(job: Job, run: Run, workers: WorkerProcesses, watch: Watcher | None) -> Location:
    summary = supervise(job, run, workers, watch)
    location = run.location()
    if summary.error or location is None:
        raise RefusedError(summary.error)
    return location


def with_other_hosts(job: Job, host: Host, origins: Iterable[str]) -> tuple[Job, list[Finding]]:
    """The job, allowed to request these origins' hosts too, each under its own robots.txt."""
    by_host = {authority(f"{origin}/"): origin for origin in origins}
    if len(by_host) > MAX_ROBOTS_HOSTS:
        raise UsageError(
            f"The URLs are on {len(by_host):,} hosts, and at most {MAX_ROBOTS_HOSTS} are checked."
        )
    rules = dict.fromkeys(by_host, "")
    findings = []
    delay = job.options.delay
    if "robots" not in job.options.ignore:
        for name, origin in by_host.items():
            file = run_blocking(read_robots(origin, host.send))
            findings += robots_findings(file)
            rules[name] = _FORBIDS_ALL if file.failure else file.content.decode(errors="replace")
            delay = max(delay, crawl_delay(Robots(file.content), job.options))
    return replace(job, options=job.options.but(delay=delay), other_hosts=tuple(rules.items())), findings


def named_origins(job: Job, seen: Iterable[str]) -> list[str]:
    """The origins for ``--host``: the ``seen`` ones that match, or else with the site's scheme and port."""
    root = job.scope.root
    scheme = root.partition(":")[0]
    port = authority(root).removeprefix(urls.host(root))
    seen = sorted(seen)
    origins = []
    for name in job.options.host:
        matching = [origin for origin in seen if name in (authority(f"{origin}/"), urls.host(f"{origin}/"))]
        has_port = urls.host(f"{scheme}://{name}/") != name
        origins += matching or [f"{scheme}://{name}{'' if has_port else port}"]
    return origins
