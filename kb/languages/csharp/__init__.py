"""C#."""

from ..language import Language

LANGUAGES = [Language("csharp", ".cs .csx")]
