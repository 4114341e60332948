"""Writes a comparison's cases out as a pytest suite that needs neither Perl nor codeken."""

import json
from collections.abc import Sequence

from .comparison import Comparison
from .original import oracle
from .port.runner import PACKAGE, replay_files
from .results import Verdict

TEST_MODULE = '''\
"""Holds the port to what the original did. Written by codeken; the cases are in codeken_replay/cases.jsonl."""

import json
import os
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE))

from codeken_replay.isolation import load, observe  # noqa: E402
from codeken_replay.matching import first_difference  # noqa: E402

PORT = json.loads((HERE / "codeken_replay/port.json").read_bytes())
PORT["folder"] = os.path.abspath(os.environ.get("PORT_FOLDER") or HERE / PORT["folder"])
CASES = [json.loads(line) for line in (HERE / "codeken_replay/cases.jsonl").read_bytes().splitlines()]


@pytest.fixture(scope="module", autouse=True)
def port():
    load(PORT, PORT["seconds"])


@pytest.mark.parametrize("entry", CASES, ids=[entry["name"] for entry in CASES])
def test_the_port_does_what_the_original_did(entry):
    actual = observe(PORT, entry["case"], PORT["seconds"])
    difference = first_difference(entry["case"]["steps"], entry["expected"], actual, PORT["messages"])
    if difference:
        pytest.fail(f"{entry['text']}\\nAt call {difference[0] + 1}: {difference[1]}", pytrace=False)
'''


def export_tests(comparison: Comparison, verdicts: Sequence[Verdict], port_from_tests: str) -> dict[str, str]:
    """The files, by their paths in the suite's folder. `port_from_tests` leads from that folder to the port."""
    port = comparison.runner().port | {
        "folder": port_from_tests,
        "spellings": comparison.spellings,
        "messages": comparison.settings.messages,
        "seconds": oracle.CASE_SECONDS,
    }
    lines: list[str] = []
    for trial, verdict in zip(comparison.suite.trials, verdicts, strict=True):
        if verdict.outcome != "unsteady":
            job = comparison.job(trial)
            name = f"{trial.case.steps[-1].callee.replace('::', '.')}-{trial.id}"
            entry = {"name": name, "text": str(trial.case), "case": job.as_data(), "expected": job.expected}
            lines.append(json.dumps(entry) + "\n")  # unsorted: a port may depend on the order of a hash's keys
    return {
        **replay_files(),
        f"{PACKAGE}/port.json": json.dumps(port, indent=1, sort_keys=True) + "\n",
        f"{PACKAGE}/cases.jsonl": "".join(lines),
        "test_original_behaviour.py": TEST_MODULE,
    }
