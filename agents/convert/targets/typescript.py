"""TypeScript as a target."""

import json
import posixpath
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tree_sitter import Language, Query, QueryCursor

from .braces import BraceTarget
from .target import Block, Diagnostic, Imported, Project, Scope, words

RESERVED = """await break case catch class const continue debugger default delete do else enum export extends false
finally for function if implements import in instanceof interface let new null package private protected public return
static super switch this throw true try typeof var void while with yield arguments eval
Array Boolean Date Error Function JSON Map Math Number Object Promise RegExp Set String Symbol"""
NODE_MODULES = """assert buffer child_process crypto events fs http https net os path process readline stream url util
zlib"""
SPECIAL_METHODS = {
    "__str__": "toString",
    "__getitem__": "get",
    "__setitem__": "set",
    "__delitem__": "delete",
    "__contains__": "has",
    "__len__": "size",
}
COMPILER_OPTIONS = {
    "strict": True,
    "target": "es2022",
    "module": "nodenext",
    "moduleDetection": "force",
    "skipLibCheck": True,
}
COMMON_JS = """
((identifier) @used (#any-of? @used "require" "module" "exports" "__dirname" "__filename"))
[(variable_declarator name: (identifier) @declared) (required_parameter pattern: (identifier) @declared)
 (optional_parameter pattern: (identifier) @declared) (arrow_function parameter: (identifier) @declared)
 (for_in_statement left: (identifier) @declared) (array_pattern (identifier) @declared)
 (shorthand_property_identifier_pattern) @declared (function_declaration name: (identifier) @declared)
 (import_clause (identifier) @declared) (import_specifier (identifier) @declared)]
"""
NAMED_IMPORT = re.compile(r"import (type )?\{(.*)\} from ['\"](.+?)['\"];?")
ANY_IMPORT = re.compile(r"^\s*(?:import|export)\b(?:[^;'\"(=]*?\bfrom)?\s*['\"]([^'\"\n]+)['\"]", re.M)


