"""Limits on what is indexed, and the project's `codeken.toml`."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TypeVar

from .errors import InputError

SETTINGS_FILE = "codeken.toml"
SECTIONS = ("index", "limits", "model", "convert")
_MOST_SECONDS = 86_400
_MOST_OF_ANYTHING = 1_000_000_000  # the size of SQLite's largest value

Section = TypeVar("Section")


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


def read_section(root: Path | None, name: str, shape: type[Section]) -> Section:
    """One table of the project's settings, as a dataclass or pydantic model whose fields all have defaults.

    Unknown keys are refused: the file may be a stranger's, and must never seem to set a URL or a command.
    """
    if root is None or not (root / SETTINGS_FILE).is_file():
        return shape()
    table = _tables(root / SETTINGS_FILE).get(name)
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


def _tables(file: Path) -> dict[str, object]:
    import tomllib

    from .files.decode import decode

    try:
        tables = tomllib.loads(decode(file.name, file.read_bytes()).text)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{SETTINGS_FILE} could not be read: {error}") from error
    if unknown := sorted(tables.keys() - SECTIONS):
        raise InputError(f"{SETTINGS_FILE}: no such setting as {unknown[0]}; its tables are {', '.join(SECTIONS)}")
    return tables
