"""Commands and jobs that are declared by an annotation, a base class or a call."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from .. import EntryKind
from ..reading.code import Code
from ..records import HOLE, Fact, Handler, Start


@dataclass(frozen=True)
class AnnotatedStart:
    kind: EntryKind
    annotations: str
    named_by_argument: bool = False

    def __call__(self, code: Code) -> Iterator[Fact]:
        for annotation, method in code.annotated(self.annotations):
            given = code.string(annotation.arg(0, "name")) if self.named_by_argument else ""
            own = f"{method.owner.name}.{method.name}" if method.owner else method.name
            yield Start(annotation.line, self.kind, own if not given or HOLE.search(given) else given, method.handler)


@dataclass(frozen=True)
class ClassStart:
    """A class with one of some `methods`, and a base that matches a regex."""

    kind: EntryKind
    bases: str
    methods: tuple[str, ...]
    named_by: tuple[str, ...] = ()
    """Attributes whose first word is its name."""
    named_by_file: bool = False
    named_by_call: str = ""

    def __call__(self, code: Code) -> Iterator[Fact]:
        for symbol in code.classes():
            members = (s for s in code.outline.symbols if s.parent == symbol.qualified_name and s.name in self.methods)
            if (method := next(members, None)) and re.search(self.bases, " ".join(code.bases(symbol))):
                given = [word for key in self.named_by for word in code.string(code.constant(symbol, key)).split()]
                given += (code.string(c.arg(0)) for c in (code.calls(self.named_by_call) if self.named_by_call else ()))
                name = PurePosixPath(code.path).stem if self.named_by_file else next(iter(given), symbol.name)
                yield Start(symbol.start_line, self.kind, name, Handler(lines=(method.start_line, method.end_line)))


@dataclass(frozen=True)
class CalledStart:
    """`add_task(name, ..., handler)`. Without a handler, the call stands for it."""

    kind: EntryKind
    calls: str
    receiver: str = ""

    def __call__(self, code: Code) -> Iterator[Fact]:
        for call in code.calls(self.calls):
            if call.items and re.search(self.receiver, call.on.source if call.on else ""):
                first, last = call.items[0], call.items[-1]
                name = first.literal or (first.on.name if first.on else first.name) or f"{code.path}:{call.line}"
                handler = code.handler(last) if last is not first and last.kind != "list" else Handler()
                handler = handler if handler.name or handler.lines else Handler(lines=call.lines)
                yield Start(call.line, self.kind, HOLE.sub("*", name), handler)
