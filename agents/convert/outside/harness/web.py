"""Sends requests to CGI programs or to a loopback server, as one visitor with a cookie jar."""

import mimetypes
import os
import re
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from html.parser import HTMLParser
from http.client import HTTPConnection, HTTPException, HTTPMessage, parse_headers
from http.cookiejar import CookieJar, DefaultCookiePolicy
from io import BytesIO
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote_plus, unquote

from .cases import CannotRun, Request, Side, as_bytes, as_text
from .shell import OUTPUT_BYTES, Shell

HOST = "localhost"
"""What both sides are told that they are called, so that the addresses in their pages agree."""
LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Response:
    status: int
    headers: HTTPMessage
    body: bytes = b""
    log: str = ""

    def info(self) -> HTTPMessage:
        """As http.cookiejar asks for the headers."""
        return self.headers


Application = Callable[[Request], Response]


@contextmanager
def application(side: Side, shell: Shell) -> Generator[Application]:
    if side.serve:
        with _server(side, shell) as send:
            yield send
    else:
        yield lambda request: _static(side, shell.folder, request) or _cgi(side, shell, request)


class Visitor:
    """Keeps cookies, and the latest values of the form fields that the server makes up, such as CSRF tokens."""

    def __init__(self, send: Application, carry: Sequence[str]) -> None:
        self._send = send
        self._cookies = CookieJar(DefaultCookiePolicy(secure_protocols=("http",)))
        self._fields = _Fields(carry)

    def visit(self, request: Request) -> Response:
        address = urllib.request.Request(f"http://{HOST}{request.path}")
        self._cookies.add_cookie_header(address)
        headers = {**dict(address.header_items()), **request.headers}
        response = self._send(Request(request.method, self._filled(request.path), self._filled(request.body), headers))
        self._cookies.extract_cookies(cast(Any, response), address)
        if self._fields.names and response.headers.get_content_type() == "text/html":
            self._fields.reset()
            self._fields.feed(as_text(response.body))
        return response

    @property
    def tokens(self) -> set[str]:
        return self._fields.seen

    def _filled(self, text: str) -> str:
        for name, value in self._fields.latest.items():
            in_form = rf"((?:^|[?&;]){re.escape(quote_plus(name))}=)[^&;]*"
            in_upload = rf'(; name="{re.escape(name)}"\r\n\r\n)[^\r]*'
            text = re.sub(in_form, rf"\g<1>{quote_plus(value)}", text)
            text = re.sub(in_upload, lambda found, value=value: found[1] + value, text)
        return text


class _Fields(HTMLParser):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.names, self.latest, self.seen = names, dict[str, str](), set[str]()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        name, value = dict(attrs).get("name"), dict(attrs).get("value")
        if tag == "input" and name and name in self.names and value:
            self.latest[name] = value
            self.seen.add(value)


def _static(side: Side, folder: Path, request: Request) -> Response | None:
    path = unquote(request.path.partition("?")[0])
    root = (folder / side.static).resolve()
    if not side.static or request.method != "GET" or not os.path.isfile(file := root / path.lstrip("/")):
        return None
    if not file.resolve().is_relative_to(root) or file.suffix in (".cgi", ".pl", ".php", ".py"):
        return None
    headers = HTTPMessage()
    headers["Content-Type"] = mimetypes.guess_type(file)[0] or "application/octet-stream"
    return Response(200, headers, file.read_bytes())


