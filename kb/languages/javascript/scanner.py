"""JavaScript and TypeScript: both module systems, prototypes, and objects that hold functions."""

import re
from collections.abc import Iterator
from dataclasses import replace

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Node

from ...outline import Export, Import
from ...scan.treesitter.dialect import (
    above,
    apply_modifiers,
    drop_type_parameters,
    limit_shadows,
    modifiers_of,
    node_of,
)
from ...scan.treesitter.draft import Definition, Draft, Mention, line_of
from ...scan.treesitter.expressions import chain
from ...scan.treesitter.scanner import TreeSitterScanner
from .callbacks import unsettle_callback_names

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_EXPORTS = ("exports", "module.exports")
_GLOBAL_OBJECTS = ("window", "global", "globalThis")
_LONGEST_TITLE = 60
_REFERENCE = re.compile(r"""///\s*<reference\s+path=["']([^"']+)""")


def scanner(language: str) -> TreeSitterScanner:
    grammar, queries = {
        "javascript": (tree_sitter_javascript.language, "javascript jsx ecmascript"),
        "tsx": (tree_sitter_typescript.language_tsx, "ecmascript jsx typescript"),
        "typescript": (tree_sitter_typescript.language_typescript, "ecmascript typescript"),
    }[language]
    return TreeSitterScanner(language, grammar, refine, queries)


def refine(draft: Draft) -> None:
    draft.redeclares = True
    _read_imports(draft)
    for node in draft.nodes("object"):
        _read_object(draft, node)
    for node in draft.nodes("assignment"):
        _read_assignment(draft, node)
    for node in draft.nodes("exported"):
        _read_export(draft, node)
    _cover_anonymous_classes(draft)
    _mark_constructors(draft)
    _read_visibility(draft)
    draft.calls = [call._replace(detail=call.detail.removesuffix("!")) for call in draft.calls]
    draft.reads = [_on_class(read) for read in draft.reads]
    drop_type_parameters(draft)
    limit_shadows(draft, _reach)
    unsettle_callback_names(draft)
    draft.definitions += [_test(draft, call) for call in draft.nodes("test")]


def _on_class(read: Mention) -> Mention:
    """`Base.prototype.save` names a method of `Base`."""
    return read._replace(detail=read.detail.removesuffix(".prototype")) if read.detail.endswith(".prototype") else read


def _read_imports(draft: Draft) -> None:
    for specifiers in draft.nodes("specifiers"):
        statement = specifiers.parent
        if statement and statement.type == "import_clause":
            statement = statement.parent
        source = statement and statement.child_by_field_name("source")
        for item in specifiers.named_children:
            name, alias = _field(draft, item, "name"), _field(draft, item, "alias")
            if name and statement and source:
                draft.imports.append((item.start_byte, Import(_bare(draft, source), line_of(statement), name, alias)))
            elif name:
                _export(draft, alias or name, name)
    for call in draft.nodes("loader"):
        _read_loader(draft, call)
    for comment in draft.nodes("comment"):
        if draft.source.startswith(b"///", comment.start_byte) and (found := _REFERENCE.match(draft.text(comment))):
            draft.imports.append((comment.start_byte, Import(f"./{found[1]}", line_of(comment))))
    # The query finds each statement once more with no name, for those that have none.
    named = {(found.module, found.line) for _, found in draft.imports if found.name or found.alias}
    draft.imports = [(at, i) for at, i in draft.imports if i.name or i.alias or (i.module, i.line) not in named]
    required = {found.alias for _, found in draft.imports if found.kind == "require"}
    draft.definitions = [
        d for d in draft.definitions if d.kind not in ("constant", "variable") or d.name not in required
    ]


def _read_loader(draft: Draft, call: Node) -> None:
    """`require(...)` or `import(...)`, with the names that its result is given."""
    arguments = call.child_by_field_name("arguments")
    module = next((item for item in arguments.named_children if not item.is_extra), None) if arguments else None
    if module is None or module.type not in ("string", "template_string") or "${" in draft.text(module):
        draft.marked["dynamic"].append(call)
        return
    whole = Import(_bare(draft, module), line_of(call), kind="require")
    user = call.parent
    if user and user.type == "member_expression":
        whole, user = replace(whole, name=_field(draft, user, "property")), user.parent
    while user and user.type in ("await_expression", "as_expression"):
        user = user.parent
    names = user.child_by_field_name("name") if user and user.type == "variable_declarator" else None
    if names and names.type == "identifier":
        found = [replace(whole, alias=draft.text(names))]
    elif names and names.type == "object_pattern" and not whole.name:
        found = [replace(whole, name=name, alias=alias) for name, alias in _pairs(draft, names)]
    elif user and user.type == "assignment_expression" and (left := _field(draft, user, "left")):
        owner, _, name = left.rpartition(".")
        if left in _EXPORTS:
            found = [replace(whole, name="*")]
        else:
            found = [replace(whole, alias=name if owner in _EXPORTS else "")]
    else:
        found = []
    draft.imports += [(call.start_byte, item) for item in found or [replace(whole, name="")]]


