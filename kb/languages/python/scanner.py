"""Python: what its naming conventions say, and the built-ins that load code."""

import re

import tree_sitter_python
from tree_sitter import Node

from ...outline import UNKNOWN
from ...paths import is_test
from ...scan.treesitter.dialect import Spans, above, limit_shadows, read_quoted_members, words_in
from ...scan.treesitter.draft import CALLABLE, Definition, Draft, Mention, line_of
from ...scan.treesitter.expressions import type_name
from ...scan.treesitter.scanner import TreeSitterScanner
from .resolver import FIXTURES

_ONLY_DESCRIBES = re.compile(
    r"@[\w.]*?(?:property|[gs]etter|deleter|(?:static|class|abstract)method|overload|override|final|cache|contextmanager"
    r"|wraps|fixture|mark\.\w+)\b"
)
_CLASS_NAME = re.compile(r"(?!None$|True$|False$)[A-Z].*[a-z].*")
"""Unlike a constant, which is often a stand-in until the real object is assigned."""
_DOTTED_NAME = re.compile(rb"([A-Za-z_][\w.]*)")
_NAME_IN_VARIABLE = re.compile(rb"getattr\([^,]+,\s*\w+\s*[,)\[]")
_LOADERS = frozenset({"eval", "exec", "__import__", "import_module", "spec_from_file_location", "run_path"})


def scanner(language: str) -> TreeSitterScanner:
    return TreeSitterScanner(language, tree_sitter_python.language, refine)


def refine(draft: Draft) -> None:
    draft.definitions = [found for found in draft.definitions if found.name not in ("__all__", "__slots__", "_")]
    _drop_rewrapped(draft)
    _classify_assignments(draft)
    _drop_set_properties(draft)
    _end_before_comments(draft)
    _type_attributes(draft)
    limit_shadows(draft, _reach)
    _read_decorated(draft)
    _drop_globals(draft)
    for quoted in draft.nodes("quoted_type"):
        draft.reads += words_in(quoted, _DOTTED_NAME, draft.source)
    if is_test(draft.path):
        _read_fixtures(draft)
    for found in draft.definitions:
        if found.name.startswith("__") and found.name.endswith("__") and found.kind in CALLABLE:
            found.visibility = "public"
    for index, found in enumerate(draft.variables):
        if found.name == "cls" and draft.source[max(0, found.at - 40) : found.at].rstrip().endswith(b"("):
            draft.variables[index] = found._replace(detail="Self")
    _refine_calls(draft)


def _refine_calls(draft: Draft) -> None:
    draft.calls = [call for call in draft.calls if call.detail or call.name != "super"]  # it runs no constructor
    draft.calls = [_on_self(call) if "self" in (call.name, call.detail) else call for call in draft.calls]
    draft.variables += [call._replace(detail="Self") for call in draft.calls if call.name == "__class__"]
    if nested := draft.nodes("own_self"):  # a nested function's `self` is not that of the method around it
        hidden = Spans()
        for function in nested:
            hidden.add("self", function.start_byte, function.end_byte)
        draft.calls = [c._replace(detail=UNKNOWN) if hidden.cover(c.detail, c.at) else c for c in draft.calls]
    for call in draft.calls:
        if call.name == "getattr" and _NAME_IN_VARIABLE.match(draft.source, call.at):
            draft.mark("by_name", call.at)
        elif call.name in _LOADERS and (not call.detail or call.name not in ("eval", "exec")):
            draft.mark("dynamic", call.at)
    read_quoted_members(draft)


def _on_self(call: Mention) -> Mention:
    """`self.__class__()` makes an object as `cls()` does, and `self()` makes none."""
    if call.name == "__class__":
        return call._replace(detail="")
    return call if call.detail else call._replace(name="__call__", detail="self")


def _drop_globals(draft: Draft) -> None:
    """After `global count`, an assignment makes no local."""
    declared = Spans()
    for name in draft.nodes("global"):
        if function := above(name, ("function_definition",)):
            declared.add(draft.text(name), function.start_byte, function.end_byte)
    if draft.nodes("global"):
        draft.variables = [found for found in draft.variables if not declared.cover(found.name, found.at)]


