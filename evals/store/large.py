"""Times whole commands on a large project, with codegraph taking turns in the same run. Linux only.

python -m codeken.evals.store.large PROJECT --codegraph PROGRAM

PROGRAM comes from `npm install @colbymchenry/codegraph`. The built-in file and name are Spring Framework's.
PROJECT is copied, because it is edited and both tools write into it.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ...kb import CodekenError, InputError
from ...kb.store.store import Store
from ..retrieval.harness import new_parser, run, table

FILE = "spring-beans/src/main/java/org/springframework/beans/factory/support/DefaultListableBeanFactory.java"
NAME = "registerBeanDefinition"
_OFFLINE = dict.fromkeys(
    ("DO_NOT_TRACK", "CODEGRAPH_NO_UPDATE_CHECK", "CODEGRAPH_NO_DOWNLOAD", "CODEGRAPH_NO_DAEMON"), "1"
) | {"CODEGRAPH_TELEMETRY": "0"}

Command = Sequence[object]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """Of the largest process."""


def cost_of(commands: Sequence[Command], folder: Path, must_print: str = "") -> Cost:
    started, cpu, peak = time.perf_counter(), 0.0, 0
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        for command in commands:
            words = [*map(str, command)]
            with subprocess.Popen(
                words, cwd=folder, env=os.environ | _OFFLINE, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            ) as process:
                _, status, usage = os.wait4(process.pid, 0)
            cpu, peak = cpu + usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss)
            if status:
                output.seek(0)
                raise CodekenError(f"{' '.join(words)} failed: {output.read()[-300:]}")
        seconds = time.perf_counter() - started
        output.seek(0)
        if must_print not in output.read():
            raise CodekenError(f"{commands[-1]} did not print {must_print}")
    return Cost(seconds, cpu, peak * 1024 / 1e6)


def edit_method(file: Path, name: str, number: int) -> None:
    """Adds a statement at the start of the body that follows the name's first definition."""
    text = file.read_text("utf-8")
    head = text.find(f"void {name}(")
    if head < 0:
        raise InputError(f"{file} has no method `void {name}(`")
    body = text.index("{", head) + 1
    file.write_text(f"{text[:body]}\n\t\tint edited{number} = hashCode();{text[body:]}", "utf-8")


def report(options: argparse.Namespace) -> None:
    root = Path(shutil.copytree(options.project, options.work.absolute() / "large", symlinks=True))
    kb, name = options.work.absolute() / "large-kb", options.name
    codeken = shutil.which("codeken", path=Path(sys.executable).parent) or "codeken"
    codegraph = options.codegraph and options.codegraph.absolute()
    (root / ".codekenignore").write_text(".codegraph/\n")
    costs: defaultdict[str, tuple[list[Cost], list[Cost]]] = defaultdict(lambda: ([], []))

    def measure(row: str, ours: Command, *theirs: Command, must_print: str = "") -> None:
        costs[row][0].append(cost_of([[codeken, *ours, "--kb", kb]], root, must_print))
        if codegraph and theirs:
            costs[row][1].append(cost_of([[codegraph, *command] for command in theirs], root, must_print))
        print(row, *(side[-1] for side in costs[row] if side), file=sys.stderr)

    measure("`index --no-vectors`, against `init`", ["index", root, "--no-vectors"], ["init"])
    sizes = [Store(folder).size() / 1e6 for folder in (kb, root / ".codegraph")]
    for number in range(options.runs):
        edit_method(root / options.file, name, number)
        row = "Edit one method, then `search`, against `sync` and `query`"
        measure(row, ["search", name], ["sync"], ["query", name], must_print=name)
    for _ in range(options.runs):
        measure("`callers`", ["callers", name], ["callers", name], must_print=".java")
        measure("`stats`", ["stats"])
    for command in (["grep", name], ["impact", name], ["unused"], ["deps"], ["tables"], ["clones"], ["verify"]):
        measure(f"`{command[0]}`, once", command)

    rows: list[list[str]] = []
    for row, (ours, theirs) in costs.items():
        ratio = f"{median(c.seconds for c in ours) / median(c.seconds for c in theirs):.2f}x" if theirs else ""
        rows.append([row, _spelled(ours), _spelled(theirs) if theirs else "", ratio])
    rows.append(["Disk", f"{sizes[0]:,.0f} MB", f"{sizes[1]:,.0f} MB" if codegraph else "", ""])
    print(table(["Median (CPU; largest process)", "codeken", "codegraph", "Ratio"], rows))


def _spelled(costs: Sequence[Cost]) -> str:
    seconds, cpu = median(cost.seconds for cost in costs), median(cost.cpu_seconds for cost in costs)
    return f"{seconds:.2f} s ({cpu:.1f} s; {max(cost.megabytes for cost in costs):,.0f} MB)"


def main() -> None:
    parser = new_parser(__doc__, with_semble=False)
    parser.add_argument("project", type=Path)
    parser.add_argument("--codegraph", type=Path, metavar="PROGRAM")
    parser.add_argument("--file", default=FILE, help="a Java file to edit")
    parser.add_argument("--name", default=NAME, help="a void method of that file")
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 100), metavar="N")
    run(parser, report)


if __name__ == "__main__":
    main()
