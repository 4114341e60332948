"""Java as a target. A file is one public class, which holds its functions and its other classes."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from tree_sitter import Language

from .braces import BraceTarget
from .target import Diagnostic, Imported, Scope, words

RESERVED = """abstract assert boolean break byte case catch char class const continue default do double else enum
extends false final finally float for goto if implements import instanceof int interface long native new null package
private protected public return short static strictfp super switch synchronized this throw throws transient true try
void volatile while _ getClass notify notifyAll wait String Object System Math Integer Long Double Boolean Exception"""
DEFAULT_PACKAGE = "app"


class Java(BraceTarget):
    name = "java"
    title = "Java 17"
    suffix = ".java"
    reserved = frozenset(RESERVED.split())
    overloads = True
    import_line = re.compile(r"^[ \t]*(?:import|package)\s+(?:static\s+)?[\w.]+\*?\s*;", re.M)
    class_nodes = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
    type_nodes = class_nodes
    function_nodes = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")

    def grammar(self) -> Language:
        import tree_sitter_java

        return Language(tree_sitter_java.language())

    def readings(self, code: str, scope: Scope) -> Sequence[tuple[str, bool]]:
        return [(code, True), (f"static {{\n{code}\n}}", True)]

    def path(self, folders: Sequence[str], stem: str, has_children: bool) -> str:
        # A class outside any package cannot be imported.
        package = [self.identifier("".join(words(folder)).lower()) for folder in folders] or [DEFAULT_PACKAGE]
        return "/".join([*package, self.class_name(stem)]) + self.suffix

    def file_class(self, path: str) -> str:
        return PurePosixPath(path).stem

    def import_hint(self, importer: str, path: str) -> str:
        return f"import {self.module(path)};"

    def imported(self, code: str, path: str) -> list[Imported]:
        found: list[Imported] = []
        for name in re.findall(r"^\s*import\s+(?:static\s+)?([\w.]+?)(?:\.\*)?\s*;", code, re.M):
            parts = name.split(".")
            end = next((index + 1 for index, part in enumerate(parts) if part[:1].isupper()), len(parts))
            found.append(Imported(".".join(parts[:end]), tuple(parts[end : end + 1])))
        return found

    def is_standard(self, module: str) -> bool:
        return module.startswith(("java.", "javax.", "org.w3c.dom", "org.xml.sax"))

    def distribution(self, module: str) -> str:
        return ".".join(module.split(".")[: 2 if module.startswith(("com.", "org.", "io.", "net.")) else 1])

    def prologue(self, path: str, imports: Iterable[str]) -> list[str]:
        kept = sorted({line for line in imports if line.startswith("import")})
        return [f"package {self.module(path).rpartition('.')[0]};", *([""] if kept else []), *kept]

    def header(self, name: str, bases: Sequence[str] = ()) -> str:
        return f"public class {name}{f' extends {bases[0]}' if bases else ''} {{"

    def nested(self, header: str) -> str:
        if re.search(r"\bstatic\s+(\w+\s+)*class\b", header):
            return header
        return re.sub(r"^((?:(?:public|abstract|final)\s+)*)class\b", r"\1static class", header, count=1, flags=re.M)

    def stub(self, name: str, owner: str, static: bool, message: str) -> str:
        opening = name if name == owner else f"{'static ' if static else ''}<T> T {name}"
        body = f"    throw new UnsupportedOperationException({json.dumps(message)});"
        return f"public {opening}(Object... args) {{\n{body}\n}}"

    def data(self, text: str) -> str:
        lines = "".join(f",\n    {json.dumps(line)}" for line in text.splitlines(True))
        return f'public static final String DATA = String.join(""{lines});'

    def commented(self, text: str) -> str:
        # Java decodes \u escapes even in comments.
        return super().commented(text.replace("\\u", "\\ u"))

    def compiler(self, folder: Path, modules: Sequence[str], programs: Sequence[str]) -> list[str]:
        (folder / "sources.txt").write_text("\n".join([*modules, *programs]), encoding="utf-8")
        options = ["-J-Xmx1g", "-J-XX:TieredStopAtLevel=1", "-J-Duser.language=en", "-Xmaxerrs", "10000", "-proc:none"]
        return [self.program("javac", "install a JDK"), *options, "-encoding", "UTF-8", "-cp", ".", "@sources.txt"]

    def diagnostics(self, output: str) -> list[Diagnostic]:
        found: list[Diagnostic] = []
        for path, line, message in re.findall(r"^(.+?\.java):(\d+): error: (.*(?:\n[ \t].*)*)", output, re.M):
            missing = re.match(r"package (\S+) does not exist", message)
            path = path.replace("\\", "/").removeprefix("./")
            found.append(Diagnostic(path, int(line), " ".join(message.split()), missing[1] if missing else ""))
        return found
