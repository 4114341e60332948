"""Questions, answered as a stream of server-sent events, and the threads that keep them."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, FastAPI, HTTPException, Query, Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import StreamingResponse

from ....agents.chat.events import Answer
from ....agents.chat.graph import MAX_QUESTION_CHARS
from ....agents.chat.threads import MAX_THREAD_CHARS, Answering, Threads, Turn
from ....agents.citations import Citation
from ....agents.model import StoppedError
from ....agents.pins import pin, place_of
from ....kb import CodekenError, KnowledgeBase, Snapshot
from ....kb.errors import add_notice
from ....kb.records import Span
from ..citations import Place, place_now
from ..markup import Cited, render_answer
from ..parameters import MAX_NAME_CHARS, Base, Masked, Model

_THREADS_LISTED = 100

router = APIRouter(tags=["chat"])


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str = Field(min_length=1, max_length=MAX_QUESTION_CHARS)
    file: str | None = Field(default=None, max_length=MAX_NAME_CHARS, description="A file or folder to keep to")
    thread: str | None = Field(default=None, max_length=MAX_THREAD_CHARS, description="By default, a new thread")


@router.post("/chat", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
def chat(request: Request, kb: Base, _: Masked, model: Model, asked: Question) -> StreamingResponse:
    """Events: `thread`; any of `evidence`, `tool`, `token`, `discard` and `usage`; then `answer` or `error`.

    The answer is finished and kept even if its reader leaves.
    """
    kept = Threads(kb)
    thread = asked.thread or (secrets.token_hex(6) if kept.is_writable else None)
    if thread is None:
        add_notice("The knowledge base is read-only, so this conversation is not kept.")
    answering = kept.start(model, asked.question, asked.file, thread)
    request.app.state.answering.add(answering)
    frames = _in_own_thread(_frames(answering, thread, asked, kb.masked()))
    return StreamingResponse(frames, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


@router.get("/threads")
def threads(kb: Base) -> dict[str, list[dict[str, object]]]:
    """The latest 100 threads, each with its first question as its title."""
    kept = Threads(kb)
    pending, latest = kept.pending(), islice(kept.titles().items(), _THREADS_LISTED)
    return {"threads": [{"name": name, "title": title[:200], "pending": name in pending} for name, title in latest]}


@router.get("/threads/{name:path}")
def thread(kb: Base, snapshot: Masked, name: str) -> dict[str, list[dict[str, object]]]:
    """A thread's questions, each with its `status` and its answer, if it has one."""
    turns = Threads(kb).turns(name, unanswered=True)
    if not turns:
        raise HTTPException(404, "there is no such thread; start a new one")
    return {"turns": [_shown(turn, snapshot) for turn in turns]}


@router.post("/threads/{name:path}/stop", status_code=204)
def stop(kb: Base, name: str, turn: Annotated[int | None, Query(ge=0, lt=2**63)] = None) -> None:
    """Stop one pending turn of a thread, or all of them."""
    Threads(kb).stop(name, turn)


@router.delete("/threads/{name:path}", status_code=204)
def forget(kb: Base, name: str) -> None:
    """Delete a thread, and stop its pending turns."""
    Threads(kb).delete(name)


def stop_answers(app: FastAPI) -> None:
    """Ends their streams, so that a server can shut down."""
    for answering in list(app.state.answering):
        answering.stop()


def _frames(answering: Answering, thread: str | None, asked: Question, kb: KnowledgeBase) -> Generator[str]:
    yield _frame("thread", {"thread": thread, "turn": answering.turn})
    try:
        for event in answering:
            data = asdict(event)
            if isinstance(event, Answer):
                turn = Turn.of(asked.question, event.answer, answering.record)
                data |= _shown(replace(turn, id=answering.turn, file=asked.file), kb.snapshot()) | {
                    "problem": event.problem
                }
            yield _frame(event.kind, data)
    except CodekenError as error:
        yield _frame(
            "error", {"error": str(error), "status": "stopped" if isinstance(error, StoppedError) else "failed"}
        )


def _frame(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


def _shown(turn: Turn, snapshot: Snapshot) -> dict[str, object]:
    """Its citations are checked again, since the code may have changed or be another snapshot's."""

    def place(span: Span) -> Place:
        pinned = turn.record.pins.get(place_of(span), "")
        file = snapshot.files.get(span.path)
        if not pinned and file and file.sha256 == turn.record.versions.get(span.path):  # from the first release
            pinned = pin(snapshot, span)
        return place_now(snapshot, span, pinned)

    def checked_again(citation: Citation) -> Cited:
        span = Span(citation.path, citation.start_line, citation.end_line)
        if not citation.verified:
            return citation, Place(span)
        now = place(span)
        return Citation(span.path, now.span.start_line, now.span.end_line, not now.problem, now.problem), now

    def passages(spans: Iterable[Span]) -> list[dict[str, object]]:
        return [{**asdict(now.span), "pin": now.pin} for now in map(place, spans)]

    cited = {str(citation): checked_again(citation) for citation in turn.citations}
    drawn = [each.text for each in turn.evidence if each.tool == "diagram"]
    return {
        **{name: value for name, value in asdict(turn).items() if name != "record"},
        **asdict(render_answer(turn.answer, cited, snapshot.files, drawn)),
        "problem": turn.record.problem,
        "notices": turn.record.notices,
        "citations": [asdict(citation) for citation, _ in cited.values()],
        "supported": any(citation.verified for citation, _ in cited.values()),
        "evidence": [{"tool": e.tool, "tokens": e.tokens, "sources": passages(e.sources)} for e in turn.evidence],
    }


async def _in_own_thread(frames: Generator[str]) -> AsyncIterator[str]:
    """A slow model then holds none of the threads that searches share."""
    worker = ThreadPoolExecutor(1, "chat")
    try:
        while frame := await asyncio.wrap_future(worker.submit(next, frames, "")):
            yield frame
    finally:
        worker.shutdown(wait=False)
