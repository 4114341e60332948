"""Reads the project's own build files. They are often hand-edited, so a broken one counts as empty."""

import json
import re
import tomllib
from typing import cast

Table = dict[str, object]

_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_COMMENTS = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])")


def read_json(text: str) -> Table:
    """With the comments and trailing commas that `tsconfig.json` allows."""
    try:
        return table(json.loads(_TRAILING_COMMAS.sub(r"\1", _COMMENTS.sub(r"\1", text))))
    except (ValueError, RecursionError):
        return {}


def read_toml(text: str) -> Table:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return {}


def table(value: object, *keys: str) -> Table:
    """The table that `keys` lead to; empty if anything on the way is something else."""
    for key in keys:
        value = table(value).get(key)
    return cast(Table, value) if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    """Every string in a value, however deep, in order."""
    found: list[str] = []
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            found.append(item)
        else:
            pending += reversed(cast(list[object], item) if isinstance(item, list) else table(item).values())
    return found
