"""Anthropic's prompt cache, by its documented rules, for the scripted server to bill by. Entries never expire."""

import hashlib
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

LEAST_TOKENS = 512
MOST_MARKS = 4
LOOK_BACK_BLOCKS = 20
WRITE_PRICE = 1.25
READ_PRICE = 0.1


@dataclass(frozen=True)
class Block:
    identity: str
    tokens: int
    is_marked: bool


class PromptCache:
    def __init__(self) -> None:
        self._stored: set[bytes] = set()
        self._billed = self._uncached = 0.0
        self._lock = threading.Lock()

    @property
    def share(self) -> float:
        """The price of all prompts so far, as a share of their price with no cache."""
        return self._billed / self._uncached

    def bill(self, prompt: Iterable[Block]) -> dict[str, int]:
        """The input counts of a reply's `usage`."""
        blocks = list(prompt)
        keys = list(accumulate(blocks, _chained, initial=b""))[1:]
        totals = list(accumulate(block.tokens for block in blocks))
        marks = [place for place, block in enumerate(blocks) if block.is_marked]
        if len(marks) > MOST_MARKS:
            raise ValueError(f"a request may have {MOST_MARKS} cache marks, not {len(marks)}")
        marks = [place for place in marks if totals[place] >= LEAST_TOKENS]
        with self._lock:
            near = (place for mark in marks for place in range(max(0, mark - LOOK_BACK_BLOCKS + 1), mark + 1))
            read = max((totals[place] for place in near if keys[place] in self._stored), default=0)
            written = totals[marks[-1]] - read if marks else 0
            rest = totals[-1] - read - written
            self._stored.update(keys[mark] for mark in marks)
            self._billed += READ_PRICE * read + WRITE_PRICE * written + rest
            self._uncached += totals[-1]
        return {"input_tokens": rest, "cache_read_input_tokens": read, "cache_creation_input_tokens": written}


def _chained(before: bytes, block: Block) -> bytes:
    return hashlib.sha256(before + block.identity.encode(errors="replace")).digest()
