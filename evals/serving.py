"""Clients search a running `codeken serve` while its project is edited and indexed again by another process.

python -m codeken.evals.serving PROJECT [--clients 20] [--seconds 30] [--no-vectors]
"""

import argparse
import itertools
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from ..kb import KnowledgeBase

_COMMAND = (sys.executable, "-m", "codeken.app.cli")
_FILES_EDITED = 20


@dataclass(frozen=True)
class Load:
    searches: int
    errors: dict[str, int]
    """By message. A search that finds nothing counts too, since each is for a name that the project defines."""
    reindexings: int
    median_ms: int
    slowest_ms: int


def measure(project: Path, clients: int, seconds: float, vectors: bool) -> Load:
    with tempfile.TemporaryDirectory() as scratch:
        root, directory = Path(shutil.copytree(project, Path(scratch, "project"))), Path(scratch, "kb")
        with KnowledgeBase(directory) as kb:
            kb.index(root, vectors=vectors)
            symbols = [symbol for symbol in kb.snapshot().symbols() if symbol.kind == "function"]
        serve = [*_COMMAND, "serve", "--kb", str(directory), "--port", "0", "--no-model"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().split()[1]
                names = [symbol.name for symbol in symbols if len(symbol.name) > 5]
                deadline = time.monotonic() + seconds
                with ThreadPoolExecutor(clients) as pool:
                    running = [pool.submit(_search_until, deadline, address, names, seed) for seed in range(clients)]
                    index = [*_COMMAND, "index", str(root), "--kb", str(directory), *["--no-vectors"] * (not vectors)]
                    rounds = _reindex_until(deadline, index, sorted({root / symbol.path for symbol in symbols}))
            finally:
                server.terminate()
    outcomes = [outcome for client in running for outcome in client.result()]
    times = sorted(round(1000 * elapsed) for elapsed, _ in outcomes)
    errors = Counter(error for _, error in outcomes if error)
    return Load(len(outcomes), dict(errors), rounds, times[len(times) // 2], times[-1])


def _search_until(deadline: float, address: str, names: list[str], seed: int) -> list[tuple[float, str]]:
    chance, opener = random.Random(seed), build_opener(ProxyHandler({}))
    outcomes: list[tuple[float, str]] = []
    while (started := time.monotonic()) < deadline:
        try:
            with opener.open(f"{address}api/search?{urlencode({'query': chance.choice(names)})}", timeout=60) as reply:
                error = "" if json.load(reply)["results"] else "no results"
        except OSError as failure:
            error = str(failure)
        outcomes.append((time.monotonic() - started, error))
    return outcomes


def _reindex_until(deadline: float, index: list[str], files: list[Path]) -> int:
    turns = itertools.cycle(files)
    rounds = 0
    while time.monotonic() < deadline:
        for file in itertools.islice(turns, _FILES_EDITED):
            file.write_bytes(file.read_bytes() + b"\n")
        subprocess.run(index, check=True, stdout=subprocess.DEVNULL)
        rounds += 1
    return rounds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--no-vectors", action="store_true")
    given = parser.parse_args()
    load = measure(given.project, given.clients, given.seconds, not given.no_vectors)
    print(json.dumps(asdict(load)))
    return 1 if load.errors else 0


if __name__ == "__main__":
    sys.exit(main())
