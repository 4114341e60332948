"""An independent token count: tiktoken's own definition of cl100k_base, read from the shipped table."""

from base64 import b64decode
from dataclasses import dataclass
from functools import cache
from unittest import mock

import tiktoken
from tiktoken_ext import openai_public

from codeken.tools.tokens import TABLE


@dataclass(frozen=True)
class PinnedTable:
    sha256: str
    pattern: str
    ranks: dict[bytes, int]


@cache
def pinned_table() -> PinnedTable:
    ranks = {b64decode(token): int(rank) for token, rank in map(bytes.split, TABLE.read_bytes().splitlines())}
    with mock.patch.object(openai_public, "load_tiktoken_bpe") as download:
        definition = openai_public.cl100k_base()
    return PinnedTable(download.call_args.kwargs["expected_hash"], definition["pat_str"], ranks)


@cache
def _encoding() -> tiktoken.Encoding:
    table = pinned_table()
    return tiktoken.Encoding("reference", pat_str=table.pattern, mergeable_ranks=table.ranks, special_tokens={})


def reference_count(text: str) -> int:
    return len(_encoding().encode_ordinary(text))
