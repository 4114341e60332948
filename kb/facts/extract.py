"""Runs the frameworks' rules on one file."""

from tree_sitter import Node

from ..outline import Outline
from ..paths import role_of
from ..records import FileRecord
from .frameworks import frameworks_for
from .reading.code import Code
from .records import Fact, FileFacts, Unreadable, pack


def extract(file: FileRecord, text: str, outline: Outline, root: Node | None) -> str:
    """Packed. Tests and vendored code are no part of the application."""
    if role_of(file.path) in ("test", "vendored", "history"):
        return ""
    code = Code(file.path, text, file.language, outline, root)
    facts: FileFacts = {}
    for framework in frameworks_for(file.language):
        for rule in framework.rules if framework.applies_to(file.path, text) else ():
            found: list[Fact] = []
            try:
                found.extend(rule(code))
            except Exception as error:  # broken XML, or code that no rule expects, costs only that rule's facts
                found.append(Unreadable(1, "", f"the rules for {framework.name} stopped ({type(error).__name__})"))
            if found:
                facts.setdefault(framework.name, []).extend(dict.fromkeys(found))
    return pack(facts)
