"""Outlines to edges: imports, inheritance and calls."""
