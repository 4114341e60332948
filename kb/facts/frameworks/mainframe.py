"""COBOL's files and EXEC SQL, JCL's jobs and data sets, and what CICS and IDCAMS define."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from ...languages.cobol.jcl import Statement, read_statements
from ...languages.cobol.source import Word, code_lines, read_source
from .. import Role
from ..reading.code import Code
from ..records import Alias, Fact, FileAccess, Handler, JobStep, Schema, SettingUse, Start, Unreadable
from ..rules.framework import Framework
from .sql import in_script

_CICS_READS = ("READ", "READNEXT", "READPREV")
_CICS_WRITES = ("WRITE", "REWRITE", "DELETE")
_IMS = "a call of IMS, whose databases have no rules"
_DATA_SET = r"[\w$#@<>&.-]+"
_RESOURCE = re.compile(
    r"(?is)\bDEF(?:INE)?\s+(TRANS(?:ACTION)?|FILE)\s*\(\s*([\w$#@]+)\s*\)(.*?)(?=\bDEF(?:INE)?\s|\Z)"
)
_CATALOGUED = re.compile(
    rf"(?is)\bDEF(?:INE)?[\s-]+(CLUSTER|CL|GDG|GENERATIONDATAGROUP|AIX|ALTERNATEINDEX|PATH)[\s-]*\([\s-]*"
    rf"NAME\s*\(\s*({_DATA_SET})(?:[\s)-]*(?:RELATE|PATHENTRY)\s*\(\s*({_DATA_SET}))?"
)


class _Program:
    """The files that a program declares, and the values of its data items."""

    def __init__(self, text: str) -> None:
        self.words = read_source(text).words
        self.texts = [word.text for word in self.words] + ["."] * 8
        self.values: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self.assigned: dict[str, str] = {}
        self.records: dict[str, str] = {}
        self.copied: list[tuple[str, str]] = []
        """The files whose records are in a copybook, each with its name."""
        described = item = ""
        for at, word in enumerate(self.texts[:-8]):
            following = self.texts[at + 1]
            if word == "SELECT" and "ASSIGN" in (clause := self.texts[at + 2 : at + 8]):
                rest = [
                    each for each in clause[clause.index("ASSIGN") + 1 :] if each not in ("TO", "USING", "EXTERNAL")
                ]
                self.assigned[self.texts[at + 1 + (following == "OPTIONAL")]] = next(iter(rest), following)
            elif word in ("FD", "SD", "SECTION", "DIVISION"):
                described = following if word == "FD" else ""
            elif word == "COPY" and described:
                self.copied.append((described, following.strip("\"'").upper()))
            elif word.isdecimal() and self.texts[at - 1] == "." and word != "88":
                item = following
                self.records.update({item: described} if described else {})
            elif word == "VALUE":
                self._give(item, at + 1 + (following == "IS"))
            elif word == "MOVE" and self.texts[at + 2] == "TO":
                self._give(self.texts[at + 3], at + 1)

    def _give(self, item: str, at: int) -> None:
        if self.texts[at][0] in "\"'" and (value := self.words[at].value):
            self.values[item][value] = None

    def named_by(self, text: str) -> list[str]:
        """A literal's value, or those that a data item is given."""
        return [Word(text, 0).value] if text[0] in "\"'" else list(self.values.get(text, ()))

    def accesses(self, line: int, file: str, role: Role, copied: tuple[str, str] | None = None) -> Iterator[Fact]:
        """`UT-S-MASTER` is the DD name `MASTER`."""
        if given := self.assigned.get(file):
            names = self.named_by(given) or [re.sub(r"^(?:[A-Z]{2}-)?A?[SDR]-|^AS-", "", given)]
            yield from (FileAccess(line, name, role, False, len(names) == 1, copied) for name in names)


