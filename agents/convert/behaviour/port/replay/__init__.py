"""Replays cases in a Python port. It needs only the standard library, and is copied into exported test suites."""
