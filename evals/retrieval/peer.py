"""Runs Semble, which lives in an environment of its own because it needs an older `tokenizers`."""

import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...kb import CodekenError
from ...kb.records import Span

HELP = "the Python of an environment with `pip install semble==0.7.0 'tokenizers<1'`"

_SCRIPT = """
import json, sys, time
from semble import SembleIndex

request = json.load(sys.stdin)
index = SembleIndex.from_path(request["folder"])
answers = []
for query in request["queries"]:
    start = time.perf_counter()
    chunks = [result.chunk for result in index.search(query, top_k=request["k"])]
    answers.append([time.perf_counter() - start, [(c.file_path, c.start_line, c.end_line) for c in chunks]])
json.dump(answers, sys.stdout)
"""


@dataclass(frozen=True)
class Answer:
    seconds: float
    hits: list[Span]


@dataclass(frozen=True)
class Semble:
    python: Path
    cache: Path

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {"SEMBLE_CACHE_LOCATION": str(self.cache.absolute()), "HF_HUB_DISABLE_TELEMETRY": "1"}

    def command(self, query: str, folder: Path) -> list[str]:
        return [str(self.python.with_name("semble")), "search", query, str(folder), "-k", "10"]

    def search(self, folder: Path, queries: Sequence[str], k: int = 10) -> list[Answer]:
        request = json.dumps({"folder": str(folder), "queries": queries, "k": k})
        try:
            run = subprocess.run(
                [self.python, "-c", _SCRIPT], input=request, capture_output=True, text=True, env=self.environment
            )
        except OSError as error:
            raise CodekenError(f"Semble could not be started: {error}; give {HELP}") from error
        if run.returncode:
            raise CodekenError(f"Semble failed: {run.stderr.strip().rpartition(chr(10))[2]}")
        return [
            Answer(seconds, [Span(Path(path).as_posix(), start, end) for path, start, end in hits])
            for seconds, hits in json.loads(run.stdout)
        ]
