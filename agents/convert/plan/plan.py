"""Everything that is decided before code is asked for: the blueprint, the order, the units and the batches."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from graphlib import TopologicalSorter
from pathlib import PurePosixPath
from posixpath import commonpath

from ....kb import InputError, Snapshot
from ....kb.settings import read_section
from ....prompts import exists
from ....tools.structure import strong_components
from ....tools.tokens import count_tokens
from ..application.installed import Installed, find_installed
from ..application.libraries import Libraries, Server, answers_requests, choose_libraries
from ..blueprint.blueprint import BLUEPRINT, FileEntry, blueprint_text
from ..blueprint.draft import Draft
from ..blueprint.names import Definition
from ..blueprint.paths import MovedTemplates, is_test_case
from ..job import Conventions, Job
from ..sources import source_for
from ..sources.source import Source, has_tree
from ..targets import Target, target_named
from .batches import FRAME_TOKENS, Sizes, choose_sizes, cost, pack, shown
from .units import Unit, split_file, split_unit

BUILT_IN = re.compile(
    r"strict|warnings|utf8|vars|lib|feature|constant|overload|parent|base|integer|bytes|subs|diagnostics|mro|re|Carp"
    r"|Exporter|(?:Scalar|List)::Util|POSIX|java\.(?:lang|util)\b.*"
)
"""Modules that are part of their language, and need no library in another."""

Group = tuple[str, ...]


@dataclass(frozen=True)
class FilePlan:
    source: str
    target: str
    language: str
    parsed: bool
    definitions: tuple[Definition, ...]
    is_program: bool
    """Loading it would run it."""
    is_test: bool
    uses: tuple[str, ...]
    external: tuple[str, ...]
    bases: Mapping[str, tuple[str, ...]]
    """For each of its classes, the target names of its parents in the project."""
    units: tuple[Unit, ...]
    batches: tuple[int, ...]
    """The tokens of each request, before context fills the rest of its cap."""
    cycle: frozenset[str] = frozenset()
    """The files of its import cycle, itself among them. They all share one set."""
    is_view: bool = False
    """A program that answered web requests, whose `main` the application's entry point calls."""
    needs_request: bool = False
    """It only runs inside a web request."""

    @property
    def source_language(self) -> Source:
        return source_for(self.language)

    @property
    def can_be_compared(self) -> bool:
        """Function by function. Any other program can still be compared from outside."""
        is_callable = self.source_language.can_be_called and not self.needs_request
        return is_callable and self.target.endswith(".py") and not self.is_test


class Project(Mapping[str, FilePlan]):
    """Every file that the blueprint converts. Each is planned when it is first asked for."""

    def __init__(self, targets: Mapping[str, str], plan_file: Callable[[str], FilePlan]) -> None:
        self.targets = targets
        self.planned: dict[str, FilePlan] = {}
        self._plan_file = plan_file

    def __getitem__(self, source: str) -> FilePlan:
        if source not in self.planned:
            if source not in self.targets:
                raise KeyError(source)
            self.planned[source] = self._plan_file(source)
        return self.planned[source]

    def __contains__(self, source: object) -> bool:
        return source in self.targets

    def __iter__(self) -> Iterator[str]:
        return iter(self.targets)

    def __len__(self) -> int:
        return len(self.targets)


