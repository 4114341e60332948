"""What the model is told besides its task, most needed first, as far as the budget goes."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ....kb import CodekenError
from ....kb.outline import FUNCTION_KINDS
from ....tools.tokens import count_tokens, fit
from ..assembly import shown_code
from ..plan.batches import expectation
from ..plan.plan import FilePlan, module_name
from ..plan.units import Unit
from ..workspace import NOTES, Workspace, full_name

log = logging.getLogger(__name__)

SMALLEST_ENTRY = 30
EXAMPLES = 3
LOADABLE_FILES = 200
EXAMPLE_TOKENS = 400
OUTLINE_TOKENS = 160


def briefing(work: Workspace, file: FilePlan, units: Sequence[Unit], text: str = "") -> Callable[[int], str]:
    """`text` is the source being converted, when that is less than the units."""
    text = text or "\n".join(unit.text for unit in units)
    words = set(re.findall(r"\w+", text))
    used = [work.plan.project[path] for path in file.uses]
    used.sort(key=lambda other: -sum(each.symbol.name in words for each in other.definitions))

    def within(budget: int) -> str:
        sections = (
            ("Modules that this file uses", 0.3, _modules(work, file)),
            ("Settled in the skeleton", 0.25, _notes(work, file, used)),
            ("Names in this file", 0.5, _names(work, file, words)),
            ("Names in other files", 0.5, _elsewhere(work, used, words)),
            ("Classes that this file may load by name", 0.3, _loadable(work, file, text)),
            ("Libraries that this file uses", 0.3, _libraries(work, file)),
            ("Already converted in this file (do not repeat it)", 0.4, _converted(work, file, units)),
            ("Code from the target project, whose conventions to follow", 0.5, _examples(work, file, units)),
            ("Source around these units (for reference only)", 0.7, _surroundings(file, units)),
            ("From the index of the source", 0.7, _indexed(work, file)),
        )
        written: list[str] = []
        for title, share, entries in sections:
            if budget > SMALLEST_ENTRY and (body := _fitted(entries, int(budget * share) - count_tokens(title) - 4)):
                written.append(f"## {title}\n{body}")
                budget -= count_tokens(written[-1]) + 2
        return "\n\n".join(written)

    return within


def _fitted(entries: Iterable[str], budget: int) -> str:
    kept: list[str] = []
    for entry in entries:
        if budget < SMALLEST_ENTRY:
            break
        kept.append(fit(entry, budget - 1))
        budget -= count_tokens(kept[-1]) + 1
    return "\n".join(kept)


def _modules(work: Workspace, file: FilePlan) -> Iterator[str]:
    """In the same order for each of a file's requests, so that a server can cache their opening."""
    if stack := ", ".join(f"{name} ({role})" for role, name in work.plan.libraries.stack.items() if name):
        yield f"- The application is built on {stack}, which any file may import."
    for module in file.external:
        counterpart = work.plan.counterpart(module)
        yield f"- {module} (external): " + (
            f"use {counterpart}" if counterpart else "use the standard library if it can"
        )
    for other in (work.plan.project[path] for path in file.uses):
        cycle = "  (in an import cycle with this file)" if other.source in file.cycle else ""
        yield f"- {other.source}: {work.plan.target.import_hint(file.target, other.target)}{cycle}"
    yield from _tables(work, file)
    yield from work.plan.moved_templates.notes
    if (runtime := work.runtime) and file.language == "perl":
        hint = work.plan.target.import_hint(file.target, runtime.path)
        opening = f"- Only where Python's own operators would give another result, and in place of helpers: {hint}"
        yield "\n    ".join([opening, *runtime.functions.values()])


def _tables(work: Workspace, file: FilePlan) -> Iterator[str]:
    """A table's path is often built at run time, so a file that has its name may be the one that loads it."""
    text = work.snapshot.text(file.source)
    for name, sources in work.plan.tables.items():
        if re.search(rf"\b{re.escape(name)}\b", text):
            first, more = sources[0], f", and likewise {len(sources) - 1} more of that name" * (len(sources) > 1)
            yield (
                f"- {first} is now the JSON file {work.plan.draft.files[first].target}{more}."
                " It holds what the source returned, or else its variables by name."
            )


def _loadable(work: Workspace, file: FilePlan, text: str) -> Iterator[str]:
    """Code that builds a module's name at run time must know how each is spelled now. The nearest come first."""
    lines, plan = work.snapshot.lines(file.source), work.plan
    if any(lines[number - 1].strip() in text for number in work.snapshot.outline(file.source).dynamic_loads):
        home = file.source.rpartition(".")[0]
        for source in sorted(plan.project, key=lambda path: not path.startswith(home))[:LOADABLE_FILES]:
            for each in (each for each in plan.draft.mapped(source).definitions if each.kind == "class"):
                yield f"- {each.name} -> {each.target} in {plan.target.module(plan.project.targets[source])}"


