"""PHP."""

from ..language import Language

_SHARED_FILES = tuple(
    (ending, r"\A\s*<\?php") for ending in (".inc", ".module", ".install", ".theme", ".class", ".lib", "")
)

LANGUAGES = [
    Language("php", ".php .phtml .php3 .php4 .php5 .php7 .phps .ctp", "php", separator="\\", shared_files=_SHARED_FILES)
]
