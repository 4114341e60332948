"""Bash: sourced files, whose paths usually begin with a folder that is worked out at run time."""

from collections.abc import Sequence

from ...graph.index import join, nearest
from ...graph.resolver import Resolver
from ...outline import Import
from ...paths import folders_above


class BashResolver(Resolver):
    self_names = ()
    super_names = ()
    variables_hide_functions = False
    implicit_names = "main|command_not_found_handle|setup(_file)?|teardown(_file)?"

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        tail = found.module.removeprefix("$/")
        tails = [f"{tail}.bash", tail] if found.kind == "load" else [tail]
        file = self.index.first_file(join(folder, tail) for folder in folders_above(path) for tail in tails)
        if file is None and found.module.startswith("$/"):
            file = nearest(path, [file for tail in tails for file in self.index.ending_with(join(tail).lstrip("./"))])
        return [file] if file else None if found.kind == "run" else ()

    def shares_globals(self, path: str) -> bool:
        return not self.index.outline(path).entry_points  # it is sourced
