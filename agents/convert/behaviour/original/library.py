"""What can be read off the Perl without running it: its modules, programs, packages and subs."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .....kb import Snapshot
from .....kb.outline import FUNCTION_KINDS
from .....kb.paths import role_of
from ...secrecy import Secrets
from ..case import File

MAX_DATA_BYTES = 200_000
BUILD_FILE = re.compile(r"^(?:inc|blib|local)/|(?:^|/)(?:Makefile|Build)\.PL$")
POD = re.compile(r"^=[a-z].*?(?:^=cut[^\n]*|\Z)|^__(?:END|DATA)__\b.*|^[ \t]*#[^\n]*", re.S | re.M)
STRING = re.compile(r"""'((?:[^'\\\n]|\\.)*)'|"((?:[^"\\\n]|\\.)*)\"""")
DEFINITION = re.compile(r"^(?:use constant\s*|(?:my |our )?\s?[$@%](?:\w+::)*)(\w*)[^;]{,3000};", re.M)
FROM_ENVIRONMENT = re.compile(r"^(?:use constant\s+|(?:my|our)\s+\$)(\w+)\s*=[^;]{,300}\$ENV\{", re.M)
ASSIGNS_ARGUMENT = re.compile(r"\$_\[(\d)\]\s*(?:[.+-]?=(?![=~>])|=~\s*(?:s|tr|y)\b)")
OVERLOADED = re.compile(r"""(?:'([^'\s]+)'|"([^"\s]+)"|\b(\w+))\s*=>\s*(?:\\&|['"])(\w+)""")
MENTION = re.compile(r"(?<![\w:$@%>])([A-Z]\w*(?:::\w+)*?)(?:->\w|::\w+\s*\()")


@dataclass(frozen=True, eq=False)  # hashed millions of times
class Function:
    name: str
    """Qualified. A program's top level goes by the program's path."""
    path: str
    start_line: int
    end_line: int
    shares_code: bool = False
    """It is an alias, or one of many made from one body, so coverage cannot tell whether it ran."""
    operator: str = ""
    """The one that `use overload` has it implement."""

    @property
    def package(self) -> str:
        return self.name.rpartition("::")[0]

    @property
    def bare(self) -> str:
        return self.name.rpartition("::")[2]

    @property
    def is_private(self) -> bool:
        return self.bare.startswith("_") or self.bare == "AUTOLOAD"

    @property
    def is_hook(self) -> bool:
        """Perl calls it as a module is used or an object is freed."""
        return self.bare in ("import", "unimport", "DESTROY", "CLONE", "CLONE_SKIP", "BEGIN", "END")


