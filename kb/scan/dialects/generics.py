"""Shared by the dialects of languages whose type parameters are spelled like types."""

from ..draft import Draft
from .spans import Spans


def drop_type_parameters(draft: Draft) -> None:
    """The `Item` in `class Box<Item>` is no mention of a class `Item`. The query captures each as `@generic`."""
    reach = Spans()
    for name in draft.nodes("generic"):
        if (listed := name.parent and name.parent.parent) and (owner := listed.parent):
            reach.add(draft.text(name), owner)
    draft.references = [found for found in draft.references if not reach.cover(found.name, found.at)]
