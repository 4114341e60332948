"""Sends Messages requests through Anthropic's Batches API. Each waits for its result as it would for a reply.

A file for each request names the batch that holds it, so a later process that makes the same request collects the
result and pays nothing more.
"""

import json
import logging
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anthropic
import httpx2

from ....kb import CodekenError
from ....kb.records import text_hash
from ....kb.text import counted
from ..waiting import in_background
from .failures import STATUS_OF_ERROR

log = logging.getLogger(__name__)

GATHER_SECONDS = 2.0
"""A batch is sent once no request has come for this long."""
MAX_POLL_SECONDS = 30.0


@dataclass(frozen=True)
class _Waiting:
    body: dict[str, Any]
    response: Future[tuple[int, object]]


class BatchTransport(httpx2.BaseTransport):
    def __init__(self, client: anthropic.Anthropic, folder: Path) -> None:
        self._batches, self._folder = client.messages.batches, folder
        self._waiting: dict[str, _Waiting] = {}
        self._results: dict[str, dict[str, Any]] = {}
        """By batch, once it has ended: the result of each request."""
        self._announced: set[str] = set()
        self._last_request = 0.0
        self._lock = threading.Lock()
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise CodekenError(
                f"--batch keeps its place in {folder}, which cannot be made: {error.strerror}"
            ) from error

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        body = json.loads(request.read())
        key = text_hash(json.dumps(body, sort_keys=True))[:48]
        with self._lock:
            if not self._waiting:
                in_background(self._serve, "codeken-batches")
            waiting = self._waiting.setdefault(key, _Waiting(body, Future()))
            self._last_request = time.monotonic()
        status, content = waiting.response.result()
        return httpx2.Response(status, json=content)

    def _serve(self) -> None:
        """Runs for as long as a request waits."""
        interval, next_poll = GATHER_SECONDS, 0.0
        while True:
            time.sleep(GATHER_SECONDS / 4)
            with self._lock:
                waiting, is_quiet = dict(self._waiting), time.monotonic() - self._last_request >= GATHER_SECONDS
            by_batch: dict[str, list[str]] = {}
            for key in waiting:
                by_batch.setdefault(self._batch_of(key), []).append(key)
            answers: dict[str, tuple[int, object]] = {}
            is_due = time.monotonic() >= next_poll
            for batch, keys in by_batch.items():
                try:
                    if batch and (is_due or batch in self._results):
                        answers |= self._collect(batch, keys)
                    elif not batch and is_quiet:
                        self._submit({key: waiting[key].body for key in keys})
                        interval = next_poll = GATHER_SECONDS / 2
                except anthropic.APIStatusError as error:  # the gateway explains it, or asks again
                    answers |= dict.fromkeys(keys, (error.status_code, error.body))
                except Exception as error:  # no caller may be left waiting
                    answers |= dict.fromkeys(keys, (503, {"error": {"message": f"the batch failed: {error}"}}))
            if is_due:
                interval = min(1.5 * interval, MAX_POLL_SECONDS)
                next_poll = time.monotonic() + interval
            with self._lock:
                for key, answer in answers.items():
                    self._waiting.pop(key).response.set_result(answer)
                if not self._waiting:
                    return

    def _submit(self, bodies: dict[str, Any]) -> None:
        batch = self._batches.create(requests=[{"custom_id": key, "params": body} for key, body in bodies.items()])
        for key in bodies:
            (self._folder / key).write_text(batch.id, "utf-8")
        self._announce(batch.id, len(bodies))

    def _collect(self, batch: str, keys: list[str]) -> dict[str, tuple[int, object]]:
        if batch not in self._results:
            try:
                if self._batches.retrieve(batch).processing_status != "ended":
                    self._announce(batch, len(keys))
                    return {}
                self._results[batch] = {each.custom_id: each.result.to_dict() for each in self._batches.results(batch)}
            except anthropic.NotFoundError:  # results are kept for 29 days
                self._results[batch] = {}
        answers: dict[str, tuple[int, object]] = {}
        for key in keys:
            (self._folder / key).unlink(missing_ok=True)
            result = self._results[batch].pop(key, {})
            if result.get("type") == "succeeded":
                answers[key] = 200, result["message"]
            elif result.get("type") == "errored":
                answers[key] = STATUS_OF_ERROR.get(result["error"]["error"]["type"], 400), result["error"]
            elif result.get("type") == "canceled":
                answers[key] = 403, {"error": {"message": f"batch {batch} was cancelled"}}
            # Otherwise it expired, which costs nothing, and it goes into the next batch.
        return answers

    def _batch_of(self, key: str) -> str:
        with suppress(OSError, ValueError):
            return (self._folder / key).read_text("utf-8")
        return ""

    def _announce(self, batch: str, size: int) -> None:
        if batch not in self._announced:
            self._announced.add(batch)
            log.warning(
                "waiting for batch %s of %s, which may take up to a day; after Ctrl-C, the same command goes on",
                batch,
                counted(size, "request"),
            )
