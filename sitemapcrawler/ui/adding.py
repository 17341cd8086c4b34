"""The list of sites, and adding to it: a sitemap for an address, or an audit of a site or of a file."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from starlette.datastructures import UploadFile
from starlette.responses import Response

from sitemapcrawler import urls
from sitemapcrawler.errors import UsageError
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.inputs.sitemaps import page_records, sitemap_file
from sitemapcrawler.inputs.tables_as_sitemaps import TableOptions
from sitemapcrawler.options.config import CREDENTIAL_KEYS
from sitemapcrawler.options.fields import Options
from sitemapcrawler.reports.html.sites import site_list
from sitemapcrawler.schedule.sites import ScheduledSite
from sitemapcrawler.scope import root_of
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.ui.context import Context, Form, go_to
from sitemapcrawler.ui.settings import default_out, own_folder, read_address, report_keys

MAX_UPLOAD_BYTES = 50 * 1024 * 1024

# An audit of a site that is crawled already goes about it in the same way.
_SHARED_WITH_AUDIT = ("name", *CREDENTIAL_KEYS, "exclude", "drop-param", "render", "delay", "concurrency")


def home(context: Context) -> Response:
    form = context.posted or Form()
    if context.posted:
        with form.checking("url"):
            url, login = read_address(form["url"], context.file)
            site = _table_of(context, url, Purpose.CRAWL)
            if site:
                return go_to(site, "?known")
            keys = {"url": url, "out": default_out(url), "every": "1d", "auth": login}
            return _run(context, context.file.add(keys | report_keys(url, Purpose.CRAWL)))
    cards = context.cards(list(context.scheduler.runners().values()))
    return context.page("home.html", form=form, **site_list(cards))


def audit(context: Context) -> Response:
    form = context.posted or Form({"url": context.query.get("url", "")})
    typed, received = form["url"].strip(), None
    if form.upload:
        with form.checking("file"):
            received = _receive(form.upload, Path(context.resources.enter_context(TemporaryDirectory())))
            named_site = _site_named_in(received)
            typed = typed or named_site
            if not typed:
                form.errors["url"] = "Give the site's address too. The file does not begin with one."
    if context.posted and not form.errors:
        with form.checking("url"):
            url, login = read_address(typed, context.file)
            return _run(context, _audit_table(context, url, login, received))
    return context.page("audit.html", form=form, max_bytes=MAX_UPLOAD_BYTES)


def _receive(upload: UploadFile, folder: Path) -> Path:
    """The browser's name for the file is never trusted as a path."""
    path = folder / f"uploaded-{re.sub(r'[^A-Za-z0-9.]+', '-', upload.filename or '')[-60:].rstrip('.')}"
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path


def _site_named_in(path: Path) -> str:
    """That of the first entry, or nothing if that is only a path. No request is sent."""
    start = sitemap_file(path, table=TableOptions())
    try:
        for record, _ in page_records(start, Fetcher(Options()), follow=False):
            url = urls.absolute(record.loc or "")
            return f"{urls.origin(url)}/" if url else ""
    except UsageError as error:
        # A sitemap with a fault is just what an audit is for.
        if start.kind is None:
            raise UsageError(str(error).replace(str(path), path.name.removeprefix("uploaded-"))) from None
    return ""


def _audit_table(context: Context, url: str, login: str | None, received: Path | None) -> ScheduledSite:
    site = _table_of(context, url, Purpose.AUDIT)
    if site and context.scheduler.runners()[site.id].is_running:
        raise UsageError("This site is being audited just now. Wait for that to end, or stop it.")
    sitemap = None
    if received:
        sitemap = f"{own_folder(url)}/{received.name}"
        place = context.file.path.parent / sitemap
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(received, place)
    if site:
        # Sitemaps that the table names by hand stay, unless a file takes their place.
        is_uploaded = str(site.written.get("sitemap")).startswith(own_folder(url))
        return context.file.change(site, {"sitemap": sitemap}) if sitemap or is_uploaded else site
    keys: dict[str, Any] = {"url": url, "job": "audit", "every": "never", "sitemap": sitemap}
    crawled = _table_of(context, url, Purpose.CRAWL)
    if crawled and not crawled.job.options.public_url:
        keys |= {key: crawled.written.get(key) for key in _SHARED_WITH_AUDIT}
    keys["auth"] = login or keys.get("auth")
    return context.file.add(keys | report_keys(url, Purpose.AUDIT))


def _table_of(context: Context, url: str, purpose: Purpose) -> ScheduledSite | None:
    wanted = root_of(url), purpose
    return next(
        (each for each in context.file.sites() if (each.job.scope.root, each.job.purpose) == wanted), None
    )


def _run(context: Context, site: ScheduledSite) -> Response:
    context.scheduler.runners()[site.id].ask()
    return go_to(site)