class Library:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        perl = [path for path, file in sorted(snapshot.files.items()) if file.language == "perl"]
        own = [path for path in perl if role_of(path) in ("source", "vendored") and not BUILD_FILE.search(path)]
        self.code = {path: _code(snapshot, path) for path in own}
        """Without documentation and whole-line comments, with each line in its place."""
        self.modules = [path for path in own if path.endswith(".pm") or _is_required(snapshot, path, self.code[path])]
        self.programs = [path for path in own if path not in self.modules and not path.endswith(".pod")]
        self._callers = [path for path in perl if path not in self.modules]

    @cached_property
    def functions(self) -> list[Function]:
        found: dict[tuple[str, str], Function] = {}
        for path in self.code:
            lines = self.code[path].split("\n")
            overloads = " ".join(re.findall(r"\buse\s+overload\b(.*?);\s*$", self.code[path], re.S | re.M))
            operators = {sub: "".join(spelled) for *spelled, sub in OVERLOADED.findall(overloads)}
            if path in self.programs:
                found[path, ""] = Function(path, path, 1, len(lines))
            for symbol in self.snapshot.outline(path).symbols if self.snapshot.files[path].parsed else ():
                opening = " ".join(lines[symbol.start_line - 1 : symbol.start_line + 1])
                bare = symbol.name.rpartition("::")[2]
                is_sub = re.search(rf"\b(?:sub|method)\s+(?:\w+::)*{re.escape(bare)}\b", opening)
                is_accessor = symbol.kind == "property"
                if (symbol.kind in FUNCTION_KINDS and is_sub) or is_accessor:
                    name = symbol.qualified_name if "::" in symbol.qualified_name else f"main::{bare}"
                    place = path, symbol.start_line, symbol.end_line
                    found[path, name] = Function(name, *place, is_accessor, operators.get(bare, ""))
        return list(found.values())

    @cached_property
    def packages(self) -> dict[str, str]:
        """The module that holds each."""
        found = {each.package: each.path for each in self.functions if each.path in self.modules}
        for path in self.modules:
            for name in re.findall(r"(?:^|[;{])\s*package\s+([\w:]+)", self.code[path], re.M):
                if name not in found or f"/{path}".endswith(f"/{name.replace('::', '/')}.pm"):
                    found[name] = path
        return found

    @cached_property
    def required_as(self) -> dict[str, str]:
        """The name that `require` takes for each module whose path follows its package."""
        tails = [(path, f"{name.replace('::', '/')}.pm") for name, path in sorted(self.packages.items())]
        return {path: tail for path, tail in tails if f"/{path}".endswith(f"/{tail}")}

    @cached_property
    def roots(self) -> list[str]:
        roots = {path.removesuffix(tail).rstrip("/") for path, tail in self.required_as.items()}
        return sorted(roots | {""}, reverse=True)

    @cached_property
    def mentioned(self) -> list[str]:
        """Other packages that the modules call into, perhaps without loading them."""
        names = {name for path in self.modules for name in MENTION.findall(self.code[path])}
        return sorted(names - self.packages.keys() - {"SUPER", "CORE", "UNIVERSAL", "STDIN", "STDOUT", "STDERR"})

    @cached_property
    def variables(self) -> list[str]:
        """The library's package variables that its callers assign to."""
        pattern = re.compile(r"\$([\w:]+)\s*(?:=(?![=~])|\+\+|--)|\blocal\s*\(?\s*\$([\w:]+)")
        names = {one or other for path in self._callers for one, other in pattern.findall(_code(self.snapshot, path))}
        for package, path in self.packages.items():
            exported = re.findall(r"\$(\w+)", " ".join(re.findall(r"@EXPORT\w*\s*=([^;]*);", self.code[path])))
            names |= {f"{package}::{name}" for name in names.intersection(exported)}
        return sorted(name for name in names if name.rpartition("::")[0] in self.packages)

    @cached_property
    def shown_variables(self) -> list[str]:
        """Those that its callers or its documentation name, and so may read."""
        texts = [_code(self.snapshot, path) for path in self._callers]
        texts += [found for path in self.modules for found in POD.findall(self.snapshot.text(path))]
        names = {name for text in texts for name in re.findall(r"\$((?:\w+::)+\w+)(?![\w{[])", text)}
        return sorted(name for name in names if name.rpartition("::")[0] in self.packages)

    @cached_property
    def environment(self) -> list[str]:
        return sorted({name for code in self.code.values() for name in re.findall(r"\$ENV\{\W?(\w+)", code)})

    @cached_property
    def load_time_names(self) -> list[str]:
        """Constants and variables that are set from the environment. Perl drops the code that a constant rules out."""
        return sorted({name for path in self.modules for name in FROM_ENVIRONMENT.findall(self.code[path])})

    @cached_property
    def assigned_arguments(self) -> dict[str, list[int]]:
        """The positions in `@_` that each sub assigns to."""
        found = {each.name: ASSIGNS_ARGUMENT.findall(self.text_of(each)) for each in self.functions}
        return {name: sorted({int(at) for at in own}) for name, own in found.items() if own}

    @cached_property
    def data(self) -> dict[str, File]:
        """The project's files that the code names, or whose folder it names. Every case finds them where it runs."""
        literals = {one or other for code in self.code.values() for one, other in STRING.findall(code)}
        names = {re.sub(r"^\./|/[^/]*\$.*|/$", "", text) for text in literals}
        found: dict[str, File] = {}
        room = MAX_DATA_BYTES
        for path, file in sorted(self.snapshot.files.items()):
            is_named = path in names or path.rpartition("/")[0] in names - {""}
            if is_named and file.language != "perl" and len(data := self.snapshot.data(path)) <= room:
                room -= len(data)
                found[path] = File(data.decode("latin-1"))
        return found

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.snapshot)

    def text_of(self, function: Function) -> str:
        return "\n".join(self._lines[function.path][function.start_line - 1 : function.end_line])

    def definitions_used_by(self, functions: Sequence[Function]) -> str:
        """The constants and variables, set outside any sub of their files, that the functions name."""
        words = {word for each in functions for word in re.findall(r"\w+", self.text_of(each))}
        found = (each for path in sorted({f.path for f in functions}) for each in DEFINITION.finditer(self.code[path]))
        return "\n".join(each[0] for each in found if not each[1] or each[1] in words)

    def select(self, typed: Collection[str]) -> set[str]:
        """The files to judge: those named, or else all but vendored ones."""
        if typed:
            return {path for each in typed for path in self.snapshot.select(each) if path in self.code}
        return {path for path in self.code if role_of(path) == "source"}

    @cached_property
    def _lines(self) -> Mapping[str, list[str]]:
        return {path: code.split("\n") for path, code in self.code.items()}


def _code(snapshot: Snapshot, path: str) -> str:
    return POD.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(snapshot.lines(path)))


def _is_required(snapshot: Snapshot, path: str, code: str) -> bool:
    """A library in the old style, which ends in a true value and is loaded by its file name."""
    return path.endswith(".pl") and bool(re.search(r"(?:^|[;}\s])1;\s*\Z", code)) and snapshot.data(path)[:2] != b"#!"
