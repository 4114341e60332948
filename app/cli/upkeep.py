"""Commands that look after the store."""

from typing import Annotated

import typer

from ...kb import KnowledgeBase
from ...kb.records import side_name
from ...kb.text import counted
from .options import AsJson, Directory, Target, Where
from .output import print_json, print_line, print_table


def _open(directory: Directory) -> KnowledgeBase:
    return Where(directory).locate()[0]


def snapshots(
    drop: Annotated[list[str] | None, typer.Option(metavar="REV", help="Forget this git snapshot; repeatable.")] = None,
    as_json: AsJson = False,
    kb: Directory = None,
    target: Target = False,
) -> None:
    """List the working trees and git snapshots, or drop one."""
    base = _open(kb)
    dropped = [base.drop(rev, target=target) for rev in drop or ()]
    listed = base.snapshots()
    if as_json:
        print_json({"snapshots": listed, "dropped": dropped})
        return
    rows = [(s.rev or "working tree", side_name(s.is_target), (s.commit or "")[:12], s.files) for s in listed]
    print_table(("Snapshot", "Side", "Commit", "Files"), rows)
    if dropped:
        print_line(f"Dropped {counted(len(dropped), 'snapshot')}; `codeken gc` gives the disk back.", "dim")


def verify(
    repair: Annotated[bool, typer.Option("--repair", help="Rebuild a damaged store from the other.")] = False,
    as_json: AsJson = False,
    kb: Directory = None,
) -> None:
    """Check every hash, and the catalog against Chroma."""
    verdict = _open(kb).verify(repair=repair)
    if as_json:
        print_json({"ok": verdict.ok, "problems": verdict.problems, "repaired": verdict.repaired})
    else:
        for problem in verdict.repaired:
            print_line(f"Repaired {problem}", "yellow")
        for problem in verdict.problems:
            print_line(problem, "red")
        if verdict.ok:
            print_line("The knowledge base is sound.", "green")
        elif not repair and all(problem.startswith(("catalog:", "chroma:")) for problem in verdict.problems):
            print_line("`codeken verify --repair` rebuilds what is damaged.")
    if not verdict.ok:
        raise typer.Exit(1)


def gc(as_json: AsJson = False, kb: Directory = None) -> None:
    """Give back the disk of deleted files and dropped snapshots."""
    freed = _open(kb).gc()
    if as_json:
        print_json({"freed_bytes": freed})
    else:
        print_line(f"Freed {freed / 1e6:,.1f} MB.")
