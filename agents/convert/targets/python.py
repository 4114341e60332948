"""Python as a target."""

import builtins
import json
import keyword
import os
import re
import symtable
import sys
from ast import Import, ImportFrom, Name, walk
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath

from ruff import find_ruff_bin

from .python_syntax import docstring, documented, parse, read
from .target import Block, Diagnostic, Imported, Project, Scope, Target, snake_case

FUTURE = "from __future__ import annotations"
SPECIAL_METHODS = {"toString": "__str__", "hashCode": "__hash__", "DESTROY": "__del__", "AUTOLOAD": "__getattr__"}
LINE_LENGTH = 100
PACKAGE_OF_MODULE = {
    "bs4": "beautifulsoup4",
    "Crypto": "pycryptodome",
    "dateutil": "python-dateutil",
    "dns": "dnspython",
    "jwt": "PyJWT",
    "ldap": "python-ldap",
    "MySQLdb": "mysqlclient",
    "PIL": "Pillow",
    "yaml": "PyYAML",
}
PREDEFINED = {*dir(builtins), "__file__", "__path__", "__builtins__", "__annotations__", "__class__", "__module__"}


class Python(Target):
    name = "python"
    title = "Python 3"
    suffix = ".py"
    comment = "#"
    reserved = frozenset(keyword.kwlist)
    class_end = ""
    empty_class = "pass"
    imports_run_modules = True
    judges_each_file = True
    test_root = "tests/"
    test_library = "pytest"
    test_mark = re.compile(r"^\s*(?:async )?def test", re.M)
    program_mark = re.compile(r"^if __name__ ==", re.M)
    program_hint = 'call `main` under `if __name__ == "__main__"`'
    commands = ('pip install -e ".[test]"', "pytest")
    build_folders = ("__pycache__", "*.egg-info", ".venv", "build")
    formatter_name = "ruff"
    special_methods = SPECIAL_METHODS

    def path(self, folders: Sequence[str], stem: str, has_children: bool) -> str:
        parts = [self.identifier(snake_case(part)) for part in (*folders, stem)]
        if parts[0] in sys.stdlib_module_names:
            parts[0] += "_"
        return "/".join(parts) + ("/__init__.py" if has_children else ".py")

    def test_path(self, folders: Sequence[str], stem: str) -> str:
        return self.path(folders, f"test_{stem}", False)

    def test_class_name(self, name: str) -> str:
        return "Test" + re.sub(r"^Test(?=[A-Z])|(?:Tests?|TestCase)$", "", self.class_name(name))

    def test_name(self, name: str) -> str:
        return name if name.startswith("test") else f"test_{name.lstrip('_')}"

    def module(self, path: str) -> str:
        return super().module(path).removesuffix(".__init__")

    def support_files(self, paths: Collection[str]) -> set[str]:
        one_of_each_folder = {path.rpartition("/")[0]: path for path in paths}.values()
        return {f"{folder}/__init__.py" for path in one_of_each_folder for folder in PurePosixPath(path).parents[:-1]}

    def function_name(self, name: str) -> str:
        # A function of the module would hide the builtin from all the code around it.
        name = self.identifier(snake_case(name))
        return f"{name}_" if name in PREDEFINED and name != "_" else name

    def method_name(self, name: str) -> str:
        if re.fullmatch(r"__[a-z]+__", name):
            return name
        return self.special_methods.get(name) or self.identifier(snake_case(name))

    def constructor_name(self, owner: str) -> str:
        return "__init__"

    def import_hint(self, importer: str, path: str) -> str:
        return f"from {self.module(path)} import ..."

    def imported(self, code: str, path: str) -> list[Imported]:
        found: list[Imported] = []
        for node in walk(parse(code)):
            if isinstance(node, Import):
                found += [Imported(alias.name) for alias in node.names]
            elif isinstance(node, ImportFrom):
                package = path.split("/")[: -node.level] if node.level else []
                module = ".".join(filter(None, [*package, node.module]))
                names = tuple(alias.name for alias in node.names if alias.name != "*")
                found.append(Imported(module if package or not node.level else f".{module}", names, node.level > 0))
        return found

    def is_standard(self, module: str) -> bool:
        return module.split(".")[0] in sys.stdlib_module_names

    def prologue(self, path: str, imports: Iterable[str]) -> list[str]:
        return sorted({FUTURE, *imports}, key=lambda line: (not line.startswith("from __future__"), line))

    def read(self, code: str, scope: Scope) -> list[Block]:
        return read(code, scope)

    def parse(self, code: str) -> None:
        parse(code, whole=True)

    def undefined_names(self, code: str) -> list[tuple[int, str]]:
        if re.search(r"import \*|\bglobals\(\)", code):
            return []
        tables, bound, used = [symtable.symtable(code, "<converted>", "exec")], set(PREDEFINED), set[str]()
        for table in tables:
            tables += table.get_children()
            for symbol in table.get_symbols():
                if table is tables[0] or (symbol.is_global() and not symbol.is_local()):
                    is_bound = symbol.is_assigned() or symbol.is_imported()
                    (bound if is_bound else used).add(symbol.get_name())
        unbound = used - bound
        return sorted({(n.lineno, n.id) for n in walk(parse(code)) if isinstance(n, Name) and n.id in unbound})

    def header(self, name: str, bases: Sequence[str] = ()) -> str:
        return f"class {name}({', '.join(bases)}):" if bases else f"class {name}:"

    def stub(self, name: str, owner: str, static: bool, message: str) -> str:
        return f"def {name}(*args, **kwargs):\n    raise NotImplementedError({message!r})"

    def program_stub(self, name: str) -> str:
        return f'if __name__ == "__main__":\n    {name}()'

    def data(self, text: str) -> str:
        return "DATA = (\n" + "".join(f"    {line!r}\n" for line in text.splitlines(True) or [""]) + ")"

    def docstring(self, text: str) -> str:
        return docstring(text)

    def documented(self, block: Block, text: str) -> Block:
        return documented(block, text)

    def formatter(self, path: str, style_from: Path | None) -> list[str] | None:
        if style_from:
            return [find_ruff_bin(), "format", "--no-cache", "--stdin-filename", str(style_from / path), "-"]
        return [find_ruff_bin(), "format", "--isolated", "--no-cache", "--line-length", str(LINE_LENGTH), "-"]

    def import_sorter(self, own: Collection[str]) -> list[str] | None:
        # One of the project's modules may be imported for what loading it does, or to pass a name on.
        names = json.dumps(sorted(own))
        settings = f"lint = {{ isort.known-first-party = {names}, pyflakes.allowed-unused-imports = {names} }}"
        options = ["--isolated", "--no-cache", "--fix-only", "--select", "I001,F401", "--config", settings]
        return [find_ruff_bin(), "check", *options, "--line-length", str(LINE_LENGTH), "-"]

    def manifest(self, project: Project) -> dict[str, str]:
        def listed(names: Iterable[str]) -> str:
            rows = "".join(f"    {json.dumps(name, ensure_ascii=False)},\n" for name in sorted(set(names)))
            return f"[\n{rows}]" if rows else "[]"

        packages = {self.module(path) for path in self.support_files(project.modules)}
        lone = [self.module(path) for path in project.modules if "/" not in path]
        folders = tuple(f"{package}/" for package in packages if "." not in package)
        data = [f"**/*{PurePosixPath(path).suffix}" for path in project.resources if path.startswith(folders)]
        scripts = {PurePosixPath(path).stem.replace("_", "-"): self.module(path) for path in project.programs}
        entry_points = [f'"{name}" = "{module}:main"' for name, module in scripts.items()]
        tables = [
            '[build-system]\nrequires = ["setuptools>=69"]\nbuild-backend = "setuptools.build_meta"',
            f'[project]\nname = "{project.name}"\nversion = "{project.version}"\nrequires-python = ">=3.11"\n'
            f"dependencies = {listed(project.requirements)}",
            '[project.optional-dependencies]\ntest = ["pytest"]',
            "\n".join(["[project.scripts]", *entry_points]) if entry_points else "",
            f"[tool.setuptools]\npackages = {listed(packages)}" + (f"\npy-modules = {listed(lone)}" if lone else ""),
            f'[tool.setuptools.package-data]\n"*" = {listed(data)}' if data else "",
            '[tool.pytest.ini_options]\ntestpaths = ["tests"]\npythonpath = ["."]',
            f"[tool.ruff]\nline-length = {LINE_LENGTH}",
        ]
        return {"pyproject.toml": "\n\n".join(table for table in tables if table) + "\n"}

    def requirement(self, module: str) -> str:
        name = self.distribution(module)
        return PACKAGE_OF_MODULE.get(name, name.replace("_", "-"))

    def compiler(self, folder: Path, modules: Sequence[str], programs: Sequence[str]) -> list[str]:
        work = {"modules": {path: self.module(path) for path in modules}, "programs": list(programs)}
        (folder / "imports.json").write_text(json.dumps(work), encoding="utf-8")
        return [*interpreter(), str(Path(__file__).with_name("python_importer.py")), "imports.json"]

    def diagnostics(self, output: str) -> list[Diagnostic]:
        return [Diagnostic(**json.loads(found)) for found in re.findall(r"^diagnostic (\{.*\})$", output, re.M)]


def interpreter() -> list[str]:
    """The active virtual environment's Python, since it has the user's packages; else the one running."""
    program = sys.executable
    if environment := os.environ.get("VIRTUAL_ENV"):
        active = Path(environment, "Scripts/python.exe" if os.name == "nt" else "bin/python")
        program = str(active) if active.exists() else program
    return [program, "-X", "utf8"]
