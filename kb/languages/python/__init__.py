"""Python."""

from ..language import Language

LANGUAGES = [Language("python", ".py .pyi .pyw", interpreters="python pypy")]
