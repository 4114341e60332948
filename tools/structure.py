"""The shape of a project: its files gathered into components, and the cycles among them."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from posixpath import splitext
from typing import TYPE_CHECKING, Literal

from ..kb.paths import folders_above, is_test, role_of

if TYPE_CHECKING:
    from ..kb import Snapshot

MIN_COMPONENTS = 5
MAX_COMPONENTS = 30
LEFTOVERS = " (other)"
"""Ends the name of what remains of a folder once its larger parts have become components."""

_USUAL_MOST = 22
_SMALL = 5
_CROWDED = 40
_DOMINANT_SHARE = 0.8
_LEADING_SHARE = 0.15
_TEST_HELPER_SHARE = 0.15
_DEPTH_DISCOUNT = 0.3
_FIRST_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")


@dataclass(frozen=True, slots=True)
class Component:
    name: str
    """Unique in its project, and made of the project's own folder and file names."""
    files: tuple[str, ...]
    kind: Literal["code", "tests", "other"] = "code"
    """`other` holds no parsed file of the project's own: prose, settings, assets, bundled libraries."""


def components(snapshot: Snapshot, paths: Collection[str] | None = None, count: int | None = None) -> list[Component]:
    """Every file (or each of `paths`) in exactly one component, in order of name.

    There are 5 to 30 of them, by the project's size, or at most `count`. Files are weighed by their definitions
    and their users, never by their length, so that editing a function's body moves no file to another component.
    """
    weights = _weights(snapshot, sorted(snapshot.files if paths is None else paths))
    if not weights:
        return []
    sources = {path for path in weights if snapshot.files[path].parsed and role_of(path) not in ("test", "vendored")}
    usual = max(MIN_COMPONENTS, min(_USUAL_MOST, round(3 * math.sqrt(len(sources)))))
    root = _tree(weights)
    chosen = _choose(root, count or usual)
    found = [
        Component(name, files, _kind(snapshot, files, sources))
        for name, files in _named(root, chosen, weights, sources).items()
    ]
    if count is None:
        found = _cut_crowds(found, sources)
    return sorted(found, key=lambda component: (component.name.lower(), component.name))


def cycles(snapshot: Snapshot, paths: Collection[str] | None = None) -> list[tuple[str, ...]]:
    """Groups of files that all reach each other through their dependencies, largest first."""
    within = set(snapshot.files if paths is None else paths)
    edges = snapshot.dependencies().edges
    return strong_components(
        (edge.source, edge.target) for edge in edges if edge.source in within and edge.target in within
    )


def strong_components(links: Iterable[tuple[str, str]]) -> list[tuple[str, ...]]:
    """The strongly connected groups of two or more in any directed graph, largest first."""
    import rustworkx  # most commands never need it

    numbers: dict[str, int] = {}
    edges = [(numbers.setdefault(a, len(numbers)), numbers.setdefault(b, len(numbers))) for a, b in links]
    graph = rustworkx.PyDiGraph[None, None]()
    graph.extend_from_edge_list(edges)
    names = list(numbers)
    groups = (tuple(sorted(names[node] for node in nodes)) for nodes in rustworkx.strongly_connected_components(graph))
    return sorted((group for group in groups if len(group) > 1), key=lambda group: (-len(group), group))


@dataclass(eq=False)
class _Unit:
    """A folder, a file, both under one name (`Routes.pm` and `Routes/`), or a family of like-named files."""

    path: str
    parent: _Unit | None = None
    files: list[str] = field(default_factory=list[str])
    children: dict[str, _Unit] = field(default_factory=dict[str, "_Unit"])
    weight: float = 0
    size: int = 0

    def lineage(self) -> Iterator[_Unit]:
        unit: _Unit | None = self
        while unit:
            yield unit
            unit = unit.parent


def _weights(snapshot: Snapshot, paths: Sequence[str]) -> dict[str, float]:
    definitions = Counter(symbol.path for symbol in snapshot.symbols() if symbol.kind != "constant")
    links = {(edge.source, edge.target) for edge in snapshot.dependencies().edges}
    users = Counter(target for source, target in links if not is_test(source))
    linked = {path for link in links for path in link}

    def weight(path: str) -> float:
        if not snapshot.files[path].parsed or role_of(path) in ("test", "vendored"):
            return 0.5
        # A file with no ties to the rest is often a vendored script.
        return 3 + definitions[path] * (1 if path in linked else 0.1) + 2 * users[path]

    return {path: weight(path) for path in paths}


def _tree(weights: Mapping[str, float]) -> _Unit:
    siblings: dict[str, set[str]] = defaultdict(set)
    for path in weights:
        folder, _, name = splitext(path)[0].rpartition("/")
        siblings[folder].add(name)
    families = {folder: Counter(map(_first_word, names)) for folder, names in siblings.items() if len(names) > _CROWDED}

    root = _Unit("")
    for path, weight in weights.items():
        steps = splitext(path)[0].split("/")
        lineage = ["/".join(steps[:depth]) for depth in range(1, len(steps) + 1)]
        folder, word = "/".join(steps[:-1]), _first_word(steps[-1])
        if word and folder in families and 1 < families[folder][word] <= _CROWDED:
            lineage[-1] = "/".join([*steps[:-1], f"{word}*"])
        elif lineage[-1] in families:  # the module that heads a crowd must be able to stand apart from it
            lineage.append(lineage[-1])
        elif steps[-1] == "__init__":
            lineage.pop()
        unit = root
        for step in lineage:
            unit = unit.children.setdefault(step, _Unit(step, unit))
        unit.files.append(path)
        for holder in unit.lineage():
            holder.weight += weight
            holder.size += 1
    return root


