"""Java."""

from ..language import Language

LANGUAGES = [Language("java", ".java")]
