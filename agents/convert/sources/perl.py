"""What Perl leaves unsaid: which lines are not code, which packages are classes, which subs are methods."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from ....kb import Snapshot
from ....kb.outline import FUNCTION_KINDS, Symbol
from ....kb.records import FileRecord
from . import pod
from .source import Region, Section, Source, SourceFile, bare_name

_HEREDOC = re.compile(r"""<<~?(?:"([^"\n]+)"|'([^'\n]+)'|([A-Za-z_]\w*))""")
_FILLER = re.compile(
    r"\b(?:(?:use|no) (?:strict|warnings|utf8|diagnostics|v?5[\d._]*)\b[^;]*|require 5[\d._]*|package [\w:]+|1);"
    r"|^\s*\w+:(?=\s*\{)",
    re.M,
)
_VARIABLES = re.compile(r"(?:my|our)\s*(\([^)]*\)|[$@%]\w+)\s*[=;]|use vars\s*(qw[^;]*)|([@%](?:\w+::)*\w+)\s*=")
_GLOB = re.compile(r"(?<![\w)$])\*(?:\{((?:[^{}]|\{\w+\})+)\}|(\$?\w+))\s*=\s*(?:\*|\\&|sub\b|\$|\w+\()")
_ALIAS = re.compile(r"\*\w+\s*=\s*\\&\w+")
_WORDS = r"qw\s*[^\w\s]([\w\s]*)[^\w\s]|\(\s*((?:['\"]\w+['\"][\s,]*)+)\)"
_INVOCANT = re.compile(
    r"\$(?:self|this|proto)\b|\(\s*\$class\b[^)]*\)\s*=\s*@_|\$class\s*=[^;]*(?:\bshift\b|\$_\[0\])"
    r"|\bshift\s*->\s*[a-z_]|\bbless\b"
)
_PROTOTYPE = re.compile(r"\s*sub\s+[\w:]+\s*(?::\s*prototype)?\([$@%&*;\\\[\]+_ ]*\)")
_OBJECT_SYSTEM = re.compile(
    r"\bbless\b|\bsub new\b|\bmy[ (]+\$(?:self|class)\b|^\s*use (?:Moo|Moose|Mouse|Mojo::Base)\b", re.M
)
_CONTAINER = {
    "FETCH": "__getitem__",
    "STORE": "__setitem__",
    "DELETE": "__delitem__",
    "EXISTS": "__contains__",
    "FETCHSIZE": "__len__",
    "SCALAR": "__len__",
    "FIRSTKEY": "first_key",
    "NEXTKEY": "next_key",
    "STORESIZE": "resize",
}
_TIED = {
    "TIEHASH": _CONTAINER,
    "TIEARRAY": _CONTAINER,
    "TIESCALAR": {"FETCH": "get", "STORE": "set"},
    "TIEHANDLE": {"PRINT": "print", "WRITE": "write", "READLINE": "readline"},
}


@dataclass(frozen=True)
class Perl(Source):
    constructor: str = "new"
    hash_comments: bool = True
    has_packages: bool = True
    guide: str = "perl"
    can_be_called: bool = True

    def read(self, snapshot: Snapshot, path: str) -> SourceFile:
        return _File(snapshot, path)

    def is_program(self, file: FileRecord) -> bool:
        return not file.path.endswith(".pm")

    def uses_without_import(self, snapshot: Snapshot, path: str) -> set[str]:
        """A package that some other file has loaded can be called by its name."""
        calls = snapshot.outline(path).calls
        named = {call.receiver.partition(".")[0].partition("->")[0] or call.name.rpartition("::")[0] for call in calls}
        own = {symbol.qualified_name for symbol in snapshot.outline(path).symbols}
        packages = (name for name in named - own if re.fullmatch(r"[A-Z][\w:]*", name))
        homes = {home for name in packages for home in _files_of(snapshot, name)[:1]}
        called = (call.callee.path for call in snapshot.graph.calls_in(path) if call.certain)
        return homes | {home for home in called if not home.endswith(".t")}  # a test's mock is not what is called

    def regions(self, lines: Sequence[str]) -> list[Region]:
        """POD, and what follows `__END__` or `__DATA__`."""
        return [found for found in _walk(lines) if isinstance(found, Region)]

    def documentation(self, text: str, functions: Sequence[str]) -> list[Section]:
        return pod.sections(text, functions) if text.startswith(("=", "__END__")) else []

    def is_filler(self, code: str) -> bool:
        return super().is_filler(_FILLER.sub("", code))


