"""Nests a draft's definitions, and tells which one encloses a position."""

from bisect import bisect_right

from .draft import Definition

CALLABLE = ("function", "method")
_VALUES = ("property", "constant", "variable", "declaration")


class Scopes:
    def __init__(self, definitions: list[Definition], separator: str) -> None:
        self.definitions: list[Definition] = []
        """In source order, each with its holder and qualified name; without local values."""
        self._separator = separator
        self._starts = [0]
        self._inside: list[Definition | None] = [None]
        self._open: list[Definition] = []
        self._values: dict[str, Definition] = {}
        for definition in sorted(definitions, key=lambda found: (found.start, -found.end)):
            self._add(definition)
        self._close_before(max((found.end for found in self._open), default=0))

    def at(self, position: int) -> Definition | None:
        return self._inside[bisect_right(self._starts, position) - 1]

    def name_at(self, position: int) -> str:
        inside = self._inside[bisect_right(self._starts, position) - 1]
        return inside.qualified_name if inside else ""

    def _add(self, definition: Definition) -> None:
        self._close_before(definition.start)
        top = self._open[-1] if self._open else None
        if top and definition.scope == top.scope == "rest" and definition.end == top.end:
            top.end = definition.start
            self._close_before(definition.start)
        holder = self._open[-1] if self._open else None
        if definition.scope == "class":
            holder = next((found for found in reversed(self._open) if found.kind == "class"), None)
            if holder is None:
                return
        elif definition.scope in ("rest", "global"):
            holder = None
        elif definition.scope == "module":
            holder = next((found for found in reversed(self._open) if found.kind in ("module", "class")), None)
        elif definition.kind in _VALUES and holder and holder.kind in (*CALLABLE, "local"):
            return
        self._name(definition, holder)
        if definition.kind in _VALUES:
            self._add_value(definition)
            return
        if definition.kind != "local":
            self.definitions.append(definition)
        if definition.kind == "type":  # `typedef struct node {...} node_t` holds nothing, though it spans `node`
            return
        self._open.append(definition)
        self._starts.append(definition.start)
        self._inside.append(definition)

    def _name(self, definition: Definition, holder: Definition | None) -> None:
        in_class = definition.owner or (holder and holder.kind in ("class", "scope"))
        if definition.kind == "function" and in_class and not definition.free:
            definition.kind = "method"
        while holder and holder.kind == "local":
            holder = holder.holder
        definition.holder = holder
        parts = (holder.qualified_name if holder else "", definition.owner, definition.name)
        definition.qualified_name = self._separator.join(filter(None, parts))

    def _add_value(self, definition: Definition) -> None:
        """A value assigned twice is one symbol, whose type is known only if both agree."""
        first = self._values.setdefault(definition.qualified_name, definition)
        if first is definition or definition.kind == "declaration":
            self.definitions.append(definition)
        elif first.type != definition.type and (first.type.endswith(")") or not first.type):
            first.type = ""

    def _close_before(self, position: int) -> None:
        while self._open and self._open[-1].end <= position:
            self._starts.append(max(self._open.pop().end, self._starts[-1]))
            self._inside.append(self._open[-1] if self._open else None)
