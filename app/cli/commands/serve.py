"""The servers: `serve` and `mcp`."""

import errno
import socket
from contextlib import suppress
from typing import Annotated

import typer

from ....kb import InputError
from ..model_options import ModelOptions
from ..options import Where

DEFAULT_PORT = 8765

FIRST_INDEX_SECONDS = 60.0
REFRESH_SECONDS = 5.0
"""Enough for the first edit, which has to import Chroma."""


def serve(
    where: Where,
    model: ModelOptions,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65_535, help="0 picks a free port.")] = DEFAULT_PORT,
    token: Annotated[
        str | None,
        typer.Option(envvar="CODEKEN_TOKEN", metavar="TEXT", help="What clients must send. Made up if one is needed."),
    ] = None,
) -> None:
    """Serve the web page and the HTTP API, and keep the index current meanwhile."""
    from ...http.guard import token_for
    from ...http.server import Server, create_app
    from ...watch import Watcher

    token = token_for(host, token)
    kb, unindexed = where.locate(create=True)
    gateway = model.gateway(unindexed or kb.snapshot().root)
    with _listen(host, port) as listener, Watcher(kb, unindexed, refreshes=not where.no_refresh) as watcher:
        app = create_app(
            kb, gateway, token=token, catch_up=lambda: watcher.catch_up(FIRST_INDEX_SECONDS, REFRESH_SECONDS)
        )
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        address = f"http://{name}:{listener.getsockname()[1]}/{f'?token={token}' if token else ''}"
        print(f"Serving {address} (Ctrl+C stops)", flush=True)
        with suppress(KeyboardInterrupt):
            Server(app).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"port {port} is in use; choose another with --port, or --port 0 for any") from error
        raise InputError(f"cannot listen on {host}:{port} ({error}); check --host and --port") from error


def mcp(where: Where) -> None:
    """Serve the tools to an MCP client on stdio."""
    from ...mcp import serve_stdio
    from ...watch import Watcher

    kb, unindexed = where.locate(create=True)
    serve_stdio(kb, Watcher(kb, unindexed, refreshes=where.follows_edits))