def file_statements(code: Code) -> Iterator[Fact]:
    program = _Program(code.text)
    texts, is_embedded = program.texts, False
    for at, (word, line) in enumerate(program.words):
        following = texts[at + 1]
        is_embedded = word == "EXEC" or (is_embedded and word != "END-EXEC")
        if word == "EXEC" and following == "CICS" and texts[at + 2] in _CICS_READS + _CICS_WRITES:
            yield from _cics(program, at)
        elif word == "EXEC" and following == "DLI":
            yield Unreadable(line, "tables", _IMS)
        elif is_embedded:
            continue
        elif word in ("READ", "USING", "DELETE", "GIVING"):
            yield from program.accesses(line, following, "read" if word in ("READ", "USING") else "write")
        elif word in ("WRITE", "REWRITE") and following in program.records:
            yield from program.accesses(line, program.records[following], "write")
        elif word in ("WRITE", "REWRITE"):
            for file, copybook in program.copied:
                yield from program.accesses(line, file, "write", (copybook, following))
        elif word == "CALL" and following.strip("\"'") in ("CBLTDLI", "AIBTDLI"):
            yield Unreadable(line, "tables", _IMS)
        elif word == "FROM" and following == "ENVIRONMENT":
            yield from (SettingUse(line, name, "environment") for name in program.named_by(texts[at + 2]))


def _cics(program: _Program, at: int) -> Iterator[Fact]:
    options = program.texts[at : at + 120]
    options = options[: options.index("END-EXEC")] if "END-EXEC" in options else options
    line = program.words[at].line
    role: Role = "read" if options[2] in _CICS_READS else "write"
    if place := next((i for i, word in enumerate(options[:-2]) if word in ("FILE", "DATASET")), 0):
        names = program.named_by(options[place + 2])
        yield from (FileAccess(line, name.upper(), role, True, len(names) == 1) for name in names)
        if not names:
            yield Unreadable(line, "tables", "a CICS file whose name is not given in this file")


def main_program(code: Code) -> Iterator[Fact]:
    """The join drops those that a job or another program runs."""
    program = next((symbol for symbol in code.outline.symbols if symbol.kind == "module"), None)
    if program and re.search(r"(?i)\bSTOP\s+RUN", code.text) and not re.search(r"(?i)EXEC\s+CICS", code.text):
        yield Start(program.start_line, "program", code.path, Handler(lines=(program.start_line, program.end_line)))


def embedded_sql(code: Code) -> Iterator[Fact]:
    text = code.text
    if code.language == "cobol":
        lines = {number: line for number, indicator, line in code_lines(text) if indicator not in "*/"}
        text = "\n".join(lines.get(number, "") for number in range(1, max(lines, default=0) + 1))
    line, counted = 1, 0
    for found in re.finditer(r"(?is)\bEXEC\s+SQL\b(.*?)(?:END-EXEC|;|\Z)", text):
        line, counted = line + text.count("\n", counted, found.start(1)), found.start(1)
        statement = re.sub(
            r"(?i)^(\s*)DECLARE(\s+\S+\s+)TABLE\b", r"\1CREATE TABLE\2", re.sub(r":[\w.-]+", "?", found[1])
        )
        yield from in_script(statement, line)
        if re.match(r"(?i)\s*(PREPARE|EXECUTE\s+IMMEDIATE)\b", statement):
            yield Unreadable(line, "tables", "SQL that is put together at run time")


def jobs(code: Code) -> Iterator[Fact]:
    statements = read_statements(code.text)
    symbols: dict[str, str] = {}
    inside = ""
    for index, statement in enumerate(statements):
        if statement.operation == "JOB":
            job = code.symbol_at(statement.first_line, "module")
            lines = (statement.first_line, job.end_line if job else statement.last_line)
            yield Start(statement.first_line, "job", statement.name, Handler(lines=lines))
        if statement.operation in ("JOB", "PROC", "PEND"):
            inside = (statement.name or PurePosixPath(code.path).stem.upper()) * (statement.operation == "PROC")
        if statement.operation in ("SET", "PROC"):
            symbols |= _keywords(statement)
        elif statement.operation == "EXEC":
            end = next((i for i in range(index + 1, len(statements)) if statements[i].operation == "EXEC"), None)
            yield from _step(
                statement, [each for each in statements[index:end] if each.operation == "DD"], symbols, inside
            )


def _keywords(statement: Statement) -> dict[str, str]:
    pairs = re.findall(r"([\w$#@]+)=('[^']*'|\([^)]*\)|[^,]*)", statement.operands)
    return {key.upper(): value.strip("'") for key, value in pairs}


