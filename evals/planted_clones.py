"""Plants copies of a Python project's own functions in it, and counts how many `clones` finds.

python -m codeken.evals.planted_clones DJANGO
"""

import argparse
import ast
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from ..kb import KnowledgeBase
from ..kb.outline import CloneGroup

LEAST_STATEMENTS = 6
STATEMENTS_PER_EDIT = 8
INSERTS = ("logger.debug('step %s', step)", "attempts += 1", "assert ready, 'not ready'", "seen.add(key)")


@dataclass(frozen=True)
class Plant:
    kind: str
    path: str
    line: int
    copy_path: str


def rename(function: ast.FunctionDef, _: random.Random) -> None:
    """Every identifier: variables, attributes, keyword arguments and the function itself."""
    names: dict[str, str] = {}
    for node in ast.walk(function):
        for field in ("id", "arg", "attr", "name"):
            if isinstance(old := getattr(node, field, None), str):
                setattr(node, field, names.setdefault(old, f"renamed_{len(names)}"))


def edit(function: ast.FunctionDef, chance: random.Random) -> None:
    """Changes a literal, and inserts or deletes one statement in every eight."""
    constants = [node for node in ast.walk(function) if isinstance(node, ast.Constant)]
    if constants:
        literal = chance.choice(constants)
        literal.value = "changed" if isinstance(literal.value, str) else 42
    for _ in range(max(_statements(function) // STATEMENTS_PER_EDIT, 1)):
        blocks = [node.body for node in ast.walk(function) if isinstance(node, ast.FunctionDef | ast.If | ast.For)]
        block = chance.choice(blocks)
        place = chance.randrange(len(block))
        if len(block) > 1 and not hasattr(block[place], "body") and chance.random() < 0.5:
            del block[place]
        else:
            block.insert(place, ast.parse(chance.choice(INSERTS)).body[0])


CHANGES: dict[str, list[Callable[[ast.FunctionDef, random.Random], None]]] = {
    "reformatted": [],
    "renamed": [rename],
    "edited": [edit],
    "renamed and edited": [edit, rename],
}


def plant(root: Path, each: int, seed: int) -> list[Plant]:
    """Writes `each` copies of each kind under `root`, every one of a different function."""
    chance = random.Random(seed)
    functions = list(_functions(root))
    chance.shuffle(functions)
    (root / "planted").mkdir()
    plants: list[Plant] = []
    for (path, function), kind in zip(functions, list(CHANGES) * each, strict=False):
        copy = deepcopy(function)
        for change in CHANGES[kind]:
            change(copy, chance)
        plants.append(Plant(kind, path, function.lineno, f"planted/copy_{len(plants)}.py"))
        (root / plants[-1].copy_path).write_text(ast.unparse(copy) + "\n", encoding="utf-8")
    return plants


def is_found(planted: Plant, groups: list[CloneGroup]) -> bool:
    return any(
        any(member.path == planted.copy_path for member in group.members)
        and any((member.path, member.start_line) == (planted.path, planted.line) for member in group.members)
        for group in groups
    )


def _functions(root: Path) -> Iterator[tuple[str, ast.FunctionDef]]:
    for file in sorted(root.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.FunctionDef) and _statements(node) >= LEAST_STATEMENTS:
                yield file.relative_to(root).as_posix(), node


def _statements(function: ast.FunctionDef) -> int:
    """Not counting the definition itself or its docstring."""
    return sum(isinstance(node, ast.stmt) for node in ast.walk(function)) - 1 - bool(ast.get_docstring(function))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--each", type=int, default=100, help="copies of each kind")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        root = Path(shutil.copytree(options.project, Path(scratch, "project")))
        plants = plant(root, options.each, options.seed)
        KnowledgeBase(Path(scratch, "kb")).index(root, vectors=False)
        started, processor = time.perf_counter(), time.process_time()
        groups = KnowledgeBase(Path(scratch, "kb")).snapshot().clones()
        took = f"{time.perf_counter() - started:.1f} s ({time.process_time() - processor:.1f} s of CPU)"
    print("| Copy | Planted | Found |\n|---|---|---|")
    for kind in CHANGES:
        found = [is_found(planted, groups) for planted in plants if planted.kind == kind]
        print(f"| {kind} | {len(found)} | {sum(found)} |")
    print(f"\n{len(groups)} groups in {took}; the largest has {max((len(g.members) for g in groups), default=0)}.")


if __name__ == "__main__":
    main()
