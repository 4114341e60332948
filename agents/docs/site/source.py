"""A source file as numbered lines of HTML, coloured from its stored syntax tree."""

from collections.abc import Iterator
from html import escape

from ....kb import Snapshot
from ....kb.outline import SyntaxNode

_LARGEST_COLOURED = 200_000


def source_html(snapshot: Snapshot, path: str) -> str:
    lines = "".join(_marked_up(snapshot, path)).split("\n")[: snapshot.files[path].lines]
    return "\n".join(f'<li id="L{number}">{line}</li>' for number, line in enumerate(lines, 1))


def _marked_up(snapshot: Snapshot, path: str) -> Iterator[str]:
    text = snapshot.text(path)
    source, position = text.encode(), 0
    for node in snapshot.syntax_nodes(path) if len(text) <= _LARGEST_COLOURED else ():
        if node.start_byte >= position and (tag := _tag(node)):
            yield _escaped(source[position : node.start_byte])
            lines = _escaped(source[node.start_byte : node.end_byte]).split("\n")
            yield "\n".join(line and f"<{tag}>{line}</{tag}>" for line in lines)
            position = node.end_byte
    yield _escaped(source[position:])


def _tag(node: SyntaxNode) -> str | None:
    """The shortest tags there are, since a large project has a million of them."""
    if not node.named:
        return "b" if node.type.isalpha() and node.type == node.text else None
    if node.type.endswith("comment") or node.type == "pod":
        return "i"
    return "q" if node.type.endswith(("string", "string_literal", "heredoc_content", "heredoc_body")) else None


def _escaped(source: bytes) -> str:
    return escape(source.decode("utf-8", "replace"), quote=False)
