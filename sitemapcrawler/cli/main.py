"""The entry point. A command's module is imported only when it runs, so that the help is quick."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module

import click

from sitemapcrawler.errors import EXIT_INTERRUPTED, SitemapCrawlerError, machine_fault
from sitemapcrawler.system.processes import is_broken_pipe, prepare_process
from sitemapcrawler.system.shell import quote
from sitemapcrawler.text import printable, without_passwords

COMMANDS_BY_JOB = {
    "Do it all in a browser": {
        "ui": "Open the app, and keep its sites fresh while it is up.",
    },
    "Make a sitemap": {
        "init": "Sample a site, and write a config file for it.",
        "crawl": "Crawl a site or a build folder, and publish its sitemap.",
        "build": "Publish a sitemap from CSV, XLSX, JSON Lines or a list of URLs.",
    },
    "Keep it fresh": {
        "schedule": "Crawl or audit the sites of a config file when they are due.",
        "status": "Show each site's last run, progress and next run.",
        "cancel": "End a site's unfinished run, on this machine or on the workers.",
    },
    "Ask why": {
        "explain": "Say why a URL is listed or not, and where its values came from.",
        "pages": "List every URL that the last crawl found, with its outcome.",
        "history": "Show past runs, and what each added, changed and removed.",
    },
    "Audit": {
        "audit": "Compare a site's sitemaps with its pages.",
        "redirects": "Check that the URLs of an old site redirect to the new one.",
        "check": "Find the faults of a sitemap file.",
        "list": "Print a sitemap's URLs.",
        "diff": "Show how two sitemaps or tables of URLs differ.",
        "repair": "Make a valid sitemap from a broken one.",
    },
    "Use many machines": {
        "worker": "Run the crawls that are queued in a Celery broker.",
        "submit": "Queue a crawl for the workers.",
        "copy-state": "Copy a site's state from SQLite to PostgreSQL.",
    },
}
COMMANDS = [name for commands in COMMANDS_BY_JOB.values() for name in commands]
# Any other command is in the module of its own name.
_SHARED_MODULES = {
    **dict.fromkeys(("explain", "pages", "history"), "questions"),
    **dict.fromkeys(("check", "redirects"), "audit"),
    **dict.fromkeys(("list", "diff", "repair"), "sitemaps"),
    **dict.fromkeys(("cancel", "copy-state"), "status"),
    **dict.fromkeys(("submit", "worker"), "fleet"),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"sitemapcrawler.cli.{_SHARED_MODULES.get(cmd_name, cmd_name)}")
        command: click.Command = getattr(module, f"{cmd_name.replace('-', '_')}_command")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if "." in args[0] or "/" in args[0]:
            site = quote(printable(without_passwords(args[0])))
            ctx.fail(
                f"Say what to do with {site}\n"
                f"  To make its sitemap:       sitemapcrawler crawl {site}\n"
                f"  To check the one it has:   sitemapcrawler audit {site}"
            )
        if args[0] == "crawl":
            from sitemapcrawler.runs.processes import CrawlerProcess

            # Its imports are most of the wait for the first request, so it starts before ours.
            with suppress(OSError):  # The job will meet this failure too, and send an alert.
                ctx.obj = CrawlerProcess(verbose=False)
                ctx.call_on_close(ctx.obj.stop)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, commands in COMMANDS_BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), about) for name, about in commands.items()])


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="sitemapcrawler", message="%(package)s %(version)s")
def cli() -> None:
    """Crawl a site, publish sitemaps that are right, and audit the ones it has.

    \b
    Examples:
      sitemapcrawler ui
      sitemapcrawler crawl https://example.com/ --out /var/www/html
      sitemapcrawler explain https://example.com/missing-page
      sitemapcrawler audit https://example.com/ --format html --output report.html
    """


def main() -> None:
    prepare_process()
    # Commands make many small objects and few cycles, so the usual search after every 700 is wasted.
    gc.set_threshold(20_000)
    try:
        # On Windows, click would put file names in place of a pattern such as /cart/*.
        code = cli.main(prog_name="sitemapcrawler", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except SitemapCrawlerError as error:
        click.echo(printable(without_passwords(str(error))), err=True)
        code = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        code = EXIT_INTERRUPTED
    except OSError as error:
        # Python would try the unwritten output again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if is_broken_pipe(error):
            code = 0  # The reader, such as head, has seen enough.
        else:
            click.echo(printable(f"The output is not complete: {machine_fault(error)}"), err=True)
            code = SitemapCrawlerError.exit_code
    gc.freeze()  # Spares the search for cycles through every module as Python exits.
    sys.exit(code)
