"""PHP."""

from ..language import Language

LANGUAGES = [Language("php", ".php .phtml", interpreters="php", separator="\\")]
