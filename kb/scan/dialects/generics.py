"""Shared by the dialects of languages whose type parameters are spelled like types."""

from collections import defaultdict

from ..draft import Draft


def drop_type_parameters(draft: Draft) -> None:
    """The `Item` in `class Box<Item>` is no mention of a class `Item`. The query captures each as `@generic`."""
    reach: defaultdict[str, list[range]] = defaultdict(list)
    for name in draft.nodes("generic"):
        if (listed := name.parent and name.parent.parent) and (owner := listed.parent):
            reach[draft.text(name)].append(range(owner.start_byte, owner.end_byte))
    draft.references = [
        found for found in draft.references if not any(found.at in span for span in reach.get(found.name, ()))
    ]
