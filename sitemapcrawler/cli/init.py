import os
from pathlib import Path

import click

from sitemapcrawler.cli.flags import command
from sitemapcrawler.cli.terminal import say, shown_progress, warn
from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.options.config import DEFAULT_CONFIG
from sitemapcrawler.options.fields import ABOUT, Group, Options
from sitemapcrawler.reports import starter_config
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.sample import take_sample
from sitemapcrawler.system.shell import quote

_TAKES = (Group.SCOPE, Group.REQUESTS, Group.PACE, "out", "now", "verbose")


@command("init", *_TAKES, common="--out --public-url --auth")
@click.argument("site")
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    default=DEFAULT_CONFIG,
    metavar="FILE",
    help=f"The file to write. Default: {DEFAULT_CONFIG}.",
)
@click.option(
    "--max-requests",
    type=click.IntRange(1, 10_000),
    default=300,
    metavar="N",
    help="End the sample after about N requests. Default: 300.",
)
def init_command(site: str, output: Path, max_requests: int, options: Options) -> None:
    """Crawl a sample of SITE, say what it needs, and write a commented config file for it.

    It publishes nothing, keeps no state, and never overwrites a file.

    \b
    Example:
      sitemapcrawler init https://example.com/
    """
    exists = f"{output} exists, and was left as it is. To compare, write another with --output FILE."
    if os.path.lexists(output):
        raise UsageError(exists)
    if not os.path.isdir(output.parent):  # noqa: PTH112 (it raises no error for a name that is too long)
        raise UsageError(f"There is no folder {output.parent} to write {output.name} in.")
    # The environment may name a webhook or an upload, which a sample must not use.
    wanted = {name for name, about in ABOUT.items() if about.group in _TAKES or name in _TAKES}
    job = Job.of(site, Options.model_validate(options.model_dump(include=wanted)))
    address = str(job.folder or job.start)
    try:
        with shown_progress(address, not options.verbose, f"{output} was not written.") as watch:
            sample = take_sample(job, max_requests, watch)
    except RefusedError as error:
        raise RefusedError(f"{error}\n{output} was not written.") from None
    text = starter_config.config_text(address, sample, job.options)
    try:
        with output.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except FileExistsError:
        raise UsageError(exists) from None
    except OSError as error:
        raise RefusedError(f"Cannot write {output}: {error.strerror}. Name another with --output.") from None

    say(f"\n{starter_config.extent(sample)}\n")
    for section in starter_config.sections(sample, job.options):
        topic = section.topic
        for sentence in section.sentences:
            say(f"  {topic:<9}{sentence}")
            topic = ""
    for warning in sample.summary.warnings:
        warn(warning)
    crawl = f"sitemapcrawler crawl {quote(address)}"
    if output != DEFAULT_CONFIG:
        crawl += f" --config {quote(str(output))}"
    say(f"\nWrote {output}. Read it, then run:", fg="green", bold=True)
    say(f"  {crawl}")
