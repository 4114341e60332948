"""Checks that what converted code imports exists, and can be loaded in any order."""

import re
from collections.abc import Collection, Iterator, Sequence

from ....kb.paths import is_test
from ..plan.plan import FilePlan
from ..targets.target import Block, Imported, UnparsableError
from ..workspace import Workspace


def _imports_in(work: Workspace, file: FilePlan, blocks: Sequence[Block]) -> Iterator[Imported]:
    for block in blocks:
        if block.kind not in ("comment", "header") and re.search(r"\b(?:import|from)\b", block.text):
            try:
                yield from work.plan.target.imported(block.text, file.target)
            except UnparsableError:
                continue  # the check of the whole file reports this


def libraries_in(work: Workspace, file: FilePlan, blocks: Sequence[Block]) -> set[str]:
    """The imports that are neither the project's nor the language's."""
    imported = _imports_in(work, file, blocks)
    return {
        each.module for each in imported if not (work.plan.target.is_standard(each.module) or _is_local(work, each))
    }


def check_imports(
    work: Workspace, file: FilePlan, blocks: Sequence[Block], unsettled: Collection[str]
) -> Iterator[str]:
    """The files in `unsettled` are still being converted, so they may yet come to have any name."""
    plan = work.plan
    for imported in _imports_in(work, file, blocks):
        module = imported.module
        if work.runtime and module == work.runtime.module:
            yield from (f"`{module}` has no `{name}`" for name in imported.names if name not in work.runtime.functions)
        elif module in plan.modules or module in plan.packages:
            for name in imported.names:
                if not _provides(work, module, name, unsettled):
                    yield f"`{module}` has no `{name}`: use only the names that are listed for it"
        elif plan.target.is_standard(module) or module in work.example_modules:
            continue
        elif _is_local(work, imported) or not _may_use_library(work, file, module):
            known = ", ".join(plan.target.module(plan.project.targets[path]) for path in file.uses[:8])
            yield f"it imports `{module}`, which does not exist" + (f": this file can use {known}" if known else "")


def _is_local(work: Workspace, imported: Imported) -> bool:
    if imported.relative or (work.runtime and imported.module == work.runtime.module):
        return True
    return work.plan.target.distribution(imported.module) in work.plan.distributions


def _provides(work: Workspace, module: str, name: str, unsettled: Collection[str]) -> bool:
    plan = work.plan
    below = f"{module}.{name}"
    if below in plan.modules or below in plan.packages or (work.runtime and below == work.runtime.module):
        return True
    if (source := plan.modules.get(module)) is None or source not in plan.chosen:
        return source is not None
    file = plan.project[source]
    top = ("", plan.target.file_class(file.target))
    if any(definition.target == name and definition.owner in top for definition in file.definitions):
        return True
    if source in unsettled or not work.is_converted(file):
        return True
    loose = (b for b in work.blocks(file) if b.owner in top and b.kind in ("statement", "import"))
    named = any(block.name == name and block.owner in top for block in work.blocks(file))
    return named or any(re.search(rf"\b{re.escape(name)}\b", block.text) for block in loose)


def _may_use_library(work: Workspace, file: FilePlan, module: str) -> bool:
    """One that the user named, or the model's own choice where an external module has no mapping."""
    plan, library = work.plan, work.plan.target.distribution(module)
    chosen = (*plan.conventions.mappings.values(), *plan.libraries.stack.values(), *plan.draft.saved.requirements)
    counterparts = [plan.counterpart(each) for each in file.external]
    for_tests = plan.target.test_library if is_test(file.source) else ""
    wished = " ".join([*chosen, *plan.conventions.rules, *filter(None, counterparts), for_tests])
    if re.search(rf"(?<!\w){re.escape(library)}(?!\w)", wished, re.I):
        return True
    known = {work.plan.target.distribution(each) for each in work.example_modules}
    return library in known or None in counterparts


def check_cycles(work: Workspace, file: FilePlan, blocks: Sequence[Block]) -> Iterator[str]:
    """A name taken from a module that is still loading is not there yet. Only a parent class cannot wait."""
    if not (work.plan.target.imports_run_modules and file.cycle):
        return

    def at_load(importer: FilePlan, code: Sequence[Block]) -> list[Imported]:
        found = _imports_in(work, importer, [block for block in code if block.kind == "import"])
        return [each for each in found if each.module in work.plan.modules]

    parents = {base for bases in file.bases.values() for base in bases}
    for imported in at_load(file, blocks):
        names = [name for name in imported.names if f"{imported.module}.{name}" not in work.plan.modules]
        reached = [work.plan.modules[imported.module]] if names and parents.isdisjoint(names) else []
        for other in (
            work.plan.project[source] for source in reached if source in file.cycle and source != file.source
        ):
            loaded = {work.plan.modules[each.module] for each in at_load(other, list(work.blocks(other)))}
            reached += sorted(loaded.difference(reached))
        if file.source in reached:
            yield f"`{imported.module}` imports this file in turn: import `{names[0]}` inside the functions that use it"
