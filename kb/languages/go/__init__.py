"""Go."""

from ..language import Language

LANGUAGES = [Language("go", ".go")]
