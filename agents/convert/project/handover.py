"""The page that tells the new team how to build the project, and what still needs a person."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ....kb.text import counted
from ..blueprint.blueprint import BLUEPRINT
from ..output import HANDOVER, REPORT_FOLDER
from ..report.results import Conversion
from ..report.review import render_page
from ..workspace import Workspace

MOST_ITEMS = 12

Item = tuple[str, str]
"""A path or a name, and what is to be said of it."""


def write_handover(
    work: Workspace, result: Conversion, requirements: Mapping[str, str], unwritten: Sequence[str]
) -> str:
    """`unwritten` are the manifests that a person has made or changed."""
    needed = ", ".join(filter(None, requirements.values())) or "no library"
    sections = {
        "Code that was not converted, or is out of date": list(_units(result)),
        "Files that failed a check": [(file.target, file.problems[0]) for file in result.files if file.problems],
        "Functions that no case ran, or ran only in part": list(_unproven(result)),
        "Templates and tables that were not converted, or are out of date": [
            (each.source, each.detail[:200]) for each in result.resources if each.status != "converted"
        ],
        "Cases in which the program differs from the original": [
            (case.name, case.detail[:200]) for case in (result.programs.differing if result.programs else ())
        ],
        "Files to convert or adapt by hand": list(_by_hand(work)),
        "Libraries that were kept in the source, to replace by dependencies": list(_replaced(work)),
        "Dependencies": [
            *(
                (name, f"name its package under [requirements] in {BLUEPRINT}")
                for name, r in requirements.items()
                if not r
            ),
            *((path, f"it is yours, so it was left alone; the code needs {needed}") for path in unwritten),
        ],
        "Modules that had no counterpart; review what the model wrote in their place": [
            (each.module, f"used by {', '.join(each.used_by[:3])}") for each in result.external if not each.counterpart
        ],
    }
    text = render_page(
        "handover.md",
        name=work.plan.draft.project["name"],
        target=work.plan.target,
        result=result,
        sections={title: items for title, items in sections.items() if items},
        most=MOST_ITEMS,
        unchecked=list(_unchecked(work, result)),
        report=f"{REPORT_FOLDER}/report.html",
        blueprint=BLUEPRINT,
    )
    work.output.write(HANDOVER, text)
    return str(work.output.path / HANDOVER)


def _units(result: Conversion) -> Iterator[Item]:
    for file in result.files:
        if units := [unit for unit in file.units if unit.status in ("failed", "outdated")]:
            more = f" and {len(units) - 3} more" if len(units) > 3 else ""
            yield file.target, f"{', '.join(unit.name for unit in units[:3])}{more}: {units[0].reason[:200]}"


def _unproven(result: Conversion) -> Iterator[Item]:
    for file in result.files:
        statuses = Counter(unit.behaviour for unit in file.units if unit.behaviour in ("unexercised", "partly"))
        if statuses:
            yield file.target, ", ".join(f"{count} {status}" for status, count in statuses.items())


def _by_hand(work: Workspace) -> Iterator[Item]:
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for source, entry in work.plan.draft.files.items():
        if entry.action == "manual" or (entry.action == "copy" and "check" in entry.reason):
            groups[entry.reason].append(source)
        elif entry.target and not (work.output.path / entry.target).exists():
            groups[f"not in the output yet ({entry.action})"].append(source)
    for reason, sources in groups.items():
        yield sources[0], reason + (f"; likewise {counted(len(sources) - 1, 'other file')}" if sources[1:] else "")


def _replaced(work: Workspace) -> Iterator[Item]:
    replaced = (source for source, entry in work.plan.draft.files.items() if entry.action == "replace")
    for folder, files in Counter("/".join(source.split("/")[:2]) for source in replaced).items():
        yield folder, counted(files, "file")


def _unchecked(work: Workspace, result: Conversion) -> Iterator[str]:
    target, files = work.plan.target, len(result.files)
    if uncompiled := sum(file.compiles is None for file in result.files):
        yield f"{uncompiled} of {counted(files, 'file')} were not compiled in the last run."
    compared = {file.source for file in work.plan.files if result.comparison and file.can_be_compared}
    if uncompared := sum(file.source not in compared for file in result.files):
        how = (
            "only from outside, with no measure of what ran" if result.programs else "with the original in the last run"
        )
        yield f"{uncompared} of {counted(files, 'file')} were {'' if result.programs else 'not '}compared {how}."
    if target.formatter("", None) is None:
        yield f"The code is not formatted, since {target.formatter_name} was not on PATH."
    entries = (entry for file in work.files for entry in work.entries(file).values())
    if any(block.kind == "doc" for entry in entries for block in entry.blocks):
        yield "Documentation was carried over word for word, so its examples are in the source's language."
