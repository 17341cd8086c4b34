"""The commands for many machines: ``submit`` and ``worker``."""

import json
import logging
import os
import signal
import sys
from threading import Event

import click

from sitemapcrawler.cli.crawl import GROUPS
from sitemapcrawler.cli.flags import command, sources, with_site_table
from sitemapcrawler.cli.summary import finish
from sitemapcrawler.cli.terminal import log, say, shown_progress
from sitemapcrawler.errors import EXIT_INTERRUPTED, UsageError
from sitemapcrawler.fleet.submit import named_broker, submit, wait_for
from sitemapcrawler.fleet.task import WORKER_ONLY_OPTIONS, WorkerPolicy
from sitemapcrawler.fleet.worker import serve
from sitemapcrawler.options.fields import Group, Options, key_of
from sitemapcrawler.runs.job import Job
from sitemapcrawler.system import IS_WINDOWS

DEFAULT_SLICE_SECONDS = 60
MAX_SLOTS = 256

_OWN_OPTIONS = ("chromium", "html_template", "upload", "after_publish", "webhook", "notify", "heartbeat")


@command("submit", *GROUPS, Group.FLEET, common="--broker --state --out")
@click.argument("site")
@click.option("--wait", is_flag=True, help="Show progress until the run ends, and exit as crawl would.")
@click.option("--json", "as_json", is_flag=True, help="Print the run, or with --wait its summary, as JSON.")
def submit_command(site: str, wait: bool, as_json: bool, options: Options) -> int:
    """Queue a crawl of SITE for the workers. --workers says how many of them may crawl it at once.

    A task carries no credentials, commands or files. Those come from the workers' own config.

    \b
    Example:
      sitemapcrawler submit https://example.com/ --out /srv/sitemaps/example --workers 4 --wait \\
          --broker redis://queue:6379/0 --state postgresql://crawler@db/sitemaps
    """
    options = with_site_table(site, leave_out=[key_of(name) for name in WORKER_ONLY_OPTIONS])
    job = Job.of(site, options)
    run = submit(job, named_broker(options))
    say(f"Queued run {run.id} of {run.site.root}")
    if not wait:
        if as_json:
            click.echo(json.dumps({"site": run.site.root, "run": run.id, "status": "queued"}))
        return 0
    going_on = "The workers continue the crawl. sitemapcrawler status shows their progress."
    with shown_progress(job.start, if_interrupted=going_on) as watch:
        summary = wait_for(job, run, watch)
    return finish(summary, as_json)


@command("worker", Group.FLEET, *_OWN_OPTIONS, "out", "state", "verbose", common="--broker --state --out")
@click.option(
    "--slots",
    type=click.IntRange(1, MAX_SLOTS),
    default=os.cpu_count() or 1,
    metavar="N",
    help="How many crawler processes run at once. Default: one for each core.",
)
@click.option(
    "--slice",
    "seconds",
    type=click.IntRange(1, 3600),
    default=DEFAULT_SLICE_SECONDS,
    metavar="SECONDS",
    help=f"How long a site is crawled before the next one gets a turn. Default: {DEFAULT_SLICE_SECONDS}.",
)
def worker_command(slots: int, seconds: int, options: Options) -> int:
    """Run the crawls queued in a Celery broker, until stopped. Their --out must be inside this --out.

    A site's credentials come from its [[site]] table in the config file.

    \b
    Example:
      sitemapcrawler worker --out /srv/sitemaps \\
          --broker redis://queue:6379/0 --state postgresql://crawler@db/sitemaps
    """
    if IS_WINDOWS:
        raise UsageError(
            "worker does not run on Windows, which Celery does not support. Run it on Linux, or in WSL. "
            "For one machine, use sitemapcrawler schedule."
        )
    policy = WorkerPolicy.read(*sources())
    stop = Event()
    signals: list[int] = []

    def on_signal(number: int, frame: object) -> None:
        signals.append(number)
        if len(signals) > 1:
            os._exit(EXIT_INTERRUPTED)
        stop.set()
        sys.exit(0)

    signal.signal(signal.SIGTERM, on_signal)
    signal.signal(signal.SIGINT, on_signal)
    logging.basicConfig(level=logging.INFO if options.verbose else logging.WARNING, handlers=[_Log(options)])
    logging.getLogger("sitemapcrawler").setLevel(logging.INFO)
    logging.captureWarnings(True)
    serve(policy, slots, seconds, stop)
    if signal.SIGINT in signals:
        return EXIT_INTERRUPTED
    return 0


class _Log(logging.Handler):
    """Celery's lines pass through here too, so no password and no control character gets out."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self._has_tracebacks = options.verbose

    def emit(self, record: logging.LogRecord) -> None:
        if self._has_tracebacks:
            log(self.format(record).strip())
        else:
            log(record.getMessage().strip())
