"""The blueprint as data, and as the TOML file that holds it. Each entry takes one line."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, cast, get_args

from ....kb import InputError

BLUEPRINT = "blueprint.toml"

Action = Literal["convert", "copy", "template", "data", "replace", "omit", "manual"]
Shape = Literal[
    "module", "class", "type", "constructor", "method", "static method", "function", "attribute", "variable"
]
Key = tuple[str, ...]
"""The names of an entry's tables, and then its own."""

RESOURCES: tuple[Action, ...] = ("copy", "template", "data")
WRITES: tuple[Action, ...] = ("convert", *RESOURCES)
USUAL_STACK = {
    "python": {"web": "flask", "database": "sqlalchemy", "templates": "jinja2"},
    "typescript": {"web": "express", "database": "knex", "templates": "nunjucks"},
    "java": {"web": "io.javalin", "database": "java.sql", "templates": "io.pebbletemplates"},
}
TEMPLATE = """\
# The blueprint of this conversion. `codeken convert` and `codeken compare` obey it, and keep your edits.
# Delete a line to have it drafted again.

[project]

# What the converted application is built on. Empty means that it needs none.
[stack]

# The counterpart of each external module. Empty leaves the choice to the model.
[modules]

# The package that each imported library comes from, for the manifest: yaml = "PyYAML>=6"
[requirements]

# convert, copy, template, data, replace (by a dependency), omit, or manual (work for a person)
[files]

# Below, each definition's shape and name: module, class, type, constructor, method, static method, function,
# attribute or variable. A member belongs to the class of its package.
"""
_PART = r"""(?:[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*')"""
_LINE = re.compile(rf"\s*(\[)?\s*({_PART}(?:\s*\.\s*{_PART})*)\s*(?(1)\]|=)")
_FIELDS = {"project": ("name", "version", "language"), "stack": ("web", "database", "templates")}
_TABLES = (*_FIELDS, "modules", "requirements", "files", "names")


@dataclass(frozen=True)
class FileEntry:
    action: Action
    reason: str = ""
    target: str = ""


@dataclass(frozen=True)
class Name:
    shape: Shape
    name: str = ""
    """Empty for a module or a constructor, which the target names."""

    def __str__(self) -> str:
        return f"{self.shape} {self.name}".strip()


class BlueprintError(InputError):
    """An entry is wrong."""


@dataclass(frozen=True)
class Blueprint:
    project: Mapping[str, str] = field(default_factory=dict[str, str])
    stack: Mapping[str, str] = field(default_factory=dict[str, str])
    modules: Mapping[str, str] = field(default_factory=dict[str, str])
    requirements: Mapping[str, str] = field(default_factory=dict[str, str])
    files: Mapping[str, FileEntry] = field(default_factory=dict[str, FileEntry])
    names: Mapping[str, Mapping[str, Name]] = field(default_factory=dict[str, Mapping[str, Name]])
    """By source file and qualified name. A second definition of one name is `NAME#2`."""
    text: str = ""
    """The file that it was read from."""

    def entries(self) -> dict[Key, str | FileEntry]:
        tables = {"project": self.project, "stack": self.stack, "modules": self.modules, "files": self.files}
        found: dict[Key, str | FileEntry] = {
            (table, key): value for table, rows in tables.items() for key, value in rows.items()
        }
        found |= {("requirements", key): value for key, value in self.requirements.items()}
        return found | {
            ("names", path, key): str(name) for path in self.names for key, name in self.names[path].items()
        }

    def error(self, key: Key, problem: str) -> BlueprintError:
        line = next((self._lines[key[:end]] for end in range(len(key), 0, -1) if key[:end] in self._lines), 0)
        return BlueprintError(f"{BLUEPRINT}{f':{line}' if line else ''}: {key[-1]}: {problem}")

    @cached_property
    def _lines(self) -> dict[Key, int]:
        return {key: number for number, key in enumerate(keys_by_line(self.text), 1) if key}


def blueprint_text(folder: Path) -> str:
    try:
        return (folder / BLUEPRINT).read_text(encoding="utf-8-sig") if (folder / BLUEPRINT).is_file() else ""
    except (OSError, UnicodeError) as error:
        raise InputError(f"{folder / BLUEPRINT} could not be read as UTF-8: {error}") from error


