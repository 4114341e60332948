"""Limits on what is indexed, and the project's `codeken.toml`."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TypeVar, cast

from .errors import InputError
from .text import codec_name, to_text

SETTINGS_FILE = "codeken.toml"
SECTIONS = ("index", "encodings", "languages", "limits", "model", "convert", "compare", "secrets", "patterns")
_MOST_SECONDS = 86_400
_MOST_OF_ANYTHING = 1_000_000_000  # the size of SQLite's largest value

_NOT_CHARSETS = ("unicode-escape", "raw-unicode-escape", "utf-7")
"""Codecs that can give half a surrogate pair, which can't be stored."""

Section = TypeVar("Section")
Encodings = tuple[tuple[str, str], ...]
"""Globs, each with the encoding of the files that it matches. The last match counts."""


@dataclass(frozen=True)
class Limits:
    max_file_bytes: int = 10_000_000
    max_parse_bytes: int = 2_000_000
    parse_seconds: float = 20.0
    max_chunk_chars: int = 50_000
    max_code_chunks: int = 1_000
    window_lines: int = 120

    def __post_init__(self) -> None:
        for limit in fields(self):
            most = _MOST_SECONDS if limit.name.endswith("_seconds") else _MOST_OF_ANYTHING
            if not 0 < getattr(self, limit.name) <= most:
                raise InputError(f"{limit.name} must be above zero and at most {most:,}")


@dataclass(frozen=True)
class Selection:
    """Globs, in the syntax of `.gitignore`, that narrow what is indexed."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


@dataclass(frozen=True)
class SecretSettings:
    mask: bool = True
    allow: tuple[str, ...] = ()
    """False alarms, each a glob or `GLOB:NAME`."""


def read_section(root: Path | None, name: str, shape: type[Section]) -> Section:
    """One table of the project's settings, as a dataclass or pydantic model whose fields all have defaults.

    Unknown keys are refused: the file may be a stranger's, and must never seem to set a URL or a command.
    """
    table = _tables(root).get(name)
    if table is None:
        return shape()

    from pydantic import TypeAdapter, ValidationError  # slow to import, and most projects have no settings

    try:
        return TypeAdapter(shape).validate_python(table, extra="forbid")
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join([name, *map(str, first["loc"])])
        unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        problem = "this file has no such setting; remove it" if unknown else first["msg"]
        raise InputError(f"{SETTINGS_FILE}: {key}: {problem}") from error


def read_encodings(root: Path) -> Encodings:
    table = _tables(root).get("encodings", {})
    if not isinstance(table, dict):
        raise InputError(f'{SETTINGS_FILE}: encodings is a table: write [encodings], and under it "*.cbl" = "cp037"')
    return tuple((glob, _charset(glob, name)) for glob, name in cast(dict[str, object], table).items())


def read_languages(root: Path, known: Collection[str]) -> tuple[tuple[str, str], ...]:
    """Globs, each with the language of the files that it matches."""
    table = _tables(root).get("languages", {})
    if not isinstance(table, dict):
        raise InputError(f'{SETTINGS_FILE}: languages is a table: write [languages], and under it "*.page" = "php"')
    named = tuple((glob, str(name).lower()) for glob, name in cast(dict[str, object], table).items())
    for glob, name in named:
        if name not in known:
            choices = ", ".join(sorted(known))
            raise InputError(f"{SETTINGS_FILE}: languages.{glob}: quote the glob, and name one of {choices}")
    return named


def settings_text(data: bytes) -> str:
    """A settings file in UTF-8, UTF-16 or UTF-32. Every command reads these, so none should wait for chardet."""
    return to_text(data, json.detect_encoding(data))


def _charset(glob: str, name: object) -> str:
    if not isinstance(name, str):
        raise InputError(f'{SETTINGS_FILE}: encodings.{glob}: quote the glob and the name, as in "pay.cbl" = "cp037"')
    with suppress(LookupError, ValueError):
        # Vendors write cp037 as IBM-037, and its CCSID alone as 37.
        number = re.fullmatch(r"(?i)(?:ibm|cp|ccsid)?[- _]?0*(\d+)", name.strip())
        codec = codec_name(f"cp{number[1]:0>3}" if number else name)
        if codec not in _NOT_CHARSETS and to_text(bytes(range(256)), codec):
            return codec
    raise InputError(f"{SETTINGS_FILE}: encodings.{glob}: {name} is no encoding; name one such as cp1252 or cp037")


def _tables(root: Path | None) -> dict[str, object]:
    if root is None or not (root / SETTINGS_FILE).is_file():
        return {}

    import tomllib

    try:
        tables = tomllib.loads(settings_text((root / SETTINGS_FILE).read_bytes()))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{SETTINGS_FILE} could not be read: {error}") from error
    if unknown := sorted(tables.keys() - SECTIONS):
        raise InputError(f"{SETTINGS_FILE}: no such setting as {unknown[0]}; its tables are {', '.join(SECTIONS)}")
    return tables
