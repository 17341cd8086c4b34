"""What ``explain``, ``pages`` and ``history`` share: choosing between a site's crawls and its audits."""

from contextlib import AbstractContextManager

import click

from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs.states import known_site
from sitemapcrawler.store.sites import Purpose, Site

audit_flag = click.option(
    "--audit", "of_audit", is_flag=True, help="Answer from the site's audits, even if it has been crawled."
)


def recorded_site(address: str, options: Options, of_audit: bool) -> AbstractContextManager[Site]:
    if of_audit:
        return known_site(address, options, Purpose.AUDIT, Purpose.SPOT_CHECK)
    return known_site(address, options, *Purpose)