def _cgi(side: Side, shell: Shell, request: Request) -> Response:
    """By RFC 3875. A program that fails to answer gives a 500, as it would under a web server."""
    raw_path, _, query = request.path.partition("?")
    path, body = unquote(raw_path, errors="surrogateescape").replace("\0", ""), as_bytes(request.body)
    script, command = _script(side, shell.folder, path)
    if not command:
        return Response(500, HTTPMessage(), log=f"no command in `cgi` serves {path}")
    variables = {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in request.headers.items()}
    variables.pop("HTTP_PROXY", None)
    variables |= {
        "GATEWAY_INTERFACE": "CGI/1.1",
        "SERVER_PROTOCOL": "HTTP/1.1",
        "SERVER_SOFTWARE": "codeken",
        "SERVER_NAME": HOST,
        "SERVER_PORT": "80",
        "HTTP_HOST": HOST,
        "REMOTE_ADDR": LOOPBACK,
        "REQUEST_METHOD": request.method,
        "REQUEST_URI": request.path,
        "QUERY_STRING": query,
        "SCRIPT_NAME": script,
        "SCRIPT_FILENAME": str(shell.folder / script.lstrip("/")),
        "PATH_INFO": path.removeprefix(script),
        "DOCUMENT_ROOT": str(shell.folder),
        "CONTENT_TYPE": variables.pop("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(len(body) or ""),
        "REDIRECT_STATUS": "200",  # php-cgi refuses to run without it
    }
    try:
        finished = shell.run(command, body, variables)
        stream = BytesIO(finished.stdout)
        headers = parse_headers(stream)
    except (CannotRun, HTTPException) as error:
        return Response(500, HTTPMessage(), log=str(error))
    log = shell.log(finished.stderr)
    status = re.match(r"\d{3}", headers.get("Status") or ("302" if "Location" in headers else "200"))
    if finished.returncode or not status or not any(name in headers for name in ("Content-Type", "Location", "Status")):
        return Response(500, HTTPMessage(), log=log or f"exit status {finished.returncode}, or no valid headers")
    return Response(int(status[0]), headers, b"" if request.method == "HEAD" else stream.read(), log)


def _script(side: Side, folder: Path, path: str) -> tuple[str, str]:
    """The start of the path that names the script, and the command for it."""
    steps = path.split("/")
    starts = ["/".join(steps[:end]) for end in range(len(steps), 0, -1)]
    if isinstance(side.cgi, str):
        files = (start for start in starts if ".." not in steps and os.path.isfile(folder / start.lstrip("/")))
        return next(files, ""), side.cgi
    commands = {name.rstrip("/"): command for name, command in side.cgi.items()}
    return next(((start, commands[start]) for start in starts if start in commands), ("", ""))


@contextmanager
def _server(side: Side, shell: Shell) -> Generator[Application]:
    try:
        # Binding first also keeps requests from some other server that holds the port.
        with socket.create_server((LOOPBACK, side.listens_on)) as probe:
            port: int = probe.getsockname()[1]
    except OSError as error:
        raise CannotRun(f"port {side.listens_on} is not free: {error.strerror}") from None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as logs:
        log = Path(logs, "log")
        with (
            log.open("ab") as writing,
            log.open("rb") as reading,
            shell.started(side.serve, subprocess.DEVNULL, writing, writing, {"PORT": str(port)}) as process,
        ):
            if problem := _wait_for(port, process, shell.seconds):
                raise CannotRun(f"{problem}: {shell.log(reading.read(OUTPUT_BYTES))}".removesuffix(": "))

            def send(request: Request) -> Response:
                reading.seek(0, os.SEEK_END)
                response = _exchange(port, request, shell.seconds)
                return replace(response, log=shell.log(reading.read(OUTPUT_BYTES)) or response.log)

            yield send


def _wait_for(port: int, process: subprocess.Popen[bytes], seconds: float) -> str:
    deadline = time.monotonic() + seconds
    while process.poll() is None:
        with suppress(OSError), socket.create_connection((LOOPBACK, port), 1):
            return ""
        if time.monotonic() > deadline:
            return f"the server did not listen on its port within {seconds:g} s"
        time.sleep(0.03)
    return f"the server ended at once, with exit status {process.returncode}"


def _exchange(port: int, request: Request, seconds: float) -> Response:
    headers = {**request.headers, "Host": HOST}
    try:
        with closing(HTTPConnection(LOOPBACK, port, timeout=seconds)) as connection:
            connection.request(request.method, request.path, as_bytes(request.body) or None, headers)
            answer = connection.getresponse()
            body = answer.read(OUTPUT_BYTES + 1)
    except (OSError, HTTPException) as error:
        return Response(500, HTTPMessage(), log=f"no answer: {error}")
    if len(body) > OUTPUT_BYTES:
        return Response(500, HTTPMessage(), log=f"the answer has more than {OUTPUT_BYTES // 2**20} MB")
    return Response(answer.status, answer.headers, body)
