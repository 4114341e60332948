"""The scanner against the languages' own tools: python -m codeken.evals.scanner JUDGE FOLDER...

ppi     Perl subs with their packages and lines, and imports. Needs perl and PPI.
ast     Python classes and functions, with their qualified names and lines.
grimp   Python imports. FOLDER holds one package.
jedi    Whether each certain Python call goes where jedi says.
"""

import ast
import re
import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from .scanned import ScannedProject, agreement


def against_ppi(root: Path, project: ScannedProject) -> Iterator[str]:
    paths = [path for path, file in project.files.items() if file.language == "perl"]
    script = Path(__file__).with_name("perl_truth.pl")
    judged = subprocess.run(
        ["perl", script], input="\n".join(paths), cwd=root, stdout=subprocess.PIPE, text=True, check=True
    )
    facts = [line.split("\t") for line in judged.stdout.splitlines()]
    subs = {(fact[1], fact[2], int(fact[3]), int(fact[4])) for fact in facts if fact[0] == "sub"}
    yield agreement("subs", _definitions(project, paths, ("function", "method")), subs)

    loads = [(fact[1], fact[2]) for fact in facts if fact[0] == "use"]
    library = "lib/" if (root / "lib").is_dir() else ""
    files = {(path, library + (name if "." in name else name.replace("::", "/") + ".pm")) for path, name in loads}
    yield agreement("imports", project.import_edges(), {(a, b) for a, b in files if b in project.files and a != b})


def against_ast(root: Path, project: ScannedProject) -> Iterator[str]:
    def definitions(path: str, node: ast.AST, prefix: str) -> Iterator[tuple[str, str, int, int]]:
        for child in ast.iter_child_nodes(node):
            inner = prefix
            if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
                inner = f"{prefix}{child.name}."
                yield path, prefix + child.name, child.lineno, child.end_lineno or 0
            yield from definitions(path, child, inner)

    paths = [path for path in project.files if path.endswith(".py")]
    truth = {found for path in paths for found in definitions(path, ast.parse((root / path).read_bytes()), "")}
    yield agreement("definitions", _definitions(project, paths, ("class", "function", "method")), truth)


def against_grimp(root: Path, project: ScannedProject) -> Iterator[str]:
    [package] = [file.parent.name for file in root.glob("*/__init__.py")]
    sys.path.insert(0, str(root))
    graph = import_module("grimp").build_graph(package, cache_dir=None)

    def file_of(module: str) -> str:
        stem = module.replace(".", "/")
        return f"{stem}.py" if f"{stem}.py" in project.files else f"{stem}/__init__.py"

    pairs = ((module, other) for module in graph.modules for other in graph.find_modules_directly_imported_by(module))
    yield agreement("imports", project.import_edges(), {(file_of(a), file_of(b)) for a, b in pairs if a != b})


def against_jedi(root: Path, project: ScannedProject) -> Iterator[str]:
    jedi = import_module("jedi")
    environment = jedi.Project(root, added_sys_path=[str(root)])
    paths = [path for path in project.files if path.endswith(".py")]
    agreed, silent, uncertain = 0, 0, 0
    disputed: list[str] = []
    for path in paths:
        lines = project.text(path).split("\n")
        script = jedi.Script(path=root / path, project=environment)
        for site in project.graph.calls_in(path):
            if not site.certain:
                uncertain += 1
                continue
            written = {call.name for call in project.outline(path).calls if call.line == site.line}
            spelling = site.callee.name if site.callee.name in written else "|".join(sorted(written))
            columns = [found.start() for found in re.finditer(rf"\b(?:{spelling})\b", lines[site.line - 1])]
            answers = [name for column in columns for name in script.goto(site.line, column, follow_imports=True)]
            rivals = project.graph.find(f"{site.callee.path}:{site.callee.qualified_name}")  # overloads
            places = {(root / rival.path, rival.start_line) for rival in rivals}
            if any((name.module_path, name.line) in places for name in answers):
                agreed += 1
            else:
                silent += not answers
                disputed.append(f"  {path}:{site.line} {site.callee.qualified_name}; jedi: {answers}")
    certain = agreed + len(disputed)
    calls = sum(len(project.outline(path).calls) for path in paths)
    yield f"{agreed} of {certain} certain calls agree ({agreed / certain:.1%}); jedi has no answer for {silent}"
    yield f"of {calls} calls, {certain} are certain and {uncertain} match one definition by name"
    yield from disputed[:20]


def _definitions(project: ScannedProject, paths: list[str], kinds: tuple[str, ...]) -> set[tuple[str, str, int, int]]:
    symbols = (symbol for path in paths for symbol in project.outline(path).symbols)
    return {(s.path, s.qualified_name, s.start_line, s.end_line) for s in symbols if s.kind in kinds}


JUDGES = {"ppi": against_ppi, "ast": against_ast, "grimp": against_grimp, "jedi": against_jedi}


def main(arguments: list[str]) -> None:
    if len(arguments) < 2 or arguments[0] not in JUDGES:
        sys.exit(__doc__)
    for folder in arguments[1:]:
        root = Path(folder).resolve()
        print(f"== {root.name}", *JUDGES[arguments[0]](root, ScannedProject.from_folder(root)), sep="\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
