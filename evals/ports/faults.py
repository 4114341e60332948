"""Plants faults, one at a time, in a correct Python port of a Perl library, and counts those that no case notices.

python -m codeken.evals.ports.faults LIBRARY PORT [--faults N] [--seed N] [--matched]
"""

import argparse
import ast
import copy
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ...agents.convert.behaviour.comparison import Comparison
from ...agents.convert.behaviour.inputs.constants import Constants, python_constants
from ...agents.convert.behaviour.original import oracle
from ...agents.convert.behaviour.port.counterparts import python_files
from ...agents.convert.behaviour.port.runner import Job
from ...agents.convert.behaviour.suite import Suite, collect
from .recorded import indexed

STAGES = (8, 80)
"""So many cases are tried before all are, since most faults fail the first few."""
SWAPPED: dict[type, type] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
}


@dataclass(frozen=True)
class Fault:
    path: str
    entry: str
    """Of the function that holds it."""
    node: ast.stmt | ast.expr
    wrong: ast.AST

    def planted(self, tree: ast.Module) -> bytes:
        return ast.unparse(copy.deepcopy(tree, {id(self.node): self.wrong})).encode()

    def __str__(self) -> str:
        old, new = (ast.unparse(each).partition("\n")[0][:80] for each in (self.node, self.wrong))
        return f"{self.path}:{self.node.lineno}: {old}  ->  {new}"


def wrong_forms(node: ast.AST) -> Iterator[ast.AST]:
    def changed(**fields: object) -> ast.AST:
        other = copy.copy(node)
        vars(other).update(fields)
        return other

    match node:
        case ast.Compare(ops=[op]) if type(op) in SWAPPED:
            yield changed(ops=[SWAPPED[type(op)]()])
        case ast.BinOp(op=op) | ast.BoolOp(op=op) if type(op) in SWAPPED:
            yield changed(op=SWAPPED[type(op)]())
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(value=str(value)):
            yield ast.Constant(value[:-1] or "x")
        case ast.If() | ast.IfExp():
            yield from (changed(test=ast.Constant(value)) for value in (True, False))
        case ast.Expr(value=ast.Call()) | ast.Assign() | ast.AugAssign() | ast.Delete() | ast.Raise() | ast.Continue():
            yield ast.Pass()
        case _:
            pass


def faults_in(path: str, tree: ast.Module) -> Iterator[Fault]:
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        entry = f"{path}:{min(each.lineno for each in (function, *function.decorator_list))}"
        body = function.body[1:] if ast.get_docstring(function) else function.body
        for node in (node for statement in body for node in ast.walk(statement)):
            if isinstance(node, (ast.stmt, ast.expr)):
                yield from (Fault(path, entry, node, wrong) for wrong in wrong_forms(node))


def is_noticed(comparison: Comparison, path: str, code: bytes, jobs: Sequence[Job]) -> bool:
    runner = comparison.runner({path: code})
    for part in (jobs[: STAGES[0]], jobs[STAGES[0] : STAGES[1]], jobs[STAGES[1] :]):
        if any(each.difference for each in runner.run_as([(job, comparison.spellings) for job in part], shared=True)):
            return True
    return False


def measure(comparison: Comparison, count: int, chance: random.Random, only_matched: bool) -> None:
    verdicts = comparison.run()
    report = comparison.report(verdicts)
    print(report.headline(), *report.mismatches, *report.problems, sep="\n", flush=True)
    if report.cases.differing:
        raise SystemExit("the port is not correct")
    entries = comparison.counterparts().entries
    judged = [each for each in report.functions if each.status == "matched" or not only_matched]
    functions = {entry: each for each in judged for entry in entries.get(each.source, ())}
    jobs = [comparison.job(t) for t, v in zip(comparison.suite.trials, verdicts, strict=True) if v.outcome == "matches"]
    chance.shuffle(jobs)
    results = comparison.runner().run_as([(job, comparison.spellings) for job in jobs], shared=True)
    entered = [{entry for seen in result.steps for entry in seen.get("entered", ())} for result in results]
    trees = {path: ast.parse(code) for path, code in python_files(comparison.folder).items()}
    possible = [fault for path, tree in trees.items() for fault in faults_in(path, tree) if fault.entry in functions]
    planted, unnoticed = Counter[str](), Counter[str]()
    oracle.CASE_SECONDS = 1  # many faults loop for ever
    for fault in chance.sample(possible, min(count, len(possible))):
        status = functions[fault.entry].status
        bearing = [job for job, own in zip(jobs, entered, strict=True) if fault.entry in own]
        planted[status] += 1
        if not is_noticed(comparison, fault.path, fault.planted(trees[fault.path]), bearing):
            unnoticed[status] += 1
            print(f"{status}: {functions[fault.entry].source}: {fault}", flush=True)
    print(f"{planted.total()} of {len(possible):,} possible faults were planted")
    for status, total in planted.most_common():
        print(f"In functions called {status}: {unnoticed[status]} of {total} went unnoticed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="a distribution, with its modules under lib/")
    parser.add_argument("port", type=Path)
    parser.add_argument("--record", default="prove -lr t")
    parser.add_argument("--faults", type=int, default=120)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--matched", action="store_true", help="plant faults only in functions called matched")
    parser.add_argument("--keep", type=Path, help="a file that keeps the cases for the next run")
    arguments = parser.parse_args()
    port, kept = arguments.port.resolve(), arguments.keep
    with indexed(arguments.library) as original:
        if kept and kept.exists():
            suite = msgspec.json.decode(kept.read_bytes(), type=Suite)
        else:
            constants = sum(map(python_constants, python_files(port).values()), Constants())
            suite = collect(original, arguments.record, constants=constants)
        if kept:
            kept.write_bytes(msgspec.json.encode(suite))
        comparison = Comparison(original, suite, port, {})
        measure(comparison, arguments.faults, random.Random(arguments.seed), arguments.matched)


if __name__ == "__main__":
    main()
