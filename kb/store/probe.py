"""Loads an embedded Chroma's indexes, in a process of its own because damaged ones crash whoever loads them."""

import sys

from .chroma import SHELVES, Chroma, open_embedded

if __name__ == "__main__":
    chroma = Chroma(open_embedded(sys.argv[1]), None, lambda call: call())
    for shelf in SHELVES:
        some = sorted(chroma.ids(shelf))[:100]
        for record in chroma.get(shelf, some):
            if shelf == "vectors":
                chroma.nearest(record.vector, 10)
