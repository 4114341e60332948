"""The one module that the output gets from codeken, so that each file need not write its own `is_true`."""

import ast
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib.resources import files

from ....kb import Snapshot
from ....kb.paths import is_test
from .. import sources
from ..targets.target import Target


@dataclass(frozen=True)
class Runtime:
    """It is written only if converted code imports it."""

    path: str
    module: str
    text: str
    functions: dict[str, str]
    """The signature and docstring of each, by name."""


def choose_runtime(
    snapshot: Snapshot, target: Target, converted: Mapping[str, str], taken: Collection[str]
) -> Runtime | None:
    """`converted` gives each source's target. The module goes into the package that has most of them."""
    code = [path for source, path in converted.items() if snapshot.files[source].language == "perl"]
    if target.name != "python" or not code:
        return None
    packages = Counter(path.partition("/")[0] for path in code if "/" in path and not is_test(path))
    path = "".join(f"{package}/" for package, _ in packages.most_common(1)) + "_perl.py"
    if path in taken:
        return None
    text = files(sources).joinpath("perl_values.py").read_text("utf-8")
    functions = {
        node.name: f"{node.name}({ast.unparse(node.args)}): {ast.get_docstring(node)}"
        for node in ast.parse(text).body
        if isinstance(node, ast.FunctionDef)
    }
    return Runtime(path, target.module(path), text, functions)