def _read_decorated(draft: Draft) -> None:
    """A decorator is handed the function below it, to wrap or to register."""
    for decorator in draft.nodes("decorator"):
        function = decorator.parent and decorator.parent.child_by_field_name("definition")
        name = function.child_by_field_name("name") if function and function.type == "function_definition" else None
        if name is None:
            continue
        use, text = Mention(decorator.start_byte, draft.text(name), line_of(decorator)), draft.text(decorator)
        if "autouse=True" in text:  # pytest calls it for every test that loads the file
            draft.calls.append(use)
        elif not _ONLY_DESCRIBES.match(text):
            draft.reads.append(use)


def _read_fixtures(draft: Draft) -> None:
    """pytest fills each parameter of a test or fixture from the fixture with its name."""
    for found in draft.definitions:
        function = found.name_node and found.name_node.parent
        parameters = function and function.child_by_field_name("parameters")
        if not (function and parameters and function.parent):
            continue
        decorators = draft.source[function.parent.start_byte : found.start] if "decor" in function.parent.type else b""
        for parameter in parameters.named_children if found.name.startswith("test") or b"fixture" in decorators else ():
            name = draft.text(parameter).partition(":")[0]
            draft.reads.append(Mention(parameter.start_byte, name, line_of(parameter), FIXTURES))


def _type_attributes(draft: Draft) -> None:
    """`self.pool = pool` takes the declared type of the parameter; `self.size = other.size` has none."""
    for found in draft.definitions:
        if found.scope != "class" or found.type.endswith(")") or found.name_node is None:
            continue
        assignment = above(found.name_node, ("assignment",))
        if assignment and found.type and not assignment.child_by_field_name("type"):
            is_class = _CLASS_NAME.fullmatch(found.type.rpartition(".")[2])
            found.type = found.type if is_class else _declared_type(draft, assignment, found.type)


def _declared_type(draft: Draft, inside: Node, name: str) -> str:
    function = above(inside, ("function_definition",))
    parameters = function and function.child_by_field_name("parameters")
    for parameter in parameters.named_children if parameters else ():
        if (declared := parameter.child_by_field_name("type")) and draft.text(parameter.children[0]) == name:
            return type_name(draft.text(declared))
    return ""


def _reach(variable: Node) -> range | None:
    """A lambda's parameters and a comprehension's variables end with the expression."""
    binder = above(variable, ("lambda_parameters", "for_in_clause", "named_expression", "block"))
    whole = binder.parent if binder and binder.type in ("lambda_parameters", "for_in_clause") else None
    return whole and range(whole.start_byte, whole.end_byte)


def _classify_assignments(draft: Draft) -> None:
    class_end = 0
    for found in sorted(draft.definitions, key=lambda found: found.start):
        if found.kind == "class":
            class_end = max(class_end, found.end)
        elif found.kind == "variable":
            found.kind = "constant" if found.name.isupper() else "property" if found.start < class_end else "variable"


def _drop_rewrapped(draft: Draft) -> None:
    """`view = login_required(view)` is a decorator by another spelling, and defines nothing."""
    defined = {found.name for found in draft.definitions if found.kind in ("function", "class")}

    def wraps_itself(found: Definition) -> bool:
        return bool(re.search(rf"[(,]\s*{found.name}\s*[,)]".encode(), draft.source[found.start : found.end]))

    draft.definitions = [
        d for d in draft.definitions if not (d.kind == "variable" and d.name in defined and wraps_itself(d))
    ]


def _drop_set_properties(draft: Draft) -> None:
    """`self.size = 1` defines nothing where the class has a property `size`: it runs the setter."""
    properties = [found for found in draft.definitions if found.role == "property"]
    names = {found.name for found in properties}

    def place(found: Definition) -> tuple[str, Node | None]:
        return found.name, found.name_node and above(found.name_node, ("class_definition",))

    if setters := [found for found in draft.definitions if found.scope == "class" and found.name in names]:
        places = set(map(place, properties))
        dropped = {found for found in setters if place(found) in places}
        draft.definitions = [found for found in draft.definitions if found not in dropped]


def _end_before_comments(draft: Draft) -> None:
    """The grammar counts comments after the last statement as part of a body. Python does not."""
    starts = {node.end_byte: node.start_byte for node in draft.nodes("comment")}
    for found in draft.definitions:
        while found.end in starts:
            found.end = starts[found.end]
            while draft.source[found.end - 1] in b" \t\n":
                found.end -= 1
