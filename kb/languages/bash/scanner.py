"""Bash: paths that begin with a variable, and the tests of Bats."""

import re
from dataclasses import replace

import tree_sitter_bash

from ...scan.treesitter.dialect import words_in
from ...scan.treesitter.draft import Draft, Mention, line_of
from ...scan.treesitter.scanner import TreeSitterScanner

_BATS_TEST = re.compile(rb"^@test[ \t][^\n]*(?=[ \t]\{[ \t]*$)", re.MULTILINE)
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_LITERAL_END = re.compile(r"""(?:^|(?<=[\w})`])(?=/))[\w./+-]+$""")
_FIRST_WORD = re.compile(rb"""['";&|]\s*([A-Za-z_][\w:-]*)""")
_COMMAND = re.compile(r"[\w:+-][\w:.+-]*")
_BUILT_IN = re.compile(r"[:.]|break|cd|continue|echo|eval|exec|exit|false|printf|read|return|set|shift|source|true")


def scanner(language: str) -> TreeSitterScanner:
    return TreeSitterScanner(language, tree_sitter_bash.language, refine, prepare=prepare)


def prepare(source: bytes) -> bytes:
    """`@test "name" {` is a function by another spelling."""
    return _BATS_TEST.sub(lambda found: b"t" * (len(found[0]) - 2) + b"()", source)


def refine(draft: Draft) -> None:
    for found in draft.definitions:
        if found.name.startswith("@test"):
            found.name, found.role = draft.source[found.start + 5 : found.body].decode().strip(" \t'\""), "test"
        elif found.kind == "variable" and found.name.isupper():
            found.kind = "constant"
    for handler in draft.nodes("handler"):
        draft.calls += [word._replace(is_reference=True) for word in words_in(handler, _FIRST_WORD, draft.source)]
    _read_callbacks(draft)
    draft.calls = [call for call in draft.calls if _COMMAND.fullmatch(call.name) and not _BUILT_IN.fullmatch(call.name)]

    assignments = (draft.text(node).partition("=") for node in draft.nodes("assignment"))
    values = {name: value for name, _, value in assignments}
    imports, draft.imports = draft.imports, []
    for at, found in imports:
        if path := _literal_part(found.module, values):
            draft.imports.append((at, replace(found, module=path)))
        elif found.kind != "run":
            draft.mark("dynamic", at)


def _read_callbacks(draft: Draft) -> None:
    """A function's name that is assigned, or handed to another function, as in `retry fetch`."""
    functions = {found.name for found in draft.definitions if found.kind == "function"}
    taken = {call.at for call in draft.calls}
    for word in draft.nodes("word"):
        if draft.text(word) in functions and word.start_byte not in taken and word.parent:
            taker = word.parent.child_by_field_name("name")
            if taker and (taker.type == "variable_name" or draft.text(taker) in functions):
                draft.calls.append(Mention(word.start_byte, draft.text(word), line_of(word), is_reference=True))


def _literal_part(word: str, values: dict[str, str]) -> str:
    """`"$(dirname "$0")/lib/a.sh"` as `$/lib/a.sh`, in which `$` is a folder that only a run would tell."""
    if whole := _VARIABLE.fullmatch(word):
        word = values.get(whole[1], "")
    word = re.sub(r"""['"]""", "", word).replace("~", "$HOME")
    if word.startswith("$HOME/"):
        return word
    literal = _LITERAL_END.search(word[-400:])
    return "" if literal is None else word if literal.start() == 0 else f"${literal[0]}"
