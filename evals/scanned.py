"""A project that is scanned and held in memory, with no store behind it."""

from collections.abc import Iterable, Mapping, Set
from pathlib import Path

from ..kb.files.decode import text_of
from ..kb.files.source import refusal
from ..kb.graph.graph import Graph
from ..kb.graph.project import InMemory
from ..kb.outline import Outline
from ..kb.scan.engine import scan_file
from ..kb.scan.pool import scan_files
from ..kb.scan.result import FileScan, RawFile
from ..kb.settings import Limits


class ScannedProject:
    def __init__(self, contents: Mapping[str, bytes], scans: Iterable[FileScan] | None = None) -> None:
        """Without `scans`, the files are scanned in this process."""
        self._contents = contents
        scans = scans or (scan_file(path, data, Limits()) for path, data in sorted(contents.items()))
        self.scans = {scan.file.path: scan for scan in scans}
        self.files = {path: scan.file for path, scan in self.scans.items()}
        self.graph = Graph(InMemory(self))

    @classmethod
    def from_folder(cls, root: Path) -> "ScannedProject":
        contents = read_folder(root)
        return cls(contents, scan_files((RawFile(*file) for file in contents.items()), Limits()))

    def outline(self, path: str) -> Outline:
        return self.scans[path].outline

    def text(self, path: str) -> str:
        return text_of(path, self._contents[path], self.files[path].encoding)

    def import_edges(self) -> set[tuple[str, str]]:
        edges = (edge for path in self.files for edge in self.graph.links(path).edges)
        return {(edge.source, edge.target) for edge in edges if edge.kind == "import"}


def read_folder(root: Path) -> dict[str, bytes]:
    files = [file for file in root.rglob("*") if file.is_file() and not file.is_symlink()]
    paths = sorted(file.relative_to(root).as_posix() for file in files)
    contents = ((path, (root / path).read_bytes()) for path in paths if not path.startswith(".git/"))
    return {path: data for path, data in contents if not refusal(path, data)}


def agreement(label: str, found: Set[object], truth: Set[object]) -> str:
    """Precision, recall and F1 as a line, followed by the first differences."""
    shared = len(found & truth)
    precision, recall = shared / max(len(found), 1), shared / max(len(truth), 1)
    f1 = 2 * shared / max(len(found) + len(truth), 1)
    lines = [
        f"{label}: {len(truth)} true, {len(found)} found; precision {precision:.4f}, recall {recall:.4f}, F1 {f1:.4f}"
    ]
    lines += [f"  missed {item}" for item in sorted(map(str, truth - found))[:12]]
    lines += [f"  extra  {item}" for item in sorted(map(str, found - truth))[:12]]
    return "\n".join(lines)
