"""What an update costs against a full index, and what twenty commits cost against one.

python -m codeken.evals.store.updates time PROJECT FILE_TO_EDIT
python -m codeken.evals.store.updates disk GIT_CHECKOUT [--no-vectors]
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ...kb import KnowledgeBase
from ...kb.store.store import Store

ROUNDS = 3
COMMITS = 20
SETTLING_SECONDS = 3
"""A file modified more recently than this is read again however it is stamped."""


def time_updates(project: Path, edited: str, scratch: Path) -> None:
    root = Path(shutil.copytree(project, scratch / "project"))
    seconds: dict[str, list[float]] = {"full": [], "nothing changed": [], "one file edited": []}
    for round_ in range(ROUNDS):
        time.sleep(SETTLING_SECONDS)
        for case, times in seconds.items():
            if case == "one file edited":
                with (root / edited).open("a", encoding="utf-8") as file:
                    file.write(f"\n# edit {round_}\n")
            command = ["index", root, "--no-vectors", "--kb", scratch / f"kb-{round_}"]
            started = time.perf_counter()
            subprocess.run([sys.executable, "-m", "codeken.app.cli", *command], check=True, capture_output=True)
            times.append(time.perf_counter() - started)
    full = statistics.median(seconds["full"])
    for case, times in seconds.items():
        print(f"{case:16} {statistics.median(times):6.2f} s {statistics.median(times) / full:5.0%}")


def weigh_commits(checkout: Path, scratch: Path, vectors: bool) -> None:
    kb, sizes = KnowledgeBase(scratch / "kb"), list[int]()
    for age in reversed(range(COMMITS)):
        kb.index(checkout, rev=f"HEAD~{age}", vectors=vectors)
        kb.close()
        sizes.append(Store(kb.directory).size())
    print(f"1 commit: {sizes[0] / 1e6:.1f} MB; {COMMITS}: {sizes[-1] / 1e6:.1f} MB; {sizes[-1] / sizes[0]:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=("time", "disk"))
    parser.add_argument("project", type=Path)
    parser.add_argument("file", nargs="?")
    parser.add_argument("--no-vectors", action="store_true", help="weigh the commits without vectors")
    options = parser.parse_args()
    if options.measure == "time" and options.file is None:
        parser.error("name the file to edit")
    with tempfile.TemporaryDirectory() as scratch:
        if options.measure == "time":
            time_updates(options.project, options.file, Path(scratch))
        else:
            weigh_commits(options.project, Path(scratch), not options.no_vectors)


if __name__ == "__main__":
    main()
