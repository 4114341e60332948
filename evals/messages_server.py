"""A scripted Anthropic Messages API on loopback, so that agents can be run through the real SDK with no model."""

import hashlib
import json
import threading
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, repeat
from typing import TYPE_CHECKING, Any, Self

from ..tools.tokens import count_tokens
from .prompt_cache import Block, PromptCache

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Json = dict[str, Any]

SIGNATURE_CHARACTERS = 5
"""For each token of thinking."""

_call_ids = count(1)


@dataclass(frozen=True)
class Say:
    """A reply. A plain string in a script is short for `Say(text)`."""

    text: str = ""
    calls: Sequence[tuple[str, Mapping[str, object]]] = ()
    """Tools to call, each a name and its arguments."""
    stop_reason: str | None = None
    thinking: str = ""
    hidden_thinking: int = 0
    """Tokens of thinking of which, as with current models, only the signature is shown. They count as output."""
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
        blocks = [block for message in self.body["messages"] for block in _blocks(message["content"])]
        return count_tokens(self.text) + sum(map(_hidden_tokens, blocks))


Step = str | Say | Fail
Responder = Callable[[Received], Step]
Script = Iterable[Step | Responder] | Responder


class MessagesServer:
    """Replies from a list, in order, or from a function of the request, which may be called by many threads.

    with MessagesServer([RATE_LIMIT, "Hello"]) as server:
        Gateway(server.model()).complete("Be brief.", "Hi")
    """

    def __init__(self, script: Script, port: int = 0, *, caches: bool = False) -> None:
        """With `caches`, prompts are billed by the documented rules of the cache, and `cache` has the bill."""
        self.cache = PromptCache() if caches else None
        self.batches: dict[str, list[Json]] = {}
        self.ends_batches = True
        """While it is false, every batch stays in progress."""
        self.requests: list[Received] = []
        self._steps: Iterator[Step | Responder] = repeat(script) if callable(script) else iter(script)
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.owner = self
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

    def reply_to(self, request: Received) -> Say | Fail:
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
    owner: MessagesServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        assert isinstance(self.server, _Server)
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        owner, headers = self.server.owner, {name.lower(): value for name, value in self.headers.items()}
        if self.path.endswith("/batches"):
            name = f"msgbatch_{next(_call_ids)}"
            owner.batches[name] = [_batch_result(owner, each, headers) for each in body["requests"]]
            return self._send_batch(name, "in_progress")
        request = Received(body, headers)
        reply = owner.reply_to(request)
        if isinstance(reply, Fail):
            headers = {} if reply.retry_after is None else {"retry-after": f"{reply.retry_after:g}"}
            self._send(reply.status, "application/json", json.dumps(_error(reply.kind, reply.message)), headers)
        elif body.get("stream"):
            events = "".join(
                f"event: {each['type']}\ndata: {json.dumps(each)}\n\n"
                for each in stream_events(reply_message(request, reply, owner.cache), reply)
            )
            self._send(200, "text/event-stream", events, {}, is_whole=reply.breaks_with != "drop")
        else:
            self._send(200, "application/json", json.dumps(reply_message(request, reply, owner.cache)), {})
        return None

    def do_GET(self) -> None:
        assert isinstance(self.server, _Server)
        owner, (name, _, results) = self.server.owner, self.path.rpartition("/batches/")[2].partition("/")
        if name not in owner.batches:
            self._send(404, "application/json", json.dumps(_error("not_found_error", "no such batch")), {})
        elif results:
            self._send(200, "application/x-jsonl", "\n".join(map(json.dumps, owner.batches[name])), {})
        else:
            self._send_batch(name, "ended" if owner.ends_batches else "in_progress")

    def _send_batch(self, name: str, status: str) -> None:
        assert isinstance(self.server, _Server)
        results = f"{self.server.owner.url}/v1/messages/batches/{name}/results"
        batch = {"id": name, "type": "message_batch", "processing_status": status, "results_url": results}
        self._send(200, "application/json", json.dumps(batch), {})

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


def _batch_result(server: MessagesServer, entry: Json, headers: Mapping[str, str]) -> Json:
    request = Received(entry["params"], headers)
    reply = server.reply_to(request)
    if isinstance(reply, Fail):
        result = {"type": "errored", "error": _error(reply.kind, reply.message)}
    else:
        result = {"type": "succeeded", "message": reply_message(request, reply)}
    return {"custom_id": entry["custom_id"], "result": result}


def reply_message(request: Received, reply: Say, cache: PromptCache | None = None) -> Json:
    content: list[Json] = []
    limit = request.body.get("max_tokens", reply.hidden_thinking + 1)
    if reply.hidden_thinking >= limit:
        reply = Say(stop_reason="max_tokens", hidden_thinking=limit)
    if thought := reply.hidden_thinking or count_tokens(reply.thinking):
        noise = hashlib.shake_256(f"{next(_call_ids)}".encode()).digest(4 * thought)
        signature = b64encode(noise).decode()[: SIGNATURE_CHARACTERS * thought]
        content.append({"type": "thinking", "thinking": reply.thinking, "signature": signature})
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    for name, arguments in reply.calls:
        content.append({"type": "tool_use", "id": f"toolu_{next(_call_ids)}", "name": name, "input": arguments})
    usage = cache.bill(_prefixes(request)) if cache else {"input_tokens": request.tokens}
    return {
        "id": "msg_scripted",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": content,
        "stop_reason": reply.stop_reason or ("tool_use" if reply.calls else "end_turn"),
        "stop_sequence": None,
        "usage": {**usage, "output_tokens": count_tokens(_text(content)) + reply.hidden_thinking},
    }


def stream_events(message: Json, reply: Say) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            empty, kind, key, whole = {"input": Json()}, "input_json_delta", "partial_json", json.dumps(block["input"])
        else:
            key = block["type"]
            empty, kind, whole = {key: ""}, f"{key}_delta", block[key]
            empty |= {"signature": ""} if key == "thinking" else {}
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        size = max(16, len(whole) // 40)
        for start in range(0, len(whole), size):
            delta = {"type": kind, key: whole[start : start + size]}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        if "signature" in block:
            delta = {"type": "signature_delta", "signature": block["signature"]}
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
    return "".join(part if part.endswith("\n\n") else f"{part}\n\n" for part in parts[:-1]) + "".join(parts[-1:])


def _hidden_tokens(block: Json) -> int:
    return 0 if block.get("thinking") else len(block.get("signature", "")) // SIGNATURE_CHARACTERS


def _prefixes(request: Received) -> Iterator[Block]:
    """In the order of the cache: tools, system, messages. A change of `tool_choice` voids only the messages."""
    body = request.body
    parts: list[tuple[object, Json]] = [("tool", tool) for tool in request.tools]
    parts += [("system", block) for block in _blocks(body.get("system", []))]
    for message in body["messages"]:
        parts += [((message["role"], body.get("tool_choice")), block) for block in _blocks(message["content"])]
    for place, block in parts:
        text = json.dumps(block) if place == "tool" else _text([block])
        identity = repr((body["model"], place, block.get("type"), text, block.get("signature")))
        yield Block(identity, count_tokens(text) + _hidden_tokens(block), "cache_control" in block)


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
