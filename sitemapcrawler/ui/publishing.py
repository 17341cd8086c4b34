"""Taking the results away: the files to download, and an upload that can be tried first."""

from io import BytesIO
from urllib.parse import quote, unquote, urlsplit
from zipfile import ZIP_DEFLATED, ZipFile

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from sitemapcrawler import urls
from sitemapcrawler.delivery.upload import check_upload, try_upload
from sitemapcrawler.publish.robots import ROBOTS, names_sitemap
from sitemapcrawler.records.summary import PublishedFile
from sitemapcrawler.store.runs import Run
from sitemapcrawler.ui.context import Context, Form, go_to
from sitemapcrawler.ui.settings import read_option

_BUCKETS = ("s3", "gs")
# The report has a policy of its own. This one keeps it from acting as the app.
_REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals allow-popups allow-popups-to-escape-sandbox"
)


def _published_run(context: Context) -> Run | None:
    return Run.baseline(context.stored) if context.stored else None


def files_to_serve(context: Context) -> list[PublishedFile]:
    """The last published ones, the entry point first. A copy of robots.txt could hide the site's own."""
    run, out = _published_run(context), context.site.job.options.out
    summary = run.summary() if run else None
    files = summary.files if summary else ()
    return [file for file in files if file.name != ROBOTS and (out / file.name).is_file()]


def download(context: Context) -> Response:
    options, name = context.site.job.options, context.path["name"]
    names = [file.name for file in files_to_serve(context)]
    if name in names:
        return FileResponse(options.out / name, filename=name)
    if name != "sitemap.zip" or not names:
        raise HTTPException(404, "The sitemap has no such file now.")
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for each in names:
            archive.write(options.out / each, each)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(packed.getvalue(), headers=headers, media_type="application/zip")


def report(context: Context) -> Response:
    job, kind = context.site.job, context.path["kind"]
    path = {"html": job.options.report, "xlsx": job.options.export}.get(kind)
    if path is None or not path.is_file():
        raise HTTPException(404, "There is no such report yet. Run the site to get one.")
    if kind == "html" and "download" not in context.query:
        return FileResponse(path, media_type="text/html", headers={"Content-Security-Policy": _REPORT_POLICY})
    return FileResponse(path, filename=f"{urls.host(job.scope.root)}-{job.purpose}.{kind}")


def publish(context: Context) -> Response:
    job, stored = context.site.job, str(context.site.written.get("upload", ""))
    form, trial = context.posted or _shown(stored), None
    if form["action"] == "forget":
        return go_to(context.file.change(context.site, {"upload": None}), "publish?saved")
    destination = _destination(form, stored) if context.posted else None
    if destination:
        with form.checking():
            if form["action"] == "save":
                context.file.change(context.site, {"upload": destination})
                context.scheduler.runners()[context.site.id].ask()
                return go_to(context.site)
            trial = try_upload(job.options.but(upload=destination), job.scope)
    files, run = files_to_serve(context), _published_run(context)
    location = run.location() if run and files else None
    is_named = location and names_sitemap(location.robots, files[0].url)
    has_password = bool(urlsplit(stored).password)
    return context.page(
        "publish.html", form=form, trial=trial, files=files, has_password=has_password, is_named=is_named
    )


def _shown(destination: str) -> Form:
    parts = urlsplit(destination)
    server, user = parts.netloc.rpartition("@")[2], unquote(parts.username or "")
    folder = unquote(parts.path).removeprefix("/~/")
    if parts.query:
        server += f"?{parts.query}"
    return Form({"scheme": parts.scheme or "ftps", "server": server, "user": user, "folder": folder})


def _destination(form: Form, stored: str) -> str | None:
    scheme, server, user, folder = (form[key].strip() for key in ("scheme", "server", "user", "folder"))
    server = server.removeprefix(f"{scheme}://").rstrip("/")
    host, mark, query = server.partition("?")
    if not host or set(server) & set("/@# "):
        form.errors["server"] = "This should be just the name, such as ftp.example.com, and any :port."
    login = ""
    if scheme not in _BUCKETS:
        password, before = quote(form["password"], safe=""), _shown(stored)
        if not password and (scheme, server, user) == (before["scheme"], before["server"], before["user"]):
            password = urlsplit(stored).password or ""
        # With none, FTP would be given the default one of the netrc file. SFTP may have a key.
        if not password and scheme != "sftp":
            form.errors["password"] = "Type the password. A saved one is not sent to another server or user."
        if not user:
            form.errors["user"] = "Type the user name that your host gave you."
        login = f"{quote(user, safe='')}:{password}".removesuffix(":") + "@"
        if not folder.startswith("/"):
            folder = f"~/{folder}"
    destination = f"{scheme}://{login}{host}/{quote(folder.lstrip('/'))}{mark}{query}"
    if not form.errors:
        with form.checking("server"):
            read_option("upload", destination)
        with form.checking("scheme"):
            check_upload(f"{scheme}://")
    return None if form.errors else destination
