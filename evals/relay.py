"""A Messages API on loopback whose replies are written to files, to try prompts on a model that has no API.

python -m codeken.evals.relay DIR    # writes DIR/001.request.md, waits for DIR/001.reply, and so on
"""

import argparse
import json
import re
import threading
import time
from contextlib import suppress
from pathlib import Path

from .messages_server import Fail, MessagesServer, Received, Say

HOW_TO_REPLY = "\n\n======== HOW TO REPLY ========\n"
_CALL = re.compile(r"^CALL (\w+) (\{.*\})[ \t]*$", re.MULTILINE)


class Relay:
    """A script for `MessagesServer`. A request that the folder already holds shares that request's reply."""

    def __init__(self, directory: Path, poll_seconds: float = 0.5) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._directory = directory.resolve()
        self._poll_seconds = poll_seconds
        self._lock = threading.Lock()
        self._numbers = {
            file.read_text("utf-8").rpartition(HOW_TO_REPLY)[0]: int(file.name.partition(".")[0])
            for file in directory.glob("[0-9]*.request.md")
        }

    def __call__(self, request: Received) -> Say | Fail:
        reply = self._await(self._post(request))
        if not request.may_call_tools:
            return Say(reply)
        try:
            calls = [(name, json.loads(arguments)) for name, arguments in _CALL.findall(reply)]
        except ValueError as error:
            return Fail(400, f"a relayed tool call is not JSON: {error}", "invalid_request_error")
        return Say(_CALL.sub("", reply).strip(), calls)

    def _post(self, request: Received) -> Path:
        text = _readable(request)
        with self._lock:
            is_new = text not in self._numbers
            number = self._numbers.setdefault(text, max(self._numbers.values(), default=0) + 1)
        reply = self._directory / f"{number:03}.reply"
        if is_new:
            unfinished = reply.with_suffix(".part")
            unfinished.write_text(text + HOW_TO_REPLY + _instructions(request, reply), "utf-8")
            unfinished.replace(reply.with_suffix(".request.md"))
        return reply

    def _await(self, reply: Path) -> str:
        """Two equal readings in a row show that the writer has finished."""
        previous, current = None, ""
        while not current or current != previous:
            time.sleep(self._poll_seconds)
            previous, current = current, reply.read_text("utf-8", "replace").strip() if reply.exists() else ""
        return current


def _readable(request: Received) -> str:
    sections = [("system", request.system)]
    if request.tools:
        sections.append(("tools", "\n".join(map(json.dumps, request.tools))))
    return "\n\n".join(f"======== {title.upper()} ========\n{text}" for title, text in sections + request.turns)


def _instructions(request: Received, reply: Path) -> str:
    text = (
        "Above is one request to a language model, and you are that model. Use nothing but this request: open no other"
        f" file and run nothing. Write the assistant's next message, and only that, to {reply}\n"
    )
    if request.may_call_tools:
        text += (
            "To call tools instead of answering, write one line for each call, with its arguments as JSON:\n"
            'CALL tool_name {"argument": "value"}\n'
            "Their results will come in a later request.\n"
        )
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--port", type=int, default=0)
    options = parser.parse_args()
    with MessagesServer(Relay(options.directory), options.port) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        while True:
            time.sleep(3600)


if __name__ == "__main__":
    main()
