"""Turning the declared options into a command's flags, and the flags back into options."""

from collections.abc import Callable, Collection
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from sitemapcrawler.cli.terminal import say
from sitemapcrawler.options.config import Config, Source, environment, gather, options_by_hand, read_config
from sitemapcrawler.options.fields import ABOUT, Group, Options, key_of
from sitemapcrawler.options.values import web_address

Callback = Callable[..., Any]

FILE = click.Path(dir_okay=False, path_type=Path)

_CONFIG = click.Option(
    ["--config"],
    type=click.Path(path_type=Path),
    metavar="FILE",
    envvar="SITEMAPCRAWLER_CONFIG",
    help="A TOML file of options. Default: ./sitemapcrawler.toml, if there is one.",
)


class Command(click.Command):
    """A command with ``--config`` and some of the declared options, beside its own flags.

    Its function gets those, merged with the environment and the config file, as ``options``.
    """

    def __init__(self, takes: Collection[Group | str], common: str = "", **attributes: Any) -> None:
        """``takes`` names groups and fields. ``common`` has the flags that most users need, in that order.

        If there are such, ``--help`` lists only them, and ``--help-all`` the rest too.
        """
        super().__init__(**attributes)
        self._fields = [name for name, about in ABOUT.items() if name in takes or about.group in takes]
        self._common = common.split()
        self.params += [*map(_flag, self._fields), _CONFIG]

    def invoke(self, ctx: click.Context) -> Any:
        arguments = dict(ctx.params)
        values = {name: arguments.pop(name) for name in self._fields}
        given = {name: value for name, value in values.items() if value not in (None, (), False)}
        config, overrides = read_config(arguments.pop("config")), (environment(), Source(given, "--{}"))
        ctx.meta["sources"] = config, overrides
        assert self.callback
        return self.callback(options=gather(config.defaults, *overrides), **arguments)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if self._common:
            return [*super().get_params(ctx), _HELP_ALL]
        return super().get_params(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = {param.opts[0]: param for param in self.get_params(ctx) if isinstance(param, click.Option)}
        groups = {name: ABOUT[name].group for name in self._fields} | {"config": Group.GENERAL}
        common = [flags.pop(name) for name in self._common]
        sections = {"Common options": common + [flag for flag in flags.values() if flag.name not in groups]}
        if ctx.meta.get("help_all") or not self._common:
            for group in Group:
                sections[group] = [flag for flag in flags.values() if groups.get(flag.name or "") is group]
        for heading, members in sections.items():
            records = list(filter(None, (flag.get_help_record(ctx) for flag in members)))
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def command(name: str, *takes: Group | str, common: str = "") -> Callable[[Callback], Command]:
    return click.command(name, cls=Command, takes=takes, common=common)


def _show_all_options(ctx: click.Context, param: click.Parameter, is_given: bool) -> None:
    if is_given:
        ctx.meta["help_all"] = True
        click.echo(ctx.get_help())
        ctx.exit()


_HELP_ALL = click.Option(
    ["--help-all"],
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_all_options,
    help="Show every option, the rare ones too.",
)


def sources() -> tuple[Config, tuple[Source, ...]]:
    """The running command's config file, and what beats it: the environment, then the flags."""
    found: tuple[Config, tuple[Source, ...]] = click.get_current_context().meta["sources"]
    return found


def with_site_table(site: str, leave_out: Collection[str] = ()) -> Options:
    """The running command's options, with those of the site's ``[[site]]`` table."""
    options, said = options_by_hand(site, *sources(), leave_out)
    if said:
        say(said)
    return options


def _flag(name: str) -> click.Option:
    about, default = ABOUT[name], Options.model_fields[name].default
    names, help = [f"--{key_of(name)}", name], about.help
    if about.metavar is None:
        return click.Option(names, is_flag=True, help=help)
    if default not in (None, ()):
        help += f" Default: {_shown(default)}."
    return click.Option(names, metavar=about.metavar, multiple=default == (), help=help)


def _shown(default: object) -> str:
    if isinstance(default, timedelta):
        seconds = int(default.total_seconds())
        for unit, length in (("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1)):
            if seconds % length == 0:
                return f"{seconds // length}{unit}"
    return str(default)


def format_flag(*formats: str, help: str = "") -> Callable[[Callback], Callback]:
    """The first is the default."""
    choice = click.Choice(formats, case_sensitive=False)
    return click.option("--format", type=choice, default=formats[0], help=f"{help} Default: {formats[0]}.")


def address_flag(*names: str, help: str) -> Callable[[Callback], Callback]:
    def read(context: click.Context, flag: click.Parameter, text: str | None) -> str | None:
        try:
            return None if text is None else web_address(text)
        except ValueError as error:
            raise click.BadParameter(f"it {error}") from None

    return click.option(*names, metavar="URL", callback=read, help=help)
