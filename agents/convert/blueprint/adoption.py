"""Reads the paths and names that an output folder already has, when it was converted with no blueprint."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from ..targets.target import Block, Target
from .blueprint import Name

_SOURCE_ROOT = re.compile(r"^(?:src/(?:main|test)/\w+|src|lib)/")
"""What such a folder left off its paths."""
_LOOSE = ("function", "variable")


def adopted_paths(sources: Sequence[str], written: Collection[str], target: Target) -> dict[str, str]:
    """Such a folder mirrors the source's, so a path is known by its letters, whatever their case and separators."""
    free: dict[str, list[str]] = {}
    for path in sorted(written, key=lambda path: (len(path), path)):
        free.setdefault(_letters(re.sub(r"/(?:__init__|index)$", "", path.removesuffix(target.suffix))), []).append(
            path
        )
    found: dict[str, str] = {}
    for suffix in ("", "1", "2", "3"):  # which a reserved name or a collision added
        for source in sorted(sources, key=lambda source: (not source.endswith(".pm"), "/_" in f"/{source}")):
            stem = str(PurePosixPath(_SOURCE_ROOT.sub("", source)).with_suffix(""))
            plain = _letters(re.sub(r"/(?:__init__|index)$", "", stem)) + suffix
            in_default_package = free.get(f"app/{plain}") if target.file_class(source) else None
            if source not in found and (
                paths := free.get(plain) or free.get(_letters(stem) + suffix) or in_default_package
            ):
                found[source] = paths.pop(0)
    return found


def adopted_names(drafted: Mapping[str, Name], blocks: Collection[Block], file_class: str) -> dict[str, Name]:
    """The draft's entries, changed where the folder's code has another shape or name."""
    free = list(dict.fromkeys((b.kind, b.owner, b.name) for b in blocks if b.name and b.kind != "import"))
    owners = {block.owner for block in blocks} | {block.name for block in blocks if block.kind in ("header", "type")}
    names: dict[str, Name] = {}
    classes: dict[str, str] = {}
    for key, name in drafted.items():
        *outer, last = re.split(r"::|[.\\]", key.partition("#")[0])
        package = "".join(outer)
        if name.shape in ("module", "class", "type"):
            like = [each for each in sorted(owners) if _stem(each) in (_stem(last), _stem(name.name))]
            like = [each for each in like if each and each not in classes.values()]
            if like and not (name.shape == "module" and like[0] == file_class):
                names[key] = Name("class" if name.shape == "module" else name.shape, like[0])
                classes[package + last] = like[0]
            else:
                names[key] = Name("module") if "::" in key or name.shape == "module" else name
            continue
        is_value = name.shape in ("attribute", "variable")
        homes = (classes.get(package), file_class)
        like = [f for f in free if f[1] in homes and is_value == (f[0] == "statement") and f[0] != "header"]
        exact = [f for f in like if f[2] == name.name and "#" not in key]  # overloads were numbered, in their order
        stems = _stem(last), "#" in key and _stem(name.name.partition("_with_")[0])
        like = exact or [f for f in like if _stem(f[2]) in stems]
        if like and name.shape != "constructor":
            free.remove(like[0])
            is_member = like[0][1] == classes.get(package) and not (like[0][1] == file_class and name.shape in _LOOSE)
            member = "attribute" if is_value else "method" if name.shape == "function" else name.shape
            names[key] = Name(member if is_member else "variable" if is_value else "function", like[0][2])
    return names


def _letters(path: str) -> str:
    return re.sub(r"[^\w/]|_", "", path).lower()


def _stem(name: str) -> str:
    return _letters(re.sub(r"_\d+$", "", name))
