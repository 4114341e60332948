"""Finds a Perl module that is installed on this machine, and what it offers. None of its code is run."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ASK_SECONDS = 30
_SUB = re.compile(r"^sub\s+([A-Za-z]\w*)\s*(\([^)]*\))?\s*\{\s*(?:my\s*(\([^)]*\))\s*=\s*@_)?", re.M)
_POD = re.compile(r"^=[a-z].*?(?:^=cut|\Z)", re.M | re.S)
_SYNOPSIS = re.compile(r"^=head1 SYNOPSIS\s*\n(.*?)^=", re.M | re.S)


@dataclass(frozen=True)
class Installed:
    file: Path
    signatures: tuple[str, ...]
    """Of its public subs."""
    synopsis: str


@cache
def find_installed(module: str) -> Installed | None:
    if not re.fullmatch(r"\w+(?:::\w+)*", module):
        return None
    candidates = (folder / f"{module.replace('::', '/')}.pm" for folder in _library_folders())
    if (file := next((each for each in candidates if each.is_file()), None)) is None:
        return None
    try:
        text = file.read_text("utf-8", "replace")
    except OSError:
        return None
    subs = _SUB.findall(_POD.sub("", text))
    signatures = (" ".join(f"sub {name} {arguments or prototype}".split()) for name, prototype, arguments in subs)
    synopsis = re.sub(r"\n\s*\n", "\n", found[1]).rstrip() if (found := _SYNOPSIS.search(text)) else ""
    return Installed(file, tuple(signatures), synopsis)


@cache
def _library_folders() -> list[Path]:
    if (perl := shutil.which("perl")) is None:
        return []
    try:
        asked = subprocess.run([perl, "-le", "print for @INC"], capture_output=True, text=True, timeout=ASK_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [folder for folder in map(Path, asked.stdout.splitlines()) if folder.is_absolute()]
