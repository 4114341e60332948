"""Records a Perl library's own tests, and counts the cases that replay against the library itself.

python -m codeken.evals.ports.recorded LIBRARY [--record COMMAND] [--vary]
"""

import argparse
import tempfile
import time
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from ...agents.convert.behaviour.original.coverage import CoverageMap
from ...agents.convert.behaviour.original.oracle import Original, open_original
from ...agents.convert.behaviour.suite import collect
from ...kb import KnowledgeBase

SECONDS = 1_200


@contextmanager
def indexed(library: Path) -> Generator[Original]:
    with tempfile.TemporaryDirectory() as store, KnowledgeBase(store) as kb:
        kb.index(library, vectors=False)
        with open_original(kb.snapshot(), ["lib"], SECONDS) as original:
            yield original


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="a distribution, with its modules under lib/")
    parser.add_argument("--record", default="prove -lr t")
    parser.add_argument("--vary", action="store_true", help="vary the cases too, as `compare` does")
    arguments, started = parser.parse_args(), time.monotonic()
    with indexed(arguments.library) as original:
        suite, covered = collect(original, arguments.record, vary=arguments.vary), CoverageMap(original)
        subs = {each for each in original.functions if each.path in original.chosen}
        recording = suite.recording
        assert recording
        print(f"{recording.replayed:,} of {recording.calls:,} calls replay, as {recording.distinct:,} distinct cases")
        for origins in [{"recorded"}, {"recorded", "varied"}][: 1 + arguments.vary]:
            trials = [each for each in suite.trials if each.origin in origins]
            ran = subs & {function for trial in trials for function in trial.functions(covered, suite.points)}
            print(f"{' and '.join(sorted(origins))}: {len(trials):,} cases run {len(ran)} of {len(subs)} subs")
    for reason, count in suite.discarded.items():
        print(f"{count:6,} {reason}")
    print(*recording.problems, *(f"{name}: {doubt}" for name, doubt in suite.doubts.items()), sep="\n")
    print(f"{time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
