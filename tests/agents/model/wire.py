"""A scripted loopback server for each provider's wire format, and that provider's real client pointed at it."""

import json
import struct
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zlib import crc32

from codeken.evals.messages_server import Received, Say, reply_message, stream_events

READ, WRITTEN = 123, 45
"""The counts that every reply reports, unless the step says how much was read."""


def sse(events):
    lines = (f"event: {each.get('type')}\n" * ("type" in each) + f"data: {json.dumps(each)}\n\n" for each in events)
    return "text/event-stream", "".join(lines).encode()


class Anthropic:
    model = "claude-haiku-4-5"

    def events(self, kind, text, read):
        calls = [("read_file", {"path": "tax.py"})] if kind == "call" else []
        say = Say(text, calls, {"cut": "max_tokens", "refusal": "refusal"}.get(kind))
        message = reply_message(Received({"model": self.model, "messages": []}), say)
        return stream_events(message | {"usage": {"input_tokens": read, "output_tokens": WRITTEN}}, say)

    def reply(self, *step):
        return sse(self.events(*step))

    def error(self, kind):
        status, message = {
            "limit": (429, "slow down"),
            "key": (401, "invalid x-api-key"),
            "overflow": (400, "prompt is too long"),
        }[kind]
        return status, {"type": "error", "error": {"type": "error", "message": message}}

    def output_limit(self, body):
        return body["max_tokens"]

    def forbids_tools(self, body):
        return body.get("tool_choice") == {"type": "none"}

    def effort(self, body):
        return body["output_config"]["effort"]


class Vertex(Anthropic):
    model = "vertex:claude-haiku-4-5@20251001"


class Bedrock(Anthropic):
    model = "bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0"

    def reply(self, *step):
        return "application/vnd.amazon.eventstream", b"".join(map(self.frame, self.events(*step)))

    def frame(self, event):
        names = {b":event-type": b"chunk", b":message-type": b"event", b":content-type": b"application/json"}
        head = b"".join(bytes([len(k)]) + k + b"\x07" + struct.pack(">H", len(v)) + v for k, v in names.items())
        payload = json.dumps({"bytes": b64encode(json.dumps(event).encode()).decode()}).encode()
        prelude = struct.pack(">II", 16 + len(head) + len(payload), len(head))
        frame = prelude + struct.pack(">I", crc32(prelude)) + head + payload
        return frame + struct.pack(">I", crc32(frame))

    def error(self, kind):
        status, message = {
            "limit": (429, "Too many requests, please wait before trying again."),
            "key": (403, "The security token included in the request is invalid."),
            "overflow": (400, "Input is too long for requested model."),
        }[kind]
        return status, {"message": message}


