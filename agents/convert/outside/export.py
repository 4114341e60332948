"""Writes the cases, with what the original did, as a pytest suite that needs neither the original nor codeken."""

import json
import os
import shutil
from dataclasses import asdict, replace
from pathlib import Path

from .results import ProgramResults

DATA_FOLDER = "recorded_programs"
TESTS = '''\
"""Runs the port as a program, and compares it with what the original did. Written by codeken."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parent / "{data}"
PORT = Path(os.environ.get("PORT_FOLDER") or DATA.parent / {port})
sys.path.insert(0, str(DATA))

from harness.cases import Observation, Suite  # noqa: E402
from harness.compare import differences  # noqa: E402
from harness.run import Runner  # noqa: E402

SUITE = Suite.from_json(json.loads((DATA / "suite.json").read_bytes()))
EXPECTED = json.loads((DATA / "expected.json").read_bytes())


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    code = tmp_path_factory.mktemp("port") / "code"
    installed = ("node_modules", ".venv", "venv")
    shutil.copytree(PORT, code, ignore=shutil.ignore_patterns(".git", "__pycache__", DATA.name, *installed))
    for name in installed:
        if (PORT / name).is_dir():
            (code / name).symlink_to((PORT / name).resolve())
    runner = Runner(SUITE, "port", code, DATA / "fixtures")
    assert not runner.build()
    return runner


@pytest.mark.parametrize("case", SUITE.cases, ids=lambda case: case.name)
def test_the_port_does_what_the_original_did(port, case):
    found = differences(Observation(**EXPECTED[case.name]), port.observe(case), ("the original", "the port"))
    assert not found, "\\n".join(f"{{part}}: {{how}}" for part, how in found.items())
'''


def export_programs(results: ProgramResults, folder: Path) -> list[Path]:
    """The files and folders written. Discarded cases are left out, and with no other case nothing is written."""
    suite = results.baseline.suite
    pairs = [pair for pair in zip(suite.suite.cases, results.baseline.observations, strict=True) if not pair[1].broken]
    if not pairs:
        return []
    data, tests = folder / DATA_FOLDER, folder / "test_programs.py"
    shutil.rmtree(data / "fixtures", ignore_errors=True)
    kept = replace(suite.suite, sides={"port": suite.suite.sides["port"]}, cases=[case for case, _ in pairs])
    replace(suite, suite=kept).write(data)
    (data / "harness/__main__.py").unlink()
    (data / "conftest.py").write_text('collect_ignore = ["fixtures"]\n', encoding="utf-8")
    expected = {case.name: asdict(seen) for case, seen in pairs}
    (data / "expected.json").write_text(json.dumps(expected, indent=1), encoding="utf-8")
    way = Path(os.path.relpath(results.port.resolve(), folder.resolve())).as_posix()
    tests.write_text(TESTS.format(data=DATA_FOLDER, port=json.dumps(way, ensure_ascii=False)), encoding="utf-8")
    return [tests, data]
