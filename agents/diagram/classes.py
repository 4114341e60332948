"""Class diagrams: inheritance, associations through fields, and each class's main members."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from ...kb import Snapshot
from ...kb.outline import Inheritance, Symbol
from ...kb.text import counted
from .figure import Arrow, Diagram, Node, Size, SourceLine
from .scope import Scope, code_files, whole_project

_MOST_CLASSES = 18
_MOST_ARROWS = 60
_FIELDS_NAMED = 3
_MEMBER_LINES = 60


def classes(snapshot: Snapshot, scope: Scope, size: Size) -> Diagram:
    paths = code_files(snapshot, scope)
    hierarchy = _Hierarchy(snapshot)
    wanted = [symbol for path in paths for symbol in snapshot.outline(path).symbols if symbol.kind == "class"]
    named = [owner for symbol in scope.symbols for owner in wanted if _holds(owner, symbol)]
    if named and not scope.retrieved:
        wanted = hierarchy.with_descendants(named[-1], code_files(snapshot, whole_project(snapshot)))
        named = named[-1:]
        wanted = list(dict.fromkeys([*wanted, *(held for _, held in snapshot.graph.associations(named[0]))]))

    importance = hierarchy.importance(wanted)
    by_importance = sorted(wanted, key=importance, reverse=True)
    most = size.nodes or _MOST_CLASSES
    # Among very many classes the central ones are seldom related, so each brings heirs to show its family.
    in_order = hierarchy.with_heirs(by_importance) if len(wanted) > 10 * most else by_importance
    ranked = dict.fromkeys([*named, *in_order])
    minor = set[Symbol]() if named else set(by_importance[3 * most :])
    shown: dict[Symbol, None] = {}
    for symbol in ranked:
        # A class comes with its ancestors, so that no line of descent has a gap. Minor mixins are only named.
        line = [a for a in hierarchy.lineage(symbol) if a not in shown and not minor.issuperset(hierarchy.lineage(a))]
        if len(shown) + len(line) <= most or not shown:
            shown.update(dict.fromkeys(reversed(line[:most])))

    ids = {symbol: f"n{number}" for number, symbol in enumerate(shown, 1)}
    names = Counter(symbol.qualified_name for symbol in ids)
    members = {symbol: _members(snapshot, symbol) for symbol in ids}
    total = sum(map(len, members.values()))
    main = {
        symbol: sorted(own[: max(3, min(20, len(own) * _MEMBER_LINES // max(1, total)))], key=_place)
        for symbol, own in members.items()
    }
    nodes = tuple(
        Node(
            id,
            symbol.qualified_name + (f" ({symbol.path})" if names[symbol.qualified_name] > 1 else ""),
            (symbol.path,),
            symbol.start_line,
            (*_undrawn_bases(hierarchy.bases(symbol), ids), *map(_member_line, main[symbol])),
        )
        for symbol, id in ids.items()
    )
    arrows = tuple(
        Arrow(id, ids[link.base], SourceLine(symbol.path, link.line), "inherit")
        for symbol, id in ids.items()
        for link in hierarchy.bases(symbol)
        if link.base is not None and link.base in ids
    )
    arrows += _associations(snapshot, ids, arrows)
    omitted: list[str] = []
    if left := sum(symbol not in shown for symbol in ranked):
        omitted.append(f"{counted(left, 'less central class', 'less central classes')} of {len(ranked):,}")
    if unlisted := total - sum(map(len, main.values())):
        omitted.append(f"{counted(unlisted, 'lesser member')} of {total:,}")
    most_arrows = size.edges or _MOST_ARROWS
    if len(arrows) > most_arrows:
        omitted.append(counted(len(arrows) - most_arrows, "arrow"))
    return Diagram("classes", f"Classes of {scope.title}", nodes, arrows[:most_arrows], tuple(omitted))


def _associations(snapshot: Snapshot, ids: dict[Symbol, str], inherits: Iterable[Arrow]) -> tuple[Arrow, ...]:
    """One arrow from a class to each other one that its fields hold, unless it already points there as to its base."""
    fields: dict[tuple[str, str], list[Symbol]] = defaultdict(list)
    for owner, id in ids.items():
        for field, held in snapshot.graph.associations(owner):
            if held in ids:
                fields[id, ids[held]].append(field)
    for arrow in inherits:
        fields.pop((arrow.source, arrow.target), None)

    def label(held_in: Sequence[Symbol]) -> str:
        return ", ".join(field.name for field in held_in[:_FIELDS_NAMED]) + (", …" if held_in[_FIELDS_NAMED:] else "")

    return tuple(
        Arrow(*ends, SourceLine(held_in[0].path, held_in[0].start_line), "association", label(held_in))
        for ends, held_in in fields.items()
    )


class _Hierarchy:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._by_file: dict[str, Sequence[Inheritance]] = {}

    def bases(self, symbol: Symbol) -> list[Inheritance]:
        return [link for link in self._in_file(symbol.path) if link.child == symbol]

    def lineage(self, symbol: Symbol) -> list[Symbol]:
        return _reach(symbol, lambda child: (link.base for link in self.bases(child) if link.base))

    def with_descendants(self, symbol: Symbol, paths: Iterable[str]) -> list[Symbol]:
        children: dict[Symbol | None, list[Symbol]] = defaultdict(list)
        for path in paths:
            for link in self._in_file(path):
                children[link.base].append(link.child)
        return _reach(symbol, children.__getitem__)

    def with_heirs(self, ranked: Sequence[Symbol]) -> list[Symbol]:
        """Each class, followed by its two best-ranked heirs."""
        heirs: dict[Symbol | None, list[Symbol]] = defaultdict(list)
        for symbol in ranked:
            for link in self.bases(symbol):
                heirs[link.base].append(symbol)
        return [each for symbol in ranked for each in (symbol, *heirs[symbol][:2])]

    def importance(self, among: Sequence[Symbol]) -> Callable[[Symbol], float]:
        """A central class has many methods, many heirs, and many files that use it."""
        heirs = Counter(link.base for symbol in among for link in self.bases(symbol))
        users = Counter(edge.target for edge in self._snapshot.dependencies().edges)
        outlines = {symbol.path: self._snapshot.outline(symbol.path) for symbol in among}
        imported = Counter(name for outline in outlines.values() for name in {each.name for each in outline.imports})
        namesakes = Counter(symbol.name for symbol in among)
        methods = Counter((s.path, s.parent) for o in outlines.values() for s in o.symbols if s.kind != "property")

        def score(symbol: Symbol) -> float:
            related = 2 + math.log1p(heirs[symbol]) + any(link.base for link in self.bases(symbol))
            body = math.log(2 + methods[symbol.path, symbol.qualified_name])
            used = math.log(5 + users[symbol.path]) + math.sqrt(imported[symbol.name] / namesakes[symbol.name])
            return body * related * used * (1 if symbol.public else 0.3)

        return score

    def _in_file(self, path: str) -> Sequence[Inheritance]:
        if path not in self._by_file:
            self._by_file[path] = self._snapshot.graph.inheritance(path)
        return self._by_file[path]


def _reach(start: Symbol, step: Callable[[Symbol], Iterable[Symbol]]) -> list[Symbol]:
    found, seen = [start], {start}
    for symbol in found:
        fresh = [other for other in dict.fromkeys(step(symbol)) if other not in seen]
        seen.update(fresh)
        found.extend(fresh)
    return found


def _place(symbol: Symbol) -> tuple[str, int]:
    return symbol.path, symbol.start_line


def _holds(owner: Symbol, symbol: Symbol) -> bool:
    return owner.path == symbol.path and owner.qualified_name in (symbol.qualified_name, symbol.parent)


def _undrawn_bases(links: Iterable[Inheritance], drawn: Collection[Symbol]) -> list[str]:
    names = [link.base_name for link in links if link.base not in drawn and link.base_name != "object"]
    return [f"extends {', '.join(names)}"] if names else []


def _members(snapshot: Snapshot, owner: Symbol) -> list[Symbol]:
    """Public members before private ones, and then those with the most code and the most callers in their file."""
    outline = snapshot.outline(owner.path)
    calls = Counter(call.name for call in outline.calls)
    members = {
        symbol.name: symbol
        for symbol in outline.symbols
        if symbol.parent == owner.qualified_name and symbol.kind in ("method", "function", "declaration", "property")
    }

    def rank(member: Symbol) -> tuple[bool, float]:
        return member.public and not member.name.startswith("_"), math.sqrt(member.length) + min(4, calls[member.name])

    return sorted(members.values(), key=rank, reverse=True)


def _member_line(member: Symbol) -> str:
    return member.name if member.kind == "property" else f"{member.name}()"