def _read_object(draft: Draft, node: Node) -> None:
    """The functions of a named object are its methods."""
    holder = above(node, ("variable_declarator", "field_definition", "public_field_definition"))
    if holder:
        _read_literals(draft, [(node, _field(draft, holder, "name") or _field(draft, holder, "property"))])


def _read_literals(draft: Draft, pending: list[tuple[Node, str]]) -> None:
    while pending:
        literal, name = pending.pop()
        _define_arrows(draft, literal)
        if name and any(map(_is_function_member, literal.named_children)):
            draft.definitions.append(Definition("scope", name, literal.start_byte, literal.end_byte))
            pending += _inner_objects(draft, literal)


def _inner_objects(draft: Draft, literal: Node) -> list[tuple[Node, str]]:
    pairs = ((pair, pair.child_by_field_name("value")) for pair in literal.named_children)
    return [(value, _field(draft, pair, "key")) for pair, value in pairs if value and value.type == "object"]


def _reach(variable: Node) -> range | None:
    """`let` and `const` end with their block."""
    declaration = above(variable, ("lexical_declaration", "statement_block", "formal_parameters", "arrow_function"))
    block = declaration.parent if declaration and declaration.type == "lexical_declaration" else None
    return block and range(block.start_byte, block.end_byte)


def _mark_constructors(draft: Draft) -> None:
    """A function with a prototype of its own is a class by the older spelling."""
    targets = (_field(draft, node, "left").partition(".prototype") for node in draft.nodes("assignment"))
    names = {name for name, prototype, _ in targets if prototype}
    for found in draft.definitions:
        if found.kind == "function" and found.name in names and found.name[:1].isupper():
            found.role = "constructor"


def _read_assignment(draft: Draft, node: Node) -> None:
    left, value = _field(draft, node, "left"), node.child_by_field_name("right")
    last = left
    while value and value.type == "assignment_expression":
        last, value = _field(draft, value, "left"), value.child_by_field_name("right")
    owner, _, name = left.rpartition(".")
    if value is None or owner == "this" or not re.fullmatch(r"[\w$.]+", left):
        return
    if left == "module.exports":
        holder = _holder_of(node)
        if holder and holder.type == "variable_declarator" and value.type != "identifier":
            _export(draft, "default", _field(draft, holder, "name"))  # var app = module.exports = {}
        else:
            _export_default(draft, node, value)
    elif owner in _EXPORTS:
        _export(draft, name, draft.text(value) if value.type == "identifier" else name)
        if value.type in (*_FUNCTIONS, "class"):
            _define(draft, name, node, value)
        elif wrapped := _wrapped_function(value):
            _define(draft, name, node, wrapped)
    elif name == "prototype" and value.type == "object":
        _define_arrows(draft, value)
        draft.definitions.append(Definition("scope", owner, value.start_byte, value.end_byte))
    elif value.type in _FUNCTIONS and (".prototype" in owner or owner in _GLOBAL_OBJECTS or _is_top_level(node)):
        found = _define(draft, name, node, value) if last == left else _define_alias(draft, name, node, last)
        found.owner = "" if owner in _GLOBAL_OBJECTS else owner.removesuffix(".prototype")
    elif owner.endswith(".prototype") and value.type in ("identifier", "member_expression"):
        _define_alias(draft, name, node, chain(draft.text(value))).owner = owner.removesuffix(".prototype")


def _wrapped_function(value: Node) -> Node | None:
    """As in `exports.index = catchErrors(async function () {})`."""
    is_wrapper = value.type == "call_expression" and value.named_children[0].type == "identifier"
    arguments = value.named_children[-1].named_children if is_wrapper else []
    return arguments[0] if len(arguments) == 1 and arguments[0].type in _FUNCTIONS else None


def _read_export(draft: Draft, statement: Node) -> None:
    keywords = {child.type for child in statement.children}
    if declaration := statement.child_by_field_name("declaration"):
        if declaration.type == "ambient_declaration" and declaration.named_children:
            declaration = declaration.named_children[0]
        parts = [declaration, *(item for item in declaration.named_children if item.type == "variable_declarator")]
        for name in (name for part in parts if (name := _field(draft, part, "name")).replace("$", "_").isidentifier()):
            _export(draft, "default" if "default" in keywords else name, name)
    elif keywords & {"default", "="}:
        value = next(item for item in reversed(statement.children) if item.type != ";" and not item.is_extra)
        _export_default(draft, statement, value)


