"""Commands that write or look after the store: `index`, `snapshots`, `verify` and `gc`."""

from pathlib import Path
from typing import Annotated

import typer

from ....kb import InputError, KnowledgeBase
from ....kb.location import current_project, find_directory
from ....kb.paths import DEFAULT_FOLDER
from ....kb.records import IndexReport, side_name
from ....kb.settings import SecretSettings, read_section
from ....kb.text import counted
from ..options import AsJson, ChromaUrl, Directory, Project, Target, Where
from ..output import print_json, print_line, print_table, progress_bars

_MOST_LISTED = 10


def index(
    path: Annotated[
        Path | None, typer.Argument(help="The project's folder; by default the one last indexed, with its globs.")
    ] = None,
    rev: Annotated[
        str | None, typer.Option("--rev", metavar="REV", help="Add this git commit, beside the working tree.")
    ] = None,
    no_vectors: Annotated[bool, typer.Option("--no-vectors", help="Stop once it is searchable by words.")] = False,
    embedder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="An ONNX sentence model or a model2vec model: hub name or folder."),
    ] = None,
    include: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Index only these; repeatable.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Leave these out; repeatable.")] = None,
    as_json: AsJson = False,
    kb: Directory = None,
    target: Target = False,
    chroma_url: ChromaUrl = None,
    project: Project = None,
) -> None:
    """Scan a project into the knowledge base, or bring it up to date."""
    base = KnowledgeBase(kb or _directory(path, target), embedder=embedder, chroma_url=chroma_url, project=project)
    if path is None and not target and base.is_empty:
        if project is not None:
            raise InputError(f"name the folder to store as {project}; to attach to it, use any reading command")
        path = current_project(Path.cwd())
    with progress_bars() as progress:
        report = base.index(
            path,
            target=target,
            rev=rev,
            vectors=not no_vectors,
            include=include or (),
            exclude=exclude or (),
            progress=progress,
        )
    found = base.snapshot(target, report.commit).secrets()
    if not as_json:
        _describe(report, base, len(found))
        return
    counts = ("files", "parsed", "unchanged", "removed", "chunks", "embedded")
    print_json(
        {
            **{count: getattr(report, count) for count in counts},
            "skipped": [{"path": skip.path, "reason": skip.reason} for skip in report.skipped],
            "notices": [{"path": file.path, "notice": file.notice} for file in report.notices],
            "secrets": len(found),
            "commit": report.commit,
            "project": base.project,
        }
    )


def _directory(path: Path | None, target: bool) -> Path:
    if path is not None and not target:
        return path / DEFAULT_FOLDER
    found = find_directory(Path.cwd())
    if found is None and target:
        raise InputError("no knowledge base here for the target to join; index the source first, or pass --kb DIR")
    return found or current_project(Path.cwd()) / DEFAULT_FOLDER


def _describe(report: IndexReport, kb: KnowledgeBase, secret_count: int) -> None:
    of_commit = f" of commit {report.commit[:12]}" if report.commit else ""
    print_line(f"{counted(report.files, 'file')}{of_commit} in {counted(report.chunks, 'chunk')}", "bold")
    print_line(
        f"{report.parsed} scanned, {report.unchanged} unchanged, {report.removed} removed, "
        f"{counted(report.embedded, 'vector')} added"
    )
    remarks = [f"{file.path}: {file.notice}" for file in report.notices]
    remarks += [f"{skip.path}: skipped, {skip.reason}" for skip in report.skipped]
    for remark in remarks[:_MOST_LISTED]:
        print_line(f"  {remark}", "yellow")
    if len(remarks) > _MOST_LISTED:
        print_line(f"  and {len(remarks) - _MOST_LISTED} more; `codeken files` lists them", "yellow")
    if secret_count:
        print_line(f"{counted(secret_count, 'likely secret')} found; `codeken secrets` lists where", "yellow")
    shared = f", and on the server as project {kb.project}" if kb.project else ""
    print_line(f"Stored in {kb.directory}{shared}", "dim")


def secrets(where: Where, as_json: AsJson = False) -> None:
    """List where passwords, keys and tokens were found. Their values are masked in all that leaves."""
    snapshot = where.open().snapshot()
    found, is_masking = snapshot.secrets(), read_section(snapshot.root, "secrets", SecretSettings).mask
    if as_json:
        print_json({"secrets": found, "masked": is_masking})
        return
    print_table(("Place", "Key or kind"), [(f"{each.path}:{each.line}", each.name) for each in found])
    state = "Masking is on" if is_masking else "Masking is switched off in codeken.toml"
    print_line(f"{counted(len(found), 'likely secret')}. {state}. One with no telling key or form is not found.", "dim")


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
