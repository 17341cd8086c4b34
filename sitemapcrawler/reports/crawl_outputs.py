"""The files that ``--report`` and ``--export`` ask of a crawl."""

from sitemapcrawler.records.summary import Summary
from sitemapcrawler.runs.job import Job

# The writers are imported only when they are asked for, since they would slow the start of every crawl.


def check_crawl_outputs(job: Job) -> None:
    """Find out before the crawl that they can be written."""
    if job.options.report:
        from sitemapcrawler.reports.html.report import check_crawl_report

        check_crawl_report(job)
    if job.options.export:
        from sitemapcrawler.reports.export import check_export

        check_export(job.options.export, (*job.options.start, job.state))


def write_crawl_outputs(job: Job, summary: Summary) -> list[str]:
    """A sentence for each, which says where it is."""
    said = []
    if job.options.report:
        from sitemapcrawler.reports.html.report import write_crawl_report

        write_crawl_report(job, summary)
        said.append(f"The report is in {job.options.report}.")
    if job.options.export:
        from sitemapcrawler.reports.crawled import crawl_report
        from sitemapcrawler.reports.export import write_export

        report = crawl_report(job, summary)
        if report.tables is None:
            said.append(f"The crawl ended before it had tables, so {job.options.export} is untouched.")
        else:
            write_export(job.options.export, report)
            said.append(f"The tables are in {job.options.export}.")
    return said
