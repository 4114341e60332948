"""What a language's folder says of it without loading a parser."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Language:
    name: str
    files: str
    """Extensions and whole file names, in lower case."""
    interpreters: str = ""
    """Programs that its `#!` line may name."""
    separator: str = "."
    """Joins the parts of a qualified name."""
    family: str = ""
    """The language whose resolver it shares, and whose files it can use."""
    shared_files: tuple[tuple[str, str], ...] = ()
    """Another language's extensions, each with a pattern that finds this language in the text."""
    is_code: bool = True
    is_markup: bool = False
    """It is a page, and its code stands in tags."""
    host: str = ""
    """Of a template language: the family of the code whose objects its tags use."""
