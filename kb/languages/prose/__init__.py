"""Markdown, reStructuredText and POD."""

from ..language import Language

LANGUAGES = [
    Language("markdown", ".md .markdown .mdx", is_code=False),
    Language("pod", ".pod", is_code=False),
    Language("rst", ".rst .rest", is_code=False),
]
