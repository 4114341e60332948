"""Options that commands share. A parameter typed as a dataclass of options stands for all of its fields."""

import dataclasses
import functools
import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from ...kb import InputError, KnowledgeBase
from ...kb.location import current_project, find_directory
from ...kb.paths import DEFAULT_FOLDER
from .output import progress_bars

log = logging.getLogger(__name__)

PANEL = "Knowledge base"
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Directory = Annotated[
    Path | None,
    typer.Option(
        "--kb",
        envvar="CODEKEN_KB",
        metavar="DIR",
        help="The knowledge base; by default the nearest .codeken folder.",
        rich_help_panel=PANEL,
    ),
]
Target = Annotated[
    bool, typer.Option("--target", help="The target project instead of the source.", rich_help_panel=PANEL)
]
ChromaUrl = Annotated[
    str | None,
    typer.Option(envvar="CODEKEN_CHROMA_URL", metavar="URL", help="A shared Chroma server.", rich_help_panel=PANEL),
]
Project = Annotated[
    str | None,
    typer.Option(
        envvar="CODEKEN_PROJECT", metavar="NAME", help="The project's name on that server.", rich_help_panel=PANEL
    ),
]


@dataclass(frozen=True)
class Where:
    """Which knowledge base a command reads, and which part of it."""

    kb: Directory = None
    target: Target = False
    rev: Annotated[
        str | None, typer.Option("--rev", metavar="REV", help="An indexed git snapshot.", rich_help_panel=PANEL)
    ] = None
    no_refresh: Annotated[
        bool, typer.Option("--no-refresh", help="Do not look for changed files first.", rich_help_panel=PANEL)
    ] = False
    chroma_url: ChromaUrl = None
    project: Project = None

    @property
    def follows_edits(self) -> bool:
        return not self.no_refresh and self.rev is None

    def locate(self, *, create: bool = False, once: bool = False) -> tuple[KnowledgeBase, Path | None]:
        """The knowledge base, untouched, and the folder to index first if `create` and there is none yet."""
        here = Path.cwd()
        directory = self.kb or find_directory(here)
        if directory is None and not create and self.chroma_url is None:
            raise InputError("no knowledge base here or above; run `codeken index PATH`, or pass --kb DIR")
        directory = directory or current_project(here) / DEFAULT_FOLDER
        kb = KnowledgeBase(directory, chroma_url=self.chroma_url, project=self.project, exact_vectors=once)
        is_needed = create and self.chroma_url is None and not self.target and kb.is_empty
        return kb.at(target=self.target, rev=self.rev), current_project(here) if is_needed else None

    def open(self, *, create: bool = False, once: bool = False) -> KnowledgeBase:
        """The knowledge base, up to date. With `create`, the current project is indexed if there is none.

        A command that searches only `once` need not load Chroma.
        """
        kb, unindexed = self.locate(create=create, once=once)
        if unindexed is not None:
            log.warning("Indexing %s first.", unindexed)
            with progress_bars() as progress:
                kb.index(unindexed, rev=self.rev, vectors=False, progress=progress)
        elif not self.no_refresh and (self.rev is None or kb.project):
            # A commit never changes, but a server gains some.
            kb.refresh()
        return kb


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each group's fields as options, and hand the command the groups."""
    declared = inspect.signature(command, eval_str=True).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in declared if dataclasses.is_dataclass(p.annotation)}
    members = {name: inspect.signature(group, eval_str=True).parameters for name, group in groups.items()}
    own = [parameter for parameter in declared if parameter.name not in groups]
    flat = [
        p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *(p for fields in members.values() for p in fields.values()))
    ]

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        built = {name: group(**{field: values.pop(field) for field in members[name]}) for name, group in groups.items()}
        command(**values, **built)

    expanded.__dict__["__signature__"] = inspect.Signature(flat)
    del expanded.__dict__["__wrapped__"]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return expanded
