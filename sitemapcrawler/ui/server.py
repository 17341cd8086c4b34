"""The app's addresses, and serving a view as a page or a stream of them."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from threading import Event, Thread
from time import monotonic

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from sitemapcrawler.errors import SitemapCrawlerError, machine_fault
from sitemapcrawler.fleet.status_page import SiteCards
from sitemapcrawler.reports.html.document import TEMPLATES
from sitemapcrawler.schedule.scheduler import Scheduler
from sitemapcrawler.schedule.site_file import SiteFile
from sitemapcrawler.ui import adding, overview, publishing, questions, rules, settings
from sitemapcrawler.ui.access import Access, Gate
from sitemapcrawler.ui.context import Context, Form, render

View = Callable[[Context], Response]

_STATIC = Path(__file__).with_name("static")
_ASSETS = {
    "app.css": ("text/css", [TEMPLATES / "styles/base.css", TEMPLATES / "styles/sites.css"]),
    "app.js": ("text/javascript", [TEMPLATES / "scripts/sites.js"]),
    "icon.svg": ("image/svg+xml", []),
}
_ROUTES: tuple[tuple[str, str, View], ...] = (
    ("GET POST", "/", adding.home),
    ("GET POST", "/audit", adding.audit),
    ("GET", "/ask", questions.ask),
    ("GET", "/sites/{site}/", overview.overview),
    ("POST", "/sites/{site}/run", overview.act),
    ("GET", "/sites/{site}/losses", overview.losses),
    ("GET", "/sites/{site}/urls", questions.url_list),
    ("GET", "/sites/{site}/url", questions.about_url),
    ("GET", "/sites/{site}/history", questions.history),
    ("GET", "/sites/{site}/changes", questions.changes),
    ("GET POST", "/sites/{site}/rules", rules.rules),
    ("GET POST", "/sites/{site}/publish", publishing.publish),
    ("GET", "/sites/{site}/files/{name:path}", publishing.download),
    ("GET", "/sites/{site}/report.{kind}", publishing.report),
    ("GET POST", "/sites/{site}/settings", settings.settings),
    ("POST", "/sites/{site}/remove", settings.remove),
)
_ROOM_FOR_FIELDS = 64 * 1024
_REFRESH_SECONDS = 0.7
_MAX_BUSY_SHARE = 0.15
"""Of a core, for each open page. A long list of sites is refreshed less often."""
_CLOSING_SECONDS = 2


class App:
    def __init__(self, file: SiteFile, scheduler: Scheduler, stop: Event) -> None:
        self._file, self._scheduler, self._stop = file, scheduler, stop
        self._cards = SiteCards()

    def behind_gate(self, access: Access, port: int) -> ASGIApp:
        routes = [
            Route(path, partial(self._serve, view), methods=verbs.split()) for verbs, path, view in _ROUTES
        ]
        failures = HTTPException, SitemapCrawlerError, OSError, 500
        app = Starlette(
            routes=[*routes, Route("/static/{name}", _asset)],
            exception_handlers=dict.fromkeys(failures, self._failed),
            max_body_size=adding.MAX_UPLOAD_BYTES + _ROOM_FOR_FIELDS,
        )
        return Gate(app, access, port)

    async def _serve(self, view: View, request: Request) -> Response:
        if request.method == "POST":
            async with request.form(max_files=1) as data:
                return await run_in_threadpool(self._respond, view, request, _form_of(data))
        if request.headers.get("accept") == "text/event-stream":
            return StreamingResponse(self._events(view, request), media_type="text/event-stream")
        return await run_in_threadpool(self._respond, view, request)

    def _respond(self, view: View, request: Request, posted: Form | None = None) -> Response:
        self._scheduler.runners()  # So that even a page with no site tells of a fault in an edited file.
        path, query = request.path_params, dict(request.query_params)
        with ExitStack() as resources:
            return view(Context(self._file, self._scheduler, self._cards, path, query, posted, resources))

    def _failed(self, request: Request, error: Exception) -> Response:
        status, message = 409, str(error)
        if isinstance(error, HTTPException):
            status, message = error.status_code, error.detail
        elif isinstance(error, OSError):
            message = machine_fault(error)
        elif not isinstance(error, SitemapCrawlerError):
            status, message = 500, "This is a fault of the app. The window that started it has the details."
        return render(
            "failure.html", status, message=message, is_missing=status == 404, file=self._file, query={}
        )

    async def _events(self, view: View, request: Request) -> AsyncIterator[bytes]:
        """The page anew, whenever it differs. Whoever started a run, the state shows it."""
        sent = None
        while not self._stop.is_set():
            began = monotonic()
            try:
                response = await run_in_threadpool(self._respond, view, request)
            except (HTTPException, SitemapCrawlerError):
                yield b"event: gone\ndata:\n\n"
                return
            page = bytes(getattr(response, "body", b""))
            if page != sent:
                yield b"".join(b"data: %s\n" % line for line in page.splitlines()) + b"\n"
                sent = page
            await asyncio.sleep(max(_REFRESH_SECONDS, (monotonic() - began) / _MAX_BUSY_SHARE))


def _form_of(data: FormData) -> Form:
    """A name that comes several times, as that of checkboxes does, has a value on each line."""
    values = {name: "\n".join(each for each in data.getlist(name) if isinstance(each, str)) for name in data}
    file = data.get("file")
    return Form(values, upload=file if isinstance(file, UploadFile) and file.filename else None)


def _asset(request: Request) -> Response:
    """What the reports have of its kind, and then the app's own."""
    name = request.path_params["name"]
    if name not in _ASSETS:
        return Response(status_code=404)
    media_type, shared = _ASSETS[name]
    content = b"\n".join(path.read_bytes() for path in (*shared, _STATIC / name))
    return Response(content, media_type=media_type)


@contextmanager
def serving(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """In a thread, so that the signals stay with the scheduler. A log of requests would hold the token."""
    # asyncio sets this only on sockets that it made. Without it, each response waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        app,
        loop="asyncio",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_CLOSING_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(2 * _CLOSING_SECONDS)
