"""Reads a query's matches into a draft. docs/languages.md lists the capture names."""

from collections.abc import Callable, Sequence

from tree_sitter import Node, Query, QueryCursor

from ...outline import BUILT_IN, UNKNOWN, Export, Import
from .comments import clean_docstring
from .draft import Captures, Definition, Draft, Mention, Settings, line_of
from .expressions import LONGEST_CHAIN, chain, type_name

DEEPEST_MATCH = 300
"""A query's time grows with the square of the depth that it searches."""
_LITERALS = frozenset(
    {"string", "string_literal", "template_string", "regex", "array", "list", "hash", "dictionary", "set"}
    | {"list_comprehension", "dictionary_comprehension", "set_comprehension"}
)


def read_captures(draft: Draft, query: Query, settings: Sequence[Settings]) -> Draft:
    reader = _Reader(draft)
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(DEEPEST_MATCH)
    handlers: dict[int, Callable[[Captures, Settings, int], None]] = {}
    matches = cursor.matches(draft.root)
    matches.reverse()
    while matches:  # each is freed as it is read
        pattern, captures = matches.pop()
        if captures:
            if pattern not in handlers:
                handlers[pattern] = reader.handler_for(captures)
            handlers[pattern](captures, settings[pattern], pattern)
    draft.definitions += reader.definitions.values()
    draft.calls += reader.calls.values()
    draft.reads += reader.reads.values()
    draft.variables += reader.variables.values()
    if docs := draft.nodes("doc"):
        draft.doc = clean_docstring(draft.text(docs[0]))
    return draft


