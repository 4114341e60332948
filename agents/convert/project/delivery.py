"""What a run writes before any code is converted, and after all of it is."""

import logging
import re
import shutil
from dataclasses import replace

from ....kb.paths import is_test
from ...latest import record_folder
from ..application.entry_point import entry_point
from ..application.resources import convert_table, resource_results
from ..behaviour.export import export_tests
from ..outside import export_programs
from ..plan.plan import FilePlan
from ..repair.compiler import Compiler
from ..repair.mismatches import Behaviour
from ..repair.programs import Programs
from ..report.evidence import outcome
from ..report.pages import write_report
from ..report.results import CommandResult, Conversion
from ..targets.target import Project
from ..translate.imports import libraries_in
from ..translate.translation import Translation
from ..workspace import Workspace
from .handover import write_handover

log = logging.getLogger(__name__)

KEPT_OUTPUT_CHARACTERS = 4_000


def prepare(work: Workspace) -> None:
    """Resources come first, since converted code may read them as it loads."""
    plan, output = work.plan, work.output
    plan.draft.save(output, plan.blueprint())
    if work.job.blueprint_only:
        return
    for source in plan.resources:
        if plan.draft.files[source].action == "copy":
            _copy(work, source, plan.draft.files[source].target)
        elif plan.draft.files[source].action == "data":
            convert_table(work, source)
    if plan.server:
        output.write(plan.server.path, entry_point(plan, plan.server))
    targets = {entry.target for entry in plan.draft.files.values()}
    for path in plan.target.support_files([file.target for file in plan.files]) - targets:
        output.write(path, "")
    targets |= plan.target.support_files(targets)
    left = (path for path in output.ledger.keys("units") if path not in targets and (output.path / path).exists())
    if names := ", ".join(sorted(left)[:10]):
        log.warning("An earlier run wrote files that are not in this plan: %s", names)


def write_manifest(work: Workspace) -> list[str]:
    """Returns those of its files that a person has made or changed, which stay as they are."""
    target = work.plan.target
    if all(entry.target != ".gitignore" for entry in work.plan.draft.files.values()):
        work.output.write(".gitignore", "".join(f"{name}/\n" for name in target.build_folders))
    manifest = target.manifest(_project(work, [each for each in _requirements(work).values() if each]))
    return [path for path, text in manifest.items() if not work.output.write(path, text)]


def deliver(
    work: Workspace, compiler: Compiler | None, behaviour: Behaviour | None, programs: Programs | None
) -> Conversion:
    """Each check is given if the run got as far as it."""
    for file in work.plan.files:
        if work.caller.stopped:
            Translation(work, file).give_up_pending()
        work.write(file)
    unwritten = write_manifest(work)
    if behaviour and behaviour.comparison.suite.trials:
        for path, text in export_tests(behaviour.comparison, behaviour.verdicts(), "..").items():
            work.output.write(work.plan.target.test_root + path, text)
    for path, data in export_programs(programs.baseline, "..").items() if programs else ():
        work.output.write(f"tests/{path}", data)
    tested = None
    if compiler and work.job.test_command:
        finished = compiler.run_tests()
        tested = CommandResult(finished.status == 0, finished.summary, finished.output[-KEPT_OUTPUT_CHARACTERS:])
    result = outcome(work, compiler and compiler.result(), behaviour, tested, programs and programs.result())
    resources = resource_results(work)
    ok = result.ok and all(each.status == "converted" for each in resources)
    start = work.plan.server.command if work.plan.server else ""
    result = replace(result, resources=resources, start_command=start, ok=ok)
    result = replace(result, handover=write_handover(work, result, _requirements(work), unwritten))
    result = write_report(work, result)
    record_folder(work.kb.directory, "conversion", work.output.path)
    if not work.caller.stopped:  # all that was worth keeping is in the entries, and what failed deserves a new reply
        work.output.ledger.clear("reply")
        work.output.ledger.clear("run")
    return result


def _copy(work: Workspace, source: str, path: str) -> None:
    """A binary file is not in the knowledge base, so it is read from the source's folder."""
    snapshot = work.snapshot
    original = snapshot.root / source if snapshot.root and not snapshot.rev else None
    original = original if original and original.is_file() and not original.is_symlink() else None
    try:
        content = snapshot.data(source) if source in snapshot.files else original and original.read_bytes()
        if content is not None and work.output.write(path, content) and original and content.startswith(b"#!"):
            shutil.copymode(original, work.output.path / path)
    except OSError as error:
        log.warning("%s could not be copied: %s", source, error.strerror)


def _requirements(work: Workspace) -> dict[str, str]:
    """The package of each library that the code imports; empty where it is not known."""
    target, named = work.plan.target, work.plan.draft.saved.requirements
    found = {name: named.get(name, name) for name in (work.plan.server.requirements if work.plan.server else ())}
    for file in work.files:
        for module in libraries_in(work, file, list(work.blocks(file))):
            covering = [name for name in named if re.match(rf"{re.escape(name)}(?:$|[./])", module)]
            if name := max(covering, key=len, default=""):
                found[name] = named[name]
            elif not (module.startswith(target.test_library) or module in work.own_example_modules):
                found[target.distribution(module)] = target.requirement(module)
    return dict(sorted(found.items()))


def _project(work: Workspace, requirements: list[str]) -> Project:
    draft, suffix = work.plan.draft, work.plan.target.suffix
    written = {s: e.target for s, e in draft.files.items() if e.target and (work.output.path / e.target).is_file()}
    code = {source: path for source, path in written.items() if path.endswith(suffix)}
    modules = [path for source, path in code.items() if not is_test(source)]
    return Project(
        name=draft.project["name"],
        version=draft.project["version"],
        modules=[*modules, work.plan.server.path] if work.plan.server else modules,
        tests=[path for source, path in code.items() if is_test(source)],
        programs=[file.target for file in work.files if not (file.is_test or file.is_view) and _has_main(work, file)],
        resources=[path for source, path in written.items() if source not in code],
        requirements=sorted(set(requirements)),
    )


def _has_main(work: Workspace, file: FilePlan) -> bool:
    owner = work.plan.target.file_class(file.target)
    mains = (b for b in work.blocks(file) if (b.kind, b.name, b.owner) == ("function", "main", owner))
    return any(owner or not re.search(r"\(\w+(?:: [^=,]+)?[,)]", block.signature) for block in mains)
