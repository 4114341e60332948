"""Python: what its naming conventions say, and the built-ins that load code."""

from ..draft import Draft
from ..scopes import CALLABLE

_LOADERS = frozenset({"eval", "exec", "__import__", "import_module", "spec_from_file_location", "run_path"})


def refine(draft: Draft) -> None:
    draft.definitions = [found for found in draft.definitions if found.name not in ("__all__", "__slots__", "_")]
    _classify_assignments(draft)
    _end_before_comments(draft)
    for found in draft.definitions:
        if found.name.startswith("__") and found.name.endswith("__") and found.kind in CALLABLE:
            found.visibility = "public"
        elif found.kind == "property" and found.scope == "class" and "." in found.type and not found.type.endswith(")"):
            found.type = found.type if found.type.rpartition(".")[2][:1].isupper() else ""
    for index, found in enumerate(draft.variables):
        if found.name == "cls" and draft.source[max(0, found.at - 40) : found.at].rstrip().endswith(b"("):
            draft.variables[index] = found._replace(detail="Self")
    for call in draft.calls:
        if call.name in _LOADERS and (not call.detail or call.name not in ("eval", "exec")):
            draft.mark("dynamic", call.at)


def _classify_assignments(draft: Draft) -> None:
    class_end = 0
    for found in sorted(draft.definitions, key=lambda found: found.start):
        if found.kind == "class":
            class_end = max(class_end, found.end)
        elif found.kind == "variable":
            found.kind = "constant" if found.name.isupper() else "property" if found.start < class_end else "variable"


def _end_before_comments(draft: Draft) -> None:
    """The grammar counts comments after the last statement as part of a body. Python does not."""
    starts = {node.end_byte: node.start_byte for node in draft.nodes("comment")}
    for found in draft.definitions:
        while found.end in starts:
            found.end = starts[found.end]
            while draft.source[found.end - 1] in b" \t\n":
                found.end -= 1