@dataclass(frozen=True)
class Plan:
    target: Target
    conventions: Conventions
    libraries: Libraries
    sizes: Sizes
    draft: Draft
    project: Project
    waves: tuple[tuple[Group, ...], ...]
    """The files of this run. A group is a cycle or one file, and needs only the waves before its own."""
    resources: tuple[str, ...]
    """The files of this run that are copied, or converted as templates or data."""
    template_tokens: tuple[int, ...]

    @cached_property
    def files(self) -> list[FilePlan]:
        return [self.project[path] for wave in self.waves for group in wave for path in group]

    @cached_property
    def chosen(self) -> set[str]:
        return {file.source for file in self.files}

    @cached_property
    def modules(self) -> dict[str, str]:
        """The source of each module that the output has, converted or not."""
        written = ((source, entry.target) for source, entry in self.draft.files.items())
        return {self.target.module(path): source for source, path in written if path.endswith(self.target.suffix)}

    @cached_property
    def packages(self) -> set[str]:
        return {module[:at] for module in self.modules for at, letter in enumerate(module) if letter == "."}

    @cached_property
    def distributions(self) -> set[str]:
        return {self.target.distribution(module) for module in self.modules}

    @cached_property
    def templates(self) -> list[str]:
        return [source for source in self.resources if self.draft.files[source].action == "template"]

    @cached_property
    def moved_templates(self) -> MovedTemplates:
        return MovedTemplates(self.draft.files)

    @cached_property
    def tables(self) -> dict[str, list[str]]:
        """The sources that become JSON, by the name of their file."""
        found: dict[str, list[str]] = {}
        for source in (source for source, entry in self.draft.files.items() if entry.action == "data"):
            found.setdefault(PurePosixPath(source).stem, []).append(source)
        return found

    @cached_property
    def views(self) -> list[str]:
        """Of the whole project."""
        likely = (source for source in self.project if self.libraries.server and answers_requests(source, ["CGI"]))
        return [source for source in likely if self.project[source].is_view]

    @property
    def server(self) -> Server | None:
        return self.libraries.server if self.views else None

    def counterpart(self, module: str) -> str | None:
        return self.conventions.counterpart(module) or self.libraries.counterpart(module)

    def installed(self, module: str, user: FilePlan) -> Installed | None:
        """The source of a module that has no counterpart."""
        return find_installed(module) if user.language == "perl" and not self.counterpart(module) else None

    def blueprint(self) -> str:
        """The text to save, complete for the files of this run."""
        saved = self.draft.saved
        external = sorted({module for file in self.files for module in file.external} - saved.modules.keys())
        unmapped = (module for module in external if not self.conventions.counterpart(module))
        return self.draft.text(self.libraries.stack, {each: self.libraries.default(each) for each in unmapped})


def make_plan(snapshot: Snapshot, job: Job, max_prompt_tokens: int, blueprint: str | None = None) -> Plan:
    """`blueprint` stands in for the text of the one in the output folder."""
    target = target_named(job.to)
    if blueprint is None:
        blueprint = blueprint_text(job.folder) if job.output else ""
    selected = {typed: snapshot.select(typed) for typed in job.files}
    named = {found[0] for typed, found in selected.items() if _names_one_file(typed, found)}
    draft = Draft(snapshot, job, target, blueprint, named)
    targets = {source: entry.target for source, entry in draft.files.items() if entry.action == "convert"}
    chosen = _choose(selected, draft.files, target) if job.files else set(targets)
    if not (chosen or job.files):
        raise InputError(f"the project has no code to convert to {target.title}; name the files, or another --to")

    settings = read_section(snapshot.root, "convert", Conventions)
    libraries = choose_libraries(snapshot, draft.files, target.name, draft.saved.stack)
    # Only a choice of the user's makes converted code out of date.
    mappings = {
        module: each for module, each in draft.saved.modules.items() if each and each != libraries.default(module)
    }
    conventions = replace(settings, mappings=mappings | settings.mappings)
    languages = {source_for(snapshot.files[path].language).guide for path in chosen}
    guides = sorted(filter(exists, (f"convert/{guide}_to_{target.name}" for guide in languages)))
    sizes = choose_sizes(target, conventions, [*guides, *libraries.guides], max_prompt_tokens, job.max_output_tokens)

    project = Project(targets, lambda source: _plan_file(snapshot, draft, libraries, targets, source, sizes))
    waves = tuple(_waves({path: [used for used in project[path].uses if used in chosen] for path in sorted(chosen)}))
    for cycle in (frozenset(group) for wave in waves for group in wave if len(group) > 1):
        project.planned |= {path: replace(project[path], cycle=cycle) for path in cycle}
    covered = {path for found in selected.values() for path in found}
    folders = tuple(f"{commonpath(found)}/" for found in selected.values() if len(found) > 1)
    resources = tuple(
        path
        for path, entry in draft.files.items()
        if entry.target and path not in targets and (not job.files or path in covered or path.startswith(folders))
    )
    templates = tuple(count_tokens(snapshot.text(path)) for path in resources if draft.files[path].action == "template")
    return Plan(target, conventions, libraries, sizes, draft, project, waves, resources, templates)


def _names_one_file(typed: str, found: list[str]) -> bool:
    return len(found) == 1 and found[0].lower().endswith(typed.replace("\\", "/").rpartition("/")[2].lower())


def _choose(selected: Mapping[str, list[str]], files: Mapping[str, FileEntry], target: Target) -> set[str]:
    chosen: set[str] = set()
    for typed, found in selected.items():
        entries = {path: files[path] for path in found if path in files}
        if not any(entry.action in ("convert", "template", "data") for entry in entries.values()):
            why = "".join(f" (its action is {entry.action}: {entry.reason})" for entry in entries.values())
            remedy = f"name other files, or change its action in the {BLUEPRINT} that --blueprint writes"
            raise InputError(f"{typed} has no code to convert to {target.title}{why * (len(found) == 1)}; {remedy}")
        chosen |= {path for path, entry in entries.items() if entry.action == "convert"}
    return chosen


