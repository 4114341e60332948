"""A Chroma server that several projects and people share."""

import hashlib
import json
import os
import re
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from ...errors import InputError, StoreError
from .client import Chroma, RequestLimit, TooLargeError, chromadb, client_settings, project_of

RETRY_DELAYS = (0.25, 0.75, 2.0)
CALL_SECONDS = 60.0
CONNECT_SECONDS = 10.0
REQUEST_BYTES = 900_000
"""Proxies commonly stop at 1 MB."""
_TOO_LARGE = 413
_REFUSED = (401, 403)
_PROJECT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")


def default_project(root: Path) -> str:
    """The folder's name, and a suffix that keeps two people's `src` apart."""
    import socket

    name = re.sub(r"[^A-Za-z0-9]+", "-", root.name).strip("-")[:60] or "project"
    return f"{name}-{hashlib.sha256(os.fsencode(f'{socket.gethostname()}:{root}')).hexdigest()[:6]}"


class ChromaServer:
    looks_damaged = False

    def __init__(self, url: str, project: str | None) -> None:
        _check_url(url)
        if project is not None and not _PROJECT_NAME.fullmatch(project):
            raise InputError(f"{project!r} can't name a project; use up to 100 letters, digits, '-' and '_'")
        self.url = url.rstrip("/")
        self.project = project
        self._client: Any = None
        self._limit = RequestLimit(REQUEST_BYTES)
        self._mutex = threading.Lock()

    # The server guards its own files and others depend on them, so they are never probed or erased.

    def reading(self) -> AbstractContextManager[Chroma]:
        return nullcontext(Chroma(self._connect(), self.project, self._attempt, self._limit))

    def salvaging(self) -> AbstractContextManager[Chroma]:
        return self.reading()

    def writing(self, *, afresh: bool = False) -> AbstractContextManager[Chroma]:
        return self.reading()

    def projects(self) -> list[str]:
        collections = self._attempt(self._connect().list_collections)
        return sorted(filter(None, (project_of(collection.name) for collection in collections)))

    def find_project(self) -> str:
        """The project meant by the name given: in full, by its folder's name, or by being the only one."""
        names = self.projects()
        if self.project in names:
            return self.project
        matches = [name for name in names if self.project in (None, name.rpartition("-")[0])]
        if len(matches) == 1:
            return matches[0]
        if not names:
            raise InputError(f"{self.url} holds no project; add one with `codeken index PATH --chroma-url URL`")
        raise InputError(f"choose one of the projects on {self.url} with --project: {', '.join(matches or names)}")

    def _connect(self) -> Any:
        with self._mutex:
            if self._client is None:
                headers, connect = _headers(), chromadb().HttpClient
                self._client = self._attempt(
                    lambda: connect(self.url, headers=headers, settings=client_settings()), CONNECT_SECONDS
                )
                weakref.finalize(self, self._client.close)
            return self._client

    def _attempt(self, call: Callable[[], Any], seconds: float = CALL_SECONDS) -> Any:
        from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed

        tries = len(RETRY_DELAYS) + 1
        retrying = Retrying(
            retry=retry_if_exception(_may_pass),
            wait=wait_chain(*map(wait_fixed, RETRY_DELAYS)),
            stop=stop_after_attempt(tries),
            reraise=True,
        )
        server = f"the Chroma server at {self.url}"
        try:
            return retrying(_within, seconds, call)
        except TimeoutError:
            raise StoreError(f"{server} gave no answer in {seconds:.0f} s") from None
        except Exception as error:  # the client raises plain Exception and ValueError for HTTP failures
            status = _http_status(error)
            if status in _REFUSED:
                raise StoreError(
                    f"{server} refused access; set CODEKEN_CHROMA_TOKEN or CODEKEN_CHROMA_HEADERS"
                ) from error
            if status == _TOO_LARGE:
                raise TooLargeError(
                    f"{server} refused even one record as too large (413); raise the request limit of its proxy"
                ) from error
            cause = " ".join(f"{status or ''} {error}".split())[:120] or type(error).__name__
            raise StoreError(f"{server} failed {tries} times ({cause}); check that it is running") from error


def _may_pass(error: BaseException) -> bool:
    is_final = isinstance(error, TimeoutError) or _http_status(error) in (*_REFUSED, _TOO_LARGE)
    return isinstance(error, Exception) and not is_final


def _http_status(error: BaseException | None) -> int | None:
    """The client keeps the response only on an earlier exception of the chain."""
    while error is not None:
        if (response := getattr(error, "response", None)) is not None:
            return response.status_code
        if isinstance(error, chromadb().errors.ChromaError):
            return cast(Any, error).code()
        error = error.__context__
    return None


def _within(seconds: float, call: Callable[[], Any]) -> Any:
    """Chroma's client has no time-out, so a call that hangs is left behind on a daemon thread."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("--chroma-url must be a URL such as http://localhost:8000")
    if "@" in urlsplit(url).netloc:
        raise InputError("--chroma-url is stored, so it can't hold a password; set CODEKEN_CHROMA_HEADERS instead")


def _headers() -> dict[str, str]:
    try:
        given: object = json.loads(os.environ.get("CODEKEN_CHROMA_HEADERS") or "{}")
    except ValueError:
        given = None
    if not isinstance(given, dict):
        raise InputError('CODEKEN_CHROMA_HEADERS must be a JSON object, such as {"X-Team": "billing"}')
    headers = {name: str(value) for name, value in cast(dict[str, object], given).items()}
    if token := os.environ.get("CODEKEN_CHROMA_TOKEN"):
        return {"Authorization": f"Bearer {token}", "X-Chroma-Token": token, **headers}
    return headers
