"""Finds what stands for each Perl package and sub in a port: by the user's word, by the plan, and then by likeness."""

import ast
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from .....kb import InputError
from .....kb.paths import is_test
from ...process import NOT_COPIED
from ..original.library import Function
from .replay.matching import plain

SOURCE_FOLDERS = ("src", "lib", "python")
BOX = re.compile(r"_?(?:(?:Scalar|String|Str|Text)?Ref(?:erence)?|Box|Cell|Scalar)")
ALSO_KNOWN_AS = {
    "new": ("__init__", "__new__", "create"),
    "AUTOLOAD": ("__getattr__",),
    "DESTROY": ("__del__",),
    **dict.fromkeys(("as_string", "to_string", "stringify", "toString"), ("__str__",)),
    **dict.fromkeys(("equals", "eq"), ("__eq__",)),
    **dict.fromkeys(("size", "length", "count"), ("__len__",)),
    "contains": ("__contains__",),
    "clone": ("copy", "__copy__"),
}
TIED = {
    **dict.fromkeys(("TIEHASH", "TIEARRAY", "TIESCALAR", "TIEHANDLE"), "__init__"),
    **dict.fromkeys(("FIRSTKEY", "NEXTKEY"), "__iter__"),
    "CLEAR": "clear",
}
"""Counterparts that other subs may have too."""
OPERATORS = {
    '""': "__str__",
    "0+": "__float__",
    "bool": "__bool__",
    "neg": "__neg__",
    "abs": "__abs__",
    "@{}": "__iter__",
    "+": "__add__",
    ".": "__add__",
    "-": "__sub__",
    "*": "__mul__",
    "x": "__mul__",
    "/": "__truediv__",
    "%": "__mod__",
    "**": "__pow__",
    "&": "__and__",
    "|": "__or__",
    "^": "__xor__",
    "+=": "__iadd__",
    "==": "__eq__",
    "eq": "__eq__",
    "<": "__lt__",
    "lt": "__lt__",
    ">": "__gt__",
    "gt": "__gt__",
}


@dataclass(frozen=True)
class Planned:
    """Where the plan puts a definition. For a file, `name` is empty."""

    path: str
    name: str = ""


@dataclass(frozen=True)
class Scope:
    """A module of the port, or one of its classes."""

    path: str
    module: str
    owner: str = ""
    members: frozenset[str] = frozenset()
    bases: tuple[str, ...] = ()
    starts: tuple[tuple[str, int], ...] = ()
    """The first line of each function that a call is sure to enter. A property has one for each accessor."""

    def target(self, member: str = "") -> str:
        return f"{self.module}:{'.'.join(filter(None, (self.owner, member)))}"


@dataclass(frozen=True)
class Counterparts:
    roots: tuple[str, ...]
    """The folders that its modules are imported from."""
    packages: dict[str, Scope] = field(default_factory=dict[str, Scope])
    names: dict[str, str] = field(default_factory=dict[str, str])
    """As `module:Class.member`, by the qualified name of a sub or variable."""
    programs: dict[str, str] = field(default_factory=dict[str, str])
    box: str = ""
    """The port's own class for a reference to a scalar."""
    guesses: dict[str, str] = field(default_factory=dict[str, str])
    """The counterparts that have neither the planned place nor the same name in the package's own counterpart."""
    entries: dict[str, frozenset[str]] = field(default_factory=dict[str, frozenset[str]])
    """For each sub whose counterpart is a function, where that starts, as `path:line`."""


def python_files(folder: Path) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for parent, folders, names in os.walk(folder):
        is_environment = {name for name in folders if Path(parent, name, "pyvenv.cfg").exists()}
        folders[:] = sorted(set(folders) - {*NOT_COPIED, "codeken_replay", *is_environment})
        for file in (Path(parent, name) for name in sorted(names) if name.endswith(".py")):
            if file.is_file():
                found[file.relative_to(folder).as_posix()] = file.read_bytes()
    return found