def _plan_file(
    snapshot: Snapshot, draft: Draft, libraries: Libraries, targets: Mapping[str, str], source: str, sizes: Sizes
) -> FilePlan:
    record, lines, links = snapshot.files[source], snapshot.lines(source), snapshot.links(source)
    language, definitions = source_for(record.language), draft.mapped(source).definitions

    @cache
    def statement_starts() -> set[int]:
        if record.parsed and (nodes := snapshot.chunks(source, "ast_node")):
            return {chunk.start_line for chunk in nodes if not chunk.node_chunk_index}
        return {n + 1 for n in range(1, len(lines)) if lines[n][:1].strip() and not lines[n - 1].strip()}

    used = {edge.target for edge in links.edges if edge.source == source and edge.kind != "run"}
    used |= language.uses_without_import(snapshot, source)
    uses = tuple(sorted(path for path in used if path in targets and path != source))
    replaced = (path for path in used if path in draft.files and draft.files[path].action in ("replace", "manual"))
    external = {found.module for found in links.external} | {module_name(snapshot, path) for path in replaced}
    units = split_file(lines, language, definitions, sizes.batch_tokens * 3 // 4, statement_starts)
    is_view = bool(libraries.server) and answers_requests(source, external)
    return FilePlan(
        source=source,
        target=targets[source],
        language=record.language,
        parsed=has_tree(snapshot, source),
        definitions=definitions,
        is_program=is_view or language.is_program(record),
        is_test=is_test_case(source),
        uses=uses,
        external=tuple(
            sorted(module for module in external if not (BUILT_IN.fullmatch(module) or language.is_built_in(module)))
        ),
        bases=_bases(snapshot, draft, source, targets),
        units=units,
        batches=tuple(sizes.system_tokens + FRAME_TOKENS + size for size in _batch_sizes(units, sizes.batch_tokens)),
        is_view=is_view,
        needs_request=is_view or (bool(libraries.stack["web"]) and any(map(libraries.is_web, external))),
    )


def module_name(snapshot: Snapshot, path: str) -> str:
    """What code calls a file that a dependency will replace."""
    symbols = snapshot.outline(path).symbols
    found = (
        each.qualified_name for kinds in (("class", "type"), ("module",)) for each in symbols if each.kind in kinds
    )
    return next(found, path)


def _bases(snapshot: Snapshot, draft: Draft, source: str, converted: Collection[str]) -> dict[str, tuple[str, ...]]:
    def classes(path: str) -> dict[str, str]:
        defined = draft.mapped(path).definitions if path in converted else ()
        return {each.name: each.target for each in defined if each.kind == "class"}

    own = classes(source)
    links = snapshot.graph.inheritance(source) if snapshot.outline(source).parents else ()
    pairs = [(x.child.qualified_name, classes(x.base.path).get(x.base.qualified_name)) for x in links if x.base]
    pairs += [(each.name, own.get(base)) for each in draft.mapped(source).definitions for base in each.symbol.bases]
    bases: dict[str, tuple[str, ...]] = {}
    for child, base in dict.fromkeys(pairs):
        # A parent with its child's name is imported under some other.
        if base and own.get(child, base) != base:
            bases[own[child]] = (*bases.get(own[child], ()), base)
    return bases


def _batch_sizes(units: tuple[Unit, ...], limit: int) -> Iterator[int]:
    for batch in pack((unit for unit in units if unit.needs_model), limit):
        if cost(batch[0]) > limit:
            yield from (count_tokens(shown(batch[0], part)) for part in split_unit(batch[0], limit))
        else:
            yield sum(map(cost, batch))


def _waves(uses: Mapping[str, list[str]]) -> Iterator[tuple[Group, ...]]:
    groups = {min(group): tuple(sorted(group)) for group in strong_components((a, b) for a in uses for b in uses[a])}
    first = {path: path for path in uses} | {path: name for name, group in groups.items() for path in group}
    sorter = TopologicalSorter[str]()
    for path, used in uses.items():
        sorter.add(first[path], *({first[other] for other in used} - {first[path]}))
    sorter.prepare()
    while ready := sorter.get_ready():
        yield tuple(groups.get(name, (name,)) for name in sorted(ready))
        sorter.done(*ready)