class TypeScript(BraceTarget):
    name = "typescript"
    title = "TypeScript"
    suffix = ".ts"
    indent = "  "
    reserved = frozenset(RESERVED.split())
    import_line = re.compile(r"^import\b(?:[^;'\"(]*?\bfrom)?\s*['\"][^'\"\n]+['\"];?", re.M)
    test_root = "test/"
    test_library = "node:test"
    test_mark = re.compile(r"\b(?:test|it)\(")
    program_mark = re.compile(r"(?<!function )\bmain\(")
    program_hint = "call `main` if `process.argv[1] === import.meta.filename`"
    commands = ("npm install", "npm test")
    build_folders = ("node_modules", "/dist")
    formatter_name = "prettier"
    special_methods = SPECIAL_METHODS
    class_nodes = ("class_declaration", "abstract_class_declaration")
    type_nodes = (*class_nodes, "interface_declaration", "enum_declaration", "type_alias_declaration")
    function_nodes = (
        "function_declaration",
        "generator_function_declaration",
        "method_definition",
        "abstract_method_signature",
    )

    def grammar(self) -> Language:
        import tree_sitter_typescript

        return Language(tree_sitter_typescript.language_typescript())

    def readings(self, code: str, scope: Scope) -> Sequence[tuple[str, bool]]:
        first = re.search(r"^\s*(\w+)", code, re.M)
        inside_first = bool(first and first[1] in scope.members)
        return [(code, inside_first), (code, not inside_first)] if scope.owner else [(code, False)]

    def read(self, code: str, scope: Scope) -> list[Block]:
        return [_exported(block) if block.name in scope.public else block for block in super().read(code, scope)]

    def path(self, folders: Sequence[str], stem: str, has_children: bool) -> str:
        parts = (*folders, "index" if stem == "__init__" else stem)
        return "/".join("-".join(words(part)).lower() or "unnamed" for part in parts) + self.suffix

    def test_path(self, folders: Sequence[str], stem: str) -> str:
        return self.path(folders, stem, False).removesuffix(self.suffix) + ".test.ts"

    def module(self, path: str) -> str:
        return path.removesuffix(self.suffix)

    def is_module_path(self, path: str) -> bool:
        return bool(re.fullmatch(r"[\w./-]+", path))

    def method_name(self, name: str) -> str:
        name = super().method_name(name)
        return name[:-1] if name[:-1] in self.reserved and name.endswith("_") else name

    def constructor_name(self, owner: str) -> str:
        return "constructor"

    def import_hint(self, importer: str, path: str) -> str:
        relative = posixpath.relpath(self.module(path), posixpath.dirname(importer) or ".")
        return f'import {{ ... }} from "{relative if relative.startswith("../") else "./" + relative}.js";'

    def imported(self, code: str, path: str) -> list[Imported]:
        found: list[Imported] = []
        for match in ANY_IMPORT.finditer(code):
            module, listed = match[1], re.search(r"\{(.*)\}", match[0], re.S)
            names = re.findall(r"(?:^|,)\s*(?:type\s+)?([\w$]+)", listed[1]) if listed else []
            if relative := module.startswith("."):
                module = posixpath.normpath(posixpath.join(posixpath.dirname(path), module.removesuffix(".js")))
            found.append(Imported(module, tuple(names), relative))
        return found

    def is_standard(self, module: str) -> bool:
        return module.startswith(("node:", "@types/node")) or module.split("/")[0] in NODE_MODULES.split()

    def distribution(self, module: str) -> str:
        return "/".join(module.split("/")[: 2 if module.startswith("@") else 1])

    def prologue(self, path: str, imports: Iterable[str]) -> list[str]:
        named: dict[str, set[str]] = {}
        others: set[str] = set()
        for line in imports:
            if match := NAMED_IMPORT.fullmatch(line):
                module = match[3].removesuffix(".js") + ".js" if match[3].startswith(".") else match[3]
                names = {(match[1] or "") + name.strip() for name in match[2].split(",") if name.strip()}
                named.setdefault(module, set()).update(names)
            else:
                others.add(line.replace("'", '"').rstrip(";") + ";")
        for module, names in named.items():
            kept = sorted(name for name in names if not name.startswith("type ") or name[5:] not in names)
            others.add(f'import {{ {", ".join(kept)} }} from "{module}";')
        return sorted(others)

    def undefined_names(self, code: str) -> list[tuple[int, str]]:
        """Node's types declare CommonJS's variables, so tsc lets them pass, but an ES module has none."""
        captures = QueryCursor(Query(self.grammar(), COMMON_JS)).captures(self._tree(code))
        declared = {node.text for node in captures.get("declared", ())}
        used = (node for node in captures.get("used", ()) if node.text not in declared)
        return sorted({(node.start_point.row + 1, (node.text or b"").decode()) for node in used})

    def header(self, name: str, bases: Sequence[str] = ()) -> str:
        return f"export class {name}{f' extends {bases[0]}' if bases else ''} {{"

    def stub(self, name: str, owner: str, static: bool, message: str) -> str:
        opening = f"{'static ' if static else ''}{name}" if owner else f"export function {name}"
        returns = "" if owner and name == "constructor" else ": any"
        return f"{opening}(...args: any[]){returns} {{\n  throw new Error({json.dumps(message)});\n}}"

    def data(self, text: str) -> str:
        lines = "".join(f"  {json.dumps(line)},\n" for line in text.splitlines(True))
        return f'export const DATA: string = [\n{lines}].join("");'

    def formatter(self, path: str, style_from: Path | None) -> list[str] | None:
        program = shutil.which("prettier")
        # A project's own settings may be a script, or load one.
        return [program, "--no-config", "--parser", "typescript"] if program else None

    def manifest(self, project: Project) -> dict[str, str]:
        built = {path: f"./dist/{self.module(path)}.js" for path in project.modules}
        main = min(built, key=lambda path: (path.count("/"), path), default="")
        versions = (re.fullmatch(r"(@?[^@]+)@?(.*)", each) for each in project.requirements)
        package = {
            "name": project.name,
            "version": ".".join(str(int(part)) for part in [*project.version.split("."), "0", "0"][:3]),
            "type": "module",
            "exports": {**({".": built[main]} if main else {}), "./*": "./dist/*"},
            "engines": {"node": ">=22"},
            "files": ["dist"],
            "scripts": {
                **{posixpath.basename(self.module(path)): f"node {built[path]}" for path in project.programs},
                "build": "tsc",
                "test": 'tsc && node --test "dist/**/*.test.js"' if project.tests else "tsc",
            },
            "dependencies": {found[1]: found[2] or "*" for found in versions if found},
            "devDependencies": {"@types/node": "^22", "typescript": "^5.9"},
        }
        options = {**COMPILER_OPTIONS, "declaration": True, "rootDir": ".", "outDir": "dist"}
        files = {"package.json": package, "tsconfig.json": {"compilerOptions": options}}
        return {path: json.dumps(content, indent=2) + "\n" for path, content in files.items()}

    def compiler(self, folder: Path, modules: Sequence[str], programs: Sequence[str]) -> list[str]:
        project = {"compilerOptions": COMPILER_OPTIONS, "files": [*modules, *programs]}
        (folder / "tsconfig.check.json").write_text(json.dumps(project), encoding="utf-8")
        return [self.program("tsc", "npm install -g typescript"), "--pretty", "false", "-p", "tsconfig.check.json"]

    def diagnostics(self, output: str) -> list[Diagnostic]:
        found: list[Diagnostic] = []
        for path, line, message in re.findall(r"^(.+?)\((\d+),\d+\): error (TS\d+: .*(?:\n .*)*)", output, re.M):
            missing = re.search(r"Cannot find module '([^.'][^']*)'|(@types/node)", message)
            found.append(Diagnostic(path, int(line), message, (missing[1] or missing[2]) if missing else ""))
        return found


def _exported(block: Block) -> Block:
    """Other files import by the planned names, whether or not the reply thought to export them."""
    if block.owner or not block.name or re.search(r"^export\b", block.text, re.M):
        return block
    opening = r"^(?=(?:abstract class|class|(?:async )?function|const|let|interface|enum|type)\b)"
    return replace(block, text=re.sub(opening, "export ", block.text, count=1, flags=re.M))
