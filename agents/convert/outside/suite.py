"""Reads the part of a cases file that describes programs and sessions."""

import base64
import json
import re
import shutil
import sqlite3
import tomllib
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self, cast
from urllib.parse import quote, urlencode, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ....kb import InputError
from ....kb.text import detect_encoding, to_text
from ..process import write_files
from .harness.cases import Case, Request, Rules, Side, Suite, as_bytes, as_text

NAMED_MASKS = {
    "dates": r"\b\d{4}[-/]\d\d[-/]\d\d(?!\d)|\b\d\d?[./]\d\d?[./]\d{4}\b"
    r"|\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +)?(?:\d\d?[ -])?"
    r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
    r"(?: +\d\d?,?(?: \d\d:\d\d:\d\d(?: [A-Z]{3,4})?)?)?[ -]\d{4}\b",
    "times": r"(?<!\d)\d\d?:\d\d:\d\d(?:[.,]\d+)?",
    "uuids": r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
}
FORM = "application/x-www-form-urlencoded"
REPLAYED_HEADERS = ("content-type", "accept", "accept-language", "x-requested-with")
"""Of a recording. Cookies come from the replay itself, and credentials are not kept."""
SIDES = ("original", "port")
FUNCTION_KEYS = ("case", "drop")
"""The top-level keys that are read with the cases for functions."""


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class _Side(_Entry):
    build: str = ""
    run: str = ""
    cgi: str | dict[str, str] = ""
    static: str = ""
    serve: str = ""
    listens_on: Annotated[int, Field(ge=0, lt=2**16)] = 0
    environment: dict[str, str] = {}


class _Request(_Entry):
    method: Annotated[str, Field(pattern=r"^[A-Za-z]*$")] = ""
    path: Annotated[str, Field(pattern=r"^/")]
    form: dict[str, str | list[str]] | None = None
    json_: Any = Field(None, alias="json")
    body: str = ""
    base64_: str = Field("", alias="base64", pattern=r"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?$")
    headers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], Annotated[str, Field(pattern=r"^[ -~]*$")]] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_line(cls, entry: object) -> object:
        if not isinstance(entry, str):
            return entry
        method, _, path = ("", "", entry) if entry.startswith("/") else entry.strip().partition(" ")
        return {"method": method, "path": path.strip()}

    def request(self) -> Request:
        kind, body = FORM, as_text(base64.b64decode(self.base64_)) or self.body
        if self.form is not None:
            body = urlencode(self.form, doseq=True)
        elif self.json_ is not None:
            kind, body = "application/json", json.dumps(self.json_, default=str)
        posts = bool(body) or self.form is not None
        headers = {"Content-Type": kind} if posts else {}
        headers |= {name.title(): value for name, value in self.headers.items()}
        path = quote(self.path.partition("#")[0], safe="/?&=%+:;,@!$'()*[]")
        return Request(self.method.upper() or ("POST" if posts else "GET"), path, body, headers)


class _Case(_Entry):
    name: str = ""
    environment: dict[str, str] = {}
    fixture: str = ""
    files: dict[str, str] = {}


class _Program(_Case):
    args: list[str] = []
    input: str = ""
    original: str = ""
    port: str = ""


class _Session(_Case):
    requests: list[_Request] = []
    har: str = ""


class _File(_Entry):
    original: _Side = _Side()
    port: _Side = _Side()
    program: list[_Program] = []
    session: list[_Session] = []
    fixture: str = ""
    databases: dict[str, str | list[str]] = {}
    environment: dict[str, str] = {}
    masks: list[str] = []
    masked_columns: list[Annotated[str, Field(pattern=r"^.+\..+$")]] = []
    ignore: list[str] = []
    skip: list[Literal["stderr", "status"]] = []
    headers: list[str] = []
    carry: list[str] = []
    seconds: Annotated[float, Field(gt=0, le=3600)] = Rules.seconds


