"""From a syntax tree to an outline, the same way for every language."""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace

from ...outline import Call, Outline, Parent, Read, Reference, Symbol, Variable
from ...text import Lines
from .comments import Leads
from .dialect import Spans
from .draft import CALLABLE, Definition, Draft, Scopes, is_inferred, line_of

LONGEST_SIGNATURE = 400
_HEAD = re.compile(r"[$@#\w]*")
_TRAILING_COMMENT = re.compile(r"\s(?:#|//)\s[^\n]*")
_BY_NAME_OR_PARENT = (
    ("test", re.compile(r"^Test(?![a-z])|(?:Tests?|TestCase|Spec)$")),
    ("exception", re.compile(r"(?:Error|Exception|Warning|Throwable)$|^exception$|_error$")),
)
_BY_PARENT = (
    ("interface", re.compile(r"Protocol|ABC")),
    ("enum", re.compile(r"(?:Int|Str)?(?:Enum|Flag)")),
    ("data", re.compile(r"NamedTuple|TypedDict|BaseModel|Model|Struct")),
)
_UTILITY = re.compile(r"(?:Utils?|Utilities|Helpers?|Tools)$")
_ACCESSOR = re.compile(r"__\w+__|(?:get|set|is|Get|Set)[A-Z_].*|new|initialize|constructor|equals|hashCode|toString")


def extract_outline(draft: Draft, separator: str) -> Outline:
    source = draft.source
    scopes = Scopes(draft.definitions, separator)
    parents = _attach_bases(draft, scopes)
    _assign_roles(scopes.definitions, separator)

    leads, lines = Leads(draft), Lines(source)
    symbols = tuple(
        _symbol(found, draft, leads, lines, separator)
        for found in scopes.definitions
        if found.kind != "scope" and found.name
    )
    calls = tuple(
        Call(name, line, scopes.name_at(at), receiver, arguments, is_reference)
        for at, name, line, receiver, arguments, is_reference in sorted(draft.calls)
    )
    reads = _reads(draft, scopes)
    imports = sorted(draft.imports, key=lambda found: found[0])
    first_code = min((found.lead_line for found in symbols if found.kind != "module"), default=lines.count + 1)
    return Outline(
        symbols=symbols,
        imports=tuple(dict.fromkeys(replace(found, scope=scopes.name_at(at)) for at, found in imports)),
        calls=calls,
        doc=draft.doc or leads.file_comment(min([first_code, *(found.line for _, found in imports[:1])])),
        entry_points=_lines_of(draft, "entry") or ((1,) if source.startswith((b"#!/", b"#! ")) else ()),
        dynamic_loads=_lines_of(draft, "dynamic"),
        exports=tuple(dict.fromkeys(replace(found, scope=scopes.name_at(at)) for at, found in draft.exports)),
        parents=parents,
        variables=_variables(draft, scopes, (*calls, *reads)),
        reads=reads,
        references=_references(draft, scopes),
        blocks=tuple(
            (leads.above(lines.number_at(found.start))[0], lines.number_at(found.end - 1))
            for found in scopes.definitions
            if found.kind == "scope"
        ),
    )


def _lines_of(draft: Draft, capture: str) -> tuple[int, ...]:
    return tuple(sorted({line_of(node) for node in draft.nodes(capture)}))


def _attach_bases(draft: Draft, scopes: Scopes) -> tuple[Parent, ...]:
    for base in sorted(draft.bases, key=lambda found: found.at):
        child = scopes.at(base.at)
        while child and child.kind not in ("class", "module"):
            child = child.holder
        if child:
            child.bases.append((base.name, base.line))
    parents = tuple(
        dict.fromkeys(Parent(found.qualified_name, *base) for found in scopes.definitions for base in found.bases)
    )
    classes = {found.qualified_name: found for found in scopes.definitions if found.kind == "class"}
    for found in scopes.definitions:
        if found.kind == "scope" and found.qualified_name in classes:
            classes[found.qualified_name].bases += found.bases
    return parents


def _assign_roles(definitions: list[Definition], separator: str) -> None:
    members: defaultdict[str, list[Definition]] = defaultdict(list)
    for found in definitions:
        members[_parent_name(found, separator)].append(found)
    for found in definitions:
        if found.kind == "class" and not found.role:
            found.role = _class_role(found, members[found.qualified_name])


def _class_role(definition: Definition, members: list[Definition]) -> str:
    name = _last_part(definition.name)
    parents = [_last_part(base) for base, _ in definition.bases]
    for role, pattern in _BY_NAME_OR_PARENT:
        if any(map(pattern.search, [name, *parents])):
            return role
    for role, pattern in _BY_PARENT:
        if any(map(pattern.fullmatch, parents)):
            return role
    methods = [member for member in members if member.kind in CALLABLE and member.name != name]
    if _UTILITY.search(name) or (methods and all(method.role == "static" for method in methods)):
        return "utility"
    if name.endswith("Mixin"):
        return "mixin"
    has_state = any(member.kind == "property" for member in members)
    if has_state and not parents and all(m.role == "property" or _ACCESSOR.fullmatch(m.name) for m in methods):
        return "data"
    return "general"


