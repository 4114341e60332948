"""The shape of the project: its layers, its wheel and its bounds."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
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


# Inside a package, a part imports only those on earlier lines. Parts that are not named are data that any may import.
INNER_LAYERS = {
    "kb": [
        "files secrets store",
        "scan languages graph facts",
        "search clones history",
        "index",
        "snapshot",
        "masked",
        "base",
    ],
    "agents": ["model", "writing", "chat summary diagram convert", "docs"],
    "app": ["http", "cli"],
}
FRONT_OF_KB = {"kb"} | {
    f"kb.{name}"
    for name in ("errors", "facts", "languages", "location", "outline", "paths", "records", "settings", "text")
}
LISTS_OF_LIKE_THINGS = {"app/cli/commands", "evals"}


def module_name(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


@cache
def imports():
    """What each module imports of the project: at its top, inside functions, and for types alone."""
    files = {module_name(file): file for folder in MAY_IMPORT for file in (ROOT / folder).rglob("*.py")}
    found = {name: set() for name in files}
    for name, file in files.items():
        package = ".".join(["codeken", *file.relative_to(ROOT).parent.parts])
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                wanted = [f"{module}.{alias.name}" for alias in node.names]
            else:
                wanted = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for each in (each.removeprefix("codeken.") for each in wanted if each.startswith("codeken.")):
                found[name].add(each if each in files else each.rpartition(".")[0])
    return {name: used - {name} for name, used in found.items()}


def pairs(importer):
    names = [name for name in imports() if inside(name, importer)]
    assert names, f"there is no {importer}"
    return [(name, used) for name in names for used in sorted(imports()[name])]


def inside(module, *packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_run_one_way(folder):
    assert [pair for pair in pairs(folder) if not inside(pair[1], folder, *MAY_IMPORT[folder])] == []


@pytest.mark.parametrize("package", INNER_LAYERS)
def test_inner_layers_import_only_those_below(package):
    layers = [[f"{package}.{part}" for part in line.split()] for line in INNER_LAYERS[package]]
    for height, layer in enumerate(layers):
        above = [part for higher in layers[height + 1 :] for part in higher]
        assert [pair for part in layer for pair in pairs(part) if inside(pair[1], *above)] == []


@pytest.mark.parametrize("folder", ["agents", "app", "tools"])
def test_kb_is_used_through_its_front(folder):
    assert [pair for pair in pairs(folder) if inside(pair[1], "kb") and pair[1] not in FRONT_OF_KB] == []


def test_there_is_no_import_cycle():
    assert len(list(TopologicalSorter(imports()).static_order())) == len(imports())


def test_no_folder_is_a_heap():
    sizes = Counter(name.rpartition(".")[0].replace(".", "/") for name in imports() if not is_package(name))
    assert {folder: size for folder, size in sizes.items() if size > 13 and folder not in LISTS_OF_LIKE_THINGS} == {}


def is_package(name):
    return (ROOT / name.replace(".", "/")).is_dir()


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
