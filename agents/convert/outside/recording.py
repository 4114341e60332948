"""Serves the original on loopback while a person uses it, and adds their requests to the cases file as a session."""

import base64
import json
import math
import re
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, cast
from urllib.parse import parse_qsl, urlencode

from ....kb import CodekenError, InputError
from ..process import run_program
from .harness.cases import Request, as_bytes
from .harness.web import LOOPBACK
from .programs import Code, harness, staged
from .suite import FORM, ProgramSuite, read_cases_file, read_text

UNASKED = ("/favicon.ico", "/apple-touch-icon", "/.well-known/")
"""Browsers fetch these by themselves."""


def record_requests(suite: ProgramSuite, original: Code, port: int, ready: Callable[[str], None]) -> list[Request]:
    """Until Ctrl-C. `ready` is given the address to open."""
    if sys.platform == "win32":
        raise InputError("recording needs Linux or macOS; save a HAR file from your browser and name it in a session")
    visit = replace(suite.base, requests=[Request("GET", "/")])
    suite = replace(suite, suite=replace(suite.suite, cases=[visit]))
    suite.require("original")
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"port {port} can't be used ({error.strerror}); choose another with --port") from error
    with listener, staged(suite, original) as folder:
        (results := folder / "results.jsonl").touch()
        failure = ""
        with suppress(KeyboardInterrupt):
            ready(f"http://{LOOPBACK}:{listener.getsockname()[1]}/")
            finished = run_program(harness("record", "original"), folder, math.inf, stdin=listener)
            failure = finished.output.strip() or finished.summary
        requests = [Request(**json.loads(line)) for line in results.read_bytes().split(b"\n")[:-1]]
    if failure and not requests:
        raise CodekenError(f"the original did not run: {' '.join(failure.split())}")
    return [request for request in requests if not request.path.startswith(UNASKED)]


def add_session(suite: ProgramSuite, name: str, requests: Sequence[Request]) -> str:
    """Returns the name that the session got. What a TOML file already holds is kept as it is."""
    taken = {case.name for case in suite.suite.cases}
    name = next(each for number in count(1) if (each := name if number == 1 else f"{name} {number}") not in taken)
    entries, path = [_entry(request) for request in requests], suite.path
    if path.suffix.lower() == ".json":
        data = read_cases_file(path)
        data["session"] = [*data.get("session", []), {"name": name, "requests": entries}]
        _replace(path, json.dumps(data, indent=2, ensure_ascii=False) + "\n")
    else:
        lines = "".join(f"    {_toml(entry)},\n" for entry in entries)
        _replace(path, f"{read_text(path).rstrip()}\n\n[[session]]\nname = {_toml(name)}\nrequests = [\n{lines}]\n")
    return name


def _entry(request: Request) -> str | dict[str, Any]:
    """In the plainest form that gives the same request again."""
    headers = {name.title(): value for name, value in request.headers.items()}
    kept = {name: headers[name] for name in ("Content-Type", "X-Requested-With") if name in headers}
    if "json" in headers.get("Accept", ""):
        kept["Accept"] = headers["Accept"]
    if not request.body and not kept:
        return f"{request.method} {request.path}"
    entry: dict[str, Any] = {"method": request.method, "path": request.path}
    fields = parse_qsl(request.body, keep_blank_values=True, errors="surrogateescape")
    if re.search("[\ud800-\udfff]", request.body):
        entry["base64"] = base64.b64encode(as_bytes(request.body)).decode()
    elif kept.get("Content-Type") == FORM and urlencode(dict(fields), errors="replace") == request.body:
        entry["form"] = dict(fields)
        del kept["Content-Type"]
    else:
        entry["body"] = request.body
    return entry | ({"headers": kept} if kept else {})


def _toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = cast(dict[str, object], value).items()
        return (
            "{ "
            + ", ".join(f"{k if re.fullmatch('[A-Za-z0-9_-]+', k) else _toml(k)} = {_toml(v)}" for k, v in pairs)
            + " }"
        )
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _replace(path: Path, text: str) -> None:
    new = path.with_name(f"{path.name}.new")
    new.write_text(text, encoding="utf-8")
    new.replace(path)