@dataclass(frozen=True)
class ProgramSuite:
    suite: Suite
    fixtures: Mapping[str, Path | Mapping[str, bytes]]
    """By the name that cases give: a user's folder, or files made from the cases file."""
    masks: tuple[str, ...]
    """As the user named them."""
    base: Case
    """What every case starts from."""
    path: Path

    def with_port(self, default: Side) -> Self:
        """For a file that does not say how to run the port."""
        given = self.suite.sides["port"]
        if given.run or given.cgi or given.serve:
            return self
        port = replace(
            default, build=given.build or default.build, environment={**default.environment, **given.environment}
        )
        return replace(self, suite=replace(self.suite, sides={**self.suite.sides, "port": port}))

    def require(self, name: str) -> None:
        """Raises unless the file says how to run every case on that side."""
        side = self.suite.sides[name]
        for case in self.suite.cases:
            if case.requests and bool(side.cgi) == bool(side.serve):
                raise InputError(f"{self.path.name}: for sessions, [{name}] needs either `cgi` or `serve`")
            if not case.requests and not side.run and name not in case.commands:
                raise InputError(f"{self.path.name}: {case.name} has no command; give [{name}] a `run`")

    def write(self, folder: Path) -> None:
        """Writes what the harness reads, and the harness."""
        harness = Path(__file__).with_name("harness")
        shutil.copytree(harness, folder / "harness", ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
        (folder / "suite.json").write_text(json.dumps(asdict(self.suite), indent=1), encoding="utf-8")
        for name, files in self.fixtures.items():
            if isinstance(files, Path):
                shutil.copytree(files, folder / "fixtures" / name, dirs_exist_ok=True, ignore_dangling_symlinks=True)
            else:
                write_files(files, folder / "fixtures" / name)


def read_cases_file(path: Path) -> dict[str, Any]:
    """TOML, or JSON with the same keys. JSON may also be a list of cases for functions, or have one on each line."""
    text = read_text(path)
    try:
        return _json_table(text) if path.suffix.lower() in (".json", ".jsonl") else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} could not be read: {error}") from error


def _json_table(text: str) -> Any:
    try:
        found: Any = json.loads(text)
    except json.JSONDecodeError as error:
        if not error.msg.startswith("Extra data"):
            raise
        return {"case": [json.loads(line) for line in text.split("\n") if line.strip()]}
    if isinstance(found, dict) and not {"call", "steps"} & cast("dict[str, Any]", found).keys():
        return cast("Any", found)
    # A list of steps in which one saves its result is one case.
    is_one = not isinstance(found, list) or any(
        isinstance(each, dict) and "save" in each for each in cast("Any", found)
    )
    return cast("Any", {"case": [found] if is_one else found})


def read_suite(path: Path) -> ProgramSuite | None:
    """None if the file has only cases for functions."""
    data = {key: value for key, value in read_cases_file(path).items() if key not in FUNCTION_KEYS}
    if not data:
        return None
    try:
        return _suite(_File.model_validate(data), path)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(step + 1 if isinstance(step, int) else step) for step in first["loc"])
        problem = "there is no such key" if first["type"] == "extra_forbidden" else first["msg"]
        raise InputError(f"{path.name}: {where}: {problem}") from error
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