def parse(text: str) -> Blueprint:
    try:
        tables = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r" \(at line (\d+), column \d+\)", str(error))
        where, problem = (f":{place[1]}", str(error).replace(place[0], "")) if place else ("", error)
        raise BlueprintError(f"{BLUEPRINT}{where}: {problem}") from error
    error = Blueprint(text=text).error

    def table(value: object, *key: str) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise error(key, "this must be a table")
        return cast("dict[str, Any]", value)

    def strings(value: object, *key: str, known: tuple[str, ...] = ()) -> dict[str, str]:
        for name, each in table(value, *key).items():
            if known and name not in known:
                raise error((*key, name), f"there is no such key; the keys here are {', '.join(known)}")
            if not isinstance(each, str):
                raise error((*key, name), "this must be text in quotes; quote a key that has a dot too")
        return table(value, *key)

    def file(path: str, value: object) -> FileEntry:
        fields: dict[str, Any] = strings(value, "files", path, known=("action", "target", "reason"))
        if fields.get("action") not in get_args(Action):
            raise error(("files", path), f"its action must be one of {', '.join(get_args(Action))}")
        return FileEntry(**fields)

    def name(key: Key, value: str) -> Name:
        shape, _, called = (value, "", "") if value in ("module", "constructor") else value.strip().rpartition(" ")
        if shape not in get_args(Shape) or (called and shape in ("module", "constructor")):
            raise error(key, f"{value!r} must be a shape and a name; the shapes are {', '.join(get_args(Shape))}")
        return Name(cast(Shape, shape), called)

    if unknown := [each for each in tables if each not in _TABLES]:
        raise error((unknown[0],), f"there is no such table; the tables are {', '.join(_TABLES)}")
    plain = [strings(tables.get(each, {}), each, known=_FIELDS.get(each, ())) for each in _TABLES[:4]]
    files = {path: file(path, value) for path, value in table(tables.get("files", {}), "files").items()}
    names = {
        path: {key: name(("names", path, key), value) for key, value in strings(rows, "names", path).items()}
        for path, rows in table(tables.get("names", {}), "names").items()
    }
    return Blueprint(plain[0], plain[1], plain[2], plain[3], files, names, text)


def edited(text: str, changes: Mapping[Key, str | FileEntry | None]) -> str:
    """Sets entries, or with None removes them, and leaves every other line as it is."""
    lines = (text or TEMPLATE).splitlines()
    keys = list(keys_by_line(text or TEMPLATE))
    present = set(keys)
    last = {table: row for row, key in enumerate(keys) for table in (key, key[:-1]) if table in present and table}
    added: dict[Key, list[str]] = {}
    for key, value in changes.items():
        if value is not None and key not in present:
            added.setdefault(key[:-1], []).append(_entry(key, value))
    result: list[str] = []
    for row, (line, key) in enumerate(zip(lines, keys, strict=True)):
        if key not in changes:
            result.append(line)
        elif (value := changes[key]) is not None:
            result.append(_entry(key, value))
        result += (new for table in (key, key[:-1]) if last.get(table) == row for new in added.pop(table, ()))
    for table, entries in added.items():
        result += ["", f"[{'.'.join(map(_key, table))}]", *entries]
    return "\n".join(result) + "\n"


def keys_by_line(text: str) -> Iterator[Key]:
    """The table that each line opens or the entry that it holds; empty for any other line."""
    table: Key = ()
    for line in text.splitlines():
        found = _LINE.match(line)
        key = tuple(map(_unquoted, re.findall(_PART, found[2]))) if found else ()
        if found and found[1]:
            table = key
        yield (*table, *key) if found and not found[1] else key


def _unquoted(part: str) -> str:
    try:
        return json.loads(part) if part.startswith('"') else part.strip("'")
    except ValueError:
        return part


def _entry(key: Key, value: str | FileEntry) -> str:
    if isinstance(value, str):
        return f"{_key(key[-1])} = {_quoted(value)}"
    fields = (f"{name} = {_quoted(text)}" for name in ("action", "target", "reason") if (text := asdict(value)[name]))
    return f"{_quoted(key[-1])} = {{ {', '.join(fields)} }}"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[a-z]+", name) else _quoted(name)


def _quoted(text: str) -> str:
    quoted = json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False)
    return re.sub(r"[\x7f\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
