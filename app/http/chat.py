"""Questions, answered as a stream of server-sent events, and the threads that keep them."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Collection, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import StreamingResponse

from ...agents.chat.events import Answer, Event, Evidence
from ...agents.chat.graph import MAX_QUESTION_CHARS
from ...agents.chat.threads import MAX_THREAD_CHARS, Threads, Turn
from ...kb import CodekenError
from .markup import render_answer
from .parameters import MAX_NAME_CHARS, Base, Model, View

_THREADS_LISTED = 100

router = APIRouter(tags=["chat"])


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str = Field(min_length=1, max_length=MAX_QUESTION_CHARS)
    file: str | None = Field(default=None, max_length=MAX_NAME_CHARS, description="A file or folder to keep to")
    thread: str | None = Field(default=None, max_length=MAX_THREAD_CHARS, description="By default, a new thread")


@router.post("/chat", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
async def chat(kb: Base, snapshot: View, model: Model, asked: Question) -> StreamingResponse:
    """Events: `thread`; any of `evidence`, `tool`, `token`, `discard` and `usage`; then `answer` or `error`."""
    thread = asked.thread or secrets.token_hex(6)
    events = Threads(kb).ask(model, asked.question, asked.file, thread)
    frames = _in_own_thread(_frames(events, thread, snapshot.files))
    first = await anext(frames)  # a bad question fails here, while the status can still say so

    async def body() -> AsyncIterator[str]:
        yield first
        async for frame in frames:
            yield frame

    return StreamingResponse(body(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


@router.get("/threads")
def threads(kb: Base) -> dict[str, list[dict[str, str]]]:
    """The latest 100 threads, each with its first question as its title."""
    kept = Threads(kb)
    opened = ((name, kept.turns(name)) for name in kept.names()[:_THREADS_LISTED])
    return {"threads": [{"name": name, "title": turns[0].question[:200]} for name, turns in opened if turns]}


@router.get("/threads/{name:path}")
def thread(kb: Base, snapshot: View, name: str) -> dict[str, list[dict[str, object]]]:
    """A thread's questions and answers."""
    turns = Threads(kb).turns(name)
    if not turns:
        raise HTTPException(404, "there is no such thread; start a new one")
    return {"turns": [_shown(turn, turn.evidence, snapshot.files) for turn in turns]}


@router.delete("/threads/{name:path}", status_code=204)
def forget(kb: Base, name: str) -> None:
    """Delete a thread."""
    Threads(kb).delete(name)


def _frames(events: Iterable[Event], thread: str, files: Collection[str]) -> Generator[str]:
    evidence: list[Evidence] = []
    started = False
    try:
        for event in events:
            if not started:
                started = True
                yield _frame("thread", {"thread": thread})
            if isinstance(event, Evidence):
                evidence.append(event)
            yield _frame(event.kind, _shown(event, evidence, files) if isinstance(event, Answer) else asdict(event))
    except CodekenError as error:
        if not started:
            raise
        yield _frame("error", {"error": str(error)})


def _frame(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


def _shown(answer: Answer | Turn, evidence: Sequence[Evidence], files: Collection[str]) -> dict[str, object]:
    drawn = [each.text for each in evidence if each.tool == "diagram"]
    found = [{"tool": e.tool, "tokens": e.tokens, "sources": [asdict(span) for span in e.sources]} for e in evidence]
    markup = render_answer(answer.answer, answer.citations, files, drawn)
    return {**asdict(answer), **asdict(markup), "evidence": found}


async def _in_own_thread(frames: Generator[str]) -> AsyncIterator[str]:
    """A slow model then holds none of the threads that searches share, and a reader who leaves stops the work."""
    worker = ThreadPoolExecutor(1, "chat")
    try:
        while frame := await asyncio.wrap_future(worker.submit(next, frames, "")):
            yield frame
    finally:
        worker.submit(frames.close)
        worker.shutdown(wait=False)
