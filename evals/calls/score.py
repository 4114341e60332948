"""Scores the graph against a recording: python -m codeken.evals.calls.score FOLDER recording.json [CHANGES]

`callers` sees the library alone, `impact` sees it with its tests, and `unused` both. A recording holds true calls, not
all calls, so it can show what is missing from an answer but not what is wrong in one.
"""

import json
import random
import sys
import tempfile
from pathlib import Path
from statistics import mean

import msgspec

from ...kb import KnowledgeBase, Snapshot
from .record import Recording

CHANGES = 30


def score(folder: Path, recording: Recording, changes: int = CHANGES) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as one, KnowledgeBase(one) as library:
        library.index(folder / recording.source, vectors=False)
        scores = _callers(library.snapshot(), recording)
    with tempfile.TemporaryDirectory() as other, KnowledgeBase(other) as with_tests:
        with_tests.index(folder, vectors=False)
        snapshot = with_tests.snapshot()
        unused = (
            f"{s.path}:{s.qualified_name}".removeprefix(f"{recording.source}/") for s in snapshot.unused().symbols
        )
        scores["unused, but a test ran it"] = [function for function in unused if function in recording.tests]
        return scores | _impact(snapshot, recording, changes)


def _callers(snapshot: Snapshot, recording: Recording) -> dict[str, object]:
    listed = {function: snapshot.callers(function) for function in recording.calls}
    named = {
        f"{function} at {path}:{first}": any(
            s.path == path and first - 1 <= s.line <= last + 1 for s in listed[function]
        )
        for function, statements in recording.calls.items()
        for path, first, last, is_named in statements
        if is_named
    }
    unused = [f"{symbol.path}:{symbol.qualified_name}" for symbol in snapshot.unused().symbols]
    return {
        "functions called": len(listed),
        "named calls": len(named),
        "named calls listed": round(mean(named.values()), 3),
        "called, but nothing listed": round(mean(not sites for sites in listed.values()), 3),
        "sites for each function": round(mean(map(len, listed.values())), 2),
        "missed": sorted(call for call, is_listed in named.items() if not is_listed)[:10],
        "unused": len(unused),
        "unused, but the library called it": [function for function in unused if function in recording.calls],
        "unused, and only tests called it": [function for function in unused if function in recording.tests],
    }


def _impact(snapshot: Snapshot, recording: Recording, changes: int) -> dict[str, object]:
    changed = random.Random(0).sample(sorted(recording.tests), min(changes, len(recording.tests)))
    every_test = set[str]().union(*recording.tests.values())
    named = {name: every_test.intersection(snapshot.impact(f"{recording.source}/{name}").tests) for name in changed}
    missed = {name: len(missing) for name in changed if (missing := recording.tests[name] - named[name])}
    true = sum(len(recording.tests[name]) for name in changed)
    return {
        "changes": len(changed),
        "test files": len(every_test),
        "test files that run a change": true,
        "of those, named": round(1 - sum(missed.values()) / true, 3),
        "test files named in all": sum(map(len, named.values())),
        "test files missed": missed,
    }


if __name__ == "__main__":
    stored = msgspec.json.decode(Path(sys.argv[2]).read_bytes(), type=Recording)
    print(json.dumps(score(Path(sys.argv[1]), stored, *map(int, sys.argv[3:])), indent=1))
