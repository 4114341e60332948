"""A scripted Anthropic Messages API on loopback, so that agents can be run through the real SDK with no model."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, repeat
from typing import TYPE_CHECKING, Any, Self

from ..tools.tokens import count_tokens

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Json = dict[str, Any]

_call_ids = count(1)


@dataclass(frozen=True)
class Say:
    """A reply. A plain string in a script is short for `Say(text)`."""

    text: str = ""
    calls: Sequence[tuple[str, Mapping[str, object]]] = ()
    """Tools to call, each a name and its arguments."""
    stop_reason: str | None = None
    thinking: str = ""
    breaks_with: str | None = None
    """Ends the stream before its last events: `drop` cuts the connection, `end` closes it, else an error type."""


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "scripted failure"
    kind: str = "api_error"
    retry_after: float | None = None


RATE_LIMIT = Fail(429, "rate limited", "rate_limit_error", retry_after=0)
OVERFLOW = Fail(400, "prompt is too long", "invalid_request_error")
BAD_KEY = Fail(401, "invalid x-api-key", "authentication_error")


@dataclass(frozen=True)
class Received:
    """A request as it crossed the wire."""

    body: Json
    headers: Mapping[str, str] = field(default_factory=dict[str, str])

    @property
    def system(self) -> str:
        return _text(self.body.get("system", ""))

    @property
    def turns(self) -> list[tuple[str, str]]:
        return [(message["role"], _text(message["content"])) for message in self.body["messages"]]

    @property
    def user(self) -> str:
        """The last message."""
        return self.turns[-1][1]

    @property
    def tools(self) -> list[Json]:
        return self.body.get("tools", [])

    @property
    def may_call_tools(self) -> bool:
        return bool(self.tools) and self.body.get("tool_choice", {}).get("type") != "none"

    @property
    def text(self) -> str:
        return "\n".join([self.system, *map(json.dumps, self.tools), *(text for _, text in self.turns)])

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)


Step = str | Say | Fail
Responder = Callable[[Received], Step]
Script = Iterable[Step | Responder] | Responder


class MessagesServer:
    """Replies from a list, in order, or from a function of the request, which may be called by many threads.

    with MessagesServer([RATE_LIMIT, "Hello"]) as server:
        Gateway(server.model()).complete("Be brief.", "Hi")
    """

    def __init__(self, script: Script, port: int = 0) -> None:
        self.requests: list[Received] = []
        self._steps: Iterator[Step | Responder] = repeat(script) if callable(script) else iter(script)
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.reply_to = self._reply_to
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._http.shutdown()
        self._http.server_close()

    def model(self, name: str = "scripted", timeout: float = 60.0) -> "BaseChatModel":
        from ..agents.model.connect import connect

        return connect(name, self.url, "dummy-key", timeout)

    def _reply_to(self, request: Received) -> Say | Fail:
        with self._lock:
            self.requests.append(request)
            if problem := _protocol_problem(request.body):
                return Fail(400, problem, "invalid_request_error")
            ended = Fail(400, "the script has ended", "invalid_request_error")
            step = next(self._steps, ended)
        step = step(request) if callable(step) else step
        return Say(step) if isinstance(step, str) else step


class _Server(ThreadingHTTPServer):
    request_queue_size = 64
    reply_to: Callable[[Received], Say | Fail]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        assert isinstance(self.server, _Server)
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Received(body, {name.lower(): value for name, value in self.headers.items()})
        reply = self.server.reply_to(request)
        if isinstance(reply, Fail):
            headers = {} if reply.retry_after is None else {"retry-after": f"{reply.retry_after:g}"}
            self._send(reply.status, "application/json", json.dumps(_error(reply.kind, reply.message)), headers)
        elif body.get("stream"):
            events = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in _events(request, reply))
            self._send(200, "text/event-stream", events, {}, is_whole=reply.breaks_with != "drop")
        else:
            self._send(200, "application/json", json.dumps(_message(request, reply)), {})

    def _send(self, status: int, kind: str, text: str, headers: dict[str, str], *, is_whole: bool = True) -> None:
        data = text.encode()
        length = len(data) if is_whole else len(data) + 1
        with suppress(ConnectionError):  # the client may have given up
            self.send_response(status)
            for name, value in {
                "content-type": kind,
                "content-length": length,
                "connection": "close",
                **headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        pass


def _message(request: Received, reply: Say) -> Json:
    content: list[Json] = []
    if reply.thinking:
        content.append({"type": "thinking", "thinking": reply.thinking, "signature": "signed"})
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    for name, arguments in reply.calls:
        content.append({"type": "tool_use", "id": f"toolu_{next(_call_ids)}", "name": name, "input": arguments})
    return {
        "id": "msg_scripted",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": content,
        "stop_reason": reply.stop_reason or ("tool_use" if reply.calls else "end_turn"),
        "stop_sequence": None,
        "usage": {"input_tokens": request.tokens, "output_tokens": count_tokens(_text(content))},
    }


def _events(request: Received, reply: Say) -> Iterator[Json]:
    message = _message(request, reply)
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            empty, kind, key, whole = {"input": Json()}, "input_json_delta", "partial_json", json.dumps(block["input"])
        else:
            key = block["type"]
            empty, kind, whole = {key: ""}, f"{key}_delta", block[key]
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        size = max(16, len(whole) // 40)
        for start in range(0, len(whole), size):
            delta = {"type": kind, key: whole[start : start + size]}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if reply.breaks_with is None:
        ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
        yield {"type": "message_stop"}
    elif reply.breaks_with not in ("drop", "end"):
        yield _error(reply.breaks_with, "scripted failure")


def _error(kind: str, message: str) -> Json:
    return {"type": "error", "error": {"type": kind, "message": message}}


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content: str | list[Json]) -> str:
    parts: list[str] = []
    for block in _blocks(content):
        if block["type"] == "tool_use":
            parts.append(f"(call {block['id']}) {block['name']} {json.dumps(block['input'])}")
        elif block["type"] == "tool_result":
            parts.append(f"(result of {block['tool_use_id']})\n{_text(block.get('content', ''))}")
        else:
            parts.append(block.get("text") or block.get("thinking", ""))
    return "\n\n".join(parts)


def _protocol_problem(body: Json) -> str | None:
    """The rules of the real API that trimming a conversation could break."""
    messages: list[Json] = body["messages"]
    if not messages or messages[0]["role"] != "user" or messages[-1]["role"] != "user":
        return "the conversation must start and end with a user message"
    unanswered: set[str] = set()
    for message in messages:
        blocks = _blocks(message["content"])
        if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return "messages must have non-empty content"
        if unanswered != {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}:
            return "each tool_use needs its tool_result in the next message, and each tool_result its tool_use"
        unanswered = {block["id"] for block in blocks if block["type"] == "tool_use"}
        if unanswered and not body.get("tools"):
            return "a request with tool_use blocks must define tools"
    return None
