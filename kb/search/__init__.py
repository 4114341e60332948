"""Lexical and vector ranking, and similar code."""
