"""Import edges against the compilers: python -m codeken.evals.compilers JUDGE FOLDER TOOL

tsc     TypeScript's own resolver. TOOL is the folder of npm's `typescript` package, version 5. Needs node.
jdeps   Dependencies between compiled classes. TOOL is the jar that was built from FOLDER. Needs a JDK.
"""

import re
import subprocess
import sys
from pathlib import Path

from .scanned import ScannedProject, agreement

Edges = set[tuple[str, str]]

_RESOLVE_IMPORTS = """
const ts = require(process.argv[1]), fs = require("fs"), path = require("path");
for (const file of fs.readFileSync(0, "utf8").split("\\n").map((name) => path.resolve(name))) {
  const config = ts.findConfigFile(path.dirname(file), ts.sys.fileExists);
  const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
  const options = (config && ts.getParsedCommandLineOfConfigFile(config, {}, host)?.options) ?? {};
  const found = ts.preProcessFile(fs.readFileSync(file, "utf8"), true, true);
  const resolve = (name) => ts.resolveModuleName(name, file, options, ts.sys).resolvedModule?.resolvedFileName;
  const targets = [
    ...found.importedFiles.map((i) => resolve(i.fileName)),
    ...found.referencedFiles.map((i) => ts.resolveTripleslashReference(i.fileName, file)),
  ];
  for (const target of targets.filter(Boolean))
    console.log(path.relative(".", file) + "\\t" + path.relative(".", target));
}
"""
_NOT_CODE = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""", re.DOTALL)


def by_tsc(root: Path, project: ScannedProject, typescript: Path) -> Edges:
    paths = [path for path, file in project.files.items() if file.language in ("typescript", "tsx", "javascript")]
    command = ["node", "-e", _RESOLVE_IMPORTS, str(typescript)]
    judged = subprocess.run(command, input="\n".join(paths), cwd=root, stdout=subprocess.PIPE, text=True, check=True)
    pairs = (line.replace("\\", "/").split("\t") for line in judged.stdout.splitlines())
    return {(source, target) for source, target in pairs if target in project.files and source != target}


def by_jdeps(_: Path, project: ScannedProject, jar: Path) -> Edges:
    """Without the types that the source never names, which only the compiler's inference brings in."""
    command = ["jdeps", "-verbose:class", "-filter:none", str(jar)]
    judged = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    files = {tail: path for path in project.files for tail in _class_names(path)}
    edges: Edges = set()
    for user, used in set(re.findall(r"(?m)^\s+([\w.]+)\S*\s+-> ([\w.]+)", judged.stdout)):
        if user != used and user in files and used in files:
            code = _NOT_CODE.sub("", project.text(files[user]))
            if re.search(rf"\b{used.rpartition('.')[2]}\b", code):
                edges.add((files[user], files[used]))
    return edges


def _class_names(path: str) -> list[str]:
    """The names that a file's class can have, for each folder that may be the source root."""
    parts = path.removesuffix(".java").split("/") if path.endswith(".java") else []
    return [".".join(parts[start:]) for start in range(len(parts))]


JUDGES = {"tsc": by_tsc, "jdeps": by_jdeps}


def main(arguments: list[str]) -> None:
    if len(arguments) != 3 or arguments[0] not in JUDGES:
        sys.exit(__doc__)
    root, tool = Path(arguments[1]).resolve(), Path(arguments[2]).resolve()
    project = ScannedProject.from_folder(root)
    print(agreement("imports", project.import_edges(), JUDGES[arguments[0]](root, project, tool)))


if __name__ == "__main__":
    main(sys.argv[1:])
