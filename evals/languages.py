"""How much of a real project the scanner understands: python -m codeken.evals.languages LANGUAGE=FOLDER...

A file yields its symbols if it has at least one, or if a pattern that knows no grammar sees no definition in it.
An import is internal if it resolves, or else if it is relative or its name matches a path or namespace of the project.
"""

import re
import sys
from pathlib import Path

from ..kb.graph.index import Index
from ..kb.graph.names import Names
from ..kb.languages import family_of
from ..kb.outline import Import
from .scanned import ScannedProject

_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:pub(?:\(\w+\))?|public|export|default|internal|abstract|final|static|sealed|partial|async) +)*"
    r"(?:(?:def|sub|fn|func|function) +[\w(]|(?:class|struct|interface|trait|enum) +\w+[^;\n]*[{:]?$)"
    r"|^\w[\w:*& ]*\([^;\n]*\)\s*\{",
    re.MULTILINE,
)
_COMMENT = re.compile(r'/\*.*?\*/|""".*?"""|^=\w.*?^=cut', re.DOTALL | re.MULTILINE)
_RELATIVE = re.compile(r"\.|(?:crate|self|super)\b")


def measure(language: str, root: Path) -> str:
    project = ScannedProject.from_folder(root)
    paths = [path for path, file in project.files.items() if language in (file.language, family_of(file.language))]
    silent = [path for path in paths if not _yields_symbols(project, path)]
    with_symbols = sum(bool(project.outline(path).symbols) for path in paths)
    flawed = sum(bool(project.files[path].notice) for path in paths)

    index = Index(project.graph.project)
    names = Names(index)
    tails = {tail for path in project.files for tail in _tails(path)}
    resolved, unresolved = 0, list[str]()
    for path in paths:
        for found in {(found.module, found.line): found for found in project.outline(path).imports}.values():
            files = names.resolver(path).files(path, found)
            resolved += files is None or bool(files)  # None: a whole namespace of the project
            if files is not None and not files and _looks_internal(found, tails, index, index.family(path)):
                unresolved.append(f"{path}:{found.line} {found.module}")
    internal = resolved + len(unresolved)
    calls = sum(len(project.outline(path).calls) for path in paths)
    certain = sum(site.certain for path in paths for site in project.graph.calls_in(path))
    return "\n".join(
        [
            f"{language} {root.name}: {len(paths)} files, {1 - len(silent) / max(len(paths), 1):.1%} yield symbols "
            f"({with_symbols} have some, {flawed} have a notice); {resolved} of {internal} internal imports resolve "
            f"({resolved / max(internal, 1):.1%}); {certain} of {calls} calls are certain",
            *(f"  no symbols: {path}" for path in silent[:10]),
            *(f"  unresolved: {place}" for place in unresolved[:: len(unresolved) // 15 + 1]),
        ]
    )


def _yields_symbols(project: ScannedProject, path: str) -> bool:
    if any(symbol.kind != "module" for symbol in project.outline(path).symbols):
        return True
    return project.files[path].parsed and not _DEFINITION.search(_COMMENT.sub("", project.text(path)))


def _tails(path: str) -> list[str]:
    parts = path.split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    return tails + [tail.rpartition(".")[0] for tail in tails if "/" in tail]


def _looks_internal(found: Import, tails: set[str], index: Index, family: str) -> bool:
    if found.kind == "system" and "/" not in found.module:
        return False  # `<errno.h>`, whatever the project's own headers are called
    as_path = re.sub(r"::|[.\\]", "/", found.module)
    if _RELATIVE.match(found.module) or (re.search(r"\W", found.module) and {found.module, as_path} & tails):
        return True
    return as_path.count("/") > 1 and index.is_namespace(family, re.sub(r"(?:::|[.\\])\w+$", "", found.module))


def main(arguments: list[str]) -> None:
    for argument in arguments:
        language, _, folder = argument.partition("=")
        print(measure(language, Path(folder)))


if __name__ == "__main__":
    main(sys.argv[1:])
