"""XML, in which applications keep queries, wiring and builds."""

from ..language import Language

LANGUAGES = [Language("xml", ".xml", is_code=False)]
