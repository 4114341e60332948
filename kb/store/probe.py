"""Loads an embedded Chroma's indexes, in a process of its own because damaged ones crash whoever loads them."""

import os

from ..child import parent
from .chroma import SHELVES, Chroma, open_embedded


def main() -> None:
    chroma = Chroma(open_embedded(os.fsdecode(parent().receive(bytes))), None, lambda call: call())
    for shelf in SHELVES:
        some = sorted(chroma.ids(shelf))[:100]
        for record in chroma.get(shelf, some):
            if shelf == "vectors":
                chroma.nearest(record.vector, 10)