class OpenAI:
    model = "openai:gpt-4.1"

    def reply(self, kind, text, read):
        call = {"index": 0, "id": "c1", "function": {"name": "read_file", "arguments": '{"path": "tax.py"}'}}
        delta = {"call": {"tool_calls": [call]}, "refusal": {"refusal": "No."}}.get(kind, {"content": text})
        reason = {"call": "tool_calls", "cut": "length"}.get(kind, "stop")
        usage = {"prompt_tokens": read, "completion_tokens": WRITTEN, "total_tokens": read + WRITTEN}
        chunks = [
            {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
            {"choices": [], "usage": usage},
        ]
        return sse({"id": "r", "object": "chat.completion.chunk", "model": "m", **chunk} for chunk in chunks)

    def error(self, kind):
        status, code, message = {
            "limit": (429, "rate_limit_exceeded", "Rate limit reached"),
            "key": (401, "invalid_api_key", "Incorrect API key provided"),
            "overflow": (400, "context_length_exceeded", "This model's maximum context length is 8192 tokens."),
        }[kind]
        return status, {"error": {"message": message, "type": "invalid_request_error", "code": code}}

    def output_limit(self, body):
        return body["max_completion_tokens"]

    def forbids_tools(self, body):
        return body.get("tool_choice") == "none"

    def effort(self, body):
        return body["reasoning_effort"]


class Responses(OpenAI):
    """LangChain sends these models' requests to the Responses API."""

    model = "openai:gpt-5-codex"

    def reply(self, kind, text, read):
        place = {"item_id": "m1", "output_index": 0, "content_index": 0}
        if kind == "call":
            item = {"type": "function_call", "id": "f1", "call_id": "c1", "name": "read_file", "arguments": ""}
            change = {"type": "response.function_call_arguments.delta", "delta": '{"path": "tax.py"}'}
            whole = item | {"arguments": change["delta"]}
        else:
            item = {"type": "message", "id": "m1", "role": "assistant", "content": []}
            change = {"type": "response.output_text.delta", "delta": text}
            part = {"type": "output_text", "text": text, "annotations": []}
            whole = item | {"content": [{"type": "refusal", "refusal": "No."} if kind == "refusal" else part]}
        status = "incomplete" if kind == "cut" else "completed"
        response = {
            "id": "resp_1",
            "object": "response",
            "model": "m",
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if kind == "cut" else None,
            "output": [whole],
            "usage": {"input_tokens": read, "output_tokens": WRITTEN, "total_tokens": read + WRITTEN},
        }
        added = {"type": "response.output_item.added", "output_index": 0, "item": item}
        return sse([added, change | place, {"type": f"response.{status}", "response": response}])

    def output_limit(self, body):
        return body["max_output_tokens"]

    def effort(self, body):
        return body["reasoning"]["effort"]


class Google:
    model = "google:gemini-2.5-pro"

    def reply(self, kind, text, read):
        part = {"functionCall": {"name": "read_file", "args": {"path": "tax.py"}}} if kind == "call" else {"text": text}
        reason = {"cut": "MAX_TOKENS", "refusal": "SAFETY"}.get(kind, "STOP")
        usage = {"promptTokenCount": read, "candidatesTokenCount": WRITTEN, "totalTokenCount": read + WRITTEN}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": reason}
        return sse([{"candidates": [candidate], "usageMetadata": usage}])

    def error(self, kind):
        status, name, message = {
            "limit": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota"),
            "key": (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
            "overflow": (400, "INVALID_ARGUMENT", "The input token count exceeds the maximum number of tokens allowed"),
        }[kind]
        return status, {"error": {"code": status, "status": name, "message": message}}

    def output_limit(self, body):
        return body["generationConfig"]["maxOutputTokens"]

    def forbids_tools(self, body):
        return body.get("toolConfig", {}).get("functionCallingConfig", {}).get("mode") == "NONE"

    def effort(self, body):
        (level,) = body["generationConfig"]["thinkingConfig"].values()
        return level.lower()


class Ollama:
    model = "ollama:qwen3:8b"

    def reply(self, kind, text, read):
        calls = [{"function": {"name": "read_file", "arguments": {"path": "tax.py"}}}] if kind == "call" else []
        end = {"done_reason": "length" if kind == "cut" else "stop", "prompt_eval_count": read, "eval_count": WRITTEN}
        lines = [
            {"message": {"role": "assistant", "content": text, "tool_calls": calls}, "done": False},
            {"message": {"role": "assistant", "content": ""}, "done": True, **end},
        ]
        return "application/x-ndjson", "".join(json.dumps({"model": "m", **line}) + "\n" for line in lines).encode()

    def error(self, kind):
        status, message = {
            "limit": (429, "too many requests"),
            "key": (401, "unauthorized"),
            "overflow": (400, "the input length exceeds the context length"),
        }[kind]
        return status, {"error": message}

    def output_limit(self, body):
        return body["options"]["num_predict"]

    def forbids_tools(self, body):
        return not body.get("tools")

    def effort(self, body):
        return body["think"]


FORMATS = [Anthropic(), Bedrock(), Vertex(), OpenAI(), Responses(), Google(), Ollama()]


@contextmanager
def serving(wire, steps):
    """Each step is an error's kind, or a reply's kind, text and perhaps the tokens read. Gives the URL and bodies."""
    bodies, steps = [], iter(steps)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            if isinstance(step := next(steps), str):
                status, error = wire.error(step)
                kind, data = "application/json", json.dumps(error).encode()
            else:
                status, (kind, data) = 200, wire.reply(*(*step, READ)[:3])
            self.send_response(status)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", bodies
        finally:
            server.shutdown()
