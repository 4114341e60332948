"""The entry point: picks the command, and turns expected failures into one line and an exit status."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer
import typer.main

from ...kb import CodekenError, InputError
from .options import with_option_groups
from .output import complain, notices_on_stderr

# Each command is the function of its name in that module of `commands`. Only the one that runs is imported.
COMMANDS = {
    "Ask": {"ask": "ask", "chat": "ask", "search": "search", "context": "search"},
    "Explain and convert": {"summarize": "docs", "diagram": "diagram", "docs": "docs", "convert": "convert"},
    "Check a port": {"compare": "compare", "record": "record"},
    "Browse": {
        **dict.fromkeys(("files", "cat", "chunks", "symbols", "stats"), "browse"),
        **dict.fromkeys(("similar", "clones"), "search"),
    },
    "Follow uses": dict.fromkeys(("grep", "deps", "callers", "callees", "impact", "unused", "history"), "uses"),
    "Map an application": dict.fromkeys(("entries", "tables", "config", "trace"), "application"),
    "Store": dict.fromkeys(("index", "snapshots", "secrets", "verify", "gc"), "store"),
    "Serve": {"mcp": "serve", "serve": "serve"},
}
INTERRUPTED = 130
COLLECT_AFTER = 50_000
"""New objects between two looks for cycles. Imports and scans make many that last, and few cycles."""


def build_app(only: str | None = None) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_codeken)
    is_known = any(only in commands for commands in COMMANDS.values())
    for panel, commands in COMMANDS.items():
        for name, module in commands.items():
            if name == only or not is_known:
                command = getattr(import_module(f".commands.{module}", __package__), name)
                app.command(name, rich_help_panel=panel)(with_option_groups(command))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"codeken {version('codeken')}")
        raise typer.Exit


def _codeken(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_show_version)] = False,
) -> None:
    """A knowledge base for a codebase, with agents whose citations, arrows and conversions are checked."""


def run(arguments: Sequence[str]) -> int:
    """Typer's own `main` is passed by: it boxes usage errors even in a pipe, and exits 1 when a pipe closes."""
    words = list(arguments) or ["--help"]
    group = typer.main.get_command(build_app(words[0]))
    try:
        with notices_on_stderr(), group.make_context("codeken", words[:]) as context:
            group.invoke(context)
    except typer.Exit as done:
        return done.exit_code
    except typer.TyperException as error:
        command = f"codeken {words[0]}" if any(words[0] in names for names in COMMANDS.values()) else "codeken"
        complain(f"{error.format_message()} See `{command} --help`.")
        return 2
    except CodekenError as error:
        status = 2 if isinstance(error, InputError) else 1
        complain(str(error), as_json=status == 1 and "--json" in arguments)
        return status
    except BrokenPipeError:
        raise
    except OSError as error:
        complain(_explained(error), as_json="--json" in arguments and error.filename is not None)
        return 1
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    return 0


def _explained(error: OSError) -> str:
    where = f"{error.filename}: " if error.filename else ""
    return f"{where}{error.strerror or error}; check the path, its permissions and the disk's free space"


def main() -> None:
    gc.set_threshold(COLLECT_AFTER)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the shell has closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="backslashreplace")
    status = 0
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would fail again as it exits
        if status == 0 and not isinstance(error, BrokenPipeError):  # a reader such as `head` has what it wanted
            complain(_explained(error))
            status = 1
    if "mermaidx" not in sys.modules:  # its renderer reports every object that is not collected
        gc.freeze()  # or Python would search every object for cycles as it exits
    sys.exit(status)