class _Reader:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.text = draft.text
        # Keyed by where the name stands, so that several patterns can add to one finding.
        self.definitions: dict[tuple[int, str], Definition] = {}
        self.calls: dict[int, Mention] = {}
        self.reads: dict[int, Mention] = {}
        self.variables: dict[int, Mention] = {}
        self._kinds: dict[int, tuple[str, str]] = {}
        self._function_body = range(0)

    def handler_for(self, captures: Captures) -> Callable[[Captures, Settings, int], None]:
        handlers = {
            "definition": self._definition,
            "import": self._import,
            "call": self._call,
            "read": self._read,
            "variable": self._variable,
            "export": self._export,
            "base": self._base,
            "reference": self._reference,
        }
        groups = {capture.partition(".")[0] for capture in captures}
        return next((handler for group, handler in handlers.items() if group in groups), self._mark)

    def _definition(self, captures: Captures, settings: Settings, pattern: int) -> None:
        if pattern not in self._kinds:
            capture = next(capture for capture in captures if capture.startswith("definition."))
            self._kinds[pattern] = capture, capture.partition(".")[2]
        capture, kind = self._kinds[pattern]
        node = captures[capture][0]
        if kind in ("function", "class"):
            self._function_body = range(node.start_byte + 1, node.end_byte if kind == "function" else 0)
        elif kind == "variable" and not settings and node.start_byte in self._function_body:
            return  # a local: `Scopes` would drop it, and most assignments are
        named = captures.get("name")
        for name in self._names(named) if named else [settings.get("name", "")]:
            key = (named[0].start_byte if named else -node.end_byte, name)
            found = self.definitions.get(key)
            if found is None:
                found = self.definitions[key] = Definition(kind, name, 0, 0, rank=pattern + 1)
                found.name_node = named[0] if named else None
            if pattern < found.rank:
                found.kind, found.rank, found.start, found.end = kind, pattern, node.start_byte, node.end_byte
                found.scope = settings.get("scope", "")
                body = captures["body"][0] if "body" in captures else node.child_by_field_name("body")
                found.body = body.start_byte if body else found.body
                if found.scope == "rest":
                    found.body, found.end = found.end, (node.parent or node).end_byte
            self._add_details(found, captures, settings)

    def _add_details(self, found: Definition, captures: Captures, settings: Settings) -> None:
        found.role = found.role or settings.get("role", "")
        found.visibility = found.visibility or settings.get("visibility", "")
        if "type" in captures or "value" in captures:
            found.type = found.type or self._type(captures.get("type"), captures.get("value"))
        if "doc" in captures:
            found.doc = clean_docstring(self.text(captures["doc"][0]))
        if "alias" in captures and (alias := self._chain(captures["alias"][0])) != UNKNOWN and "()" not in alias:
            found.alias = alias
        if "owner" in captures:
            found.owner = type_name(self.text(captures["owner"][0]))
        if "parameters" in captures:
            found.parameters = _count(captures["parameters"][0])
        if "base" in captures:
            found.bases += [(base.name, base.line) for base in self._bases(captures["base"])]

    def _import(self, captures: Captures, settings: Settings, _: int) -> None:
        modules = captures["import.module"]
        node = captures.get("import", modules)[0]
        alias = self.text(captures["import.alias"][0]) if "import.alias" in captures else ""
        names = self._names(captures.get("import.name", [])) or [settings.get("name", "")]
        for module in self._names(modules):
            for name in names:
                found = Import(module, line_of(node), name, alias, settings.get("kind", ""))
                self.draft.imports.append((node.start_byte, found))

    def _call(self, captures: Captures, settings: Settings, _: int) -> None:
        node = captures["call.name"][0]
        receiver = captures.get("call.receiver")
        arguments = captures.get("call.arguments")
        at = node.start_byte
        earlier = self.calls.get(at)
        is_reference = settings.get("kind") == "reference"
        if receiver or is_reference or earlier is None:
            on = self._chain(receiver[0]) if receiver else settings.get("receiver", "")
            count = _count(arguments[0]) if arguments else -1
            is_reference = is_reference or bool(earlier and earlier.is_reference)
            self.calls[at] = Mention(
                at, settings.get("name") or self.text(node), line_of(node), on, count, is_reference
            )

    def _read(self, captures: Captures, settings: Settings, _: int) -> None:
        receiver = captures.get("read.receiver")
        on = self._chain(receiver[0]) if receiver else settings.get("receiver", "")
        for node in captures["read.name"]:
            at = node.start_byte
            if on or at not in self.reads:
                self.reads[at] = Mention(at, self.text(node), line_of(node), on)

    def _variable(self, captures: Captures, _: Settings, __: int) -> None:
        known = ""
        if len(captures) > 1:
            known = self._type(captures.get("variable.type"), captures.get("variable.value"))
        for node in captures["variable"]:
            at = node.start_byte
            if at not in self.variables or (known and ("variable.type" in captures or not self.variables[at].detail)):
                self.variables[at] = Mention(at, self.text(node), 0, known)

    def _export(self, captures: Captures, settings: Settings, _: int) -> None:
        for name in self._names(captures["export"]):
            found = Export(name, name, settings.get("kind", ""))
            self.draft.exports.append((captures["export"][0].start_byte, found))

    def _base(self, captures: Captures, _: Settings, __: int) -> None:
        self.draft.bases += self._bases(captures["base"])

    def _reference(self, captures: Captures, _: Settings, __: int) -> None:
        for node in captures["reference"]:
            if name := type_name(self.text(node)):
                self.draft.references.append(Mention(node.start_byte, name, line_of(node)))

    def _mark(self, captures: Captures, _: Settings, __: int) -> None:
        for capture, nodes in captures.items():
            self.draft.marked[capture] += nodes

    def _names(self, nodes: list[Node]) -> list[str]:
        return [" ".join(self.text(node).split()).strip("'\"`") for node in nodes]

    def _bases(self, nodes: list[Node]) -> list[Mention]:
        return [
            Mention(node.start_byte, name, line_of(node))
            for node, text in zip(nodes, self._names(nodes), strict=True)
            if (name := type_name(text) or chain(text)) != UNKNOWN
        ]

    def _type(self, declared: list[Node] | None, value: list[Node] | None) -> str:
        if declared and (name := type_name(self.text(declared[0]))) not in ("var", "auto"):
            return BUILT_IN if not name and declared[0].type == "array_type" else name
        made_by = self._chain(value[0]) if value else UNKNOWN
        return "" if made_by == UNKNOWN else f"{made_by}()" if made_by.endswith(".new") else made_by

    def _chain(self, node: Node) -> str:
        if node.type in _LITERALS:
            return BUILT_IN
        return chain(self.text(node)) if node.end_byte - node.start_byte <= LONGEST_CHAIN else UNKNOWN


def _count(items: Node) -> int:
    return sum(not item.is_extra for item in items.named_children)
