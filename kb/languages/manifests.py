"""Reads the project's own build files. A broken one is reported, and counts as empty."""

import json
import logging
import re
import tomllib
from typing import cast

from ..graph.index import Index

Table = dict[str, object]

_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_COMMENTS = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])")


def read_manifest(index: Index, file: str) -> Table:
    """TOML, or JSON with the comments and trailing commas that `tsconfig.json` allows."""
    text = index.text(file)
    try:
        if file.endswith(".toml"):
            return tomllib.loads(text)
        return table(json.loads(_TRAILING_COMMAS.sub(r"\1", _COMMENTS.sub(r"\1", text)).strip() or "{}"))
    except (ValueError, RecursionError) as error:
        logging.getLogger(__name__).warning("%s is not valid, so imports are resolved without it: %s", file, error)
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
