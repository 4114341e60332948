"""Whether the files, names and arrows that a text mentions are in the project."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import PurePosixPath

from ...kb import Snapshot
from ...kb.outline import Symbol

_WORD = re.compile(r"[^\W\d]\w*")
_NAME = re.compile(r"[$@%&]?([^\W\d]\w*(?:(?:\.|::|->|#)[^\W\d]\w*)*)(?:\(.*\))?")
_PATH = re.compile(r"[\w.][\w.@+/-]*")
_LOOKS_LIKE_CODE = re.compile(r"[^\W\d]\w*(?=\()|\b[^\W\d]\w*_\w+|\b[A-Za-z][a-z]+[A-Z]\w+")
_SOURCE_SUFFIXES = frozenset(
    ".c .cpp .cs .go .h .java .js .md .php .pl .pm .py .rb .rs .sh .toml .ts .tsx".split()  # noqa: SIM905
)


class Names:
    """A name counts as known if the project defines it or spells it anywhere: a parameter, a key, a library's class."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def lacks(self, written: str) -> str | None:
        """What is wrong with a piece of code that a text quotes."""
        if self.is_path(written):
            known = bool(self._files(written)) or written in self._everything
            return None if known else "there is no such file"
        if name := _NAME.fullmatch(written):
            *owners, last = words = _WORD.findall(name[1])
            if owners and name[1] not in self._everything and not self._may_have(owners[-1], last):
                return f"{owners[-1]} has no {last}"
        else:
            words = _LOOKS_LIKE_CODE.findall(written)
        return next((f"the project has no {word}" for word in words if word not in self._words), None)

    def is_path(self, written: str) -> bool:
        if not _PATH.fullmatch(written):
            return False
        return written.endswith("/") or PurePosixPath(written).suffix in self._suffixes

    def has_arrow(self, source: str, target: str) -> bool:
        """Whether the first calls, imports or extends the second."""
        sources, targets = self._files(source), self._files(target)
        if not (sources or targets):
            wanted = _last_word(target)
            return any(wanted in self._names_used_by(symbol) for symbol in self._definitions(source))
        sources = sources or {symbol.path for symbol in self._definitions(source)}
        targets = targets or {symbol.path for symbol in self._definitions(target)}
        return any(edge.source in sources and edge.target in targets for edge in self._snapshot.dependencies().edges)

    def _files(self, written: str) -> set[str]:
        if not self.is_path(written) and "/" not in written:
            return set()
        tail = f"/{written.removeprefix('./').strip('/')}/"
        return {path for path in self._snapshot.files if tail in f"/{path}/"}

    def _definitions(self, written: str) -> list[Symbol]:
        words = _WORD.findall(written.partition("(")[0])
        named = self._by_name.get(_last_word(written), [])
        return [symbol for symbol in named if _WORD.findall(symbol.qualified_name)[-2:] == words[-2:]] or named

    def _names_used_by(self, symbol: Symbol) -> set[str]:
        outline = self._snapshot.outline(symbol.path)
        inside = range(symbol.lead_line, symbol.end_line + 1)
        used = [f"{call.receiver} {call.name}" for call in outline.calls if call.line in inside]
        used += [f"{imported.module} {imported.name}" for imported in outline.imports if imported.line in inside]
        return set(_WORD.findall(" ".join([*used, *symbol.bases])))

    def _may_have(self, owner: str, member: str) -> bool:
        """False only when a class and all its ancestors are in the project, and none of their files has the word."""
        pending, seen = [owner], {owner}
        while pending:
            classes = [symbol for symbol in self._by_name.get(pending.pop(), ()) if symbol.kind == "class"]
            if not classes or any(re.search(rf"\b{member}\b", self._snapshot.text(each.path)) for each in classes):
                return True
            bases = {_last_word(base.partition("[")[0]) for each in classes for base in each.bases} - seen
            pending += bases
            seen |= bases
        # Go, Rust and C++ define members away from their type, and Perl nests packages by name.
        return any(owner in _WORD.findall(symbol.qualified_name) for symbol in self._by_name.get(member, ()))

    @cached_property
    def _by_name(self) -> dict[str, list[Symbol]]:
        symbols: dict[str, list[Symbol]] = defaultdict(list)
        for symbol in self._snapshot.symbols():
            symbols[_last_word(symbol.name)].append(symbol)
        return symbols

    @cached_property
    def _suffixes(self) -> frozenset[str]:
        return _SOURCE_SUFFIXES | {PurePosixPath(path).suffix for path in self._snapshot.files} - {""}

    @cached_property
    def _everything(self) -> str:
        files = self._snapshot.files
        return "\n".join([self._snapshot.name, *files, *map(self._snapshot.text, files)])

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(word[0] for word in _WORD.finditer(self._everything))


def _last_word(written: str) -> str:
    return next(reversed(_WORD.findall(written.partition("(")[0])), "")