def _libraries(work: Workspace, file: FilePlan) -> Iterator[str]:
    """The signatures of a library that nothing replaces yet, so that its use can be understood."""
    snapshot = work.snapshot
    for module in file.external:
        if installed := work.plan.installed(module, file):
            lines = [f"- {module}:", *installed.signatures, *installed.synopsis.splitlines()]
            yield fit("\n    ".join(lines), 2 * EXAMPLE_TOKENS)
    for path in dict.fromkeys(edge.target for edge in snapshot.links(file.source).edges if edge.source == file.source):
        if (name := module_name(snapshot, path)) in file.external and not work.plan.counterpart(name):
            public = (each for each in snapshot.outline(path).symbols if each.public and each.kind in FUNCTION_KINDS)
            yield fit("\n    ".join([f"- {name}:", *(each.signature for each in public)]), EXAMPLE_TOKENS)


def _notes(work: Workspace, file: FilePlan, used: Sequence[FilePlan]) -> Iterator[str]:
    for each in (file, *(other for other in used if other.source in file.cycle)):
        if notes := work.skeleton(each).outlines.get(NOTES):
            yield f"For {each.target}:\n{notes}"


def _names(work: Workspace, file: FilePlan, words: set[str], wanted: bool | None = None) -> Iterator[str]:
    """Each definition as it was converted, or else as the skeleton settled it, or else by name alone."""
    converted = {full_name(block): block for block in work.blocks(file) if block.name}
    outlines = work.skeleton(file).outlines

    def is_needed(name: str) -> bool:
        return name.lstrip("$@%").rpartition("::")[2] in words

    for each in sorted(file.definitions, key=lambda d: not (d.kind == "class" or is_needed(d.symbol.name))):
        if wanted is not None and wanted != (each.kind == "class" or each.constructor or is_needed(each.symbol.name)):
            continue
        outline, block = outlines.get(each.full_target, ""), converted.get(each.full_target)
        if block and not (block.signature and block.signature in " ".join(outline.split())):
            outline = block.signature or block.text
        elif each.kind == "alias" and not outline:
            outline = f"Not declared; spell it out. In the source: {each.symbol.signature}"
        detail = "".join(
            f"\n    {line}" for line in fit(outline, OUTLINE_TOKENS * (1 + 2 * (each.kind == "class"))).splitlines()
        )
        yield f"- {each.symbol.name} -> {expectation(each)}{detail}"


def _elsewhere(work: Workspace, used: Sequence[FilePlan], words: set[str]) -> Iterator[str]:
    for wanted in (True, False):
        for other in used:
            for index, entry in enumerate(_names(work, other, words, wanted)):
                yield entry if index else f"In {work.plan.target.module(other.target)} (from {other.source}):\n{entry}"


def _converted(work: Workspace, file: FilePlan, units: Sequence[Unit]) -> Iterator[str]:
    """State and helpers first: they are what a later batch must agree with."""
    entries, asked = work.entries(file), {unit.number for unit in units}

    def distance(unit: Unit) -> tuple[bool, int]:
        is_plain = any(each.kind == "function" and not each.constructor for each in unit.definitions)
        return is_plain, abs(unit.number - units[0].number)

    for unit in sorted(file.units, key=distance):
        entry = entries.get(unit.key)
        if unit.needs_model and unit.number not in asked and entry and entry.status == "converted":
            yield fit(shown_code(work.plan.target, entry.blocks), EXAMPLE_TOKENS)


def _examples(work: Workspace, file: FilePlan, units: Sequence[Unit]) -> Iterator[str]:
    if work.examples is None:
        return
    within = [path for path in work.examples.files if path.endswith(work.plan.target.suffix)]
    query = " ".join([file.target, *(each.target for unit in units for each in unit.definitions)][:30])
    try:
        hits = work.examples.searcher.passages(query, EXAMPLES, within, "lexical") if within else []
    except CodekenError as error:
        log.warning("no examples from the target project: %s", error)
        return
    # Code that shares no word with these units still shows the conventions.
    largest = sorted(within, key=lambda path: -work.examples.files[path].lines if work.examples else 0)[:1]
    for path, text in [(hit.path, hit.text) for hit in hits] or [(path, work.examples.text(path)) for path in largest]:
        yield f"From {path}:\n{fit(text, EXAMPLE_TOKENS)}"


def _surroundings(file: FilePlan, units: Sequence[Unit]) -> Iterator[str]:
    asked = {unit.number for unit in units}
    for unit in file.units:
        is_top_level = unit.needs_model and all(each.kind != "function" for each in unit.definitions)
        if unit.number not in asked and (is_top_level or (unit.kind == "docs" and unit.number + 1 in asked)):
            yield fit(re.sub(r"\n\s*\n", "\n", unit.text), EXAMPLE_TOKENS // 2)


def _indexed(work: Workspace, file: FilePlan) -> Iterator[str]:
    for chunk_type in ("dependency", "semantic_ir_overview", "semantic_ir_detail"):
        yield fit("\n".join(chunk.text for chunk in work.snapshot.chunks(file.source, chunk_type)[:1]), EXAMPLE_TOKENS)