def _last_part(name: str) -> str:
    return re.split(r"[.:\\]", name)[-1]


def _parent_name(found: Definition, separator: str) -> str:
    return found.qualified_name.removesuffix(found.name).removesuffix(separator)


def _symbol(found: Definition, draft: Draft, leads: Leads, lines: Lines, separator: str) -> Symbol:
    start = leads.past_decorators(found.start)
    start_line = lines.number_at(start)
    lead_line, comment = leads.above(lines.number_at(found.start))
    if found.holder and lines.number_at(found.holder.start) == start_line and found.holder.kind != "module":
        lead_line, comment = start_line, ""  # what leads the line is its holder's
    if found.lead is not None:
        lead_line = lines.number_at(found.lead)
    end = found.end
    if found.scope == "rest" and end < len(draft.source) and draft.source[end - 1] == ord("\n"):
        next_lead, _ = leads.above(lines.number_at(end))  # the comment above the next package is not this one's
        end = lines.span(next_lead, next_lead).start
    while end > start + 1 and draft.source[end - 1] in b" \t\n":
        end -= 1
    header = draft.source[start : min(found.body if found.body > start else end, start + 4 * LONGEST_SIGNATURE)]
    return Symbol(
        name=found.name,
        qualified_name=found.qualified_name,
        kind=found.kind,
        path=draft.path,
        start_line=start_line,
        end_line=max(start_line, lines.number_at(end - 1)),
        lead_line=lead_line,
        parent=_parent_name(found, separator),
        signature=found.signature or _signature(header if found.body > start else header.partition(b"\n")[0]),
        doc=found.doc or comment,
        role=found.role,
        bases=tuple(dict.fromkeys(name for name, _ in found.bases)) if found.bases else (),
        public=found.visibility == "public" if found.visibility else not found.name.startswith(("_", "#")),
        type=found.type,
        alias=found.alias,
        parameters=found.parameters,
    )


def _signature(header: bytes) -> str:
    text = header.decode("utf-8", "ignore")
    if "\n" in text:
        text = _TRAILING_COMMENT.sub("", text)
    text = (
        " ".join(text.split())
        .replace("( ", "(")
        .replace(", )", ")")
        .replace(" )", ")")
        .rstrip(" :;{")
        .removesuffix(" =")
    )
    return text if len(text) <= LONGEST_SIGNATURE else text[: LONGEST_SIGNATURE - 1] + "…"


def _reads(draft: Draft, scopes: Scopes) -> tuple[Read, ...]:
    """Without the names that are being defined or called, and without local variables."""
    found = sorted(draft.reads)
    places = [read.at for read in found]
    defining: set[int] = set()
    for definition in scopes.definitions:
        node = definition.name_node
        start, end = (node.start_byte, node.end_byte) if node else (definition.start, definition.body)
        inside = found[bisect_left(places, start) : bisect_left(places, end)]
        defining.update([read.at for read in inside if _last_part(read.name) == definition.name][:1])
        defining.add(start if node else -1)
    local, nested = Spans(), {(definition.holder, definition.name) for definition in scopes.definitions}
    for variable in draft.variables:
        holder = scopes.at(variable.at)
        if (
            holder
            and holder.kind in (*CALLABLE, "local")
            and variable.at not in defining
            and (holder, variable.name) not in nested
        ):
            local.add(variable.name, holder.start, holder.end)
    taken = defining | {call.at for call in draft.calls}
    return tuple(
        dict.fromkeys(
            Read(name, line, scopes.name_at(at), receiver)
            for at, name, line, receiver, _, _ in found
            if at not in taken and (receiver or not local.cover(name, at))
        )
    )


def _variables(draft: Draft, scopes: Scopes, uses: tuple[Call | Read, ...]) -> tuple[Variable, ...]:
    """Those that some use depends on. One that is assigned twice has a type only if it was declared or both agree."""
    starts = {use.receiver or use.name for use in uses} | {found.detail for found in draft.variables}
    starts.update(found.type for found in scopes.definitions)
    wanted = {head[0] for start in starts if (head := _HEAD.match(start))}
    types: dict[tuple[str, str], str] = {}
    hiding: set[tuple[str, str]] = set()
    for at, name, _, known, _, _ in sorted(found for found in draft.variables if found.name in wanted):
        key = (name, scopes.name_at(at))
        if at not in draft.uncalled:
            hiding.add(key)
        first = types.setdefault(key, known)
        if first != known and (draft.redeclares or is_inferred(first) or (known and not is_inferred(known))):
            types[key] = ""
    return tuple(Variable(*key, known, key in hiding) for key, known in types.items())


def _references(draft: Draft, scopes: Scopes) -> tuple[Reference, ...]:
    first: dict[tuple[str, int], Reference] = {}
    for found in sorted(draft.references):
        if (key := (found.name, found.arguments)) not in first:
            first[key] = Reference(found.name, found.line, scopes.name_at(found.at), found.arguments)
    return tuple(first.values())
