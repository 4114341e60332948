"""Asks 15 questions, of which 3 have no answer in the code, and scores the answers and their citations.

python -m codeken.evals.chat RESULTS.jsonl --flask DIR --mojolicious DIR [--model NAME] [--base-url URL]
python -m codeken.evals.chat RESULTS.jsonl    # scores a run, finished or not
"""

import argparse
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter

from ..agents.chat.conversation import NOT_FOUND
from ..agents.chat.events import REPAIRING, Answer, ToolUse
from ..agents.chat.threads import Threads
from ..agents.citations import Citation
from ..agents.model import Gateway, Usage
from ..agents.model.choice import keep_traces_local, open_gateway
from ..kb import CodekenError, KnowledgeBase

PROJECTS = ("flask", "mojolicious")
PASS_MARK = 13
WIDEST_CITATION = 60
"""In lines. A wider one points at nothing in particular."""


@dataclass(frozen=True)
class Question:
    project: str
    question: str
    file: str | None = None
    cites: tuple[str, ...] = ()
    says: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome:
    question: str
    answer: Answer
    tools: tuple[str, ...] = ()
    repaired: bool = False


_OUTCOME = TypeAdapter(Outcome)


def load_questions() -> list[Question]:
    listed = json.loads(Path(__file__).with_name("chat_questions.json").read_bytes())["questions"]
    return TypeAdapter(list[Question]).validate_python(listed)


def fault(question: Question, answer: Answer) -> str | None:
    """What is wrong with the answer, or None if it is right."""
    if answer.problem:
        return answer.problem
    if wrong := [str(citation) for citation in answer.citations if not citation.verified]:
        return f"unverified: {' '.join(wrong)}"
    declines = NOT_FOUND in answer.answer[:100]
    if not question.cites:
        return None if declines else "does not say that the code has no answer"
    if declines:
        return "found no answer"
    if uncited := [place for place in question.cites if not any(_covers(each, place) for each in answer.citations)]:
        return f"does not cite {', '.join(uncited)}"
    unsaid = [pattern for pattern in question.says if not re.search(pattern, answer.answer, re.IGNORECASE)]
    return f"does not say {', '.join(unsaid)}" if unsaid else None


def _covers(citation: Citation, place: str) -> bool:
    tail, _, line = place.partition(":")
    lines = range(citation.start_line, citation.end_line + 1)
    return f"/{citation.path}".endswith(f"/{tail}") and int(line) in lines and len(lines) <= WIDEST_CITATION


def ask(kb: KnowledgeBase, gateway: Gateway, question: Question) -> Outcome:
    try:
        *events, answer = Threads(kb).ask(gateway, question.question, question.file)
    except CodekenError as error:
        return Outcome(question.question, Answer("", (), False, gateway.name, Usage(), str(error)))
    assert isinstance(answer, Answer)
    tools = tuple(event.name for event in events if isinstance(event, ToolUse))
    return Outcome(question.question, answer, tools, REPAIRING in events)


def run(roots: dict[str, Path], gateway: Gateway, results: Path, jobs: int) -> None:
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        results.open("wb", buffering=0) as output,
        ThreadPoolExecutor(jobs) as pool,
    ):
        bases = {project: KnowledgeBase(Path(scratch, project)) for project in roots}
        for project, kb in bases.items():
            kb.index(roots[project])
        asked = [pool.submit(ask, bases[each.project], gateway, each) for each in load_questions()]
        for finished in as_completed(asked):
            output.write(_OUTCOME.dump_json(finished.result()) + b"\n")


def score(results: Path) -> int:
    """Prints a line for each question, and returns how many were handled correctly."""
    outcomes = {each.question: each for each in map(_OUTCOME.validate_json, results.read_bytes().splitlines())}
    questions, correct = load_questions(), 0
    for question in questions:
        outcome = outcomes.get(question.question)
        problem = fault(question, outcome.answer) if outcome else "not answered yet"
        correct += problem is None
        print(f"FAIL  {question.question} ({problem})" if problem else f"ok    {question.question}")
    citations = [citation for each in outcomes.values() for citation in each.answer.citations]
    print(
        f"{correct} of {len(questions)} correct;",
        f"{sum(each.verified for each in citations)} of {len(citations)} citations verified;",
        f"{sum(len(each.tools) for each in outcomes.values())} tool calls;",
        f"{sum(each.repaired for each in outcomes.values())} repairs;",
        sum((each.answer.usage for each in outcomes.values()), Usage()),
    )
    return correct


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    for project in PROJECTS:
        parser.add_argument(f"--{project}", type=Path, metavar="DIR")
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--max-prompt-tokens", type=int)
    parser.add_argument("--jobs", type=int, default=4, help="questions asked at once")
    options = parser.parse_args()

    roots = {project: root for project in PROJECTS if (root := getattr(options, project))}
    if roots:
        keep_traces_local()
        gateway = open_gateway(None, options.model, options.base_url, options.max_prompt_tokens)
        if gateway is None or len(roots) < len(PROJECTS):
            parser.error("a run needs both projects, and ANTHROPIC_API_KEY or --base-url")
        run(roots, gateway, options.results, options.jobs)
    elif not options.results.is_file():
        parser.error(f"there is no {options.results}; pass --flask and --mojolicious to make it")
    sys.exit(0 if score(options.results) >= PASS_MARK else 1)


if __name__ == "__main__":
    main()
