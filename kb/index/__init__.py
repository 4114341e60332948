"""Indexing: `pipeline` has the steps in order. `recovery` and `upkeep` look after what it stored."""
