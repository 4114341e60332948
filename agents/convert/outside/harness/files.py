"""Finds what a case changed in its folder: the text of files, and the rows of SQLite databases."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from fnmatch import fnmatchcase
from pathlib import Path

from .cases import Rules, as_text
from .compare import MASKED, masked

SQLITE_HEADER = b"SQLite format 3\0"
NEVER_COMPARED = ("__pycache__", "*-journal", "*-wal", "*-shm")
TABLES = r"SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"


def changes(layers: Sequence[Path], folder: Path, rules: Rules) -> dict[str, str]:
    """The folder began as a copy of `layers`, each laid over the one before."""
    before = {name: file for layer in layers for name, file in _files(layer, rules)}
    after = dict(_files(folder, rules))
    found = [(f"file {name}", "[deleted]") for name in sorted(before.keys() - after.keys())]
    for name, file in sorted(after.items()):
        old = before.get(name)
        if old and _stamp(old) == _stamp(file) and not os.path.exists(f"{file}-wal"):
            continue
        if _is_database(file):
            old_rows = _rows(old, rules) if old and _is_database(old) else {}
            found += _changed_rows(name, old_rows, _rows(file, rules)).items()
        elif not old or _contents(old) != _contents(file):
            found.append((f"file {name}", masked(_contents(file).replace(str(folder), "."), rules)))
    alike = defaultdict[str, list[str]](list)  # a mask may give several files one name
    for part, text in found:
        alike[masked(part, rules)].append(text)
    return {part: "\n[another file]\n".join(sorted(texts)) for part, texts in alike.items()}


def _files(root: Path, rules: Rules) -> Iterator[tuple[str, Path]]:
    patterns = [pattern.strip("/") for pattern in (*NEVER_COMPARED, *rules.ignore)]
    for folder, folders, names in os.walk(root):
        start = Path(folder).relative_to(root)

        def kept(name: str, start: Path = start) -> bool:
            return not any(fnmatchcase(name, each) or fnmatchcase((start / name).as_posix(), each) for each in patterns)

        folders[:] = filter(kept, folders)
        files = (Path(folder, name) for name in filter(kept, names))
        yield from (((start / file.name).as_posix(), file) for file in files if file.is_symlink() or file.is_file())


def _stamp(file: Path) -> tuple[int, int]:
    status = file.lstat()
    return status.st_size, status.st_mtime_ns


def _contents(file: Path) -> str:
    return f"[link to {os.readlink(file)}]" if file.is_symlink() else as_text(file.read_bytes())


def _is_database(file: Path) -> bool:
    if file.is_symlink():
        return False
    with file.open("rb") as stream:
        return stream.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def _rows(file: Path, rules: Rules) -> dict[str, list[str]]:
    """By table, in an order that depends on neither the order of columns nor that of insertion."""
    tables: dict[str, list[str]] = {}
    try:
        with closing(sqlite3.connect(file)) as database:
            database.text_factory = as_text
            for (table,) in database.execute(TABLES).fetchall():
                rows = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
                columns = [f"{column[0]}".lower() for column in rows.description]
                values = ({c: _value(table, c, v, rules) for c, v in zip(columns, row, strict=True)} for row in rows)
                tables[table.lower()] = sorted(json.dumps(row, sort_keys=True, ensure_ascii=False) for row in values)
    except sqlite3.Error as error:
        return {"[unreadable]": [str(error), _contents(file)]}
    return tables


def _value(table: str, column: str, value: object, rules: Rules) -> object:
    if value is not None and any(fnmatchcase(f"{table.lower()}.{column}", e.lower()) for e in rules.masked_columns):
        return MASKED
    if isinstance(value, bytes):
        return {"blob": value.hex()}
    hidden = masked(str(value), rules)
    return value if value is None or hidden == str(value) else hidden


def _changed_rows(name: str, before: Mapping[str, list[str]], after: Mapping[str, list[str]]) -> dict[str, str]:
    return {
        f"rows of {table} in {name}": "\n".join(after.get(table, ["[dropped]"])) or "[no rows]"
        for table in sorted({*before, *after})
        if before.get(table) != after.get(table)
    }
