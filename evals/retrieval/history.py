"""Scores search on your own repository: a commit's subject is the query, and the files it changed are the answer.

python -m codeken.evals.retrieval.history REPOSITORY [--root FOLDER] [--semble PYTHON]
"""

import argparse
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...kb import InputError
from ...kb.files.git_command import run_git
from ...kb.paths import role_of
from .harness import new_parser, run, table
from .quality import add_vector_options, scores
from .sets import Case, QuerySet, Target

MAX_COMMITS = 5_000
MAX_FILES = 2
MIN_WORDS = 4

# A scope such as `http2:` often names the file, which would give the answer away.
_SCOPE_OR_TICKET = re.compile(r"^(\[[^\]]*\]\s*|[\w./,()!-]+:\s+)+|\(?(\w+ )?#\d+\)?")
_CHORE = re.compile(
    r"\b(bump|release|version|typos?|spelling|merge|revert|lint\w*|style|whitespace|javadoc|docs?|comments?|tests?"
    r"|clean ?up|tidy|refactor\w*|warnings?|unused|copyright|changelog|clippy|checkstyle|sort members)\b",
    re.IGNORECASE,
)


def commit_cases(repository: Path, revision: str = "HEAD", root: str = ".") -> Iterator[Case]:
    """Newest first: commits that say what they did, and changed one or two source files that still exist."""
    present = set(run_git(repository, "ls-tree", "-rz", "--name-only", "--end-of-options", revision, root).split("\0"))
    options = ("-z", "--no-merges", "--no-renames", "--no-show-signature", "--name-only", "--relative")
    log = run_git(
        repository, "log", f"-{MAX_COMMITS}", *options, "--format=%x01%H %s", "--end-of-options", revision, "--"
    )
    seen: set[str] = set()
    for entry in log.split("\x01")[1:]:
        heading, *changed = (part.strip("\n") for part in entry.split("\0"))
        commit, _, subject = heading.partition(" ")
        query = " ".join(_SCOPE_OR_TICKET.sub("", subject).encode("utf-8", "replace").decode().split())
        sources = [path for path in changed if path and role_of(path) in ("source", "header")]
        is_telling = len(query.split()) >= MIN_WORDS and not _CHORE.search(subject) and query not in seen
        if is_telling and 0 < len(sources) <= MAX_FILES and present.issuperset(sources):
            seen.add(query)
            yield Case(query=query, relevant=[Target(path=path) for path in sources], commit=commit)


def report(options: argparse.Namespace) -> None:
    cases = list(islice(commit_cases(options.repository, options.rev, options.root), options.queries))
    if not cases:
        raise InputError(f"no commit of {options.repository} has a telling subject and changes one or two source files")
    name = options.save.stem if options.save else options.repository.resolve().name
    found = QuerySet(name=name, root=Path(options.root).as_posix(), revision=options.rev, queries=cases)
    if options.save:
        options.save.write_text(found.model_dump_json(indent=1, exclude_none=True), "utf-8")
        return
    result = scores(options.repository / options.root, name, found.cases(), options)
    print(table(["NDCG@10", "Queries", *result], [[name, len(cases), *result.values()]]))


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--root", default=".", help="the folder to index, within the repository")
    parser.add_argument("--rev", default="HEAD", help="where history starts; the working tree is what is searched")
    parser.add_argument("--queries", type=int, default=100, help="at most this many commits")
    parser.add_argument("--save", type=Path, metavar="NAME.json", help="write the set instead of scoring it")
    add_vector_options(parser)
    run(parser, report)


if __name__ == "__main__":
    main()
