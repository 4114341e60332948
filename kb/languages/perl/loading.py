"""Perl: `use`, `require` and `do`, and the arrays that name a package's parents and exports."""

import re

from tree_sitter import Node

from ...outline import Export, Import
from ...scan.treesitter.draft import Definition, Draft, Mention, line_of

MODULE = re.compile(r"(?!v\d+$)[^\W\d]\w*(?:::\w+)*")
TEST_LOADERS = ("use_ok", "require_ok")
_STRING = re.compile(r"""'([^']*)'|"([^"]*)"|\bqq?[({]([^)}]*)""")
_LITERAL = re.compile(
    r"""\bq[qw]?\s*(?:[(\[{<]([^)\]}>]*)|([/|!'"])(.*?)\2)|'([^']*)'|"([^"]*)"|([-\w:]+)""", re.DOTALL
)
_PARENTS_AT_RUN_TIME = re.compile(r"""['"]\s*use\s+(?:base|parent)\s(.*).""")
_LOADED_AT_RUN_TIME = re.compile(r"\s*(?:use|require)\s+([A-Z][\w:]*)\s*(?:;|$|qw|\()")


def items(node: Node | None) -> list[Node]:
    """The elements of an argument list."""
    while node and node.type in ("parenthesized_expression", "anonymous_hash_expression") and node.named_child_count:
        node = next((child for child in node.named_children if not child.is_extra), None)
    if node is None:
        return []
    return [child for child in node.named_children if not child.is_extra] if node.type == "list_expression" else [node]


def words(draft: Draft, nodes: list[Node]) -> list[str]:
    """The literal strings among some arguments."""
    kinds = ("string_literal", "quoted_word_list", "bareword", "anonymous_array_expression")
    lists = (items(node) if node.type == "parenthesized_expression" else [node] for node in nodes)
    return [
        word for group in lists for node in group if node.type.endswith(kinds) for word in _literals(draft.text(node))
    ]


def _literals(text: str) -> list[str]:
    """The strings, quoted words and bare words of a list, without flags such as `-norequire`."""
    found: list[str] = []
    for match in _LITERAL.finditer(re.sub(r"(?m)(?:^|\s)#.*", "", text)):
        words = match[1] or match[3]
        found += words.split() if words else [match[4] or match[5] or match[6] or ""]
    return [word for word in found if word and not word.startswith("-")]


def read_loading(draft: Draft) -> None:
    for node in draft.nodes("use"):
        module = node.child_by_field_name("module")
        if module and MODULE.fullmatch(name := draft.text(module).replace("'", "::")):
            version = node.child_by_field_name("version")
            rest = [child for child in node.named_children if child not in (module, version) and not child.is_extra]
            _use(draft, node, name, rest[0] if rest else None)
    for node in draft.nodes("require"):
        _require(draft, node)
    for node in draft.nodes("eval"):
        _evaluate(draft, node)
    for name, value in zip(draft.nodes("list.name"), draft.nodes("list.value"), strict=True):
        fill_array(draft, name, items(value))


def add_parents(draft: Draft, node: Node, names: list[str], loaded: bool = True) -> None:
    for name in filter(MODULE.fullmatch, names):
        draft.bases.append(Mention(node.start_byte, name, line_of(node)))
        if loaded:
            add_import(draft, node, name, kind="parent")


def fill_array(draft: Draft, array: Node, values: list[Node]) -> None:
    package, _, name = draft.text(array)[1:].rpartition("::")
    if name == "ISA":
        owner = next((found for found in draft.definitions if found.name == package), None)
        if owner:
            owner.bases += [(parent, line_of(array)) for parent in words(draft, values)]
        elif not package:
            add_parents(draft, array, words(draft, values), loaded=False)
    elif name == "INC":
        _add_search_paths(draft, array, values)
    elif name in ("EXPORT", "EXPORT_OK", "EXPORT_TAGS"):
        kind = "default" if name == "EXPORT" else ""
        for word in words(draft, values[1::2] if name == "EXPORT_TAGS" else values):
            draft.exports.append((array.start_byte, Export(word.lstrip("&"), word.lstrip("&"), kind)))