class Finder:
    def __init__(self, name: str, files: Mapping[str, bytes], planned: Mapping[str, Planned]) -> None:
        """`name` is the port's folder's, under which it is imported if it is itself a package."""
        self._files, self._planned = files, planned
        self._prefix = re.sub(r"\W", "_", name) if "__init__.py" in files else ""
        nested = {path.partition("/")[0] for path in files if "/" in path} & set(SOURCE_FOLDERS)
        self._roots = tuple(sorted(root for root in nested if f"{root}/__init__.py" not in files))
        own = {each.path for each in planned.values()}
        paths = [path for path in files if path in own or not (is_test(path) or path.endswith("setup.py"))]
        self._scopes = [scope for path in paths for scope in self._read(path)]
        self._modules = {scope.module: scope for scope in self._scopes if not scope.owner}

    def find(
        self,
        functions: Sequence[Function],
        packages: Mapping[str, str],
        variables: Collection[str],
        overrides: Mapping[str, str],
    ) -> Counterparts:
        programs = [each.path for each in functions if each.name == each.path]
        subs: dict[str, list[str]] = {package: [] for package in packages}
        for each in functions:
            if each.path not in programs:
                subs.setdefault(each.package, []).append(each.bare)
        if unknown := overrides.keys() - {*subs, *variables, *(each.name for each in functions)}:
            raise InputError(f"[compare.names]: the original has no package, sub or program {min(unknown)}")
        boxes = [scope.target() for scope in self._scopes if BOX.fullmatch(scope.owner)]
        found = Counterparts((".", *self._roots), box=boxes[0] if boxes else "")
        found.packages.update(self._packages(subs, packages, overrides))
        found.programs.update({path: at for path in programs if (at := self._program(path, overrides))})
        wanted = [*(f"{package}::{sub}" for package, own in subs.items() for sub in own), *variables]
        found.names.update({name: self._named(name, overrides[name]) for name in wanted if name in overrides})
        # Exact names choose first, so that `_encode` cannot take `encode` from the sub that is called so.
        for is_exact in (True, False):
            taken = set(found.names.values())
            for name in (name for name in wanted if name not in found.names):
                if target := next(
                    (t for t in self._candidates(name, found, is_exact) if is_exact or t not in taken), ""
                ):
                    found.names[name] = target
        for each in functions:
            home = found.packages.get(each.package)
            if home and (special := OPERATORS.get(each.operator) or TIED.get(each.bare, "")) in home.members:
                found.names.setdefault(each.name, home.target(special))
        starts: dict[str, set[str]] = {}
        for scope in self._scopes:
            for member, line in scope.starts:
                starts.setdefault(scope.target(member), set()).add(f"{scope.path}:{line}")
        for name, target in found.names.items():
            if target in starts:
                found.entries[name] = frozenset(starts[target])
            package, _, bare = name.rpartition("::")
            is_plain = package in found.packages and plain(target) == plain(found.packages[package].target(bare))
            if (
                name not in overrides
                and name in self._planned
                and target != self._planned_target(name)
                and not is_plain
            ):
                found.guesses[name] = target
        return found

    def _read(self, path: str) -> Iterator[Scope]:
        parts = [*filter(None, [self._prefix]), *PurePosixPath(path).with_suffix("").parts]
        module = ".".join(parts[path.partition("/")[0] in self._roots :]).removesuffix(".__init__")
        try:
            tree = ast.parse(self._files[path])
        except (SyntaxError, ValueError, RecursionError):  # its functions are there, and will fail in every case
            names = re.findall(r"\bdef (\w+)", self._files[path].decode(errors="replace"))
            yield Scope(path, module, members=frozenset(names))
            return
        yield Scope(path, module, members=frozenset(_bound(tree.body)), starts=tuple(_starts(tree.body)))
        for node in (node for node in _statements(tree.body) if isinstance(node, ast.ClassDef)):
            attributes = (each for each in ast.walk(node) if isinstance(each, ast.Attribute))
            fields = {
                each.attr for each in attributes if isinstance(each.ctx, ast.Store) and not each.attr.startswith("_")
            }
            bases = tuple(ast.unparse(base).rpartition(".")[2] for base in node.bases)
            yield Scope(
                path, module, node.name, frozenset({*_bound(node.body), *fields}), bases, tuple(_starts(node.body))
            )

    def _packages(
        self, subs: Mapping[str, Sequence[str]], paths: Mapping[str, str], overrides: Mapping[str, str]
    ) -> dict[str, Scope]:
        """The likeliest pairs are settled first, and a class stands for one package."""
        found = {name: self._scope_named(name, overrides[name]) for name in subs if name in overrides}
        by_name: dict[str, list[Scope]] = {}
        for scope in self._scopes:
            for word in {plain(each) for each in (scope.owner, scope.module.rpartition(".")[2], *scope.members)}:
                by_name.setdefault(word, []).append(scope)
        scored: list[tuple[float, str, Scope]] = []
        for name, own in subs.items():
            planned = self._planned.get(name) or self._planned.get(paths.get(name, ""))
            words = {plain(each) for each in (name.rpartition("::")[2], name.replace("::", ""), *own)}
            scopes = {scope for word in words for scope in by_name.get(word, ())}
            scopes |= {scope for scope in self._scopes if planned and scope.path == planned.path}
            scored += [(score, name, scope) for scope in scopes if (score := _likeness(name, own, planned, scope))]
        for _, name, scope in sorted(scored, key=lambda each: (-each[0], each[1], each[2].target())):
            if name not in found and not (scope.owner and scope in found.values()):
                found[name] = scope
        return found

    def _candidates(self, name: str, found: Counterparts, is_exact: bool) -> Iterator[str]:
        package, _, bare = name.rpartition("::")
        home, planned = found.packages.get(package), self._planned.get(name)
        names = [bare, *([planned.name.rpartition(".")[2]] if planned else [])]
        scopes = [home, *self._mixins(home, found), self._modules[home.module]] if home else []
        if home and not home.owner:
            scopes += [
                s for s in self._scopes if s.module == home.module and s.owner and s not in found.packages.values()
            ]
        if is_exact:
            if planned and (target := self._planned_target(name)) and bare != "new":
                yield target
            yield from (scope.target(each) for scope in scopes for each in names if each in scope.members)
            if bare == "new" and home and home.owner and "create" not in home.members:
                yield home.target("__init__")
            return
        stem = re.sub(r"^_?(?:get|is)_", "", bare)
        names += [*ALSO_KNOWN_AS.get(bare, ()), stem, f"get_{stem}", f"is_{stem}"]
        for scope in scopes:
            for each in names:
                yield from (
                    scope.target(m)
                    for m in sorted(scope.members)
                    if m == each or (plain(m) == plain(each) and m[:2] != "__")
                )
        elsewhere = [
            scope.target(m) for scope in self._modules.values() for m in scope.members if plain(m) == plain(bare)
        ]
        yield from sorted(elsewhere, key=lambda target: (-target.count("."), target))[:1] if bare != "new" else ()

    def _mixins(self, scope: Scope, found: Counterparts) -> list[Scope]:
        """Its bases that stand for no package of their own."""
        return [s for s in self._scopes if s.owner in scope.bases and s.owner and s not in found.packages.values()]

    def _planned_target(self, name: str) -> str:
        owner, _, member = self._planned[name].name.rpartition(".")
        for scope in self._scopes:
            if (scope.path, scope.owner) == (self._planned[name].path, owner) and (
                member in scope.members or member == "__init__"
            ):
                return scope.target(member)
        return ""

    def _scope_named(self, name: str, dotted: str) -> Scope:
        for scope in self._scopes:
            if scope.target().replace(":", ".").rstrip(".") == dotted.replace(":", "."):
                return scope
        raise InputError(f"[compare.names]: {name}: the port has no module or class {dotted}")

    def _named(self, name: str, dotted: str) -> str:
        holder, _, member = dotted.replace(":", ".").rpartition(".")
        scope = self._scope_named(name, holder)
        if member not in scope.members and not scope.bases:
            raise InputError(f"[compare.names]: {name}: {holder} has no {member}")
        is_class = any(each.target() == scope.target(member) for each in self._scopes if each.owner)
        return scope.target(f"{member}.__init__" if is_class else member)

    def _program(self, path: str, overrides: Mapping[str, str]) -> str:
        if path in overrides and overrides[path] not in self._files:
            raise InputError(f"[compare.names]: {path}: the port has no file {overrides[path]}")
        alike = [each for each in self._files if plain(PurePosixPath(each).stem) == plain(PurePosixPath(path).stem)]
        planned = self._planned[path].path if path in self._planned else ""
        taken = {each.path for each in self._planned.values()}
        return overrides.get(path) or (
            planned if planned in self._files else next((a for a in alike if a not in taken), "")
        )


