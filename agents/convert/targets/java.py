"""Java as a target. A file is one public class, which holds its functions and its other classes."""

import json
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from posixpath import commonpath
from xml.sax.saxutils import escape

from tree_sitter import Language

from .braces import BraceTarget
from .target import Diagnostic, Imported, Project, Scope, words

RESERVED = """abstract assert boolean break byte case catch char class const continue default do double else enum
extends false final finally float for goto if implements import instanceof int interface long native new null package
private protected public return short static strictfp super switch synchronized this throw throws transient true try
void volatile while _ getClass notify notifyAll wait String Object System Math Integer Long Double Boolean Exception"""
DEFAULT_PACKAGE = "app"
SPECIAL_METHODS = {
    "__str__": "toString",
    "__getitem__": "get",
    "__setitem__": "put",
    "__delitem__": "remove",
    "__contains__": "containsKey",
    "__len__": "size",
}
RUNNABLE_JAR = """
        <configuration>
          <archive>
            <manifest>
              <mainClass>${exec.mainClass}</mainClass>
            </manifest>
          </archive>
        </configuration>"""
JUNIT = "org.junit.jupiter:junit-jupiter:5.11.4"


class Java(BraceTarget):
    name = "java"
    title = "Java 17"
    suffix = ".java"
    reserved = frozenset(RESERVED.split())
    overloads = True
    has_private = True
    import_line = re.compile(r"^[ \t]*(?:import|package)\s+(?:static\s+)?[\w.]+\*?\s*;", re.M)
    source_root = "src/main/java/"
    test_root = "src/test/java/"
    resource_root = "src/main/resources/"
    test_library = "org.junit"
    test_mark = re.compile(r"@\w*Test\b")
    program_mark = re.compile(r"\bstatic void main\(\s*(?:final )?String\b")
    program_hint = "declare `public static void main(String[] args)`"
    commands = ("mvn package",)
    build_folders = ("/target",)
    formatter_name = "google-java-format"
    special_methods = SPECIAL_METHODS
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
        return "/".join([*package, self.class_name(package[-1] if stem == "__init__" else stem)]) + self.suffix

    def test_path(self, folders: Sequence[str], stem: str) -> str:
        return self.path(folders, f"{stem}_test" if stem[:1].isalpha() else f"test_{stem}", False)

    def test_class_name(self, name: str) -> str:
        return re.sub(r"^Test(?=[A-Z])|(?:Tests?|TestCase)$", "", self.class_name(name)) + "Test"

    def module(self, path: str) -> str:
        return super().module(path.removeprefix(self.source_root).removeprefix(self.test_root))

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

    def formatter(self, path: str, style_from: Path | None) -> list[str] | None:
        program = shutil.which("google-java-format")
        return [program, "--aosp", "--skip-javadoc-formatting", "-"] if program else None

    def manifest(self, project: Project) -> dict[str, str]:
        def dependency(coordinates: str, scope: str = "") -> str:
            tags = zip(("groupId", "artifactId", "version", "scope"), [*coordinates.split(":"), scope], strict=False)
            inside = "".join(f"      <{tag}>{escape(text)}</{tag}>\n" for tag, text in tags if text)
            return f"    <dependency>\n{inside}    </dependency>\n"

        needed = [*map(dependency, project.requirements), *([dependency(JUNIT, "test")] if project.tests else [])]
        packages = [self.module(path).rpartition(".")[0].replace(".", "/") for path in project.modules]
        packages = [each for each in packages if each != DEFAULT_PACKAGE]
        pom = Path(__file__).with_name("pom.xml").read_text(encoding="utf-8")
        main = "".join(f"\n    <exec.mainClass>{self.module(path)}</exec.mainClass>" for path in project.programs[:1])
        is_standard_layout = all(path.startswith(self.source_root) for path in project.modules)
        fields = {
            "group": commonpath(packages or [""]).replace("/", ".") or DEFAULT_PACKAGE,
            "name": project.name,
            "version": project.version,
            "main": main,
            "jar": RUNNABLE_JAR if main else "",
            "sources": "" if is_standard_layout else "\n    <sourceDirectory>.</sourceDirectory>",
            "dependencies": f"\n  <dependencies>\n{''.join(needed)}  </dependencies>\n" if needed else "",
        }
        return {"pom.xml": pom.format_map(fields)}

    def requirement(self, module: str) -> str:
        return ""  # an import does not name its artifact

    def compiler(self, folder: Path, modules: Sequence[str], programs: Sequence[str]) -> list[str]:
        (folder / "sources.txt").write_text("\n".join([*modules, *programs]), encoding="utf-8")
        options = ["-J-Xmx1g", "-J-XX:TieredStopAtLevel=1", "-J-Duser.language=en", "-Xmaxerrs", "10000", "-proc:none"]
        return [
            self.program("javac", "install a JDK"),
            *options,
            "-encoding",
            "UTF-8",
            "-cp",
            ".",
            "-d",
            ".",
            "@sources.txt",
        ]

    def diagnostics(self, output: str) -> list[Diagnostic]:
        found: list[Diagnostic] = []
        for path, line, message in re.findall(r"^(.+?\.java):(\d+): error: (.*(?:\n[ \t].*)*)", output, re.M):
            missing = re.match(r"package (\S+) does not exist", message)
            path = path.replace("\\", "/").removeprefix("./")
            found.append(Diagnostic(path, int(line), " ".join(message.split()), missing[1] if missing else ""))
        return found
