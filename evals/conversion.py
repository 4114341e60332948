"""Converts a Perl library to Python with any model, and measures it against the original.

python -m codeken.evals.conversion LIBRARY OUT [--model NAME] [--base-url URL]    # or ANTHROPIC_API_KEY
python -m codeken.evals.conversion LIBRARY OUT --relay DIR                        # replies written to files
python -m codeken.evals.conversion LIBRARY --plan                                 # coverage and time of the plan
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from ..agents.convert.graph import convert_project
from ..agents.convert.job import Job
from ..agents.convert.report.results import Conversion, Tally
from ..agents.model import DEFAULT_MAX_PROMPT_TOKENS, DEFAULT_MODEL, Gateway
from ..agents.model.choice import keep_traces_local
from ..agents.model.connect import connect
from ..kb import KnowledgeBase
from .messages_server import MessagesServer
from .relay import Relay

FEWEST_CASES = 100
LEAST_MATCHED = 0.9
TIMEOUT_SECONDS = 7_200


def judge_plan(kb: KnowledgeBase, cap: int) -> bool:
    wall, cpu = time.perf_counter(), time.process_time()
    plan = convert_project(kb, None, Job("python", "", plan_only=True), cap)
    print(f"planned in {time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s of CPU)")
    lines = covered = 0
    for file in plan.files:
        wanted = {number for number, line in enumerate(kb.snapshot().lines(file.source), 1) if line.strip()}
        lines += len(wanted)
        covered += len(wanted & {n for unit in file.units for n in range(unit.start_line, unit.end_line + 1)})
    units = sum(len(file.units) for file in plan.files)
    print(f"{len(plan.files):,} files, {units:,} units, {covered:,} of {lines:,} non-blank lines covered")
    print(f"{plan.estimate.requests:,} batches, the largest {plan.estimate.largest_request:,} tokens of {cap:,}")
    return covered == lines and plan.estimate.largest_request <= cap


def judge_conversion(result: Conversion) -> bool:
    compared = [file.behaviour for file in result.files if file.behaviour]
    open_to_repair = sum((each.open_to_repair for each in compared), Tally())
    held_back = sum((each.held_back for each in compared), Tally())
    total = open_to_repair + held_back
    uncovered = [name for each in compared for name in each.uncovered]
    statuses = [unit.status for file in result.files for unit in file.units]
    figures = {
        "files that import": f"{sum(bool(file.compiles) for file in result.files)} of {len(result.files)}",
        "units": ", ".join(f"{statuses.count(status)} {status}" for status in ("converted", "omitted", "failed")),
        "matched before repair": sum((each.before_repair for each in compared), Tally()),
        "matched, open to repair": open_to_repair,
        "matched, held back": held_back,
        "cases with an error": sum(each.error_cases for each in compared),
        "cases with several calls on one object": sum(each.sequence_cases for each in compared),
        "cases discarded": result.comparison and result.comparison.cases.discarded,
        "public subs with no case": ", ".join(uncovered) or "none",
        "usage": result.usage,
        "tokens that the plan gave": result.estimate.total,
    }
    print("\n".join(f"{name}: {value}" for name, value in figures.items()))
    print("\n".join([*(text for each in compared for text in each.mismatches), result.stopped]).strip())
    is_whole = all(file.compiles for file in result.files) and not uncovered
    return is_whole and total.cases >= FEWEST_CASES and total.matched >= LEAST_MATCHED * total.cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path)
    parser.add_argument("output", type=Path, nargs="?")
    parser.add_argument("--to", default="python")
    parser.add_argument("--only", nargs="+", default=(), metavar="FILE", help="files or folders to convert")
    parser.add_argument("--record", default="", metavar="COMMAND")
    parser.add_argument("--jobs", type=int, default=Job.jobs)
    parser.add_argument("--plan", action="store_true")
    parser.add_argument("--kb", type=Path, help="keep the index here, not in a temporary folder")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--base-url")
    parser.add_argument("--relay", type=Path)
    parser.add_argument("--max-prompt-tokens", type=int, default=DEFAULT_MAX_PROMPT_TOKENS)
    options = parser.parse_args()
    keep_traces_local()
    key = os.environ.get("ANTHROPIC_API_KEY", "")
    if not options.plan and not (options.output and (options.relay or options.base_url or key)):
        parser.error("give --plan, or OUT and one of --relay, --base-url and ANTHROPIC_API_KEY")

    with ExitStack() as stack:
        kb = stack.enter_context(KnowledgeBase(options.kb or stack.enter_context(tempfile.TemporaryDirectory())))
        kb.index(options.library, vectors=False)
        if options.plan:
            sys.exit(not judge_plan(kb, options.max_prompt_tokens))
        if options.relay:
            model = stack.enter_context(MessagesServer(Relay(options.relay))).model("relayed", TIMEOUT_SECONDS)
        else:
            model = connect(options.model, options.base_url, key, TIMEOUT_SECONDS)
        job = Job(
            options.to,
            str(options.output),
            tuple(options.only),
            run_code=True,
            record=options.record,
            jobs=options.jobs,
        )
        sys.exit(not judge_conversion(convert_project(kb, Gateway(model, options.max_prompt_tokens), job)))


if __name__ == "__main__":
    main()
