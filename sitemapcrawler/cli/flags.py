"""Turning the declared options into a command's flags, and the flags back into options."""

from collections.abc import Callable, Collection
from datetime import timedelta
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from sitemapcrawler.cli.terminal import say
from sitemapcrawler.options.config import Config, Source, environment, gather, options_by_hand, read_config
from sitemapcrawler.options.fields import ABOUT, Group, Options, key_of

Callback = Callable[..., Any]

# For each command with many options, those that most users need, in the order in which they need them.
_COMMON_FLAGS = {
    "init": "--out --public-url --auth",
    "crawl": "--out --exclude --with --dry-run --render --public-url --git --compare-live --auth --upload "
    "--report --state",
    "schedule": "--config",
    "audit": "--export --listed-only --sample --exclude --render --auth --fail-on --baseline",
    "redirects": "--export --auth --fail-on",
    "check": "--fail-on --skip --baseline",
    "build": "--public-url --out --column --dry-run",
    "repair": "--out",
    "worker": "--broker --state --out",
    "submit": "--broker --state --out",
}
_WANTS_ALL = "sitemapcrawler.help_all"


class _Flag(click.Option):
    group = Group.GENERAL


class GroupedCommand(click.Command):
    """Where a command has many options, ``--help`` lists the common ones and ``--help-all`` the rest too."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if self.name in _COMMON_FLAGS:
            return [*super().get_params(ctx), _HELP_ALL]
        return super().get_params(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = {param.opts[0]: param for param in self.get_params(ctx) if isinstance(param, click.Option)}
        own = [flag for flag in flags.values() if not isinstance(flag, _Flag)]
        common = [flags.pop(name) for name in _COMMON_FLAGS.get(self.name or "", "").split()]
        sections: dict[str, list[click.Option]] = {"Common options": [*common, *own]}
        if ctx.meta.get(_WANTS_ALL) or self.name not in _COMMON_FLAGS:
            for group in Group:
                sections[group] = [
                    flag for flag in flags.values() if isinstance(flag, _Flag) and flag.group is group
                ]
        for heading, members in sections.items():
            records = list(filter(None, (flag.get_help_record(ctx) for flag in members)))
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def _show_all_options(ctx: click.Context, param: click.Parameter, is_given: bool) -> None:
    if is_given:
        ctx.meta[_WANTS_ALL] = True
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


def takes(*wanted: Group | str) -> Callable[[Callback], Callback]:
    """Give a command ``--config`` and these options, by group or by field name.

    The command gets them, merged with the environment and the config file, as ``options``.
    """
    names = [name for name, about in ABOUT.items() if name in wanted or about.group in wanted]

    def decorate(callback: Callback) -> Callback:
        @wraps(callback)
        def with_options(config: Path | None, **arguments: Any) -> Any:
            context = click.get_current_context()
            values = {name: arguments.pop(name) for name in names}
            given = {
                name: value
                for name, value in values.items()
                if context.get_parameter_source(name) is not ParameterSource.DEFAULT
            }
            file = read_config(config)
            overrides = (environment(), Source(given, "--{}"))
            context.meta[__name__] = file, overrides
            return callback(options=gather(file.defaults, *overrides), **arguments)

        config = _Flag(
            ["--config"],
            type=click.Path(path_type=Path),
            metavar="FILE",
            envvar="SITEMAPCRAWLER_CONFIG",
            help="A TOML file of options. Default: ./sitemapcrawler.toml, if there is one.",
        )
        flags = [config, *map(_flag, reversed(names))]
        with_options.__dict__.setdefault("__click_params__", []).extend(flags)
        return with_options

    return decorate


def sources() -> tuple[Config, tuple[Source, ...]]:
    """The running command's config file, and what beats it: the environment, then the flags."""
    found: tuple[Config, tuple[Source, ...]] = click.get_current_context().meta[__name__]
    return found


def with_site_table(site: str, leave_out: Collection[str] = ()) -> Options:
    """The running command's options, with those of the site's ``[[site]]`` table."""
    options, said = options_by_hand(site, *sources(), leave_out)
    if said:
        say(said)
    return options


def _flag(name: str) -> _Flag:
    about = ABOUT[name]
    default = Options.model_fields[name].default
    key = key_of(name)
    if about.metavar is None:
        flag = _Flag([f"--{key}", name], is_flag=True, help=about.help)
    else:
        if default in (None, ()):
            shown = ""
        else:
            shown = f" Default: {_shown(default)}."
        flag = _Flag(
            [f"--{key}", name], metavar=about.metavar, multiple=default == (), help=about.help + shown
        )
    flag.group = about.group
    return flag


def _shown(default: object) -> str:
    if isinstance(default, timedelta):
        seconds = int(default.total_seconds())
        for unit, length in (("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1)):
            if seconds % length == 0:
                return f"{seconds // length}{unit}"
    return str(default)