@dataclass(frozen=True)
class _Calls:
    methods: set[str]
    functions: set[str]
    """As they are written, so with the package where they have one."""


class _File(SourceFile):
    has_inner_functions = False

    def __init__(self, snapshot: Snapshot, path: str) -> None:
        super().__init__(snapshot, path)
        self._snapshot, self._path = snapshot, path
        numbers = (found for found in _walk(self.lines) if isinstance(found, int))
        self._code = {n: self.lines[n - 1] for n in numbers if not self.lines[n - 1].lstrip().startswith("#")}
        self._text = text = "\n".join(self._code.values())
        self._with_arrow = set(re.findall(r"->\s*(\w+)", text))
        self._with_parentheses = set(re.findall(r"(?<![>$@%\w:])(?<!sub )(\w+)\s*\(", text))
        self._plainly = self._with_parentheses | set(re.findall(r"&(\w+)", _ALIAS.sub("", text)))
        self._exported = set(re.findall(r"\w+", " ".join(re.findall(r"@EXPORT\w*\s*=([^;]*);", text))))
        found = [*self._undeclared_packages(), *self.symbols, *self._unlisted()]
        found = [each for each in found if not (self.is_accessor(each) and "&Exporter::" in self.code(each))]
        self.symbols = sorted(self._without_locals(found), key=lambda symbol: (symbol.start_line, -symbol.end_line))

    def is_class(self, symbol: Symbol) -> bool:
        if self._is_borrowed(symbol.qualified_name):
            return False
        if set(symbol.bases) - {"Exporter"} or not symbol.signature:
            return True
        inside = (s for s in self.symbols if s is not symbol and symbol.start_line <= s.start_line <= symbol.end_line)
        strangers = (s for s in inside if s.kind in ("class", "module") or s.parent != symbol.qualified_name)
        foreign = {line for s in strangers for line in range(s.start_line, s.end_line + 1)} - {symbol.start_line}
        own = (self._code.get(n, "") for n in range(symbol.start_line, symbol.end_line + 1) if n not in foreign)
        heirs = (edge.source for edge in self._snapshot.links(self._path).edges if edge.kind == "inherit")
        elsewhere = (other for path in heirs for other in self._snapshot.outline(path).symbols)
        is_parent = any(symbol.qualified_name in other.bases for other in chain(self.symbols, elsewhere))
        return is_parent or bool(_OBJECT_SYSTEM.search("\n".join(own)))

    def is_function(self, symbol: Symbol) -> bool:
        opening = " ".join(self.lines[symbol.start_line - 1 : symbol.start_line + 1])
        declared = rf"\b(?:sub|method)\s+(?:\w+::)*{re.escape(symbol.name.rpartition('::')[2])}\b"
        return symbol.kind in FUNCTION_KINDS and bool(re.search(declared, opening))

    def is_accessor(self, symbol: Symbol) -> bool:
        return symbol.kind in (*FUNCTION_KINDS, "property") and not self.is_function(symbol)

    def is_member(self, symbol: Symbol) -> bool:
        name, code = bare_name(symbol), self.code(symbol)
        if name in self._exported or symbol.kind == "variable":
            return False
        if symbol.kind == "constant":
            return name in self._with_arrow or name in self._calls_of_relatives.methods
        if not self.is_function(symbol) or name in self._with_arrow or _INVOCANT.search(code):
            return True
        if _PROTOTYPE.match(code):  # a method call ignores it
            return False
        if self._calls_sibling_on_first_argument(symbol) and name not in self._with_parentheses:
            return True
        if name in self._plainly or symbol.qualified_name in self._calls_of_relatives.functions:
            return False
        return not name.startswith("_") or name in self._calls_of_relatives.methods

    def special_name(self, symbol: Symbol) -> str:
        name = bare_name(symbol)
        if not name.isupper():
            return ""
        siblings = {bare_name(other) for other in self.symbols if other.parent == symbol.parent}
        if name in _TIED:
            return "tie" if "new" in siblings else "__init__"
        inherited = _CONTAINER if re.search(r"\bTie::\w*(?:Hash|Array)", self._text) else {}
        return next((names for tie, names in _TIED.items() if tie in siblings), inherited).get(name, "")

    def plain_name(self, symbol: Symbol) -> str:
        """A sub that is put into another module's package bears that package's name too."""
        name = bare_name(symbol)
        return f"{symbol.parent.rpartition('::')[2]}_{name}" if self._is_borrowed(symbol.parent) else name

    def _is_borrowed(self, package: str) -> bool:
        """Whether the package has a module of its own, to which this file only adds."""
        own = f"/{package.replace('::', '/')}.pm"
        return not f"/{self._path}".endswith(own) and any(
            f"/{path}".endswith(own) for path in _files_of(self._snapshot, package)
        )

    def _without_locals(self, symbols: Sequence[Symbol]) -> Iterator[Symbol]:
        """A script's statements go into a function, and with them each variable that none of its subs uses."""
        in_subs = set(re.findall(r"[$@%]\{?(\w+)", "\n".join(map(self.code, filter(self.is_function, symbols)))))
        for symbol in symbols:
            is_lexical = symbol.kind == "variable" and self.lines[symbol.start_line - 1].lstrip().startswith("my")
            if self._path.endswith(".pm") or not is_lexical or bare_name(symbol) in in_subs:
                yield symbol

    def _calls_sibling_on_first_argument(self, symbol: Symbol) -> bool:
        """That argument is then the object, whatever it is called."""
        first = re.search(r"\bmy\s*(?:\(\s*\$(\w+)[^)]*\)\s*=\s*@_|\$(\w+)\s*=\s*shift\b)", code := self.code(symbol))
        called = set(re.findall(rf"\${first[1] or first[2]}\s*->\s*(\w+)", code)) if first else set[str]()
        return any(bare_name(other) in called for other in self.symbols if other.parent == symbol.parent)

    @cached_property
    def _calls_of_relatives(self) -> _Calls:
        """What its ancestors, and the files that use it, call."""
        links, relatives = self._snapshot.links, [self._path]
        for path in relatives:
            parents = {edge.target for edge in links(path).edges if edge.kind == "inherit" and edge.source == path}
            relatives += sorted(parents.difference(relatives))
        users = {edge.source for edge in links(self._path).edges}
        calls = [call for path in users.union(relatives) for call in self._snapshot.outline(path).calls]
        return _Calls(
            {call.name for call in calls if call.receiver}, {call.name for call in calls if not call.receiver}
        )

    def _undeclared_packages(self) -> Iterator[Symbol]:
        """Classes with no `package` line, as in `sub Q::Loud::say`. Each stands at its `@ISA`, or its first sub."""
        declared = {symbol.qualified_name for symbol in self.symbols}
        subs = [symbol for symbol in self.symbols if symbol.kind in FUNCTION_KINDS and symbol.parent not in declared]
        for name in dict.fromkeys(sub.parent for sub in subs):
            if name in ("", "main", "UNIVERSAL", "CORE::GLOBAL") or _files_of(self._snapshot, name):
                continue
            own = [sub for sub in subs if sub.parent == name]
            isa = next((n for n, line in self._code.items() if f"@{name}::ISA" in line), 0)
            shares_names = any(sub.name == other.name for sub in own for other in subs if other.parent != name)
            if isa or shares_names or any(_INVOCANT.search(self.code(sub)) for sub in own):
                bases = re.findall(r"(?!qw\b)\b[A-Za-z][\w:]*", self._code.get(isa, "").partition("=")[2])
                first = own[0]
                start, end, lead = (isa, isa, isa) if isa else (first.start_line, first.end_line, first.lead_line)
                yield Symbol(name, name, "class", self._path, start, end, lead, bases=tuple(bases))

    def _unlisted(self) -> Iterator[Symbol]:
        """Definitions that an outline leaves out: subs made through globs, and the file's own variables."""
        known = {symbol.qualified_name for symbol in self.symbols}
        packages = [symbol for symbol in self.symbols if symbol.kind in ("class", "module")]
        inside = {n for s in self.symbols if s not in packages for n in range(s.start_line, s.end_line + 1)}
        for number, line in self._code.items():
            if number in inside:
                continue
            if declared := _VARIABLES.match(line):
                kind, names = "variable", re.findall(r"[$@%][\w:]+", "".join(filter(None, declared.groups())))
            elif glob := _GLOB.search(line):
                kind, names = "function", self._glob_names(glob[1] or glob[2], number)
            else:
                continue
            package = next((p.qualified_name for p in packages[::-1] if p.start_line <= number <= p.end_line), "main")
            for name in names:
                if (qualified := name if "::" in name else f"{package}::{name}") not in known:
                    known.add(qualified)
                    yield Symbol(name, qualified, kind, self._path, number, number, number, package)

    def _glob_names(self, expression: str, number: int) -> list[str]:
        """What `*{"get_$field"}` names, where the loop around it goes over words that the file spells out."""
        pattern = re.sub(r"""["'\s.{}]""", "", expression.rpartition("::")[2].replace("}", "}\0"))
        if not (variable := re.search(r"\$(\w+)", pattern)):
            return re.findall(r"\A\w+\Z", pattern.replace("\0", ""))
        before = "\n".join(self._code.get(n, "") for n in range(number - 40, number + 1))
        after = "\n".join(self._code.get(n, "") for n in range(number, number + 20))
        named = "" if variable[1] == "_" else rf"my \${variable[1]}\s*"
        loop = rf"\bfor(?:each)?\s*{named}(\(?[^{{;]*)"
        found = re.findall(loop, before)[-1:] or re.findall(loop, after)[:1]
        if found and (array := re.fullmatch(r"\(?\s*(@\w+)\s*\)?\s*", found[0])):
            found = re.findall(rf"{array[1]}\s*=([^;]*)", self._text)
        listed = re.search(_WORDS, found[0]) if found else None
        words = re.findall(r"\w+", listed[1] or listed[2] or "") if listed else []
        return [name for word in words if (name := pattern.replace(variable[0], word).replace("\0", "")).isidentifier()]


