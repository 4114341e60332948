"""Rust."""

from ..language import Language

LANGUAGES = [Language("rust", ".rs", separator="::")]
