"""Changing what is left out, and the rules. Nothing is saved before its cost has been shown."""

from typing import Any

from starlette.responses import Response

from sitemapcrawler.judge.preview import preview
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.guard import is_much_smaller
from sitemapcrawler.text import key_of
from sitemapcrawler.ui.context import Context, Form, go_to
from sitemapcrawler.ui.settings import read_option

_LISTS = ("exclude", "include")


def rules(context: Context) -> Response:
    options = context.site.job.options
    form = context.posted or Form({key: "\n".join(getattr(options, key)) for key in _LISTS})
    present = {str(key_of(rule)): rule for rule in _rule_tables(options)}
    values: dict[str, object] = {"form": form, "present": present, "previewed": None}
    changes = _changes(form, options, present) if context.posted else {}
    if context.posted and not form.errors:
        # It covers what is in force too, so an edit by hand since the preview gets a preview of its own.
        previewed = str(key_of((changes, options.exclude, options.include, list(present))))
        is_seen, effects = form["save"] == previewed, None
        if changes and not is_seen and (run := context.judged_run()):
            effects = preview(run, options, options.but(**changes))
        # Advice names its cost. One piece may cost more without the others, and is then shown first.
        is_as_advised = effects and form["advice"].isdecimal() and effects.lost.count <= int(form["advice"])
        if is_seen or is_as_advised:
            with form.checking():
                site = context.file.change(context.site, changes)
                return go_to(site, "rules?saved" if is_seen else "?applied")
        values |= {"previewed": previewed, "has_changes": bool(changes), "effects": effects}
        if effects:
            remaining = effects.listed - effects.lost.count
            values["will_be_refused"] = is_much_smaller(remaining, effects.listed, options.max_loss)
    return context.page("rules.html", **values)


def _rule_tables(options: Options) -> list[dict[str, Any]]:
    return [rule.model_dump(mode="json", by_alias=True, exclude_defaults=True) for rule in options.rule]


def _changes(form: Form, options: Options, present: dict[str, dict[str, Any]]) -> dict[str, Any]:
    changes = {}
    for key in _LISTS:
        with form.checking(key):
            globs = read_option(key, list(dict.fromkeys(form.lines(key))))
            if globs != list(getattr(options, key)):
                changes[key] = globs
    kept = [rule for key, rule in present.items() if key not in form.lines("remove")]
    # The first rule that matches wins, and a new one is meant to.
    tables = [*filter(None, [_new_rule(form)]), *kept]
    if tables != list(present.values()):
        changes["rule"] = tables
    return changes


def _new_rule(form: Form) -> dict[str, Any]:
    rule: dict[str, Any] = {key: form[key].strip() for key in ("match", "priority", "changefreq", "keep")}
    rule = {key: value for key, value in rule.items() if value}
    if not rule:
        return {}
    with form.checking("match"):
        read_option("exclude", [rule.get("match", "")])
        if len(rule) == 1:
            raise ValueError("needs a priority, a frequency or “Always list” beside it")
    if not form.errors:
        with form.checking("priority"):
            return _rule_tables(Options(rule=read_option("rule", [rule])))[0]
    return {}
