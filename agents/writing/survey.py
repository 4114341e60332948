"""What matters most in a project, judged by how much of the rest relies on it."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from posixpath import dirname, splitext

from ...kb import Snapshot
from ...kb.outline import FUNCTION_KINDS, CallSite, Symbol
from ...kb.paths import is_test, role_of
from ...kb.records import FileRecord, text_hash

_PLUMBING = ("__repr__", "__str__", "__eq__", "__hash__", "toString", "equals", "hashCode")
_FILES_TO_WEIGH = 30
_MINIFIED_LINE = 120
"""Bytes in the average line."""


@dataclass(frozen=True, slots=True)
class Flow:
    start: Symbol
    steps: tuple[CallSite, ...]
    """Its first certain call to each definition in the project, in source order."""


class Survey:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.edges = [edge for edge in snapshot.dependencies().edges if edge.target in snapshot.files]
        self._users: dict[str, set[str]] = defaultdict(set)
        self._used: dict[str, set[str]] = defaultdict(set)
        for edge in self.edges:
            if edge.source != edge.target and not is_test(edge.source):
                self._users[edge.target].add(edge.source)
                self._used[edge.source].add(edge.target)
        self._mentions = cache(self._find_mentions)
        self.centrality = cache(self._centrality)
        self.importance = cache(self._importance)

    def users(self, path: str) -> Collection[str]:
        """The files that depend on it, tests aside."""
        return self._users.get(path, ())

    def used(self, path: str) -> Collection[str]:
        return self._used.get(path, ())

    def digest(self, paths: Iterable[str]) -> str:
        """Changes with the files' text, but not with the line ends that a checkout gives them."""
        return text_hash("".join(f"{path}\0{text_hash(self.snapshot.text(path))}" for path in paths))[:12]

    def _centrality(self, path: str) -> float:
        """High for a file that is substantial, widely used, and draws on much else."""
        definitions = sum(symbol.kind in FUNCTION_KINDS for symbol in self.snapshot.symbols(path))
        users, used = len(self.users(path)), len(self.used(path))
        weight = 0.3 if role_of(path) == "example" or "/test/" in path.lower() else 1
        return weight * math.log(3 + users) * math.sqrt(1 + used) * math.log(2 + definitions) ** 2

    def code_files(self, paths: Iterable[str]) -> list[str]:
        """Tests and bundled libraries count only where there is nothing else."""
        parsed = [path for path in paths if self.snapshot.files[path].parsed]
        return [path for path in parsed if not is_test(path) and not _is_bundled(self.snapshot.files[path])] or parsed

    def key_files(self, paths: Iterable[str]) -> list[str]:
        return sorted(self.code_files(paths), key=self.centrality, reverse=True)

    def key_types(self, paths: Collection[str]) -> list[Symbol]:
        folders = set(map(dirname, paths))

        def weight(symbol: Symbol) -> float:
            names_a_folder = splitext(symbol.path)[0] in folders
            return self.importance(symbol) * math.log(3 + len(self._members(symbol))) * (2 if names_a_folder else 1)

        types = [symbol for symbol in self._symbols(paths) if self._is_type(symbol)]
        return sorted(types, key=weight, reverse=True)

    def key_members(self, owner: Symbol) -> list[Symbol]:
        return self._ranked(self._members(owner))

    def key_functions(self, paths: Iterable[str]) -> list[Symbol]:
        """Those that belong to no type."""
        symbols = self._symbols(paths)
        holders = {(s.path, s.qualified_name) for s in symbols if s.kind in FUNCTION_KINDS or self._is_type(s)}
        return self._ranked(s for s in symbols if s.kind in FUNCTION_KINDS and (s.path, s.parent) not in holders)

    def key_callables(self, paths: Iterable[str]) -> list[Symbol]:
        return self._ranked(symbol for symbol in self._symbols(paths) if symbol.kind in FUNCTION_KINDS)

    def flows(self, paths: Iterable[str], count: int) -> list[Flow]:
        """The functions that direct the most work, none of them a step of another."""
        flows = [self._flow(symbol) for symbol in self._symbols(paths) if symbol.kind in FUNCTION_KINDS]
        width = {flow.start: len(flow.steps) for flow in flows}

        def weight(flow: Flow) -> float:
            reach = len(flow.steps) + sum(width.get(step.callee, 0) for step in flow.steps) / 2
            is_setup = flow.start.name in ("__init__", "new", "constructor", "import")
            score = math.sqrt(reach * self.importance(flow.start) * self.centrality(flow.start.path))
            return score / 2 if is_setup else score

        chosen: list[Flow] = []
        for flow in sorted((flow for flow in flows if len(flow.steps) >= 2), key=weight, reverse=True):
            if len(chosen) < count and not any(_repeats(flow, other) for other in chosen):
                chosen.append(flow)
        return chosen

    def _flow(self, start: Symbol) -> Flow:
        steps: dict[Symbol, CallSite] = {}
        for site in self.snapshot.graph.calls_from(start):
            if site.certain and site.callee != start and site.callee.kind in (*FUNCTION_KINDS, "class"):
                steps.setdefault(site.callee, site)
        return Flow(start, tuple(steps.values()))

    def _symbols(self, paths: Iterable[str]) -> list[Symbol]:
        central = self.key_files(paths)[:_FILES_TO_WEIGH]
        return [symbol for path in central for symbol in self.snapshot.outline(path).symbols]

    def _members(self, owner: Symbol) -> list[Symbol]:
        symbols = self.snapshot.outline(owner.path).symbols
        return [s for s in symbols if s.parent == owner.qualified_name and s.kind in (*FUNCTION_KINDS, "property")]

    def _is_type(self, symbol: Symbol) -> bool:
        return symbol.kind in ("class", "type") or (symbol.kind == "module" and bool(self._members(symbol)))

    def _ranked(self, symbols: Iterable[Symbol]) -> list[Symbol]:
        # Of overloads and their stubs, the one with the body stands for all.
        by_length = sorted(symbols, key=lambda symbol: symbol.length)
        distinct = {(symbol.path, symbol.qualified_name): symbol for symbol in by_length}
        return sorted(distinct.values(), key=lambda s: (-self.importance(s), s.path, s.start_line))

    def _importance(self, symbol: Symbol) -> float:
        users = sum(symbol.name in self._mentions(user) for user in self.users(symbol.path))
        size = math.log2(4 + min(max(0, symbol.length - symbol.doc.count("\n") // 2), 200))
        is_hook = symbol.kind in FUNCTION_KINDS and (symbol.name.isupper() or symbol.name in _PLUMBING)
        return math.sqrt(1 + users) * size * (1 if symbol.public and not is_hook else 0.3) * (1 if symbol.doc else 0.7)

    def _find_mentions(self, path: str) -> frozenset[str]:
        """Names are enough to rank by, and far cheaper than resolving every call in the project."""
        outline = self.snapshot.outline(path)
        written = {
            *(name for call in outline.calls for name in (call.name, call.receiver)),
            *(name for imported in outline.imports for name in (imported.name, imported.module)),
            *(mention.name for mention in (*outline.parents, *outline.references)),
        }
        return frozenset(written).union(re.findall(r"\w+", " ".join(written)))


def _is_bundled(file: FileRecord) -> bool:
    return role_of(file.path) == "vendored" or file.size > _MINIFIED_LINE * file.lines + 2_000


def _repeats(flow: Flow, other: Flow) -> bool:
    mine, theirs = ({step.callee for step in each.steps} for each in (flow, other))
    return flow.start in theirs or other.start in mine or 2 * len(mine & theirs) > len(mine)
