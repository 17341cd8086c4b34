"""The files that ``--report`` and ``--export`` ask of a crawl."""

from pathlib import Path

from sitemapcrawler.errors import UsageError
from sitemapcrawler.records.summary import Summary
from sitemapcrawler.reports.destination import require_writable
from sitemapcrawler.runs.job import Job

# The writers are imported only when they are asked for, since they would slow the start of every crawl.


def check_crawl_outputs(job: Job) -> None:
    """Find out before the crawl that they can be written, and would replace nothing that matters."""
    report = job.options.report
    if report:
        require_writable("--report", report)
        if is_needed_by(job, report):
            raise UsageError(f"--report {report} would replace a file that the crawl needs. Name another.")
    if job.options.export:
        from sitemapcrawler.reports.export import check_export

        check_export(job.options.export, (*job.options.start, job.state))


def is_needed_by(job: Job, path: Path) -> bool:
    """Whether it is the job's state, or a file that the job publishes."""
    place = path.resolve()
    is_published = place.parent == job.options.out.resolve() and (
        place.name == "robots.txt" or place.match("sitemap.*") or place.match("sitemap-*.xml*")
    )
    return is_published or place == Path(job.state).resolve()


def write_crawl_outputs(job: Job, summary: Summary) -> list[str]:
    """However the crawl ended. Gives a sentence for each, which says where it is."""
    if not (job.options.report or job.options.export):
        return []
    from sitemapcrawler.reports.crawled import write_outputs

    check_crawl_outputs(job)
    return list(write_outputs(job, summary))
