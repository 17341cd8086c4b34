import click

from sitemapcrawler.cli.explain_content import show_content
from sitemapcrawler.cli.flags import GroupedCommand, takes
from sitemapcrawler.cli.recorded import audit_flag, recorded_site
from sitemapcrawler.cli.terminal import show
from sitemapcrawler.dates import w3c
from sitemapcrawler.options.fields import Group, Options
from sitemapcrawler.options.values import web_address
from sitemapcrawler.reports.explanation import about, about_unknown, audit_lines
from sitemapcrawler.runs import unfinished
from sitemapcrawler.store.pages import Pages


@click.command("explain", cls=GroupedCommand)
@click.argument("url")
@click.option("--content", is_flag=True, help="Fetch the page, and show which of its blocks count.")
@audit_flag
@takes("state", "drop_param", "keep_param", "content_selector", "content_ignore", Group.REQUESTS)
def command(url: str, content: bool, of_audit: bool, options: Options) -> None:
    """Say why URL is listed or not, the shortest click path to it, and where each value came from.

    It answers from the last crawl, even one that runs or was stopped, and sends no request. It adds
    the last audit's findings on URL, and answers from that audit if the site was never crawled.

    With --content it fetches the page instead, and needs no crawl.

    \b
    Examples:
      sitemapcrawler explain https://example.com/pricing
      sitemapcrawler explain https://example.com/pricing --content --content-ignore .weather
    """
    if content:
        show_content(url, options)
        return
    with recorded_site(url, options, of_audit) as site, unfinished.newest_verdicts(site) as run:
        location, summary, pages = run.location(), run.summary(), Pages(run)
        assert location is not None
        typed = web_address(url)
        url = location.scope.page_url(typed, options.dropped_parameters)
        details = pages.find([url]).get(url)
        show(url, bold=True)
        if details:
            lines = about(details, run)
        else:
            lines = about_unknown(url, location.scope, pages)
        for label, text in (*lines, *audit_lines(site, url)):
            show(f"  {label:<12}{text}")
        status = summary.status if summary else "unfinished"
        show(f"  {'as of':<12}the {site.purpose} of {w3c(run.now)} ({status})")
        if summary is None:
            show(f"  {'':<12}{unfinished.describe(run)}")
