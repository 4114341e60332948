"""What the converter needs to know about a target language."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

DOCSTRING = ('"""', "'''", 'r"""')


@dataclass(frozen=True)
class Block:
    """One import, class header, definition or statement of target code, unindented."""

    kind: Literal["import", "header", "function", "type", "statement", "comment", "doc"]
    """A `doc` is plain text for the docstring of the function with its name, or else of the file."""
    text: str
    name: str = ""
    owner: str = ""
    """The class whose body holds it."""
    signature: str = ""
    hollow: bool = False
    """A function that does nothing, or only says that it is not implemented."""
    verbatim: tuple[int, ...] = ()
    """Indexes of the lines inside a string literal, which indentation would change."""


@dataclass(frozen=True)
class Scope:
    """Where a reply's code belongs, for when it does not say."""

    owner: str = ""
    members: Collection[str] = ()
    classes: Collection[str] = ()
    """The file's planned classes, whose bodies several units fill."""
    public: Collection[str] = ()
    """The names that other files may import."""
    methods: Collection[str] = ()
    """The members that have a body. A variable outside the class may share the name of one."""


@dataclass(frozen=True)
class Imported:
    module: str
    names: tuple[str, ...] = ()
    relative: bool = False


@dataclass(frozen=True)
class Diagnostic:
    path: str
    line: int
    message: str
    missing: str = ""
    """The module that could not be found, when that is the trouble."""


@dataclass(frozen=True)
class Project:
    """What a manifest describes."""

    name: str
    version: str
    modules: Sequence[str]
    tests: Sequence[str]
    programs: Sequence[str]
    """The modules that have a `main`."""
    resources: Sequence[str]
    requirements: Sequence[str]
    """As the target's package manager spells them."""


class UnparsableError(ValueError):
    def __init__(self, code: str, line: int, reason: str) -> None:
        lines = code.split("\n")
        self.line = max(1, min(line, len(lines)))
        super().__init__(f"does not parse: {reason}, at `{lines[self.line - 1].strip()[:120]}`")