def _likeness(package: str, subs: Sequence[str], planned: Planned | None, scope: Scope) -> float:
    """Above zero if the scope could stand for the package."""
    parts = [plain(part) for part in package.split("::")]
    members = {plain(member) for member in scope.members}
    shared = sum(plain(sub) in members or (sub == "new" and bool(scope.owner)) for sub in subs)
    share = shared / len(subs) if subs else 0
    is_placed = planned is not None and scope.path == planned.path
    folders = [plain(part) for part in scope.module.split(".")]
    in_module = sum(part in folders for part in parts) / len(parts) + (folders[-1] in (parts[-1], "".join(parts)))
    if scope.owner:
        is_named = plain(scope.owner) in (parts[-1], "".join(parts), "".join(parts[-2:]), "".join(parts[:-3:-1]))
        if is_placed and planned and planned.name == scope.owner:
            return 20
        is_near = shared and (parts[-1] in plain(scope.owner) or is_placed or in_module > 1) and share >= 0.5
        return 3 + 6 * is_named + 4 * share + in_module if is_named or is_near or (shared > 2 and share > 0.6) else 0
    return 2 * is_placed + 4 * share + in_module if is_placed or in_module > 1 or share >= 0.5 else 0


def _statements(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        yield node
        if isinstance(node, (ast.If, ast.Try, ast.With)):
            yield from _statements([each for each in ast.iter_child_nodes(node) if isinstance(each, ast.stmt)])


def _starts(body: Sequence[ast.stmt]) -> Iterator[tuple[str, int]]:
    for node in _statements(body):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            if not any(re.search("cache|dispatch", ast.unparse(each)) for each in node.decorator_list):
                yield node.name, min(each.lineno for each in (node, *node.decorator_list))
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
            yield ast.unparse(node.targets[0]), node.value.lineno


def _bound(body: Sequence[ast.stmt]) -> Iterator[str]:
    for node in _statements(body):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield node.name
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            yield from (n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
