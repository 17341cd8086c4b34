"""The keys that a form may set. No other reaches the config file, so no command, program or template can."""

from typing import Any

from starlette.responses import RedirectResponse, Response

from sitemapcrawler.errors import UsageError
from sitemapcrawler.options.config import CREDENTIAL_KEYS, Source, gather
from sitemapcrawler.options.fields import FIELD_OF_KEY, SECRET_KEYS, Options
from sitemapcrawler.options.values import web_address
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.states import default_state
from sitemapcrawler.schedule.cadence import Cron, read_cron, read_every, read_zone
from sitemapcrawler.schedule.site_file import SiteFile
from sitemapcrawler.schedule.sites import ScheduledSite
from sitemapcrawler.scope import root_of
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.system.browsers import find_browser
from sitemapcrawler.ui.context import Context, Form, go_to
from sitemapcrawler.ui.wording import LABELS

_SECRET_KEYS = [key for key in LABELS if key in SECRET_KEYS]
_TIMING_KEYS = ("every", "cron", "timezone")


def read_address(text: str, file: SiteFile) -> tuple[str, str | None]:
    """The URL, and what was typed before an @.

    It is never a folder, and never one that would get a login which was stored for other sites.
    """
    text = text.strip()
    if not text or text.startswith(("/", ".", "~", "\\")):
        raise ValueError("should be the address of a site, such as example.com")
    url = web_address(text)
    if gather(file.config.defaults, *file.overrides).private_headers:
        raise UsageError(
            f"The top of {file.path}, or the environment, has a login that every site gets, and it would be "
            "sent to this address. Move it into the table of the site that it is for."
        )
    return url, Job.of(text if "://" in text else f"https://{text}", Options()).options.auth


def read_option(key: str, typed: Any) -> Any:
    """The value as the config file is to have it."""
    try:
        options = gather(Source({key: typed}, "{}"))
    except UsageError as error:
        # The message begins with the key, which the field's label has said already.
        problem = str(error).partition("\n")[0].split(": ", 1)[-1]
        raise UsageError(problem[0].upper() + problem[1:]) from None
    return options.model_dump(mode="json")[FIELD_OF_KEY[key]]


def own_folder(url: str) -> str:
    """Where the app keeps a site's files, from the config file's folder."""
    return f"sites/{default_state(root_of(url)).stem}"


def default_out(url: str) -> str:
    return f"{own_folder(url)}/sitemap"


def report_keys(url: str, purpose: Purpose) -> dict[str, str]:
    if purpose is Purpose.CRAWL:
        return {"report": f"{own_folder(url)}/report.html"}
    return {"report": f"{own_folder(url)}/audit.html", "export": f"{own_folder(url)}/audit.xlsx"}


def settings(context: Context) -> Response:
    site, form = context.site, context.posted
    if form:
        changes = _changes(form, site, context.file)
        if not form.errors:
            with form.checking():
                site = context.file.change(site, changes)
                return go_to(site, "?applied" if form["advice"] else "settings?saved")
    shown = _shown(site)
    if form is None or form["advice"]:  # Advice sends only its own field.
        values = shown | {f"was-{key}": value for key, value in shown.items()}
        form = Form(values, form.errors if form else {})
    stored = [key for key in _SECRET_KEYS if site.written.get(key)]
    return context.page("settings.html", form=form, labels=LABELS, stored_secrets=stored)


def remove(context: Context) -> Response:
    context.file.remove(context.site)
    return RedirectResponse("/?removed", 303)


def _shown(site: ScheduledSite) -> dict[str, str]:
    """What is in force, as the form shows it. A default is left blank, and a secret always."""
    options, cadence = site.job.options, site.cadence
    given = options.model_dump(mode="json", exclude_defaults=True)
    values = {key: _text(given.get(FIELD_OF_KEY[key], "")) for key in LABELS if key not in _SECRET_KEYS}
    values |= {
        "name": site.name,
        "url": str(site.job.folder or site.job.start),
        "out": str(site.written.get("out", "")),
        "report": _text(options.report is not None),
    }
    if isinstance(cadence, Cron):
        return values | {"every": "cron", "cron": cadence.expression, "timezone": str(cadence.zone)}
    return values | {"every": str(site.written["every"]), "cron": "", "timezone": ""}


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else ""
    if isinstance(value, list):
        return "\n".join(value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _changes(form: Form, site: ScheduledSite, file: SiteFile) -> dict[str, Any]:
    """Only what was altered in the form, so that an edit by hand since it was opened is kept."""
    altered = {
        key
        for key in (*LABELS, *_TIMING_KEYS, "name", "url", "report")
        if sorted(form.lines(key)) != sorted(form.lines(f"was-{key}"))
    }
    changes: dict[str, Any] = {key: None for key in _SECRET_KEYS if form[f"forget-{key}"]}
    if "url" in altered:
        with form.checking("url"):
            url, login = read_address(form["url"], file)
            changes |= dict.fromkeys(CREDENTIAL_KEYS) | {"url": url, "auth": login}
            old, new = own_folder(site.job.start), own_folder(url)
            for key in ("out", "report", "export"):
                if str(site.written.get(key)).startswith(old):
                    changes[key] = site.written[key].replace(old, new)
    if "name" in altered:
        changes["name"] = form["name"].strip() or None
    if "report" in altered:
        paths = report_keys(site.job.scope.root, site.job.purpose)
        changes |= paths if form["report"] else dict.fromkeys(paths)
    if altered.intersection(_TIMING_KEYS):
        changes |= _timing(form)
    for key in sorted(altered.intersection(LABELS)):
        with form.checking(key):
            if key == "out":
                changes[key] = _folder(form[key].strip() or default_out(site.job.start), file)
            else:
                changes[key] = _option(key, form[key].strip(), file)
    return changes


def _option(key: str, typed: str, file: SiteFile) -> Any:
    if not typed:
        default = Options.model_fields[FIELD_OF_KEY[key]].default
        # With no key in the table, the one at the top of the file would count.
        if key in file.config.defaults.values and default in ((), False):
            return read_option(key, default)
        return None
    if key == "render":
        find_browser(gather(file.config.defaults, *file.overrides).chromium)
    return read_option(key, typed)


def _folder(typed: str, file: SiteFile) -> str:
    home = file.path.parent.resolve()
    is_plain_path = typed.isprintable() and not typed.startswith("~") and "://" not in typed
    if not is_plain_path or home not in (home / typed).resolve().parents:
        raise ValueError(f"should be a folder inside {home}")
    read_option("out", typed)
    return typed


def _timing(form: Form) -> dict[str, Any]:
    if form["every"] != "cron":
        with form.checking("every"):
            read_every(form["every"])
        return {"every": form["every"], "cron": None}
    zone = form["timezone"].strip() or "UTC"
    with form.checking("cron"):
        read_cron(form["cron"])
    with form.checking("timezone"):
        zone = str(read_zone(zone))
    return {"every": None, "cron": form["cron"].strip(), "timezone": zone}
