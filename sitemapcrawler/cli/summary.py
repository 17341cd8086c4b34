"""The closing summary of a crawl."""

import click

from sitemapcrawler.cli.terminal import say, say_changes, say_files, warn
from sitemapcrawler.errors import RefusedError
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.text import counted, shortened

_MAX_URL_LENGTH = 160
_REASONS_SHOWN = 2
_BROKEN_LINKS_SHOWN = 5
_VERDICTS = {
    Status.PUBLISHED: "Published",
    Status.UNCHANGED: "Nothing changed:",
    Status.DRY_RUN: "Would publish",
}


def finish(summary: Summary, as_json: bool) -> int:
    """Show the summary, and give the exit code."""
    _say_outcomes(summary)
    _say_broken_links(summary)
    say_patterns(summary)
    for advice in summary.advice:
        say()
        for line in advice.splitlines():
            say(line)
    if summary.out and summary.files:
        say()
        say_files(summary.out, summary.files, summary.deleted_files, summary.status is Status.DRY_RUN)
    say_changes(summary)
    for line in delivery_lines(summary):
        say(f"  {line}")
    if summary.warnings:
        say()
    for warning in summary.warnings:
        warn(warning)
    say()
    if summary.error:
        say(summary.error, fg="red")
    else:
        say(verdict(summary), fg="green", bold=True)
    if as_json:
        click.echo(summary.to_json())
    if not summary.error:
        return 0
    return RefusedError.exit_code


def verdict(summary: Summary) -> str:
    changes = f"{summary.added:,} added, {summary.changed:,} changed, {summary.removed:,} removed"
    effort = f"{counted(summary.requests, 'request')} in {summary.seconds:,.1f} s"
    return f"{_VERDICTS[summary.status]} {counted(summary.listed, 'URL')} ({changes}); {effort}."


def delivery_lines(summary: Summary) -> list[str]:
    lines = []
    if summary.uploaded_files:
        lines.append(f"Uploaded {counted(len(summary.uploaded_files), 'file')}.")
    if summary.deleted_uploads:
        lines.append(f"Deleted at the destination, as no longer needed: {', '.join(summary.deleted_uploads)}")
    if summary.verified:
        lines.append("The site serves this sitemap.")
    return lines


def _say_outcomes(summary: Summary) -> None:
    if summary.outcomes:
        say()
    for outcome, count in summary.outcomes.items():
        say(f"{count:>9,}  {outcome}", bold=True)
        reasons = [reason for reason in summary.reasons if reason.outcome is outcome]
        for reason in reasons[:_REASONS_SHOWN]:
            share = "" if reason.count == count else f"{reason.count:,} × "
            say(f"{'':13}{share}{reason.reason}  ({shortened(reason.example, _MAX_URL_LENGTH)})", dim=True)


def _say_broken_links(summary: Summary) -> None:
    links = [link for link in summary.broken_links if link.linked_from][:_BROKEN_LINKS_SHOWN]
    if not links:
        return
    say()
    say("Broken links", bold=True)
    for link in links:
        say(f"  {shortened(link.url, _MAX_URL_LENGTH)} ({link.status}), linked from {link.linked_from}")
    more = summary.outcomes[Outcome.NOT_FOUND] - len(links)
    if more:
        say(f"  and {more:,} more: sitemapcrawler pages {summary.site} --outcome not-found")


def say_patterns(summary: Summary) -> None:
    if not summary.patterns:
        return
    say()
    say(" requests   listed  pattern worth excluding", bold=True)
    for pattern in summary.patterns:
        example = shortened(pattern.example, _MAX_URL_LENGTH)
        say(f"{pattern.requests:>9,}{pattern.listed:>9,}  {pattern.glob}  ({example})")
