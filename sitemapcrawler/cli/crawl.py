from contextlib import suppress

import click

from sitemapcrawler.cli.flags import command, with_site_table
from sitemapcrawler.cli.terminal import say, shown_progress
from sitemapcrawler.options.fields import Group, Options
from sitemapcrawler.runs.processes import WorkerProcesses

GROUPS = [group for group in Group if group not in (Group.AUDIT, Group.FINDINGS, Group.FLEET)]
_COMMON = (
    "--out --exclude --with --dry-run --render --public-url --git --compare-live --auth --upload "
    "--report --state"
)


@command("crawl", *GROUPS, common=_COMMON)
@click.argument("site")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON on stdout.")
def crawl_command(site: str, as_json: bool, options: Options) -> int:
    """Crawl SITE, a URL or a build folder, and publish its sitemap and its robots.txt line.

    Run it again to recrawl the site, or to resume a crawl that was interrupted.

    \b
    Examples:
      sitemapcrawler crawl https://example.com/docs/ --out /var/www/html/docs
      sitemapcrawler crawl https://staging.example.com/ --auth me:secret --public-url https://example.com/
      sitemapcrawler crawl ./dist --public-url https://example.com/ --out ./dist
      sitemapcrawler crawl https://example.com/ --exclude '/cart/*' --with images,news --dry-run
    """
    options = with_site_table(site)
    context, workers = click.get_current_context(), None
    # Started before the imports below, so that the processes do their own imports meanwhile.
    with suppress(OSError):
        workers = context.with_resource(WorkerProcesses(options, first=context.obj))
    from sitemapcrawler.cli.summary import finish
    from sitemapcrawler.reports.destination import check_outputs, write_crawl_outputs
    from sitemapcrawler.runs.job import Job
    from sitemapcrawler.runs.supervise import run_job

    job = Job.of(site, options)
    check_outputs(job)
    with shown_progress(str(job.folder or job.start), is_live=not options.verbose) as watch:
        summary = run_job(job, watch, workers=workers)
    code = finish(summary, as_json)
    for sentence in write_crawl_outputs(job, summary):
        say(sentence)
    return code
