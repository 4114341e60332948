"""The shape of the project: its layers, its wheel and its bounds."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "kb": set(),
    "prompts": {"kb"},
    "tools": {"kb"},
    "agents": {"kb", "prompts", "tools"},
    "app": {"kb", "prompts", "tools", "agents"},
    "evals": {"kb", "prompts", "tools", "agents"},
}


def folders_imported_by(file):
    package = ".".join(["codeken", *file.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("codeken."))


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_run_one_way(folder):
    files = list((ROOT / folder).rglob("*.py"))
    allowed = MAY_IMPORT[folder] | {folder}
    assert files
    assert [(file.name, used) for file in files for used in folders_imported_by(file) if used not in allowed] == []


def test_the_wheel_holds_every_source_file(tmp_path):
    for folder in MAY_IMPORT:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    expected = {f"codeken/{file.relative_to(tmp_path).as_posix()}" for file in tmp_path.rglob("*") if file.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_every_dependency_has_both_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = project["dependencies"] + [need for extra in project["optional-dependencies"].values() for need in extra]
    assert [need for need in needs if not re.search(r">=.+,<|^codeken\[", need)] == []
