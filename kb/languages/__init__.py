"""One folder for each language, and how a file's language is told. docs/languages.md says how to add one."""

import pkgutil
import re
from importlib import import_module
from pathlib import PurePosixPath

from .language import Language

_FOUND: list[tuple[str, Language]] = [
    (f"{__name__}.{folder.name}", language)
    for folder in pkgutil.iter_modules(__path__)
    if folder.ispkg
    for language in import_module(f"{__name__}.{folder.name}").LANGUAGES
]
PACKAGES = {language.name: package for package, language in _FOUND}
"""For each language that has a scanner, prose too: the package that holds it."""
LANGUAGES = {language.name: language for _, language in _FOUND if language.is_code}

_WITHOUT_SCANNER = {
    "css": ".css .scss .less",
    "json": ".json",
    "toml": ".toml",
    "yaml": ".yml .yaml",
}
_BY_FILE = {file: name for name, files in _WITHOUT_SCANNER.items() for file in files.split()} | {
    file: language.name for _, language in _FOUND for file in language.files.split()
}
_BY_INTERPRETER = {program: language.name for _, language in _FOUND for program in language.interpreters.split()}
_BY_TEXT = [(suffix, pattern, language.name) for _, language in _FOUND for suffix, pattern in language.shared_files]


def language_of(path: str, text: str = "") -> str:
    """By the file's name in any letter case, or else by its `#!` line; `text` if neither tells."""
    file = PurePosixPath(re.sub(r"(\.\w+)\.in$", r"\1", path.lower()))  # a build fills in `tool.pl.in`
    for suffix, pattern, name in _BY_TEXT:
        if file.suffix == suffix and re.search(pattern, text, re.MULTILINE):
            return name
    by_name = _BY_FILE.get(file.name) or _BY_FILE.get("".join(file.suffixes[-2:])) or _BY_FILE.get(file.suffix)
    if by_name and file.suffix != ".cgi":  # a CGI script may be in any language
        return by_name
    return _interpreted_by(text) or by_name or "text"


def family_of(language: str) -> str:
    return (language in LANGUAGES and LANGUAGES[language].family) or language


def _interpreted_by(text: str) -> str | None:
    if not text.startswith("#!"):
        return None
    words = text[2:200].partition("\n")[0].lower().split()
    programs = (re.sub(r"^.*[/\\]|[\d.]*(?:\.exe)?$", "", word) for word in words)
    programs = (program.strip("@-") for program in programs)  # as in `#!@PERL@`
    return next((_BY_INTERPRETER[program] for program in programs if program in _BY_INTERPRETER), None)
