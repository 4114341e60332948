"""What the project is, and whether anything that the page shows has changed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from fastapi import APIRouter

from ....agents.chat.threads import THREADS_FILE, Threads
from ....agents.latest import last_written
from ....agents.writing.purpose import project_purpose
from ....kb import Snapshot
from ....kb.paths import role_of
from ..parameters import Base, Masked, Model, View

_CENTRAL_FILES = 5
_FOR_PEOPLE = ("route", "cgi", "page", "transaction")

router = APIRouter(tags=["project"])


@router.get("/project")
def project(kb: Base, snapshot: View, model: Model) -> dict[str, object]:
    """The project's size and languages, the snapshots to choose from, and the model in use."""
    files = Counter(file.language for file in snapshot.files.values())
    lines = Counter[str]()
    for file in snapshot.files.values():
        lines[file.language] += file.lines
    return {
        "name": snapshot.name,
        "target": snapshot.is_target,
        "rev": snapshot.rev,
        "files": files.total(),
        "lines": lines.total(),
        "languages": [{"language": name, "files": files[name], "lines": count} for name, count in lines.most_common()],
        "snapshots": [{"target": each.is_target, "rev": each.rev, "commit": each.commit} for each in kb.snapshots()],
        "model": model and model.name,
        "keeps_threads": Threads(kb).is_writable,
    }


@router.get("/state")
def state(kb: Base, snapshot: View) -> dict[str, str]:
    """A stamp for each thing that can change. One that differs from the last means: read that again."""
    threads = (kb.directory / name for name in (THREADS_FILE, f"{THREADS_FILE}-wal"))
    return {
        "code": snapshot.digest,
        "snapshots": " ".join(each.key for each in kb.snapshots()),
        "docs": str(last_written(kb.directory, "docs")),
        "conversion": str(last_written(kb.directory, "conversion")),
        "threads": " ".join([*map(_written_at, threads), *sorted(Threads(kb).pending())]),  # a turn can be abandoned
    }


@router.get("/overview")
def overview(snapshot: View, masked: Masked) -> dict[str, object]:
    """What the project says that it is, what was found in it, and questions to begin with."""
    application = snapshot.application
    edges = (edge for edge in snapshot.dependencies().edges if edge.kind not in ("render", "include"))
    users = Counter(target for _, target in sorted({(edge.source, edge.target) for edge in edges}))
    central = [(path, count) for path, count in users.most_common() if _is_own_code(path)][:_CENTRAL_FILES]
    return {
        "purpose": [asdict(quote) for quote in project_purpose(masked, [])],
        "entries": len(application.entries),
        "tables": len(application.tables),
        "settings": len(application.settings),
        "frameworks": application.basis("entries").frameworks,
        "central": [{"path": path, "users": count} for path, count in central],
        "questions": list(_questions(snapshot, [path for path, _ in central])),
    }


def _questions(snapshot: Snapshot, central: list[str]) -> Iterator[str]:
    application = snapshot.application
    entries = [entry for entry in application.entries if entry.has_handler and _is_own_code(entry.path)]
    if longest := max(
        entries, key=lambda entry: (entry.kind in _FOR_PEOPLE, entry.end_line - entry.line), default=None
    ):
        yield f"What happens, step by step, on {longest.name}?"
    if table := max((t for t in application.tables if t.writers), key=lambda t: len(t.writers), default=None):
        yield f"What writes to {table.name}, and when?"
    if setting := max((s for s in application.settings if s.readers), key=lambda s: len(s.readers), default=None):
        yield f"What does the setting {setting.name} control?"
    yield from (f"What is {path} for, and what relies on it?" for path in central[:1])
    yield "How are errors handled and reported?"


def _written_at(file: Path) -> str:
    try:
        return str(file.stat().st_mtime_ns)
    except OSError:
        return ""


def _is_own_code(path: str) -> bool:
    return role_of(path) == "source"
