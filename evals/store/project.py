"""A generated project that changes version by version, and tells which version a snapshot holds."""

import re
import zlib
from pathlib import Path
from typing import Any

from ...kb import KnowledgeBase, Snapshot

_DIMENSIONS = 64


class HashedWords:
    """An embedder with no model: texts that share words are near."""

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        vector = [0.01] * _DIMENSIONS
        for word in re.findall(r"[^\W_]+", text.lower()):
            vector[zlib.crc32(word.encode()) % _DIMENSIONS] += 1
        return vector


def open_kb(directory: Path) -> KnowledgeBase:
    embedder: Any = HashedWords()
    return KnowledgeBase(directory, embedder=embedder)


def source_of(number: int, version: int) -> str:
    functions = "".join(
        f'\n\ndef settle_{number}_{part}_v{version}(ledger):\n    """Settle invoice batch {part}."""\n'
        f"    total = sum(ledger) + {version}\n    return total * {part}\n"
        for part in range(5)
    )
    return f"import module_{number // 2}\n\nVERSION = {version}\n{functions}"


def write_version(root: Path, files: int, version: int) -> None:
    root.mkdir(parents=True, exist_ok=True)
    for number in range(files):
        (root / f"module_{number}.py").write_bytes(source_of(number, version).encode())


def version_in(snapshot: Snapshot, files: int) -> int:
    """Raises unless every file is there, whole, and of one version."""
    version = int(snapshot.lines("module_0.py")[2].removeprefix("VERSION = "))
    stored = {path: snapshot.data(path).decode() for path in snapshot.files}
    if stored != {f"module_{number}.py": source_of(number, version) for number in range(files)}:
        raise AssertionError(f"the snapshot is not wholly version {version}")
    hits = snapshot.search(f"settle_0_0_v{version}", 1, mode="lexical")
    if not hits or f"settle_0_0_v{version}" not in hits[0].text:
        raise AssertionError(f"search does not answer from version {version}")
    return version
