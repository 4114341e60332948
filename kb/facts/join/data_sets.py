"""From COBOL's files to data sets: through the DD statements of the steps that run a program, or through CICS."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from .. import Role
from ..records import Alias, FileAccess, JobStep
from .index import FactIndex, Found

_UTILITIES: dict[str, Role] = {"SORTIN": "read", "SORTOUT": "write", "SYSUT1": "read", "SYSUT2": "write"}
_UTILITY_PROGRAMS = ("SORT", "ICEMAN", "DFSORT", "SYNCSORT", "IEBGENER", "ICEGENER")
_PLACEHOLDER = re.compile(r"(?:&\w+\.?|<\w+>|@\w+@)\.")
_DEEPEST_PROCEDURE = 15
_MOST_STEPS = 100_000


class Touch(NamedTuple):
    table: str
    kind: str
    role: Role
    path: str
    line: int
    certain: bool
    job: str = ""
    """The file of the job for which alone this holds."""


class _Binding(NamedTuple):
    dd: str
    data_set: str
    path: str
    line: int
    is_new: bool


class _Run(NamedTuple):
    """A step as a job runs it."""

    job: str
    step: JobStep
    data_sets: list[_Binding]


class DataSets:
    def __init__(self, facts: FactIndex) -> None:
        self._facts = facts
        self._aliases = {(alias.cics, alias.name): alias.data_set for _, _, alias in facts.of(Alias)}
        self._procedures: defaultdict[str, list[Found[JobStep]]] = defaultdict(list)
        for found in facts.of(JobStep):
            self._procedures[found.fact.inside].append(found)
        self._steps_left = _MOST_STEPS
        self._runs = [run for found in self._procedures[""] for run in self._expand(found.path, found, {}, [], 0)]
        called = {found.fact.procedure for found in facts.of(JobStep)}
        uncalled = (found for name, steps in self._procedures.items() if name not in called and name for found in steps)
        self._runs += [run for found in uncalled for run in self._expand(found.path, found, {}, [], 0)]
        names = {*self._aliases.values(), *(each.data_set for run in self._runs for each in run.data_sets)}
        self._whole_names = [name for name in names if not _PLACEHOLDER.match(name)]

    def touches(self) -> Iterator[Touch]:
        by_file: defaultdict[str, list[_Run]] = defaultdict(list)
        for run in self._runs:
            files = self._files_run_by(run.step.program)
            yield from () if files else self._by_utility(run)
            for path in files:
                by_file[path].append(run)
        for path, _, access in self._facts.of(FileAccess):
            if access.copied and not self._has_record(*access.copied):
                continue
            if access.cics:
                bound = [(self._aliases[True, access.file], "")] if (True, access.file) in self._aliases else []
            else:
                bound = [(b.data_set, run.job) for run in by_file[path] for b in run.data_sets if b.dd == access.file]
            for name, job in bound:
                yield Touch(self._base(name), "data set", access.role, path, access.line, access.certain, job)
            if not bound:
                yield Touch(access.file, "file", access.role, path, access.line, access.certain)

    def spelled_out(self, name: str) -> str:
        """`&HLQ..CUSTOMER` is `BANK.CUSTOMER`, if no other data set's name ends so."""
        found = _PLACEHOLDER.match(name)
        whole = [each for each in self._whole_names if each.endswith(name[found.end() - 1 :])] if found else []
        return whole[0] if len(whole) == 1 else name

    def _expand(
        self, job: str, found: Found[JobStep], symbols: dict[str, str], overrides: list[_Binding], depth: int
    ) -> Iterator[_Run]:
        """The caller's symbols and DD statements go before a procedure's own."""
        step = found.fact
        symbols = dict(step.symbols) | symbols
        own = [
            _Binding(dd, _substituted(name, symbols), found.path, line, line in step.created)
            for dd, name, line in step.data_sets
        ]
        given = [
            each._replace(dd=each.dd.rpartition(".")[2])
            for each in overrides
            if each.dd.rpartition(".")[0] in (step.name, "")
        ]
        data_sets = given + [each for each in own if each.dd not in {override.dd for override in given}]
        self._steps_left -= 1
        if step.program:
            yield _Run(job, step, data_sets)
        elif depth < _DEEPEST_PROCEDURE and self._steps_left > 0:
            for inner in self._procedures.get(step.procedure, ()) if step.procedure else ():
                yield from self._expand(job, inner, symbols, data_sets, depth + 1)

    def _by_utility(self, run: _Run) -> Iterator[Touch]:
        roles = dict(_UTILITIES) if run.step.program in _UTILITY_PROGRAMS else {}
        for source, target in run.step.copies:
            roles[source], roles[target] = "read", "write"
        for dd, name, path, line, is_new in run.data_sets:
            if dd in roles or (is_new and run.step.program != "IEFBR14"):  # which does nothing
                yield Touch(self._base(name), "data set", roles.get(dd, "write"), path, line, True, run.job)

    def _files_run_by(self, program: str) -> set[str]:
        """The program, and those that it calls: they all share the step's DD statements."""
        graph = self._facts.graph
        pending = [
            s.path
            for s in graph.find(program)
            if graph.project.files[s.path].language == "cobol" and s.kind == "module"
        ]
        files = set(pending)
        for path in pending:
            called = {edge.target for edge in graph.links(path).edges} - files
            files |= called
            pending += sorted(called)
        return files

    def _has_record(self, copybook: str, record: str) -> bool:
        paths = (PurePosixPath(symbol.path.upper()) for symbol in self._facts.graph.find(record))
        return any(copybook in (path.stem, path.name) for path in paths)

    def _base(self, name: str) -> str:
        """A path leads to an alternate index, and that to its cluster."""
        for _ in range(2):
            name = self._aliases.get((False, name), name)
        return self.spelled_out(name)


def _substituted(name: str, symbols: dict[str, str]) -> str:
    for _ in range(3):  # a symbol's value may hold another
        name = re.sub(r"&([\w$#@]+)\.?", lambda found: symbols.get(found[1], found[0]), name)[:200]
    return name