def _first_word(name: str) -> str:
    return match[0] if (match := _FIRST_WORD.match(name)) else ""


def _ranked(root: _Unit) -> list[_Unit]:
    """Units by their claim to be a component: heavy and near the top. A unit comes before those inside it."""
    claims: list[tuple[float, _Unit]] = []
    pending = [(root, 1.0)]
    while pending:
        unit, discount = pending.pop()
        for child in unit.children.values():
            claims.append((child.weight * discount * (1 if child.size > 1 else 0.5), child))
            if child.weight >= _DOMINANT_SHARE * unit.weight and unit.size > _SMALL:
                pending.append((child, discount))
            else:
                pending.append((child, discount * _DEPTH_DISCOUNT ** (1 if child.size > _SMALL else 3)))
    return [unit for _, unit in sorted(claims, key=lambda claim: (-claim[0], claim[1].path))]


def _choose(root: _Unit, count: int) -> set[_Unit]:
    """Peel units off until there are `count`. A file belongs to the nearest chosen unit above it."""
    left = {root: root.size}
    occupied = 1
    for unit in _ranked(root):
        owner = next(holder for holder in unit.lineage() if holder in left)
        adds_one = left[owner] > unit.size
        if adds_one and occupied == count:
            break
        left[owner] -= unit.size
        left[unit] = unit.size
        occupied += adds_one
    return set(left)


def _named(
    root: _Unit, chosen: set[_Unit], weights: Mapping[str, float], sources: set[str]
) -> dict[str, tuple[str, ...]]:
    members: dict[_Unit, list[str]] = defaultdict(list)
    pending = [root]
    while pending:
        unit = pending.pop()
        pending.extend(unit.children.values())
        if unit.files:
            members[next(holder for holder in unit.lineage() if holder in chosen)].extend(unit.files)

    trunk = _trunk(root, sources)
    folders = {folder for path in weights for folder in folders_above(path)}
    full_names = {*(unit.path for unit in members), *folders, *weights}

    named: dict[str, tuple[str, ...]] = {}
    for unit, files in sorted(members.items(), key=lambda member: member[0].path):
        code = [path for path in files if path in sources]
        is_one_file = len(code) == 1 and "__init__" not in code[0] and not unit.path.endswith("*")
        path = splitext(code[0])[0] if is_one_file else unit.path
        name = path.rpartition("/")[2] if path == trunk.path else path.removeprefix(f"{trunk.path}/")
        name = (path if name in full_names else name) or "top level"
        # What remains of `Routes/` is still Routes when `Routes.pm` is much of it.
        is_led = sum(map(weights.__getitem__, unit.files)) >= _LEADING_SHARE * sum(map(weights.__getitem__, files))
        # A name that is also a folder's must select the whole folder.
        if len(files) < unit.size and path and (name in folders or not (is_one_file or is_led)):
            name += LEFTOVERS
        while name in named:
            name += "'"
        named[name] = tuple(sorted(files))
    return named


def _trunk(root: _Unit, sources: set[str]) -> _Unit:
    """The deepest folder that holds nearly all the code, such as `src/shop`. Names need not repeat it."""
    trunk = root
    while trunk.children:
        heaviest = max(trunk.children.values(), key=lambda child: child.weight)
        inside = sum(path.startswith(f"{heaviest.path}/") for path in sources)
        if heaviest.weight < _DOMINANT_SHARE * root.weight or 2 * inside <= len(sources):
            break
        trunk = heaviest
    return trunk


def _kind(snapshot: Snapshot, files: Sequence[str], sources: set[str]) -> Literal["code", "tests", "other"]:
    parsed = [path for path in files if snapshot.files[path].parsed and role_of(path) != "vendored"]
    if not parsed:
        return "other"
    # A folder of tests often holds a few helpers that do not look like tests.
    return "tests" if len(sources.intersection(parsed)) < _TEST_HELPER_SHARE * len(parsed) else "code"


def _cut_crowds(found: list[Component], sources: set[str]) -> list[Component]:
    """Cut a large flat folder, which has no structure to follow, into alphabetical runs."""
    spare = MAX_COMPONENTS - len(found)
    cut: list[Component] = []
    for component in sorted(found, key=lambda component: -len(component.files)):
        folders = Counter(path.rpartition("/")[0] for path in component.files if path in sources)
        runs = min(spare + 1, max(folders.values(), default=0) // _CROWDED)
        if runs < 2:
            cut.append(component)
            continue
        spare -= runs - 1
        ordered = sorted(component.files, key=str.lower)
        length = math.ceil(len(ordered) / runs)
        for number, start in enumerate(range(0, len(ordered), length), 1):
            files = ordered[start : start + length]
            first, last = (path.rpartition("/")[2].partition(".")[0] for path in (files[0], files[-1]))
            name = f"{component.name.removesuffix(LEFTOVERS)} {number} ({first} to {last})"
            cut.append(replace(component, name=name, files=tuple(sorted(files))))
    return cut
