"""Counts and cuts text in cl100k_base tokens, from the table that ships in `data/`."""

import re
from binascii import a2b_base64
from functools import cache
from pathlib import Path

import tiktoken

TABLE = Path(__file__).with_name("data") / "cl100k_base.tiktoken"
PATTERN = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
LONGEST_TOKEN = 128
"""In bytes. Text with more characters than this for each token of a budget cannot fit."""

# A very long run overflows the tokenizer's stack, so text is encoded in slices. A slice ends where no token can
# straddle the cut, which keeps the sum exact; only a run with no such place is cut by force.
_SLICE = re.compile(r".{1,100000}(?:\Z|(?<=\S)(?= )|(?<=\n)(?=\S))|(?P<forced>.{100000})", re.DOTALL)
_FORCED_CUT_MARGIN = 4


def count_tokens(text: str) -> int:
    """tiktoken's count, with special tokens read as plain text."""
    encode = _encoding().encode_ordinary
    return sum(len(encode(part[0])) + (_FORCED_CUT_MARGIN if part["forced"] else 0) for part in _SLICE.finditer(text))


def fits(text: str, budget: int) -> bool:
    return len(text) <= budget * LONGEST_TOKEN and count_tokens(text) <= budget


def fit(text: str, budget: int) -> str:
    """The start of `text` that fits the budget, cut at a line end unless that would waste half of it."""
    if fits(text, budget):
        return text
    start = clip(text, budget)
    whole_lines = text[: max(text.rfind("\n", 0, len(start) + 1), 0)]
    return whole_lines if 2 * len(whole_lines) >= len(start) and fits(whole_lines, budget) else start


def clip(text: str, budget: int) -> str:
    """The start of `text` that fits the budget, cut at any character."""
    if budget <= 0:
        return ""
    tokens: list[int] = []
    for part in _SLICE.finditer(text, 0, budget * LONGEST_TOKEN):
        tokens += _encoding().encode_ordinary(part[0])
        if len(tokens) > budget:
            break
    # A prefix may encode to more tokens on its own than it took inside the text, so each try is counted.
    kept = min(budget, len(tokens))
    while kept > 0:
        start = text[: len(_encoding().decode(tokens[:kept], errors="ignore"))]
        if (excess := count_tokens(start) - budget) <= 0:
            return start
        kept -= excess
    return ""


@cache
def _encoding() -> tiktoken.Encoding:
    fields = TABLE.read_bytes().split()
    ranks = dict(zip(map(a2b_base64, fields[::2]), map(int, fields[1::2]), strict=True))
    return tiktoken.Encoding("cl100k_base", pat_str=PATTERN, mergeable_ranks=ranks, special_tokens={})
