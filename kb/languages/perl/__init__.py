"""Perl."""

from ..language import Language

LANGUAGES = [Language("perl", ".pl .pm .t .cgi .psgi .plx", interpreters="perl", separator="::")]
