"""The `record` command."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ....agents.convert.outside import read_suite
from ....agents.convert.outside.recording import add_session, record_requests
from ....agents.convert.process import sandbox
from ....kb import CodekenError, InputError
from ....kb.text import counted
from ..options import AsJson, Where
from ..output import print_json, print_line


def record(
    where: Where,
    cases: Annotated[Path, Argument(metavar="CASES", help="The cases file that says how to run the original.")],
    run_code: Annotated[bool, Option("--run-code", help="Allow the original to run.")] = False,
    name: Annotated[str, Option("--name", metavar="NAME", help="What to call the session.")] = "recorded",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="The port to serve on; 0 picks a free one.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Serve the original web application, and save your visit as cases for `compare`."""
    if not run_code:
        raise InputError("recording runs the project's code; allow that with --run-code")
    if (suite := read_suite(cases)) is None:
        raise InputError(f"{cases.name} needs an [original] table with `cgi` or `serve`")
    snapshot = where.open().snapshot()

    def ready(address: str) -> None:
        print(f"Use the application at {address}, then press Ctrl-C.", file=sys.stderr, flush=True)

    requests = record_requests(suite, snapshot, port, ready)
    if not requests:
        raise CodekenError(f"no request came, so {cases.name} is unchanged")
    name = add_session(suite, name, requests)
    if as_json:
        print_json({"session": name, "requests": len(requests), "isolation": sandbox().description})
    else:
        print_line(f"Added {counted(len(requests), 'request')} to {cases} as the session {name!r}.", "bold")
        print_line(f"It holds what you typed, passwords too. {sandbox().description}", "dim")
