"""Imports from outside the project, gathered into libraries."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ....kb.outline import External
from ....kb.records import Span
from ...writing.survey import Survey

_STANDARD = {
    "c": r"(?:sys/\w+|assert|ctype|errno|fcntl|float|inttypes|limits|math|pthread|signal|std\w+|string|time|unistd)\.h",
    "cpp": r"\w+|(?:sys/\w+|assert|errno|math|std\w+|string|time|unistd)\.h",
    "csharp": r"System\b.*",
    "go": r"[^./]+(?:/.*)?",
    "java": r"java\..*|javax\.(?:crypto|imageio|management|naming|net|script|security|sound|sql|swing|xml)\b.*",
    "javascript": r"node:.*|(?:assert|child_process|crypto|events|fs|https?|net|os|path|stream|url|util|zlib)(?:/.*)?",
    "perl": r"[a-z][\w:]*|B|Carp|Config|Cwd|Data::Dumper|Digest::(?:MD5|SHA)|Encode(?:::.*)?|Errno|Exporter|Fcntl"
    r"|File::(?:Basename|Copy|Find|Glob|Path|Spec(?:::.*)?|Temp|stat)|FindBin|Getopt::\w+|IO::(?:File|Handle|Poll|Select)"
    r"|IO::Socket(?:::(?:INET|IP|UNIX))?|JSON::PP|(?:Hash|List|Scalar|Sub)::Util|MIME::Base64|POSIX|Socket|Storable"
    r"|Symbol|Sys::Hostname|Test::More|Time::(?:HiRes|Local|Piece)|Benchmark|CPAN::Meta(?:::.*)?|Compress::(?:Raw::)?Zlib"
    r"|Hash::Util::FieldHash|IO::(?:Compress|Uncompress)::(?:Gzip|Gunzip|Zip|Unzip|RawInflate|RawDeflate)|IPC::Open\d"
    r"|Math::Big(?:Int|Float)|Pod::Usage|Term::ANSIColor|Text::(?:ParseWords|Wrap)|Tie::\w+|Unicode::Normalize|Safe",
    "rust": r"(?:std|core|alloc)\b.*",
}
_SAME_RUNTIME = {"typescript": "javascript", "tsx": "javascript"}
_LIBRARY = {
    "csharp": r"\w+(?:\.\w+)?",
    "go": r"[^/]+(?:/[^/]+){0,2}",
    "java": r"\w+(?:\.[a-z]\w*){0,2}",
    "javascript": r"(?:@[^/]+/)?[^/.][^/]*",
    "php": r"\\?\w+(?:\\\w+)?",
    "python": r"\w+",
    "rust": r"\w+",
}


@dataclass(frozen=True, slots=True)
class Library:
    name: str
    is_standard: bool
    """Known to come with the language."""
    users: tuple[str, ...]
    first: Span


def libraries(survey: Survey, paths: Iterable[str]) -> list[Library]:
    """The most used first."""
    inside = set(survey.code_files(paths))
    imports: dict[tuple[str, bool], list[External]] = defaultdict(list)
    for external in survey.snapshot.dependencies().external:
        if external.source in inside and not external.module.startswith("."):
            imports[_identify(external.module, survey.snapshot.files[external.source].language)].append(external)
    found = [
        Library(
            name,
            is_standard,
            tuple(sorted({use.source for use in uses})),
            Span(uses[0].source, uses[0].line, uses[0].line),
        )
        for (name, is_standard), uses in imports.items()
    ]
    return sorted(found, key=lambda library: (-len(library.users), library.name))


def _identify(module: str, language: str) -> tuple[str, bool]:
    language = _SAME_RUNTIME.get(language, language)
    name = match[0] if (match := re.match(_LIBRARY.get(language, ".+"), module)) else module
    if language == "python":
        return name, name in sys.stdlib_module_names
    return name, language in _STANDARD and re.fullmatch(_STANDARD[language], module) is not None
