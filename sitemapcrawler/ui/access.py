"""Who gets in. Every request passes this gate before anything else looks at it."""

import secrets
from collections import deque
from dataclasses import dataclass, field
from ipaddress import ip_address
from time import monotonic
from urllib.parse import parse_qs, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sitemapcrawler.errors import UsageError
from sitemapcrawler.ui.context import Form, render

PASSWORD_VARIABLE = "SITEMAPCRAWLER_UI_PASSWORD"
MIN_PASSWORD_LENGTH = 12
MAX_GUESSES = 5
"""In a minute, from all clients together. Behind a proxy they all have one address."""
_GUESS_SECONDS = 60
_MAX_SIGN_IN_BYTES = 4_096

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, browsers would send our own forms with an Origin of null.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    host: str
    origin: str | None
    """The address at which browsers reach the app through a proxy."""
    password: str | None = field(repr=False)
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)

    def __post_init__(self) -> None:
        is_shared = self.origin or not _is_loopback(self.host)
        if (is_shared or self.password) and len(self.password or "") < MIN_PASSWORD_LENGTH:
            raise UsageError(
                f"With --host or --origin, others can reach the app, so it needs a password. Set "
                f"{PASSWORD_VARIABLE} to one of at least {MIN_PASSWORD_LENGTH} characters."
            )

    def knows(self, host_header: str) -> bool:
        """A name that is not ours may be another site's, which has pointed it at this machine."""
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
        except ValueError:
            return False
        if _is_loopback(self.host) and _is_loopback(name):
            return True
        if not _is_loopback(self.host) and (_is_ip_address(name) or name == "localhost"):
            return True
        return name in (self.host.lower(), urlsplit(self.origin or "").hostname)


def _is_ip_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_ip_address(host) and ip_address(host).is_loopback)


def _is_same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode(errors="replace"))


class Gate:
    def __init__(self, app: ASGIApp, access: Access, port: int) -> None:
        self._app, self._access = app, access
        # Browsers share cookies between ports, so two apps would otherwise sign each other out.
        self._cookie = f"sitemapcrawler-{port}"
        self._wrong_guesses: deque[float] = deque(maxlen=MAX_GUESSES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        responder = await self._own_response(Request(scope, receive)) or self._app
        await responder(scope, receive, send_with_headers)

    async def _own_response(self, request: Request) -> Response | None:
        """None lets the request through."""
        access, host, path = self._access, request.headers.get("host", ""), request.scope["path"]
        if not access.knows(host):
            return PlainTextResponse("The app does not answer to this name. Start it with --origin.", 421)
        is_reading = request.method in ("GET", "HEAD")
        if not is_reading and request.headers.get("origin", "") not in (f"http://{host}", access.origin):
            return PlainTextResponse("Nothing was changed, since this came from another site.", 403)
        if is_reading and path.startswith("/static/"):
            return None
        if not access.password and _is_same(request.query_params.get("token"), access.token):
            return self._admitted()
        if access.password and not is_reading and path == "/sign-in":
            return await self._sign_in(request, access.password)
        if _is_same(request.cookies.get(self._cookie), access.token):
            return None
        return self._door(401)

    async def _sign_in(self, request: Request, password: str) -> Response:
        length = request.headers.get("content-length")
        if length is None or int(length) > _MAX_SIGN_IN_BYTES:
            return self._door(413, "That is too long for a password.")
        typed = parse_qs((await request.body()).decode(errors="replace")).get("password", [""])[0]
        # Nothing is awaited from here on, so guesses that come all at once are counted one by one.
        guesses = self._wrong_guesses
        if len(guesses) == MAX_GUESSES and monotonic() - guesses[0] < _GUESS_SECONDS:
            return self._door(429, "There were too many wrong passwords. Wait a minute, and try again.")
        if _is_same(typed, password):
            return self._admitted()
        guesses.append(monotonic())
        return self._door(401, "That is not the password.")

    def _door(self, status: int, error: str = "") -> Response:
        """The page for a visitor who is not in."""
        form = Form(errors={"password": error} if error else {})
        return render("door.html", status, form=form, has_password=bool(self._access.password))

    def _admitted(self) -> Response:
        response = RedirectResponse("/", 303)
        has_tls = (self._access.origin or "").startswith("https:")
        response.set_cookie(self._cookie, self._access.token, httponly=True, secure=has_tls, samesite="lax")
        return response
