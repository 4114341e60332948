"""Python: what its naming conventions say, and the built-ins that load code."""

from ..draft import Draft
from ..scopes import CALLABLE

_LOADERS = frozenset({"eval", "exec", "__import__", "import_module", "spec_from_file_location", "run_path"})


def refine(draft: Draft) -> None:
    draft.definitions = [found for found in draft.definitions if found.name not in ("__all__", "__slots__", "_")]
    _classify_assignments(draft)
    for found in draft.definitions:
        if found.name.startswith("__") and found.name.endswith("__") and found.kind in CALLABLE:
            found.visibility = "public"
        elif found.kind == "property" and found.scope == "class" and "." in found.type and not found.type.endswith(")"):
            found.type = found.type if found.type.rpartition(".")[2][:1].isupper() else ""
    for call in draft.calls:
        if call.name in _LOADERS and (not call.detail or call.name not in ("eval", "exec")):
            draft.mark("dynamic", call.at)


def _classify_assignments(draft: Draft) -> None:
    classes = [(found.start, found.end) for found in draft.definitions if found.kind == "class"]
    for found in draft.definitions:
        if found.kind == "variable":
            if found.name.isupper():
                found.kind = "constant"
            elif any(start <= found.start < end for start, end in classes):
                found.kind = "property"
