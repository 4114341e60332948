"""Whether `codeken grep` gives the lines that `git grep` does, and how long the whole command takes.

    python -m codeken.evals.grep PROJECT

The patterns are drawn from the project's own lines. The project is copied, so it need not be a checkout.
"""

import argparse
import json
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..kb import KnowledgeBase, Snapshot

EXPRESSIONS = (r"^\s*(def|class) {}", r"\b{}\w*\(", r"{}.*\)$", r"[^.]{}[^(]", r"({}|{}) *=", r"^[[:space:]]+.*{}")


def patterns(snapshot: Snapshot, count: int, seed: int) -> Iterator[tuple[str, list[str]]]:
    """A quarter each: parts of lines, whole words, words in either case, and regular expressions."""
    chance = random.Random(seed)
    paths = [path for path, file in snapshot.files.items() if file.lines]

    def draw(pattern: str) -> str:
        while not (found := re.findall(pattern, chance.choice(snapshot.lines(chance.choice(paths))))):
            pass
        return chance.choice(found)

    for _ in range(count // 4):
        yield draw(r"\S[ -~]{2,20}"), []
        yield draw(r"[A-Za-z_]{2,}"), ["-w"]
        yield draw(r"[A-Za-z_]{3,}").swapcase(), ["-i"]
        yield chance.choice(EXPRESSIONS).format(draw(r"[A-Za-z_]{3,}"), draw(r"[A-Za-z_]{3,}")), ["--regex"]


def by_git(root: Path, pattern: str, flags: list[str]) -> set[tuple[str, int]]:
    options = ["-P"] if "--regex" in flags else ["-F", *flags]
    done = subprocess.run(["git", "grep", "-I", "-n", "-z", *options, "-e", pattern], cwd=root, capture_output=True)
    rows = (row.split(b"\0") for row in done.stdout.split(b"\n")[:-1])
    return {(row[0].decode(), int(row[1])) for row in rows}


def by_codeken(root: Path, pattern: str, flags: list[str]) -> tuple[set[tuple[str, int]], float]:
    """The lines, and the processor time of the whole command."""
    command = [sys.executable, "-m", "codeken.app.cli", "grep", "--json", *flags, "--", pattern]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    matches = json.loads(subprocess.check_output(command, cwd=root))["matches"]
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return {(match["path"], match["line"]) for match in matches}, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--patterns", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(options.project, Path(scratch, "p"), ignore=shutil.ignore_patterns(".git")))
        subprocess.run(["git", "init", "-q"], cwd=root, check=True)
        subprocess.run(["git", "add", "-Af"], cwd=root, check=True)
        kb = KnowledgeBase(root / ".codeken")
        kb.index(root, vectors=False)
        same, lines, times = 0, 0, list[float]()
        for pattern, flags in patterns(kb.snapshot(), options.patterns, options.seed):
            expected, (found, seconds) = by_git(root, pattern, flags), by_codeken(root, pattern, flags)
            same, lines = same + (found == expected), lines + len(expected)
            times.append(seconds)
            if found != expected:
                print(f"{pattern!r} {flags}: {len(found ^ expected)} lines differ, such as {min(found ^ expected)}")
    print(f"The same lines for {same} of {len(times)} patterns ({lines:,} lines).")
    print(f"Processor time: median {statistics.median(times):.2f} s, longest {max(times):.2f} s.")


if __name__ == "__main__":
    main()
