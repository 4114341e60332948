"""What a SQL script creates, and which routines call which. Tables' readers and writers are `kb/facts`'s to find.

Procedural SQL differs in every database, and no parser reads it all. Its definitions begin alike, though.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from ...outline import Call, Outline, Symbol
from ...scan.scanner import Scanned, Scanner, SourceFile
from ...text import Lines

_COMMENT_OR_STRING = re.compile(r"--.*|/\*(?!!)[\s\S]*?(?:\*/|\Z)|'(?:[^'\\]|\\[^']|\\(?='[,)\s;])|\\')*+'?")
_PART = r"""(?:[\w$#]+|"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\])"""
_NAME = rf"{_PART}(?:\.{_PART})*"
_CREATE = re.compile(
    rf"""\b(?:CREATE|ALTER(?=\s+(?:PROC|FUNCTION|TRIGGER)))\s+
        (?:(?:OR|REPLACE|ALTER|GLOBAL|LOCAL|TEMP|TEMPORARY|UNLOGGED|MATERIALIZED|VIRTUAL|CONSTRAINT|FORCE|(?:NON)?EDITIONABLE
             |SQL|SECURITY|INVOKER|(?:DEFINER|ALGORITHM)(?:\s*=\s*\S+)?)\s+){{0,8}}
        (?P<form>TABLE|VIEW|TRIGGER|PROCEDURE|PROC|FUNCTION|PACKAGE(?:\s+BODY)?)\s+(?:IF\s+NOT\s+EXISTS\s+)?(?P<name>{_NAME})""",
    re.VERBOSE | re.IGNORECASE,
)
_MEMBER = re.compile(rf"^[ \t]*(?P<form>PROCEDURE|FUNCTION)\s+(?P<name>{_PART})", re.IGNORECASE | re.MULTILINE)
_END_OF_BATCH = r"^[ \t]*(?:GO|/|DELIMITER\b.*)[ \t]*$|(?=^(?:CREATE|ALTER|DROP|GRANT)\s)"
_END_OF_STATEMENT = re.compile(rf";|{_END_OF_BATCH}", re.IGNORECASE | re.MULTILINE)
_BLOCK_WORD = re.compile(
    rf"(?P<quote>\$\w*\$)|\b(?P<open>BEGIN(?!\s+TRAN)|CASE)\b|\b(?P<close>END)\b(?:\s+CASE\b|(?!\s+(?:IF|LOOP|WHILE|REPEAT)\b(?:\s+\w+)?\s*;))"
    rf"|(?P<end>;)|(?P<batch>{_END_OF_BATCH})",
    re.IGNORECASE | re.MULTILINE,
)
_CALL = re.compile(
    rf"\b(?:CALL|PERFORM|EXEC(?:UTE)?(?:\s+(?:PROCEDURE|FUNCTION))?)\s+(?:@\w+\s*=\s*)?(?P<run>{_NAME})"
    rf"|\b(?:INTO|TABLE|REFERENCES|ON|KEY|INDEX|EXISTS|VIEW|PROCEDURE|FUNCTION|UPDATE)\s+{_NAME}"
    rf"|(?<![\w$#.@])(?P<applied>{_NAME})\s*\(|^[ \t]*(?P<alone>\w+(?:\.\w+)?)[ \t]*;",
    re.IGNORECASE | re.MULTILINE,
)
_KEYWORDS = frozenset(
    """and as begin char check commit decimal else end exit if in key not null number numeric nvarchar or over return
    returns rollback select then unique using values varchar varchar2 when where while""".split()  # noqa: SIM905
)
_SHORTEST_CHUNK = 8


def scanner(language: str) -> Scanner:
    return SqlScanner()


class SqlScanner:
    def scan(self, file: SourceFile) -> Scanned:
        code = _COMMENT_OR_STRING.sub(lambda found: re.sub(r".", " ", found[0]), file.text)
        script = _Script(file, code)
        spans = list(script.definitions())
        calls = [call for start, end, symbol in spans for call in script.calls(start, end, symbol)]
        return Scanned(
            Outline(symbols=tuple(symbol for _, _, symbol in spans if symbol), calls=tuple(calls)),
            cuts=tuple(script.cuts([symbol for _, _, symbol in spans if symbol])),
        )


class _Script:
    def __init__(self, file: SourceFile, code: str) -> None:
        """`code` is the file's text with comments and strings blanked."""
        self._file, self._code, self._lines = file, code, Lines(code)

    def definitions(self) -> Iterator[tuple[int, int, Symbol | None]]:
        """The whole script as ranges, each with the innermost definition that holds it."""
        position = 0
        while head := _CREATE.search(self._code, position):
            yield position, head.start(), None
            form = head["form"].lower()
            position = self._end(head.end(), form)
            symbol = self._symbol(head, position)
            members = list(_MEMBER.finditer(self._code, head.end(), position)) if form.startswith("package") else []
            yield head.end(), members[0].start() if members else position, symbol
            for member, end in zip(members, [*(each.start() for each in members[1:]), position], strict=False):
                inner = self._symbol(member, end)
                kind = "function" if form.endswith("body") else "declaration"
                name = f"{symbol.name}.{inner.name}"
                yield member.end(), end, replace(inner, kind=kind, qualified_name=name, parent=symbol.name)
        yield position, len(self._code), None

    def calls(self, start: int, end: int, holder: Symbol | None) -> Iterator[Call]:
        if holder and holder.kind in ("table", "declaration"):
            return
        for found in _CALL.finditer(self._code, start, end):
            *qualifiers, name = _parts(found["run"] or found["applied"] or found["alone"] or "end")
            if name.lower() not in _KEYWORDS:
                line = self._lines.number_at(found.start())
                yield Call(name, line, holder.qualified_name if holder else "", "".join(qualifiers[-1:]))

    def cuts(self, symbols: list[Symbol]) -> Iterator[int]:
        """Between definitions, a chunk begins after a statement that a blank line follows."""
        outer = [symbol for symbol in symbols if not symbol.parent]
        starts, last = [symbol.lead_line for symbol in outer], 1
        for found in re.finditer(r";[ \t]*\n[ \t]*\n", self._code):
            line = self._lines.number_at(found.start()) + 1
            before = bisect_right(starts, line) - 1
            if line - last >= _SHORTEST_CHUNK and (before < 0 or line > outer[before].end_line):
                yield (last := line)

    def _end(self, position: int, form: str) -> int:
        if form in ("table", "view"):
            found = _END_OF_STATEMENT.search(self._code, position)
            return (found.end() if found[0] == ";" else found.start()) if found else len(self._code)
        depth, has_body, quote = 0, False, ""
        for found in _BLOCK_WORD.finditer(self._code, position):
            if found["quote"] and has_body and not depth and not quote:  # MySQL's `END $$`
                return found.end()
            if found["quote"] and quote in ("", found["quote"]):
                quote, has_body = "" if quote else found["quote"], True
            elif quote:
                continue
            elif found["batch"] is not None and (found["batch"] or not depth):
                return found.start()
            elif found["end"] and not depth and not form.startswith("package"):
                is_declaration = not has_body and re.search(
                    r"\b(?:IS|AS)\b", self._code[position : position + 2000], re.I
                )
                if not is_declaration:
                    return found.end()
            else:
                depth = max(depth + bool(found["open"]) - bool(found["close"]), 0)
                has_body = has_body or (found["open"] or "").upper() == "BEGIN"
        return len(self._code)

    def _symbol(self, head: re.Match[str], end: int) -> Symbol:
        name, form = _parts(head["name"])[-1], head["form"].lower().split()[0]
        kind = {"package": "module", "proc": "function", "procedure": "function"}.get(form, form)
        first = lead = self._lines.number_at(head.end("form") if head.re is _MEMBER else head.start())
        while lead > 1 and self._line(lead - 1).startswith("--"):
            lead -= 1
        doc = " ".join(self._line(number).strip("- ") for number in range(lead, first)).strip()[:400]
        last = self._lines.number_at(head.start() + len(self._code[head.start() : end].rstrip()) - 1)
        return Symbol(
            name, name, kind, self._file.path, first, last, lead, "", self._line(first)[:200].rstrip(" ("), doc
        )

    def _line(self, number: int) -> str:
        return self._file.text[self._lines.span(number, number)].strip()


def _parts(name: str) -> list[str]:
    return [part.strip('"`[]') for part in re.findall(_PART, name)]
