"""Decides who may ask, and how much, before a request reaches any route."""

import ipaddress
import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...kb import InputError
from .errors import failure

MAX_BODY_BYTES = 256_000
MAX_ADDRESS_BYTES = 16_000

_HOST = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9.-]+))(?::\d{1,5})?")
_HEADERS = {
    # Mermaid styles its pictures inline. No source but our own is allowed, so a style can fetch nothing.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def token_for(host: str, given: str | None) -> str | None:
    """The token with which to listen on `host`. Beyond loopback there always is one."""
    if given and not re.fullmatch(r"[A-Za-z0-9._~-]+", given):
        raise InputError("a token may hold only letters, digits and . _ ~ -")
    return given or (None if is_loopback(host) else secrets.token_urlsafe(24))


class Guard:
    """Without a token, only a loopback name may be the Host: that is what stops a site that rebinds its DNS."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope, receive)
        if early := self._check_caller(request) or _check_size(request) or self._check_token(request):
            return await early(scope, receive, send_with_headers)
        body = await _read_body(receive)
        if body is None:
            return await _too_large()(scope, receive, send_with_headers)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send_with_headers)

    def _check_caller(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        parts = _HOST.fullmatch(host)
        if not (self._token or (parts and is_loopback(parts["v6"] or parts["name"]))):
            return failure(403, "this server answers only to a loopback name; use localhost, or start it with a token")
        origin = request.headers.get("origin")
        foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
        # A browser sends no Origin for an <img> or a link, but it does say where the request began.
        embedded = request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.scope["path"] != "/"
        return failure(403, "requests from other sites are refused") if foreign or embedded else None

    def _check_token(self, request: Request) -> Response | None:
        if not self._token:
            return None
        # Cookies ignore ports, so two servers on one machine need two names.
        cookie = "codeken-" + re.sub(r"\W", "-", request.headers.get("host", ""), flags=re.ASCII)
        if request.scope["path"] == "/" and self._is_token(request.query_params.get("token", "")):
            rest = request.url.remove_query_params("token").query
            welcome = RedirectResponse(f"/?{rest}" if rest else "/", 303)
            welcome.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return welcome
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if (scheme.lower() == "bearer" and self._is_token(bearer)) or self._is_token(request.cookies.get(cookie, "")):
            return None
        remedy = "open the address that `codeken serve` printed, or send `Authorization: Bearer TOKEN`"
        if "text/html" in request.headers.get("accept", ""):
            return PlainTextResponse(f"This server needs its token: {remedy}.", 401, {"WWW-Authenticate": "Bearer"})
        return failure(401, f"this server needs its token; {remedy}", {"WWW-Authenticate": "Bearer"})

    def _is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), (self._token or "").encode())


def _check_size(request: Request) -> Response | None:
    if len(request.scope["path"]) + len(request.scope["query_string"]) > MAX_ADDRESS_BYTES:
        return failure(414, f"the address is longer than {MAX_ADDRESS_BYTES:,} bytes; shorten the query")
    declared = request.headers.get("content-length", "")
    return _too_large() if declared.isdecimal() and int(declared[:20]) > MAX_BODY_BYTES else None


async def _read_body(receive: Receive) -> bytes | None:
    """None as soon as it passes the limit, since a chunked body declares no length."""
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            return None
        if not message.get("more_body"):
            return bytes(body)


def _too_large() -> Response:
    return failure(413, f"the body is larger than {MAX_BODY_BYTES:,} bytes; send less")
