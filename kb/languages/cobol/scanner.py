"""COBOL's programs, sections, paragraphs and records, and what they copy, call and perform."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from ...outline import UNKNOWN, Call, Import, Outline, Symbol
from ...scan.scanner import Scanned, Scanner, SourceFile
from .assembler import AssemblerScanner, MapScanner
from .comments import comment_above, purpose
from .jcl import JclScanner
from .source import Source, Word, read_source

_NAME = re.compile(r"[\w$#@][\w$#@-]*")
_MEMBER_NAME = re.compile(r"[A-Z$#@][A-Z\d$#@]{4,7}")
_SENTENCES_OF_ONE_WORD = re.compile(r"EXIT|GOBACK|CONTINUE|DECLARATIVES|EJECT|SKIP\d|END-(?:[A-Z]+)")
_INLINE_PERFORM = frozenset({"UNTIL", "VARYING", "WITH", "TEST", "FOREVER"})
_VERBS = frozenset(
    """ACCEPT ADD CALL CLOSE COMPUTE CONTINUE DELETE DISPLAY DIVIDE ELSE EVALUATE EXEC EXIT GO GOBACK IF INITIALIZE
    INSPECT MOVE MULTIPLY OPEN PERFORM READ RELEASE RETURN REWRITE SEARCH SET SORT START STOP STRING SUBTRACT UNSTRING
    WHEN WRITE""".split()  # noqa: SIM905
)
_LEAVES = re.compile(r"(?:GOBACK|STOP RUN|EXIT PROGRAM|GO (?:TO )?\S+|EXEC CICS (?:RETURN|XCTL)\b.*)(?: \.)?$")


def scanner(language: str) -> Scanner:
    return {"cobol": CobolScanner, "jcl": JclScanner, "hlasm": AssemblerScanner, "bms": MapScanner}[language]()


class CobolScanner:
    def scan(self, file: SourceFile) -> Scanned:
        return Scanned(_Reader(file.path, read_source(file.text)).outline())


@dataclass
class _Definition:
    name: str
    form: str
    """`program`, `section`, `paragraph` or `record`."""
    first: int
    """The index of its first word, and then of its last."""
    last: int
    parent: "_Definition | None"
    signature: str = ""

    @property
    def qualified_name(self) -> str:
        return f"{self.parent.qualified_name}.{self.name}" if self.parent else self.name


@dataclass
class _Reader:
    path: str
    source: Source
    definitions: list[_Definition] = field(default_factory=list[_Definition])
    open: list[_Definition] = field(default_factory=list[_Definition])
    """The definitions that hold the current word, the outermost first."""
    imports: list[Import] = field(default_factory=list[Import])
    calls: list[Call] = field(default_factory=list[Call])
    ranges: list[tuple[Call, str]] = field(default_factory=list[tuple[Call, str]])
    """`PERFORM A THRU B`, as the call of A and the name B."""
    dynamic_calls: list[Call] = field(default_factory=list[Call])
    """Calls of the program whose name a data item holds, under the name of that item."""
    values: defaultdict[str, set[Word]] = field(default_factory=lambda: defaultdict(set))
    """What each data item is given: literals, and other items."""
    jumped_to: set[str] = field(default_factory=set[str])

    def outline(self) -> Outline:
        words = self.source.words
        # A copybook has no divisions: it holds data if it begins with a level number.
        in_procedure = not any(word.text.isdecimal() or word.text in ("FD", "SELECT", "DECLARE") for word in words[:4])
        for at, word in enumerate(words):
            if self._text(at + 1) == "DIVISION":
                self._close(at, "record")
                in_procedure = word.text == "PROCEDURE"
            elif word.text in ("PROGRAM-ID", "FUNCTION-ID"):
                self._begin_program(at)
                in_procedure = False
            elif word.text == "END" and self._text(at + 1) in ("PROGRAM", "FUNCTION"):
                self._close(at, "section", "paragraph", "record")
                self._end_program(at + 2)
            elif word.text == "COPY" or (word.text == "INCLUDE" and self._text(at - 1) == "SQL"):
                self._copy(at + 1)
            elif in_procedure:
                self._procedure(at)
            else:
                self._data(at)
        self._close(len(words), "program", "section", "paragraph", "record")
        return Outline(
            symbols=tuple(map(self._symbol, self.definitions)),
            imports=tuple(self.imports),
            calls=tuple(sorted([*self.calls, *self._implied_calls()], key=lambda call: call.line)),
            doc=purpose(self.source.comments, self._header_end()),
            dynamic_loads=tuple(call.line for call in self.dynamic_calls),
        )

    def _text(self, at: int) -> str:
        return self.source.words[at].text if 0 <= at < len(self.source.words) else "."

    def _name(self, at: int) -> str:
        return self._text(at).strip("\"'").strip().upper()

    def _open(self, name: str, form: str, at: int, signature: str) -> None:
        holders = [each for each in self.open if form != "program"]  # a nested program is called by its own name
        self.open.append(_Definition(name, form, at, at, holders[-1] if holders else None, signature))
        self.definitions.append(self.open[-1])

    def _close(self, at: int, *forms: str) -> None:
        """Ends the innermost definitions of these forms, just before this word."""
        while self.open and self.open[-1].form in forms:
            self.open.pop().last = at - 1

    def _begin_program(self, at: int) -> None:
        first = at - 3 if self._text(at - 2) == "DIVISION" else at
        self._close(first, "section", "paragraph", "record")
        name = self._name(at + 2 if self._text(at + 1) == "." else at + 1)
        self._open(name, "program", first, f"PROGRAM-ID. {name}")

    def _end_program(self, at: int) -> None:
        if self.open:
            self.open.pop().last = min(at, len(self.source.words) - 1)

    def _copy(self, at: int) -> None:
        if self._text(at) != ".":
            self.imports.append(Import(self._text(at).strip("\"'"), self.source.words[at - 1].line, kind="copy"))

    def _data(self, at: int) -> None:
        word, starts_entry = self._text(at), self._text(at - 1) in (".", "END-EXEC")
        if self._text(at + 1) == "SECTION" or (starts_entry and word in ("FD", "SD")):
            self._close(at, "record")
        elif starts_entry and word in ("01", "1", "77"):
            self._close(at, "record")
            if _NAME.fullmatch(name := self._text(at + 1)) and name not in ("FILLER", "PIC", "REDEFINES"):
                self._open(name, "record", at, f"{word} {name}")
        elif word == "VALUE" and self._text(value := at + 1 + (self._text(at + 1) == "IS"))[0] in "\"'":
            level = next((before for before in range(at, max(at - 20, -1), -1) if self._text(before - 1) == "."), at)
            self.values[self._text(level + 1)].add(self.source.words[value])
            if _MEMBER_NAME.fullmatch(self._name(value)):  # menus are tables of programs' names
                self.calls.append(self._call(value, "program", is_reference=True))

    def _procedure(self, at: int) -> None:
        word, after = self._text(at), self._text(at + 1)
        if self._text(at - 1) == "." and _NAME.fullmatch(word) and not _SENTENCES_OF_ONE_WORD.fullmatch(word):
            if after == "SECTION":
                self._close(at, "section", "paragraph")
                self._open(word, "section", at, f"{word} SECTION")
            elif after == ".":
                self._close(at, "paragraph")
                self._open(word, "paragraph", at, word)
        if word == "PERFORM" or (word == "PROCEDURE" and self._text(at - 1) in ("INPUT", "OUTPUT")):
            self._perform(at + 1 + (after == "IS"))
        elif word == "GO":
            self._go_to(at + 1 + (after == "TO"))
        elif word == "CALL" and self._text(at - 1) != "SQL":
            self._call_program(at + 1 + (after == "STATIC"), at)
        elif word in ("XCTL", "LINK") and self._text(at - 1) == "CICS":
            options = [self._text(each) for each in range(at, at + 40)]
            if "PROGRAM" in options:
                self._call_program(at + options.index("PROGRAM") + 2, at - 2)
        elif word == "HANDLE" and self._text(at - 1) == "CICS":
            options = takewhile(lambda each: self._text(each) not in ("END-EXEC", "."), range(at, at + 100))
            self.calls += (self._call(each + 1, is_reference=True) for each in options if self._text(each) == "(")
        elif word == "FUNCTION" and _NAME.fullmatch(after):
            self.calls.append(self._call(at + 1, "program"))
        elif word == "MOVE" and self._text(at + 2) == "TO":
            self.values[self._text(at + 3)].add(self.source.words[at + 1])

    def _perform(self, at: int) -> None:
        name = self._text(at)
        if name in _INLINE_PERFORM or name in _VERBS or self._text(at + 1) == "TIMES" or not _NAME.fullmatch(name):
            return
        self.calls.append(self._call(at))
        if self._text(at + 1) in ("THRU", "THROUGH"):
            self.ranges.append((self.calls[-1], self._text(at + 2)))

    def _go_to(self, at: int) -> None:
        """`GO TO A B C DEPENDING ON X` names several."""
        following = [self._text(each) for each in range(at, at + 60)]
        count = following.index("DEPENDING") if "DEPENDING" in following else 1
        if not all(_NAME.fullmatch(name) and name not in _VERBS for name in following[:count]):
            count = int(following[0] != ".")
        self.calls += map(self._call, range(at, at + count))
        self.jumped_to.update(following[:count])

    def _call_program(self, at: int, statement: int) -> None:
        if self._text(at) != ".":
            call = self._call(at, "program", statement)
            (self.calls if self.source.words[at].is_literal else self.dynamic_calls).append(call)

    def _call(self, at: int, receiver: str = "", statement: int | None = None, is_reference: bool = False) -> Call:
        """A program is called on the receiver `program`, since a paragraph may bear the same name."""
        line = self.source.words[min(at if statement is None else statement, len(self.source.words) - 1)].line
        holders = [each for each in self.open if each.form != "record"]
        return Call(
            self._name(at), line, holders[-1].qualified_name if holders else "", receiver, is_reference=is_reference
        )

    def _implied_calls(self) -> Iterator[Call]:
        steps = [each for each in self.definitions if each.form in ("section", "paragraph")]
        order = {step.name: index for index, step in enumerate(steps)}
        for call, last in self.ranges:
            if last not in order:  # they stand in a copybook, which only the resolver can read
                yield Call(f"{call.name} {last}", call.line, call.caller)
            for step in steps[order.get(call.name, len(steps)) + 1 : order.get(last, -1) + 1]:
                yield Call(step.name, call.line, call.caller)
        yield from self._falls_through(steps)
        for call in self.dynamic_calls:
            given = self.values[call.name]
            is_constant = len({word.text for word in given}) == 1 and all(word.is_literal for word in given)
            for name in sorted(self._literals_in(call.name)):
                yield Call(name, call.line, call.caller, "program" if is_constant else UNKNOWN)

    def _falls_through(self, steps: list[_Definition]) -> Iterator[Call]:
        """A program begins at its first paragraph, a section runs all of its own, and the main line runs on."""
        last_in: dict[str, _Definition] = {}
        running: set[str] = set()
        for step in steps:
            if step.parent is None:
                continue
            before = last_in.get(step.parent.qualified_name)
            last_in[step.parent.qualified_name] = step
            is_reached = before is None or step.parent.form == "section" or before.qualified_name in running
            if is_reached and not (before and self._leaves(before)):
                caller = before if before and step.parent.form == "program" else step.parent
                yield Call(step.name, self.source.words[step.first].line, caller.qualified_name)
                running.add(step.qualified_name)
            elif step.name in self.jumped_to:
                running.add(step.qualified_name)

    def _leaves(self, step: _Definition) -> bool:
        """Its last statement ends the program or jumps away. A paragraph that is only `EXIT` comes after that."""
        words = [self._text(at) for at in range(max(step.first, step.last - 40), step.last + 1)]
        starts = [at for at, word in enumerate(words) if word in _VERBS and words[at - 1] != "CICS"]
        if step.form == "section":
            return any(word in ("GOBACK", "STOP") for word in words)
        return bool(starts and _LEAVES.match(" ".join(words[starts[-1] :])))

    def _literals_in(self, item: str) -> set[str]:
        seen, waiting = {item}, [item]
        literals: set[str] = set()
        while waiting:
            for word in self.values[waiting.pop()]:
                if word.is_literal:
                    literals.add(word.value.upper())
                elif word.text not in seen:
                    seen.add(word.text)
                    waiting.append(word.text)
        return {literal for literal in literals if _NAME.fullmatch(literal)}

    def _header_end(self) -> int:
        """The line before which comments are about the whole file."""
        divisions = (word.line for word in self.source.words if word.text in ("ENVIRONMENT", "DATA", "PROCEDURE"))
        has_program = any(each.form == "program" for each in self.definitions)
        return next(divisions if has_program else (word.line for word in self.source.words), 0)

    def _symbol(self, found: _Definition) -> Symbol:
        first, last = self.source.words[found.first].line, self.source.words[found.last].line
        lead, doc = comment_above(self.source.comments, first)
        if found is self.definitions[0] and found.form == "program":
            doc = purpose(self.source.comments, self._header_end())
        is_group = found.form == "record" and self._text(found.first + 2) in (".", "REDEFINES")
        kind = {"program": "module", "record": "type" if is_group else "variable"}.get(found.form, "function")
        parent = found.parent.qualified_name if found.parent else ""
        return Symbol(
            found.name, found.qualified_name, kind, self.path, first, last, lead, parent, found.signature, doc,
            public=not parent,
        )  # fmt: skip
