"""Records a Perl library's own tests, and counts the cases that replay against the library itself.

python -m codeken.evals.ports.recorded LIBRARY [--record COMMAND]
"""

import argparse
import tempfile
import time
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from ...agents.convert.behaviour.original.coverage import CoverageMap
from ...agents.convert.behaviour.original.oracle import Original, open_original
from ...agents.convert.behaviour.original.recording import record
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
    arguments, started = parser.parse_args(), time.monotonic()
    with indexed(arguments.library) as original:
        recording, cases, lost = record(original, arguments.record)
        covered = CoverageMap(original)
        subs = {each for each in original.functions if each.path in original.chosen}
        ran = subs & {
            function
            for case, observed in cases
            for step, seen, hits in zip(case.steps, observed.steps, observed.hits, strict=True)
            for function in covered.ran(step, seen, (original.points[number] for number in hits))
        }
    print(f"{recording.replayed:,} of {recording.calls:,} calls replay, as {recording.distinct:,} distinct cases")
    print(f"They run {len(ran)} of {len(subs)} subs ({len(ran) / len(subs):.1%})")
    print("Never run:", *sorted(each.name for each in subs - ran))
    for reason, count in lost.most_common():
        print(f"{count:6,} {reason}")
    print(*recording.problems, f"{time.monotonic() - started:.0f} s", sep="\n")


if __name__ == "__main__":
    main()
