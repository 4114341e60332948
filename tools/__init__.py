"""Typed queries, and renderers that fit their results to a token budget."""
