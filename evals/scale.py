"""Time and memory of indexing, without vectors: python -m codeken.evals.scale hostile | tenfold FOLDER

hostile   2,000 small files, alone and with files that are made to exhaust a scanner.
tenfold   FOLDER, and ten copies of it in which no two definitions are alike.
"""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from .scanned import read_folder

_INDEX = (
    "import sys; from codeken.kb import KnowledgeBase; KnowledgeBase(sys.argv[1]).index(sys.argv[2], vectors=False)"
)
_HEADER_LINE = re.compile(rb"^([ \t]*(?:def|class|import|from) [^\n]*[^\\\n])$", re.MULTILINE)


@dataclass(frozen=True)
class Cost:
    seconds: float
    main_mb: float
    worker_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, main process {self.main_mb:.0f} MB, largest worker {self.worker_mb:.0f} MB"


def index_cost(root: Path) -> Cost:
    with tempfile.TemporaryDirectory() as kb:
        started = time.perf_counter()
        run = subprocess.Popen([sys.executable, "-c", _INDEX, kb, root], stderr=subprocess.DEVNULL)
        main = psutil.Process(run.pid)
        peaks: dict[int, int] = {}
        while run.poll() is None:
            with suppress(psutil.Error, OSError):
                for process in (main, *main.children()):
                    if process is main or process.cmdline() != main.cmdline():  # not between fork and exec
                        peaks[process.pid] = max(peaks.get(process.pid, 0), _peak_bytes(process))
            time.sleep(0.05)
        if run.returncode:
            sys.exit(f"indexing {root} failed")
        return Cost(time.perf_counter() - started, peaks.pop(run.pid) / 1e6, max(peaks.values(), default=0) / 1e6)


def _peak_bytes(process: psutil.Process) -> int:
    """Linux records the peak, so that nothing is missed between two looks."""
    status = Path(f"/proc/{process.pid}/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(peak[1]) * 1024 if peak else process.memory_info().rss


def _write_sparse(file: Path) -> None:
    with file.open("wb") as stream:
        stream.write(b"select 1;\n" * 1000)
        stream.truncate(15_000_000_000)


_HOSTILE: dict[str, Callable[[Path], object]] = {
    "one_line.js": lambda file: file.write_text("".join(f"var v{n}=f({n});" for n in range(440_000))),
    "short_lines.py": lambda file: file.write_text("".join(f"{n % 997}\n" for n in range(2_310_000))),
    "nested.js": lambda file: file.write_text("[\n" * 50_000 + "]\n" * 50_000),
    "sparse.sql": _write_sparse,
}


def hostile(root: Path) -> None:
    for n in range(2000):
        file = root / f"package{n // 50}" / f"module{n}.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text("".join(f"def step_{n}_{k}(value):\n    return value + {k}\n\n\n" for k in range(3)))
    alone = index_cost(root)
    print(f"2,000 files: {alone}", flush=True)
    for name, write in _HOSTILE.items():
        write(root / name)
        cost = index_cost(root)
        print(f"with {name}: {cost}; adds {cost.main_mb - alone.main_mb:.0f} MB", flush=True)
        (root / name).unlink()
    for name, write in _HOSTILE.items():
        write(root / name)
    print(f"with all four: {index_cost(root)}")


def tenfold(root: Path, original: Path) -> None:
    contents = read_folder(original)
    for copy in range(10):
        mark = b"  # copy %d" % copy
        for path, data in contents.items():
            file = root / f"copy{copy}" / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(_HEADER_LINE.sub(rb"\1" + mark, data) + b"\n" + mark.strip() + b"\n")
    # A machine's speed drifts, so the short run is timed on both sides of the long one.
    before, ten, *after = (index_cost(folder) for folder in (root / "copy0", root, root / "copy0", root / "copy0"))
    one = sorted([before, *after], key=lambda cost: cost.seconds)[1]
    print(f"1 x {original.name}, the median of three: {one}", f"10 x {original.name}: {ten}", sep="\n")
    print(f"{ten.seconds / one.seconds:.1f} times as long, {ten.main_mb / one.main_mb:.2f} times the memory")


def main(arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        match arguments:
            case ["hostile"]:
                hostile(Path(folder))
            case ["tenfold", original]:
                tenfold(Path(folder), Path(original))
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