def _use(draft: Draft, node: Node, module: str, arguments: Node | None) -> None:
    given = items(arguments)
    names = words(draft, given)
    if module in ("parent", "base", "Mojo::Base"):
        add_import(draft, node, module)
        flags = draft.text(node) if module == "Mojo::Base" else ""
        add_parents(draft, node, [module] if "-base" in flags else [name for name in names if name != "base"])
    elif module == "lib":
        _add_search_paths(draft, node, given)
    elif module == "constant":
        _add_constants(draft, node, arguments)
    elif module == "overload":
        add_import(draft, node, module)
        for method in given[1::2]:  # a string there is a method's name
            for name in words(draft, [method]):
                draft.calls.append(Mention(method.start_byte, name, line_of(method), "$self", is_reference=True))
    elif module == "if":
        for name in words(draft, given[1:2]):
            add_import(draft, node, name, "*")
    elif arguments is None or module.islower():
        add_import(draft, node, module, "*")
    else:
        for name in names or [""]:
            is_group = name.startswith(":")
            add_import(draft, node, module, "*" if is_group else name.lstrip("&"), "tag" if is_group else "")


def _add_constants(draft: Draft, node: Node, arguments: Node | None) -> None:
    if arguments and arguments.type == "unary_expression":  # `+{ ... }`
        arguments = arguments.child_by_field_name("operand")
    given = items(arguments)
    is_table = arguments is not None and arguments.type == "anonymous_hash_expression"
    for key, value in zip(given[::2], given[1::2], strict=False) if is_table else [(key, node) for key in given[:1]]:
        for name in words(draft, [key]):
            start = (key if is_table else node).start_byte
            draft.definitions.append(Definition("constant", name, start, value.end_byte, scope="module"))


def _require(draft: Draft, node: Node) -> None:
    for argument in items(node.named_child(0) if node.named_child_count else None)[:1]:
        if argument.type == "bareword":
            if MODULE.fullmatch(name := draft.text(argument).replace("'", "::")):
                add_import(draft, node, name)
        elif argument.type not in ("number", "version"):
            _load_file(draft, node, argument)


def _evaluate(draft: Draft, node: Node) -> None:
    argument = node.named_child(0) if node.named_child_count else None
    if argument is None or argument.type == "block":
        return
    if draft.text(node).startswith("do"):
        _load_file(draft, node, argument)
    elif fixed := _LOADED_AT_RUN_TIME.match(_path_in(draft.text(argument))):
        add_import(draft, node, fixed[1])
    elif (parents := _PARENTS_AT_RUN_TIME.match(draft.text(argument))) and "$" not in parents[1]:
        add_parents(draft, node, _literals(parents[1]))
    else:
        draft.mark("dynamic", node.start_byte)


def _load_file(draft: Draft, node: Node, argument: Node) -> None:
    path = _path_in(draft.text(argument))
    if re.fullmatch(r"[^$@]*\w\.\w+", path):
        add_import(draft, node, path, "*", "file")
    else:
        draft.mark("dynamic", node.start_byte)


def _add_search_paths(draft: Draft, node: Node, arguments: list[Node]) -> None:
    for argument in arguments:
        text = draft.text(argument)
        for path in _literals(text) if argument.type == "quoted_word_list" else [_path_in(text)]:
            add_import(draft, node, path or ".", kind="path")


def _path_in(expression: str) -> str:
    """The literal part of `"$Bin/../lib"` or `catdir($Bin, '..', 'lib')`."""
    parts = [next(filter(None, found.groups()), "") for found in _STRING.finditer(expression)]
    path = re.sub(r"^\$\{?[\w:]+\}?(?=/|$)", "", "/".join(parts))
    return path.lstrip("/") if "$" in expression or "__FILE__" in expression else path


def add_import(draft: Draft, node: Node, module: str, name: str = "", kind: str = "") -> None:
    draft.imports.append((node.start_byte, Import(module, line_of(node), name, kind=kind)))
