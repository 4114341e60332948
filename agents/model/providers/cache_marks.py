"""Where Claude's cache marks go. Storing costs a quarter more, so only what is likely to be read again is marked."""

import hashlib
import re
import threading
import time

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from ..request import Request

LIFETIME_SECONDS = 300
SHORTEST_SHARED_TEXT = 1_000
"""In characters. Less would save little, and with the system text may be under the API's minimum."""


class CacheMarks:
    def __init__(self) -> None:
        self._seen: dict[bytes, tuple[float, bool]] = {}
        """For each recent opening of a prompt: when it was last sent, and whether it was marked."""
        self._lock = threading.Lock()

    def messages(self, request: Request) -> list[BaseMessage]:
        messages = request.to_messages()
        marked: set[int] = set()
        if not request.tools:
            marked = {0} if isinstance(messages[0], SystemMessage) else set()
            if len(request.messages) == 1:
                messages[-1] = self._with_shared_opening(request.system, messages[-1])
        elif any(each.type == "tool" for each in request.messages):
            # Most questions are answered at once, so marking starts with the first tool result. The question
            # keeps a mark of its own, which still holds when what follows it is trimmed.
            question = next(place for place, each in enumerate(messages) if getattr(each, "tool_calls", None)) - 1
            results = [place for place, each in enumerate(messages) if each.type == "tool"]
            # The API looks back only 20 blocks from a mark, so the end of the round before is marked again.
            before = [place for place in results if place + 1 not in results][-2:-1]
            marked = {0} if not request.may_call_tools else {0, question, *before, results[-1]}
        return [_marked(each, str(each.text)) if place in marked else each for place, each in enumerate(messages)]

    def _with_shared_opening(self, system: str, message: BaseMessage) -> BaseMessage:
        """Marks the paragraphs that a recent request also began with, such as a file's context before each task."""
        text, now = str(message.text), time.monotonic()
        digest, position = hashlib.sha256(system.encode(errors="replace")), 0
        openings: dict[int, bytes] = {}
        for paragraph in re.finditer(r"\n\n(?=\S)", text):
            digest.update(text[position : paragraph.end()].encode(errors="replace"))
            if (position := paragraph.end()) >= SHORTEST_SHARED_TEXT:
                openings[position] = digest.digest()
        with self._lock:
            self._seen = {key: entry for key, entry in self._seen.items() if now - entry[0] < LIFETIME_SECONDS}
            shared = [end for end, key in openings.items() if key in self._seen]
            cached = [end for end in shared if self._seen[openings[end]][1]]
            # Reading an opening that is already cached beats paying to store one that is a little longer.
            cut = cached[-1] if cached and 2 * cached[-1] >= shared[-1] else shared[-1] if shared else 0
            for end, key in openings.items():
                if end == cut or end not in cached:
                    self._seen[key] = now, end == cut
        if not cut or not isinstance(message, HumanMessage):
            return message
        return _marked(message, text[:cut], text[cut:])


def _marked(message: BaseMessage, text: str, *rest: str) -> BaseMessage:
    blocks = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
    return message.model_copy(update={"content": [*blocks, *({"type": "text", "text": each} for each in rest)]})
