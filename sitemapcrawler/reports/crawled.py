"""A crawl's own result as a report: what it listed, and the failures that it met."""

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.links import broken_links, how_found
from sitemapcrawler.audits.overview import Overview, Subject
from sitemapcrawler.audits.report import Report
from sitemapcrawler.audits.tables import RunTables
from sitemapcrawler.records.page import LinkKind, Outcome, Page
from sitemapcrawler.records.summary import Summary
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.states import judged_run
from sitemapcrawler.store.database import Database, batches
from sitemapcrawler.store.link_graph import LinkGraph
from sitemapcrawler.store.pages import Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Site

_CODES = {
    Outcome.LISTED: "page-error",
    Outcome.HTTP_ERROR: "page-error",
    Outcome.UNREACHABLE: "page-unreachable",
}


def crawl_report(job: Job, summary: Summary) -> Report:
    """A run that ended before its verdicts has no figures; the state's are those of an earlier one."""
    findings, tables = [], None
    if summary.outcomes:
        with Database(job.state, create=False) as database:
            run = judged_run(Site.register(database, job.scope.root, job.purpose))
            findings = _failures(run)
        tables = RunTables(job, run.id, findings)
    return Report(
        summary.site,
        tuple(findings),
        len(summary.files),
        summary.listed,
        notes=summary.warnings,
        overview=Overview(Subject.CRAWL, summary.now),
        tables=tables,
    )


def _failures(run: Run) -> list[Finding]:
    failed, gone = [], {}
    for page in Pages(run).all():
        if page.outcome is Outcome.NOT_FOUND:
            gone[page.url] = page.reason
        # A listed page has a reason only in its days of grace.
        elif page.outcome in _CODES and page.reason:
            failed.append(page)
    findings = []
    for batch in batches(failed, 500):
        kinds = LinkGraph(run).kinds({page.url: page.linked_from for page in batch if page.linked_from})
        findings += [_finding(page, kinds.get(page.url)) for page in batch]
    return [*findings, *broken_links(run, gone)]


def _finding(page: Page, found_by: LinkKind | None) -> Finding:
    message = f"It failed: {page.reason}."
    if page.outcome is Outcome.LISTED:
        message = f"Its entry is {page.reason}."
    if page.linked_from:
        message += f" {how_found(page.linked_from, found_by)}"
    return Finding(_CODES[page.outcome], None, None, page.url, message)