def _step(step: Statement, definitions: list[Statement], symbols: dict[str, str], inside: str) -> Iterator[Fact]:
    given = _keywords(step)
    text = "\n".join([step.operands, *(line for each in definitions for _, line in each.data)])
    launched = re.search(r"(?i)\bRUN +PROG(?:RAM)? *\( *([\w$#@]+)|PARM=['(](?:BMP|DLI|DBB),([\w$#@]+)", text)
    program = (launched[1] or launched[2]) if launched else given.get("PGM", "")
    procedure = "" if "PGM" in given else given.get("PROC") or step.operands.partition(",")[0]
    data_sets: list[tuple[str, str, int]] = []
    name = ""
    for definition in definitions:
        name, keywords = definition.name or name, _keywords(definition)  # one without a name continues the last
        data_set, _, member = (keywords.get("DSN") or keywords.get("DSNAME") or "").partition("(")
        is_member = member.startswith("&") or (name.startswith("SYSUT") and member[:1].isalpha())
        is_library = is_member or name.endswith(("STEPLIB", "JOBLIB", "SYSLIB"))
        if data_set and not data_set.startswith(("&&", "*")) and not is_library:
            data_sets.append((name, data_set, definition.first_line))
        if definition.data:
            numbered = dict(definition.data)
            lines = range(min(numbered), max(numbered) + 1)
            yield from _control_statements("\n".join(numbered.get(number, "") for number in lines), lines[0])
    # Only a symbol that can stand in a data set's name is kept: others may hold a password.
    names = {key: value for key, value in (symbols | given).items() if re.fullmatch(r"[A-Z\d$#@.&<>]+", value)}
    kept = tuple(
        (key, value) for key, value in names.items() if not re.search("PASS|PW|PARM|KEY", key) and f"&{key}" != value
    )
    copies = re.findall(r"\bREPRO[\s-]+I(?:N)?FILE\s*\((\w+)\)[\s-]+O(?:UT)?FILE\s*\((\w+)\)", text)
    created = tuple(each.first_line for each in definitions if re.search(r"DISP=\(?(NEW|,)", each.operands))
    yield JobStep(
        step.first_line, step.name, program.upper(), procedure, tuple(data_sets), kept, inside, tuple(copies), created
    )


def control_file(code: Code) -> Iterator[Fact]:
    return _control_statements(code.text, 1)


def _control_statements(text: str, first_line: int) -> Iterator[Fact]:
    """The input of DFHCSDUP, IDCAMS or a program that runs SQL."""
    text = re.sub(r"(?m)^\*.*", "", text)
    for found in _RESOURCE.finditer(text):
        line, name = first_line + text.count("\n", 0, found.start()), found[2].upper()
        is_file = found[1].upper() == "FILE"
        if target := re.search(rf"(?i)\b{'DSNAME' if is_file else 'PROGRAM'}\s*\(\s*({_DATA_SET})", found[3]):
            yield (
                Alias(line, name, target[1], True)
                if is_file
                else Start(line, "transaction", name, Handler(target[1], True))
            )
    for found in _CATALOGUED.finditer(text):
        line = first_line + text.count("\n", 0, found.start(2))
        yield Alias(line, found[2], found[3]) if found[3] else Schema(line, "create", found[2], kind="data set")
    if re.search(r"(?im)^\s*(CREATE\s+(TABLE|VIEW)|INSERT\s+INTO|SELECT\s|DELETE\s+FROM|UPDATE\s)", text):
        yield from (fact for fact in in_script(text, first_line) if getattr(fact, "action", "") != "drop")


FRAMEWORKS = (
    Framework("COBOL files", "cobol", (file_statements,)),
    Framework("COBOL", "cobol", (main_program,)),
    Framework(
        "EXEC SQL", "cobol c cpp", (embedded_sql,), ("EXEC SQL", "exec sql", "Exec SQL", "EXEC  SQL", "END-EXEC")
    ),
    Framework("JCL", "jcl", (jobs,)),
    Framework("CICS", "", (control_file,), paths=r"(?i)\.(csd|ctl|rdo)$"),
)
