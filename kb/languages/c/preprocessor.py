"""Hides from the C and C++ grammars the uses of the preprocessor that would derail them. No byte moves."""

import re
from collections.abc import Iterator
from itertools import pairwise

_DIRECTIVE = rb"^[ \t]*#(?:[^\n]*\\\n)*[^\n]*"
_DECORATION = re.compile(
    rb"(?P<list>^[ \t]*#[ \t]*define (\w+)\((?:[^\n]*\\\n)*[^\n]*\n[ \t]+[A-Z_]+\(\2\)\n[ \t]*#[ \t]*undef \2$"
    rb"|^#[ \t]*define (\w+) \3$)"  # in an enum, so that `#ifdef` can see a member
    rb"|" + _DIRECTIVE + rb"|(?P<macro>(?<=class )[A-Z_][A-Z_\d]+(?= (?!final\b)\w+\s*(?:final\s*)?[:{;])"
    rb"|(?<=struct )[A-Z_][A-Z_\d]+(?= (?!final\b)\w+\s*[:{])"
    rb"|^[ \t]*[A-Z_]*(?:BEGIN|END)_(?:NAMESPACE|DECLS|EXPORT)\w*$"
    rb"|(?<=[;{}/A-Z\n]\n)[ \t]+[A-Z][A-Z\d]*_[A-Z\d_]+$"  # alone on a line, it stands for some fields
    rb"|(?<=\n\n|/\n)[A-Z][A-Z\d]*_[A-Z\d_]+(?=\n\n)"
    rb"|\b[A-Z][A-Z\d_]*(?:API|_EXPORT|_EXTERN|_INLINE|_CONSTEXPR\d*|_NODISCARD|_NORETURN|_FUNC)\b(?=\s+[A-Za-z_~])"
    rb"|(?<= )[A-Z_]*(?:GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED)\([^()\n]*\))",
    re.MULTILINE,
)
_CONDITIONAL = re.compile(rb"^[ \t]*#[ \t]*(if|el|endif)(?:/\*(?s:.*?)\*/|\\\n|[^\n])*+", re.MULTILINE)
_NOT_CODE = re.compile(_DIRECTIVE + rb"""|/\*(?s:.*?)\*/|//[^\n]*|"(?:[^"\\\n]|\\.)*"|'\\?.'""", re.MULTILINE)
_KEPT_IN_A_BRANCH = re.compile(rb"(^[ \t]*#[ \t]*(?:include|define)(?:[^\n]*\\\n)*[^\n]*)|[^\n]+", re.MULTILINE)


def hide_macros(source: bytes) -> bytes:
    """Blanks macros that only decorate a declaration, such as `MYLIB_EXPORT`, and lists made by a throwaway macro."""
    return _DECORATION.sub(_hidden, source)


def _hidden(found: re.Match[bytes]) -> bytes:
    if found["macro"] or found["list"]:
        return _blank(found[0])
    # The grammars end a macro's body at its first comment.
    return re.sub(rb"/\*.*?\*/", lambda comment: _blank(comment[0]), found[0]) if b"\\\n" in found[0] else found[0]


def hide_broken_conditionals(source: bytes) -> bytes:
    """Where the branches of an `#if` are parts of a statement, keeps only the first. Whole ones all stay."""
    result = bytearray(source)
    for group in _conditionals(source):
        branches = [slice(above.end(), below.start()) for above, below in pairwise(group)]
        if all(_is_whole(result[branch]) for branch in branches):
            continue
        for directive in group:
            result[directive.start() : directive.end()] = _blank(directive[0])
        for branch in branches[1:]:
            result[branch] = _KEPT_IN_A_BRANCH.sub(lambda line: line[1] or _blank(line[0]), bytes(result[branch]))
    return bytes(result)


def _conditionals(source: bytes) -> Iterator[list[re.Match[bytes]]]:
    """The directives of each `#if` ... `#endif`, inner ones first."""
    open_groups: list[list[re.Match[bytes]]] = []
    for directive in _CONDITIONAL.finditer(source):
        if directive[1] == b"if":
            open_groups.append([directive])
        elif open_groups:
            open_groups[-1].append(directive)
            if directive[1] == b"endif":
                yield open_groups.pop()


def _is_whole(branch: bytearray) -> bool:
    code = _NOT_CODE.sub(b"", branch).strip()
    if code.count(b"{") != code.count(b"}") or code.count(b"(") != code.count(b")"):
        return False
    if code.startswith((b"else", b"||", b"&&", b",", b":")):
        return False
    return not code or code.endswith((b";", b"}")) or b"{" in code


def _blank(text: bytes) -> bytes:
    return b"\n".join(b" " * len(line) for line in text.split(b"\n"))
