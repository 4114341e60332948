"""JCL's jobs, procedures and steps, and the programs that they run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ...outline import Call, Import, Outline, Symbol
from ...scan.scanner import Scanned, SourceFile
from .comments import comment_above, last_paragraph, purpose

_SWITCHED_OFF = re.compile(r"[A-Z]=\S")
"""A comment that holds a parameter is a statement that was switched off, and describes nothing."""
_MARGIN = 72
_STATEMENT = re.compile(r"//(\S*) +(\S+) *((?:'[^']*'?|[^\s'])*)")
_CONTINUED = re.compile(r"// +((?:'[^']*'?|[^\s'])*)")
_EXECUTED = re.compile(r"(?:(PGM|PROC)=)?([\w$#@&]+)(?:,|$)")
# IMS and DB2 programs are started by a launcher, which finds their names in its parameter or its input.
_LAUNCHED_BY_IMS = re.compile(r"PARM=['(](?:BMP|DLI|DBB),([\w$#@]+)")
_LAUNCHED_BY_TSO = re.compile(r"\bRUN +PROG(?:RAM)? *\( *([\w$#@]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    name: str
    operation: str
    operands: str
    """Of all its lines, joined."""
    first_line: int
    last_line: int
    data: tuple[tuple[int, str], ...] = ()
    """The lines of input that follow it, with their numbers."""


def read_statements(text: str) -> list[Statement]:
    statements: list[Statement] = []
    data: dict[int, list[tuple[int, str]]] = {}
    for number, whole in enumerate(text.split("\n"), 1):
        line, last = whole[:_MARGIN].rstrip(), statements[-1] if statements else None
        if line.startswith(("//*", "/*")) or not line:
            continue
        if last and last.operands.endswith(",") and (rest := _CONTINUED.match(line)):
            statements[-1] = replace(last, operands=last.operands + rest[1], last_line=number)
        elif found := _STATEMENT.match(line):
            statements.append(Statement(found[1], found[2].upper(), found[3], number, number))
        elif last and not line.startswith("//"):
            statements[-1] = replace(last, last_line=number)
            data.setdefault(last.first_line, []).append((number, line))
    return [replace(each, data=tuple(data.get(each.first_line, ()))) for each in statements]


class JclScanner:
    def scan(self, file: SourceFile) -> Scanned:
        lines = file.text.split("\n")
        comments = {number: line[3:_MARGIN] for number, line in enumerate(lines, 1) if line.startswith("//*")}
        comments = {number: "" if _SWITCHED_OFF.search(text) else text for number, text in comments.items()}
        statements = read_statements(file.text)
        doc = _purpose(statements, comments)
        symbols: list[Symbol] = []
        calls: list[Call] = []
        holders: list[int] = []  # the open job, procedure and step, as places in `symbols`
        for each in statements:
            if each.operation in ("JOB", "PROC", "EXEC", "PEND") and holders and symbols[holders[-1]].parent:
                holders.pop()
            if each.operation == "JOB":
                holders.clear()
            if each.operation in ("JOB", "PROC", "EXEC"):
                is_step = each.operation == "EXEC"
                parent = symbols[holders[-1]].name if is_step and holders else ""
                name = each.name or ("STEP" if is_step else PurePosixPath(file.path).stem.upper())
                lead, comment = comment_above(comments, each.first_line)
                signature = f"//{name} {each.operation} {each.operands}"[:200]
                holders.append(len(symbols))
                symbols.append(
                    Symbol(
                        name, f"{parent}.{name}" if parent else name, "function" if is_step else "module", file.path,
                        each.first_line, each.last_line, lead, parent, signature, comment if is_step else doc,
                    )
                )  # fmt: skip
                if parent:
                    calls.append(Call(name, each.first_line, parent))
            for at in holders:
                symbols[at] = replace(symbols[at], end_line=each.last_line)
            if holders:
                calls += _runs(each, symbols[holders[-1]].qualified_name)
            if each.operation == "PEND" and holders:
                holders.pop()
        includes = (each for each in statements if each.operation == "INCLUDE")
        return Scanned(
            Outline(
                symbols=tuple(symbols),
                imports=tuple(Import(each.operands.removeprefix("MEMBER="), each.first_line) for each in includes),
                calls=tuple(call for call in calls if "&" not in call.name),
                doc=doc,
                entry_points=tuple(each.first_line for each in statements if each.operation == "JOB"),
                dynamic_loads=tuple(call.line for call in calls if "&" in call.name),
            )
        )


def _purpose(statements: list[Statement], comments: dict[int, str]) -> str:
    """Where steps have comments, a lone one before the first is that step's. Then the JOB card's words count."""
    steps = [each.first_line for each in statements if each.operation == "EXEC"]
    doc = purpose(comments, steps[0] if steps else 0)
    above = ("".join(comments.get(step - up, "").strip("*-= ") for up in (1, 2, 3)) for step in steps[1:])
    if not any(comment and " EXEC " not in comment for comment in above) or doc != last_paragraph(comments, steps[0]):
        return doc
    card = next((each.operands for each in statements if each.operation == "JOB"), "")
    return described[1].strip() if (described := re.search(r"'([^']* [^']*)'", card)) else ""


def _runs(statement: Statement, step: str) -> Iterator[Call]:
    if statement.operation == "EXEC":
        if executed := _EXECUTED.match(statement.operands):
            yield Call(
                executed[2].upper(), statement.first_line, step, "program" if executed[1] == "PGM" else "procedure"
            )
        if launched := _LAUNCHED_BY_IMS.search(statement.operands):
            yield Call(launched[1].upper(), statement.first_line, step, "program")
    for number, line in statement.data:
        if launched := _LAUNCHED_BY_TSO.search(line):
            yield Call(launched[1].upper(), number, step, "program")