class Target(ABC):
    name: str
    title: str
    suffix: str
    comment: str
    reserved: frozenset[str]
    indent = "    "
    class_end = "}"
    empty_class = ""
    overloads = False
    has_private = False
    """A keyword hides a name, so an underscore before it would be out of place."""
    imports_run_modules = False
    """An import runs the module there and then, so a cycle of imports can fail."""
    judges_each_file = False
    """Its toolchain checks every file to the end, even when another has errors."""
    source_root = ""
    test_root: str
    resource_root = "resources/"
    test_library: str
    test_mark: re.Pattern[str]
    """Found in a file that holds a test which the runner would collect."""
    program_mark: re.Pattern[str]
    """Found in a file that runs its `main` when it is started."""
    program_hint: str
    commands: tuple[str, ...]
    """Build the project and run its tests."""
    build_folders: tuple[str, ...]
    formatter_name: str
    special_methods: Mapping[str, str]
    """Its names for the jobs that Python calls `__getitem__` and the like."""

    @abstractmethod
    def path(self, folders: Sequence[str], stem: str, has_children: bool) -> str: ...

    @abstractmethod
    def test_path(self, folders: Sequence[str], stem: str) -> str:
        """Below `test_root`, under a name that the runner looks for."""

    def test_class_name(self, name: str) -> str:
        return self.class_name(name)

    def test_name(self, name: str) -> str:
        return name

    def module(self, path: str) -> str:
        return path.removesuffix(self.suffix).replace("/", ".")

    def is_module_path(self, path: str) -> bool:
        return all(part == self.identifier(part) for part in self.module(path).split("."))

    def support_files(self, paths: Collection[str]) -> set[str]:
        """Empty files that the language needs beside these."""
        return set()

    def file_class(self, path: str) -> str:
        """The class that holds everything in the file, where the language asks for one."""
        return ""

    def class_name(self, name: str) -> str:
        return self.identifier(pascal_case(name))

    def function_name(self, name: str) -> str:
        return self.identifier(camel_case(name))

    def method_name(self, name: str) -> str:
        return self.function_name(self.special_methods.get(name, name))

    def constructor_name(self, owner: str) -> str:
        return owner

    def identifier(self, name: str) -> str:
        name = _as_letters(name)
        return f"_{name}" if not name.isidentifier() else f"{name}_" if name in self.reserved else name

    @abstractmethod
    def import_hint(self, importer: str, path: str) -> str: ...

    @abstractmethod
    def imported(self, code: str, path: str) -> list[Imported]: ...

    @abstractmethod
    def is_standard(self, module: str) -> bool: ...

    def distribution(self, module: str) -> str:
        """The leading part of a module's name, which tells one project's modules from another's."""
        return module.split(".")[0]

    def prologue(self, path: str, imports: Iterable[str]) -> list[str]:
        """The lines that open a file, with its imports merged."""
        return sorted(set(imports))

    @abstractmethod
    def read(self, code: str, scope: Scope) -> list[Block]:
        """Takes a reply's code apart. Raises UnparsableError."""

    @abstractmethod
    def parse(self, code: str) -> None:
        """Raises UnparsableError unless this is a whole, well-formed file."""

    def undefined_names(self, code: str) -> list[tuple[int, str]]:
        """Lines that use a name which the file never binds, where that can be told without a compiler."""
        return []

    @abstractmethod
    def header(self, name: str, bases: Sequence[str] = ()) -> str: ...

    def nested(self, header: str) -> str:
        """A class header as it must read inside the file's class."""
        return header

    @abstractmethod
    def stub(self, name: str, owner: str, static: bool, message: str) -> str:
        """A function that takes any arguments and raises."""

    def program_stub(self, name: str) -> str:
        """Calls the stub when the file is run as a program, but not when it is imported."""
        return ""

    @abstractmethod
    def data(self, text: str) -> str:
        """Declares the constant `DATA`."""

    def commented(self, text: str) -> str:
        lines = re.split(r"[\n\r\u2028\u2029]", text.replace("\0", "\ufffd"))
        return "\n".join(f"{self.comment} {line}".rstrip() for line in lines)

    @abstractmethod
    def docstring(self, text: str) -> str: ...

    @abstractmethod
    def documented(self, block: Block, text: str) -> Block:
        """A function or class header with this documentation, after any that it has."""

    @abstractmethod
    def formatter(self, path: str, style_from: Path | None) -> list[str] | None:
        """The command that formats stdin, if it is installed. `style_from` is a project whose settings to use."""

    def import_sorter(self, own: Collection[str]) -> list[str] | None:
        """The command that sorts the imports of stdin, and drops the unused. `own` are the project's packages."""
        return None

    @abstractmethod
    def manifest(self, project: Project) -> dict[str, str]:
        """The files that make the output a project, by path."""

    def requirement(self, module: str) -> str:
        """The likeliest name of the package that an imported module comes from, or empty if it can't be told."""
        return self.distribution(module)

    @abstractmethod
    def compiler(self, folder: Path, modules: Sequence[str], programs: Sequence[str]) -> list[str]:
        """The command that compiles these files in `folder`. It must not run the programs."""

    @abstractmethod
    def diagnostics(self, output: str) -> list[Diagnostic]: ...


@cache
def _as_letters(name: str) -> str:
    letters = "".join(each if f"_{each}".isidentifier() else " " for each in unicodedata.normalize("NFKC", name))
    return re.sub(" +", "_", letters) or "_"


def words(name: str) -> list[str]:
    """In any script: a letter that is not ASCII is read as an ASCII one of its case."""
    name = unicodedata.normalize("NFKC", name)
    shape = "".join(c if c.isascii() else "A" if c.isupper() else "a" if f"_{c}".isidentifier() else " " for c in name)
    found = re.finditer(r"IPv\d|[A-Z]{2,}\d+|[A-Z]+\d*(?![a-z\d])|[A-Z]?[a-z0-9]+", shape)
    return [name[word.start() : word.end()] for word in found]


def _with_underscores(name: str, core: str) -> str:
    return "_" * min(len(name) - len(name.lstrip("_")), 1) + core


@cache
def snake_case(name: str) -> str:
    return _with_underscores(name, "_".join(words(name)).lower()) or "unnamed"


def pascal_case(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in words(name)) or "Unnamed"


def camel_case(name: str) -> str:
    first, *rest = words(name) or ["unnamed"]
    return _with_underscores(name, first.lower() + "".join(word[0].upper() + word[1:] for word in rest))


def dedented(lines: Sequence[str], width: int, verbatim: Collection[int]) -> str:
    return "\n".join(
        line if index in verbatim else line[min(width, indentation(line)) :] for index, line in enumerate(lines)
    )


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))
