"""Times indexing and search on one project, with Semble taking turns in the same run.

python -m codeken.evals.retrieval.speed PROJECT [--semble PYTHON]

The built-in names and questions are about Django; `--queries FILE` gives others, one a line.
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

from ...kb import CodekenError, InputError, KnowledgeBase
from ...kb.search.embeddings.embedders import load_embedder
from .harness import new_parser, run, table
from .peer import Semble

QUERIES = """\
QuerySet
get_or_create
CsrfViewMiddleware
ModelAdmin
URLResolver
make_password
MigrationAutodetector
render_to_string
SessionStore
Paginator
how are passwords hashed and verified
where is the SQL for a join generated
how does a template find the block of its parent
what happens when an uploaded file is too large for memory
how are migrations ordered by their dependencies
where are signed cookies checked for tampering
how is the language of a request chosen
how are old database connections closed
where does a form collect the errors of its fields
how does the development server notice changed files"""

INDEX = "`index --no-vectors`, against Semble's first search"
INDEX_VECTORS = "`index`, against Semble's first search"
NAME = "`search` for a name"
QUESTION = "`search` for a question"
IN_PROCESS = "Lexical query in a running process"

Times = dict[str, list[float]]


def seconds(command: Sequence[object], environment: Mapping[str, str] | None = None) -> float:
    start = time.perf_counter()
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, env=environment)
    if done.returncode:
        raise CodekenError(f"{command[0]} failed: {done.stderr.strip()[-300:]}")
    return time.perf_counter() - start


def measure(project: Path, queries: list[str], kb: Path, semble: Semble | None, runs: int) -> tuple[Times, Times]:
    names = [query for query in queries if " " not in query]
    questions = [query for query in queries if " " in query]
    if not names or not questions:
        raise InputError("the queries need at least one name and one question")
    codeken = shutil.which("codeken", path=Path(sys.executable).parent) or "codeken"
    ours: Times = defaultdict(list)
    theirs: Times = defaultdict(list)
    load_embedder(None)  # a download is not indexing

    for _ in range(runs):
        for row, flags in ((INDEX, ["--no-vectors"]), (INDEX_VECTORS, [])):
            shutil.rmtree(kb, ignore_errors=True)
            ours[row].append(seconds([codeken, "index", project, "--kb", kb, *flags]))
        if semble:
            shutil.rmtree(semble.cache, ignore_errors=True)
            theirs[INDEX].append(seconds(semble.command(names[0], project), semble.environment))
    theirs[INDEX_VECTORS] = theirs[INDEX]

    for row, asked in ((NAME, names), (QUESTION, questions)):
        for query in asked[:10]:
            ours[row].append(seconds([codeken, "search", "--kb", kb, "--json", "--", query]))
            if semble:
                theirs[row].append(seconds(semble.command(query, project), semble.environment))

    # Each query is asked once, so no cache can have its answer.
    snapshot = KnowledgeBase(kb).snapshot()
    snapshot.searcher.prepare()
    for query in queries:
        start = time.perf_counter()
        snapshot.search(query, mode="lexical")
        ours[IN_PROCESS].append(time.perf_counter() - start)
    if semble:
        theirs[IN_PROCESS] = [answer.seconds for answer in semble.search(project, queries)]
    return ours, theirs


def report(options: argparse.Namespace) -> None:
    text: str = options.queries.read_text("utf-8") if options.queries else QUERIES
    queries = [line.strip() for line in text.splitlines() if line.strip()]
    ours, theirs = measure(options.project, queries, options.work / "speed", options.semble, options.runs)
    rows = [[row, _spelled(times)] for row, times in ours.items()]
    if options.semble:
        rows = [
            [row, ours_, _spelled(theirs[row]), f"{median(ours[row]) / median(theirs[row]):.2f}x"]
            for row, ours_ in rows
        ]
    print(table(["Median", "codeken", "Semble", "Ratio"][: len(rows[0])], rows))


def _spelled(times: Sequence[float]) -> str:
    middle = median(times)
    return f"{middle:.2f} s" if middle >= 0.1 else f"{middle * 1000:.1f} ms"


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--queries", type=Path, metavar="FILE")
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 100), metavar="N", help="of each kind of index")
    run(parser, report)


if __name__ == "__main__":
    main()
