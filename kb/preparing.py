"""Building the lexical index right after a run, so that the first search need not."""

import subprocess
import sys
from pathlib import Path

from .snapshot import Snapshot


def prepare_search(directory: Path, snapshot: Snapshot, *, has_changed: bool) -> None:
    """Huge files are indexed by a process of their own, since the allocator would keep what tantivy took for them."""
    largest = max((file.size for file in snapshot.files.values()), default=0)
    if has_changed and largest > snapshot.header.limits.max_parse_bytes:
        side = ["--target"] if snapshot.is_target else []
        command = [sys.executable, "-P", "-m", __name__, str(directory), *side]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    snapshot.searcher.prepare()  # opens what that process built, or builds it after all


if __name__ == "__main__":
    from .base import KnowledgeBase

    KnowledgeBase(sys.argv[1]).snapshot("--target" in sys.argv[2:]).searcher.prepare()