def _files_of(snapshot: Snapshot, package: str) -> list[str]:
    """The modules that declare a package."""
    found = (symbol for symbol in snapshot.graph.find(package) if symbol.kind in ("class", "module"))
    return [symbol.path for symbol in found if symbol.qualified_name == package and symbol.path.endswith(".pm")]


def _walk(lines: Sequence[str]) -> Iterator[Region | int]:
    """The regions, and the number of each line that is code and not in a here-document."""
    pod_start, terminators = 0, list[str]()
    for number, line in enumerate(lines, 1):
        if terminators:
            terminators = terminators[1:] if line.strip() == terminators[0] else terminators
        elif pod_start or (line.startswith("=") and line[1:2].isalpha()):
            pod_start = pod_start or number
            if line.startswith("=cut"):
                yield Region("docs", pod_start, number)
                pod_start = 0
        elif line.rstrip() in ("__END__", "__DATA__"):
            code = "\n".join(lines[: number - 1])
            if not re.search(r"^\s*(?:use|require) (?:Auto|Self)Loader\b", code, re.M):  # these keep subs there
                is_read = line.startswith("__DATA__") or re.search(r"[<*(:]DATA\b", code)
                yield Region("data" if is_read else "docs", number, len(lines))
                return
        else:
            yield number
            if "<<" in line and not line.lstrip().startswith("#"):
                # A shift such as `1<<BITS` looks the same, but has no closing line.
                named = ("".join(groups) for groups in _HEREDOC.findall(line))
                terminators = [name for name in named if any(later.strip() == name for later in lines[number:])]
    if pod_start:
        yield Region("docs", pod_start, len(lines))
