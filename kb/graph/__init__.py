"""Imports, inheritance and calls, resolved across files."""
