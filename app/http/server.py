"""Puts the API and the web page together behind the guard."""

import asyncio
import logging
import socket
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any
from weakref import WeakSet

import uvicorn
from fastapi import APIRouter, Depends, FastAPI
from starlette.responses import FileResponse, Response

from ...agents.chat.threads import Answering
from ...agents.convert.report.review import REVIEW_STYLES
from ...agents.diagram.picture import MERMAID_CONFIG, mermaid_script
from ...agents.model import Gateway
from ...kb import KnowledgeBase
from .errors import EXPECTED, Failure, explain, failure
from .guard import Guard
from .notices import Notices
from .routes import application, browse, chat, project, reports, retrieval, source, uses

_WEB = Path(__file__).parent.parent / "web"
# Named here because the system's own table, on Windows, may call a script plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(
    kb: KnowledgeBase,
    model: Gateway | None = None,
    *,
    token: str | None = None,
    catch_up: Callable[[], object] = lambda: None,
) -> FastAPI:
    """`catch_up` runs before each call of the API. Without a `token`, only loopback names are answered."""
    # FastAPI's own pages for the schema load their scripts from the network.
    app = FastAPI(title="codeken", version=version("codeken"), docs_url=None, redoc_url=None)
    app.state.kb, app.state.model = kb, model
    app.state.answering = WeakSet[Answering]()
    for routes in (project, retrieval, browse, source, uses, application, chat, reports):
        app.include_router(
            routes.router,
            prefix="/api",
            dependencies=[Depends(catch_up)],
            responses={"4XX": {"model": Failure}, 503: {"model": Failure}},
        )
    app.include_router(_page())
    for expected in EXPECTED:
        app.add_exception_handler(expected, explain)
    app.add_middleware(Notices)
    app.add_middleware(Guard, token=token)
    return app


class Server(uvicorn.Server):
    """Shuts down quietly, whatever it is in the middle of."""

    def __init__(self, app: FastAPI) -> None:
        quiet: dict[str, Any] = {"log_level": "warning", "lifespan": "off", "timeout_graceful_shutdown": 2}
        super().__init__(uvicorn.Config(app, ws="none", proxy_headers=False, **quiet))
        self._app = app

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        logging.getLogger("uvicorn.error").addFilter(_is_not_a_cancellation)
        await asyncio.to_thread(chat.stop_answers, self._app)
        await super().shutdown(sockets)


def _is_not_a_cancellation(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError | KeyboardInterrupt))


def _page() -> APIRouter:
    router = APIRouter(include_in_schema=False)
    files = {file.relative_to(_WEB).as_posix(): file for file in _WEB.rglob("*") if file.suffix in _MEDIA_TYPES}
    files |= {"mermaid.js": mermaid_script(), "styles/review.css": REVIEW_STYLES}

    def index() -> Response:
        return FileResponse(_WEB / "index.html", media_type="text/html")

    def static(name: str) -> Response:
        if name not in files:
            return failure(404, "the page has no such file")
        return FileResponse(files[name], media_type=_MEDIA_TYPES[files[name].suffix])

    router.get("/")(index)
    router.get("/static/mermaid.json")(lambda: MERMAID_CONFIG)
    router.get("/static/{name:path}")(static)
    return router