def _export_default(draft: Draft, statement: Node, value: Node) -> None:
    if value.type == "identifier":
        _export(draft, "default", draft.text(value))
    elif value.type in (*_FUNCTIONS, "class"):
        _export(draft, "default", _define(draft, _field(draft, value, "name") or "default", statement, value).name)
    elif value.type == "new_expression":
        instance = Definition("constant", "default", statement.start_byte, statement.end_byte)
        instance.type = _field(draft, value, "constructor")
        draft.definitions.append(instance)
        _export(draft, "default", "default")
    elif value.type == "object":
        _define_arrows(draft, value)
        _read_literals(draft, _inner_objects(draft, value))
        members = {member.start_byte for member in value.named_children}
        for found in draft.definitions:
            if found.kind == "method" and found.start in members:
                found.kind = "function"
                _export(draft, found.name, found.name)
        for name, local in _pairs(draft, value):
            _export(draft, name, local)


def _cover_anonymous_classes(draft: Draft) -> None:
    """Without a class of their own, their methods and parents would pass for those of the class around them."""
    bodies = {found.end for found in draft.definitions if found.kind == "class"}
    for node in draft.nodes("class_value"):
        if node.end_byte not in bodies and not (node.parent and node.parent.end_byte in bodies):
            _define(draft, _field(draft, node, "name") or "anonymous", node, node)


def _test(draft: Draft, call: Node) -> Definition:
    """Named with its call, as `describe("Cart")`, so that it is never taken for the `Cart` under test."""
    title = " ".join(_bare(draft, call.named_children[-1].named_children[0]).split())[:_LONGEST_TITLE]
    name = f'{_field(draft, call, "function").partition(".")[0]}("{title}")'
    return Definition("function", name, call.start_byte, call.end_byte, role="test", visibility="private")


def _read_visibility(draft: Draft) -> None:
    exported = {found.local for _, found in draft.exports}
    for found in draft.definitions:
        if found.kind in ("method", "property"):
            words = modifiers_of(draft, node_of(draft, found))
            found.role = found.role or ("property" if words & {"get", "set"} else "")
            apply_modifiers(found, words, public_by_default=not found.name.startswith(("_", "#")))
        elif exported and found.kind not in ("local", "scope") and not found.owner:
            is_member = node_of(draft, found).type in ("enum_assignment", "property_identifier")
            found.visibility = "public" if found.name in exported or is_member else "private"
    # A declaration says more than an assignment to `this`, wherever it stands.
    declared = {f.name for f in draft.definitions if f.kind in ("method", "property") and not _is_assigned(draft, f)}
    draft.definitions = [f for f in draft.definitions if not (f.name in declared and _is_assigned(draft, f))]


def _is_assigned(draft: Draft, found: Definition) -> bool:
    return found.kind == "property" and draft.source.startswith(b"this.", found.start)


def _define(draft: Draft, name: str, whole: Node, value: Node) -> Definition:
    body = value.child_by_field_name("body")
    kind = "class" if value.type == "class" else "function"
    found = Definition(kind, name, whole.start_byte, whole.end_byte, body.start_byte if body else 0)
    draft.definitions.append(found)
    return found


def _define_alias(draft: Draft, name: str, assignment: Node, meant: str) -> Definition:
    """As `req.get = req.header = function () {}` makes `get` one."""
    found = Definition("property", name, assignment.start_byte, assignment.children[0].end_byte)
    found.alias = meant.replace(".prototype.", ".")
    draft.definitions.append(found)
    return found


def _define_arrows(draft: Draft, literal: Node) -> None:
    for pair in literal.named_children:
        value = pair.child_by_field_name("value")
        if value and value.type == "arrow_function":
            _define(draft, _field(draft, pair, "key"), pair, value).kind = "method"


def _is_function_member(member: Node) -> bool:
    value = member.child_by_field_name("value")
    return member.type == "method_definition" or (value is not None and value.type in (*_FUNCTIONS, "object"))


def _holder_of(assignment: Node) -> Node | None:
    holder = assignment.parent
    while holder and holder.type in ("assignment_expression", "expression_statement"):
        holder = holder.parent
    return holder


def _is_top_level(assignment: Node) -> bool:
    holder = _holder_of(assignment)
    return holder is not None and holder.type == "program"


def _pairs(draft: Draft, braces: Node) -> Iterator[tuple[str, str]]:
    """Each key of `{a, b: c}`, as a literal or a pattern, with the variable that goes with it."""
    for item in braces.named_children:
        item = item.child_by_field_name("left") or item
        value = item.child_by_field_name("value")
        if item.type.startswith("shorthand"):
            yield draft.text(item), draft.text(item)
        elif value and value.type == "identifier":
            yield _field(draft, item, "key"), draft.text(value)


def _export(draft: Draft, name: str, local: str) -> None:
    draft.exports.append((0, Export(name, local)))


def _field(draft: Draft, node: Node, name: str) -> str:
    child = node.child_by_field_name(name)
    return _bare(draft, child) if child else ""


def _bare(draft: Draft, node: Node) -> str:
    return draft.text(node).strip("'\"`")
