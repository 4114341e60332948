"""Everything that is decided before a model is asked: order, paths, names, units and batches."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING

from ....kb import InputError
from ....kb.languages import family_of
from ....kb.outline import Symbol
from ....kb.settings import read_section
from ....tools.structure import strong_components
from ....tools.tokens import count_tokens
from ..job import Conventions, Job
from ..targets import Target, target_named
from .batches import FRAME_TOKENS, Sizes, choose_sizes, cost, pack, shown
from .definitions import Definition, map_definitions
from .paths import choose_paths, is_code
from .units import Unit, split_file, split_unit

if TYPE_CHECKING:
    from ....kb import Snapshot

BUILT_IN = re.compile(
    r"strict|warnings|utf8|vars|lib|feature|constant|overload|parent|base|integer|bytes|subs|diagnostics|mro|re|Carp"
    r"|Exporter|(?:Scalar|List)::Util|POSIX|java\.(?:lang|util)\b.*|__future__|typing|abc|dataclasses|enum"
)
"""Modules that are part of their language, and need no library in another."""


@dataclass(frozen=True)
class FilePlan:
    source: str
    target: str
    language: str
    parsed: bool
    definitions: tuple[Definition, ...]
    is_program: bool
    """Loading it would run it."""
    uses: tuple[str, ...] = ()
    cycle: tuple[str, ...] = ()
    """The other files of its import cycle."""
    external: tuple[str, ...] = ()
    bases: Mapping[str, tuple[str, ...]] = field(default_factory=dict[str, tuple[str, ...]])
    """For each of its classes, the target names of its parents in the project."""
    units: tuple[Unit, ...] = ()
    batches: tuple[int, ...] = ()
    """The tokens of each request, before context fills the rest of its cap."""


@dataclass(frozen=True)
class Plan:
    target: Target
    conventions: Conventions
    sizes: Sizes
    project: Mapping[str, FilePlan]
    """Every file that could be converted. Those not chosen have names but no units."""
    waves: tuple[tuple[tuple[str, ...], ...], ...]
    """Groups of files. A group is a cycle or one file, and needs only the waves before its own."""
    skipped: Mapping[str, str]

    @cached_property
    def files(self) -> list[FilePlan]:
        return [self.project[path] for wave in self.waves for group in wave for path in group]

    @cached_property
    def modules(self) -> dict[str, FilePlan]:
        return {self.target.module(file.target): file for file in self.project.values()}

    @cached_property
    def packages(self) -> set[str]:
        return {module[:at] for module in self.modules for at, letter in enumerate(module) if letter == "."}

    @cached_property
    def distributions(self) -> set[str]:
        return {self.target.distribution(module) for module in self.modules}


def make_plan(snapshot: "Snapshot", job: Job, max_prompt_tokens: int) -> Plan:
    target = target_named(job.to)
    chosen, others, skipped = _select(snapshot, job, target)
    conventions = read_section(snapshot.root, "convert", Conventions)
    from_perl = any(snapshot.files[path].language == "perl" for path in chosen)
    sizes = choose_sizes(target, conventions, from_perl, max_prompt_tokens, job.max_output_tokens)

    paths = choose_paths(chosen | others, target)
    project = {source: _named(snapshot, source, path, target) for source, path in sorted(paths.items())}
    project |= {source: _detailed(snapshot, project[source], project, sizes) for source in chosen}
    waves = tuple(_waves({path: [used for used in project[path].uses if used in chosen] for path in sorted(chosen)}))
    for group in (group for wave in waves for group in wave):
        project |= {path: replace(project[path], cycle=tuple(p for p in group if p != path)) for path in group}
    return Plan(target, conventions, sizes, project, waves, skipped)


def _select(snapshot: "Snapshot", job: Job, target: Target) -> tuple[set[str], set[str], dict[str, str]]:
    """The files to convert, the other code whose names they may need, and why the rest is left out."""
    root = snapshot.root.resolve() if snapshot.root else None
    reasons = {skip.path: f"not indexed: {skip.reason}" for skip in snapshot.skipped}
    for path, file in snapshot.files.items():
        if file.language == target.name:
            reasons[path] = f"already in {target.title}"
        elif root and job.output and root in job.folder.parents and (root / path).is_relative_to(job.folder):
            reasons[path] = "inside the output folder"
        elif not is_code(file):
            reasons[path] = "not known as code; name it to convert it by windows"
    code = snapshot.files.keys() - reasons.keys()
    chosen = set[str]() if job.files else code
    for typed in job.files:
        found = snapshot.select(typed)
        by_name = len(found) == 1 and found[0].lower().endswith(typed.replace("\\", "/").rpartition("/")[2].lower())
        wanted = {path for path in found if path in code or (by_name and snapshot.files[path].language != target.name)}
        if not wanted:
            raise InputError(f"{typed} has no code to convert to {target.title}; name other files, or another --to")
        chosen |= wanted
    if not chosen:
        raise InputError(f"the project has no code to convert to {target.title}; name the files, or another --to")
    return chosen, code - chosen, {} if job.files else dict(sorted(reasons.items()))


def _named(snapshot: "Snapshot", source: str, path: str, target: Target) -> FilePlan:
    file = snapshot.files[source]
    symbols = snapshot.outline(source).symbols if file.parsed else ()
    definitions = map_definitions(symbols, snapshot.lines(source), file.language, target, path)
    is_module = source.endswith(".pm") if file.language == "perl" else file.parsed and file.language != "bash"
    return FilePlan(source, path, file.language, file.parsed, definitions, not is_module)


def _detailed(snapshot: "Snapshot", file: FilePlan, project: Mapping[str, FilePlan], sizes: Sizes) -> FilePlan:
    lines, links = snapshot.lines(file.source), snapshot.graph.links(file.source)

    @cache
    def statement_starts() -> set[int]:
        if file.parsed:
            return {
                chunk.start_line for chunk in snapshot.chunks(file.source, "ast_node") if not chunk.node_chunk_index
            }
        return {n + 1 for n in range(1, len(lines)) if lines[n][:1].strip() and not lines[n - 1].strip()}

    uses = {edge.target for edge in links.edges}
    if family_of(file.language) == "perl":  # a sub can be called by its full name with no import
        uses |= {call.callee.path for call in snapshot.graph.calls_in(file.source) if call.certain}
    units = split_file(lines, file.language, file.definitions, sizes.batch_tokens * 3 // 4, statement_starts)
    return replace(
        file,
        uses=tuple(sorted(path for path in uses if path in project and path != file.source)),
        external=tuple(sorted({found.module for found in links.external if not BUILT_IN.fullmatch(found.module)})),
        bases=_bases(snapshot, file, project),
        units=units,
        batches=tuple(sizes.system_tokens + FRAME_TOKENS + size for size in _batch_sizes(units, sizes.batch_tokens)),
    )


def _bases(snapshot: "Snapshot", file: FilePlan, project: Mapping[str, FilePlan]) -> dict[str, tuple[str, ...]]:
    def class_for(symbol: Symbol | None) -> list[str]:
        defined = project[symbol.path].definitions if symbol and symbol.path in project else ()
        return [
            each.target for each in defined if each.kind == "class" and symbol and each.name == symbol.qualified_name
        ]

    bases: dict[str, tuple[str, ...]] = {}
    for link in snapshot.graph.inheritance(file.source):
        for child in class_for(link.child):
            # A parent with its child's name is imported under some other.
            bases[child] = (*bases.get(child, ()), *(base for base in class_for(link.base) if base != child))
    return bases


def _batch_sizes(units: tuple[Unit, ...], limit: int) -> Iterator[int]:
    for batch in pack((unit for unit in units if unit.needs_model), limit):
        if cost(batch[0]) > limit:
            yield from (count_tokens(shown(batch[0], part)) for part in split_unit(batch[0], limit))
        else:
            yield sum(map(cost, batch))


def _waves(uses: Mapping[str, list[str]]) -> Iterator[tuple[tuple[str, ...], ...]]:
    edges = [(path, other) for path, used in uses.items() for other in used]
    group_of: dict[str, tuple[str, ...]] = {path: (path,) for path in uses}
    group_of |= {path: tuple(sorted(group)) for group in strong_components(edges) for path in group}
    sorter = TopologicalSorter[tuple[str, ...]]()
    for path, used in uses.items():
        sorter.add(group_of[path], *({group_of[other] for other in used} - {group_of[path]}))
    sorter.prepare()
    while ready := sorter.get_ready():
        yield tuple(sorted(ready))
        sorter.done(*ready)