def _suite(file: _File, path: Path) -> ProgramSuite:
    fixtures: dict[str, Path | Mapping[str, bytes]] = {}

    def layers(folder: str, files: Mapping[str, bytes]) -> list[str]:
        if folder and not (path.parent / folder).is_dir():
            raise InputError(f"the fixture folder {folder} is not beside this file")
        for name in files:
            if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts or not PurePosixPath(name).name:
                raise InputError(f"{name!r} must name a file inside the working folder")
        given = [layer for layer in (folder and (path.parent / folder).resolve(), files) if layer]
        names = [next((name for name in fixtures if fixtures[name] == layer), "") for layer in given]
        for index, layer in enumerate(given):
            names[index] = names[index] or str(len(fixtures) + 1)
            fixtures[names[index]] = layer
        return names

    databases = {name: _database(path.parent, scripts) for name, scripts in file.databases.items()}
    base = Case("", environment=file.environment, fixtures=layers(file.fixture, databases))

    def case(entry: _Case, name: str) -> Case:
        own = layers(entry.fixture, {name: as_bytes(text) for name, text in entry.files.items()})
        environment = {**base.environment, **entry.environment}
        return Case(entry.name or name, environment=environment, fixtures=[*base.fixtures, *own])

    cases: list[Case] = []
    for number, program in enumerate(file.program, 1):
        commands = {name: command for name in SIDES if (command := getattr(program, name))}
        own = case(program, f"program {number}")
        cases.append(replace(own, arguments=program.args, input=program.input, commands=commands))
    for number, session in enumerate(file.session, 1):
        requests = [each.request() for each in session.requests]
        requests += _har(path.parent / session.har) if session.har else []
        if not requests:
            raise InputError(f"session {session.name or number} has no requests")
        cases.append(replace(case(session, f"session {number}"), requests=requests))
    if twice := [name for name, count in Counter(each.name for each in cases).items() if count > 1]:
        raise InputError(f"two cases are called {twice[0]!r}")
    if "\\u0000" in json.dumps([(c.arguments, c.environment) for c in cases]).replace("\\\\", ""):
        raise InputError("an argument or variable holds a NUL, which no program can be given")
    masks = [_mask(each) for each in file.masks]
    rules = Rules(masks, file.masked_columns, file.ignore, file.skip, file.headers, file.carry, file.seconds)
    sides = {name: Side(**getattr(file, name).model_dump()) for name in SIDES}
    return ProgramSuite(Suite(sides, cases, rules), fixtures, tuple(file.masks), base, path)


def _mask(mask: str) -> str:
    try:
        pattern = re.compile(NAMED_MASKS.get(mask.strip().lower(), mask))
    except re.error as error:
        raise InputError(f"the mask {mask!r} is not a regular expression: {error}") from error
    if pattern.fullmatch(""):
        raise InputError(f"the mask {mask!r} also matches where there is nothing; use + in place of *")
    if pattern.fullmatch("Any line, 1 or 2!"):
        raise InputError(f"the mask {mask!r} would hide whole lines of any text; give it some words to hold on to")
    return pattern.pattern


def _database(folder: Path, scripts: str | list[str]) -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH could write any file, and this is not the sandbox
        database.execute("PRAGMA user_version = 0")
        for script in [scripts] if isinstance(scripts, str) else scripts:
            try:
                database.executescript(read_text(folder / script))
            except (sqlite3.Error, ValueError) as error:
                raise InputError(f"{script}: {error}") from error
        return database.serialize()


def _har(file: Path) -> list[Request]:
    """The requests to the first host in a browser's HTTP archive."""
    try:
        entries = [entry["request"] for entry in json.loads(read_text(file))["log"]["entries"]]
        addresses = [urlsplit(str(entry["url"])) for entry in entries]
        return [
            _Request(
                method=entry["method"],
                path=(address.path or "/") + f"?{address.query}" * bool(address.query),
                body=(posted := entry.get("postData", {})).get("text")
                or urlencode([(each["name"], each.get("value", "")) for each in posted.get("params", [])]),
                headers={
                    h["name"]: h["value"] for h in entry.get("headers", []) if h["name"].lower() in REPLAYED_HEADERS
                },
            ).request()  # pyright: ignore[reportCallIssue]
            for entry, address in zip(entries, addresses, strict=True)
            if address.netloc == addresses[0].netloc
        ]
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{file.name} is not an HTTP archive ({type(error).__name__}: {error})") from error


def read_text(file: Path) -> str:
    try:
        data = file.read_bytes()
    except OSError as error:
        raise InputError(f"{file} could not be read: {error.strerror}") from error
    return to_text(data, detect_encoding(data)).lstrip("\ufeff")
