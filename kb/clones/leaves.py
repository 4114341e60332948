"""A file's tokens, read from its stored syntax tree as columns. Node names that grammars share are all it knows."""

import re
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ..scan.syntax import Columns

Hashes = NDArray[np.uint64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

_MEMBER_FIELDS = ("attribute", "property", "field", "name", "method", "key")


@dataclass(frozen=True, slots=True)
class Leaves:
    """Comments and docstrings are left out, and a string is one token."""

    lines: Integers
    kinds: Hashes
    texts: Hashes
    is_word: Mask
    """A name or a literal."""
    is_member: Mask
    is_layout: Mask
    """What a formatter adds and removes: a trailing comma, brackets around an expression."""
    body_starts: Integers
    body_ends: Integers


def read_leaves(columns: Columns, source: bytes) -> Leaves:
    kinds, fields, depths = np.array(columns.type), np.array(columns.field), np.array(columns.depth)
    starts: Integers = np.cumsum(columns.start_delta)
    ends: Integers = starts + columns.length

    def of_type(pattern: str) -> Mask:
        return np.isin(kinds, [kind for kind, (name, _) in columns.types.items() if re.fullmatch(pattern, name)])

    def in_field(*names: str) -> Mask:
        return np.isin(fields, [field for field, name in columns.fields.items() if name in names])

    def below(marked: Mask) -> Mask:
        """Parents come first, so a node is below a marked one if it starts before an earlier mark has ended."""
        return starts < np.append(0, np.maximum.accumulate(np.where(marked, ends, 0))[:-1])

    named = np.isin(kinds, [kind for kind, (_, is_named) in columns.types.items() if is_named])
    strings = named & of_type(".*string.*")
    docstrings = of_type("expression_statement") & np.append(strings[1:] & (ends[:-1] == ends[1:]), False)
    commentary = docstrings | of_type(".*comment.*|pod")
    childless = np.append(depths[1:] <= depths[:-1], True)
    rows = np.flatnonzero((childless | strings) & (ends > starts) & ~commentary & ~below(commentary | strings))

    bracketed = of_type("parenthesized_expression|tuple")
    brackets = np.isin(starts[rows], starts[bracketed]) | np.isin(ends[rows], ends[bracketed])
    closes_next = np.roll(of_type(r"[)\]}]")[rows], -1)
    kind_hashes = {kind: crc32(name.encode()) for kind, (name, _) in columns.types.items()}
    spans = zip(starts[rows].tolist(), ends[rows].tolist(), strict=True)
    bodies = in_field("body")
    return Leaves(
        lines=np.searchsorted(np.flatnonzero(np.frombuffer(source, np.uint8) == ord("\n")), starts[rows]) + 1,
        kinds=np.array([kind_hashes[kind] for kind in kinds[rows].tolist()], np.uint64) * ~strings[rows],
        texts=np.array([crc32(source[start:end]) for start, end in spans], np.uint64),
        is_word=named[rows],
        is_member=in_field(*_MEMBER_FIELDS)[rows],
        is_layout=brackets | (of_type(",")[rows] & closes_next),
        body_starts=np.searchsorted(starts[rows], starts[bodies]),
        body_ends=np.searchsorted(starts[rows], ends[bodies]),
    )
