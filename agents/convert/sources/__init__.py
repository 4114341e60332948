"""What conversion knows of each source language."""

from ....kb.languages import family_of
from .perl import Perl
from .python import Python
from .source import Source

SOURCES: dict[str, Source] = {
    "perl": Perl(),
    "python": Python(),
    "php": Source(constructor="__construct"),
    "ruby": Source(constructor="initialize", hash_comments=True),
    "javascript": Source(constructor="constructor"),
    "cobol": Source(only_programs=True),
    "bash": Source(hash_comments=True, only_programs=True),
}


def source_for(language: str) -> Source:
    return SOURCES.get(family_of(language)) or Source()
