"""Writes the cases, with what the original did, as a pytest suite that needs neither the original nor codeken."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from ..process import scratch
from .results import Baseline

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


def export_programs(baseline: Baseline, way_to_port: str) -> dict[str, bytes]:
    """The files of the suite, by path. Discarded cases are left out, and with no other case there are no files."""
    suite = baseline.suite
    pairs = [pair for pair in zip(suite.suite.cases, baseline.observations, strict=True) if not pair[1].broken]
    if not pairs:
        return {}
    kept = replace(suite.suite, sides={"port": suite.suite.sides["port"]}, cases=[case for case, _ in pairs])
    with scratch({}) as folder:
        replace(suite, suite=kept).write(folder)
        (folder / "harness/__main__.py").unlink()
        for empty in [each for each in folder.rglob("*") if each.is_dir() and not any(each.iterdir())]:
            (empty / ".keep").touch()
        data = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    data["expected.json"] = json.dumps({case.name: asdict(seen) for case, seen in pairs}, indent=1).encode()
    data["conftest.py"] = b'collect_ignore = ["fixtures"]\n'
    tests = TESTS.format(data=DATA_FOLDER, port=json.dumps(Path(way_to_port).as_posix(), ensure_ascii=False))
    return {"test_programs.py": tests.encode(), **{f"{DATA_FOLDER}/{path}": each for path, each in data.items()}}
