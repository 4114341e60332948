"""Varies cases with the original as the oracle, and keeps those that reach something new and a sample of the rest."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any, cast

from ...process import sandbox
from ..case import Case, File, Step, tag_of, walk
from ..original.coverage import CoverageMap
from ..original.library import Function
from ..original.oracle import Observed, Original
from ..port.replay.matching import PERLS_OWN
from .constants import Constants, perl_constants
from .mutation import MAX_ITEMS, Mutator, Pool, are_alike

MAX_ROUNDS = 5
ROUND_CASES = (60, 1_500)
"""The fewest and the most. Between them, two for each point of the original."""
ROUND_PROGRAMS = 15
"""For each program, since every run of one starts a new Perl."""
BOUNDARY_CASES = (80, 1_200)
"""For each function, and in all."""
MAX_STATEMENTS = 20_000
MAX_SECONDS = 0.1
MAX_PARENT_CHARACTERS = 20_000
DESTRUCTIVE = re.compile(
    r"\b(?:unlink|rmdir|rmtree|remove_tree|rename|system|exec|qx|kill|chmod|chown|truncate|move|copy|mkdir|connect"
    r"|sysopen|spew\w*|write_file)\b\s*[($@\"'{/]|`|\bopen\b[^;]*?,\s*[\"']\s*(?:\+?>|-?\||[^\"';]*\|[\"'])"
)


@dataclass(frozen=True)
class Run:
    case: Case
    observed: Observed
    parent: str = ""
    """The id of the recorded or written case that it descends from."""


def is_ordinary(observed: Observed, parent: Observed) -> bool:
    """Input that makes Perl warn or crash where the parent did not is outside what the code was written for."""

    def complaints(each: Observed) -> set[str]:
        crashes = {seen.get("error", "")[:12] for seen in each.steps if PERLS_OWN.match(seen.get("error", ""))}
        return crashes | {seen["warning"] for seen in each.steps if "warning" in seen}

    is_quick = sum(count for hits in observed.hits for count in hits.values()) <= MAX_STATEMENTS
    return not observed.broken and is_quick and complaints(observed) <= complaints(parent)


class Variation:
    def __init__(self, original: Original, seeds: Sequence[Run], more_constants: Constants) -> None:
        self._original, self._map, self._more = original, CoverageMap(original), more_constants
        self._random, self._pool = Random(0), Pool()
        self._tried = {run.case.id for run in seeds}
        self._features = {feature for run in seeds for feature in _features(run.observed)}
        self._families: dict[str, list[Run]] = {}
        self._calls: dict[str, list[Step]] = {}
        self._methods: dict[str, dict[str, Step]] = {}
        self._readers: dict[str, dict[str, Step]] = {}
        self._constants: dict[frozenset[Function], Constants] = {}
        self._programs = len({run.case.steps[0].on for run in seeds if run.case.steps[0].form == "program"})
        self._is_confined = sandbox().active
        # Perl itself gives NEXTKEY its argument, and calls it only in its turn.
        for run in (each for each in seeds if all(step.name != "NEXTKEY" for step in each.case.steps)):
            self._learn(run)
            self._adopt(run)

    def run(self) -> list[Run]:
        if not self._families:
            return []
        size = min(max(2 * len(self._original.points), ROUND_CASES[0]), ROUND_CASES[1])
        kept = self._try(self._boundaries(size))
        for run in kept:
            self._is_new(run)
        rest: list[Run] = []
        for round_ in range(MAX_ROUNDS):
            families = list(self._families.values())
            # Every other parent is the latest to have reached something new in its family.
            picks = (self._random.choice(families) for _ in range(size))
            parents = [self._random.choice(each[-8:] if n % 2 else each) for n, each in enumerate(picks)]
            before = len({point for point, _ in self._features})
            for run in self._try([(self._varied(parent), parent) for parent in parents]):
                (kept if self._is_new(run) else rest).append(run)
            if round_ and len({point for point, _ in self._features}) == before:
                break
        kept += _sample(rest, size)
        alone = zip(kept, self._original.run([run.case for run in kept]), strict=True)
        return [
            replace(run, observed=observed)
            for run, observed in alone
            if len(observed.steps) == len(run.case.steps) and is_ordinary(observed, run.observed)
        ]

    def _learn(self, run: Run) -> None:
        for step, seen in zip(run.case.steps, run.observed.steps, strict=False):
            for position, value in enumerate(step.args):
                self._pool.add((step.callee, str(position)), value)
            is_free = not step.needs - {step.on.partition(".")[0]} and not (run.case.classes or run.case.files)
            if is_free and "error" not in seen and step.form in ("function", "class", "method"):
                self._calls.setdefault(step.callee, []).append(step)
                holder, free = seen.get("package") or f"package {step.on}", replace(step, save="")
                self._methods.setdefault(holder, {})[str(replace(free, on=""))] = free
                if not step.void and (step.form != "method" or (seen.get("pure") and len(step.args) < 2)):
                    self._readers.setdefault(holder, {})[str(replace(free, on=""))] = free

    def _adopt(self, run: Run) -> None:
        """Without a sandbox, a varied path or command could do real harm."""
        code = "" if self._is_confined else self._code(run)
        if not DESTRUCTIVE.search(code) and len(json.dumps(run.case.as_data())) <= MAX_PARENT_CHARACTERS:
            called = self._map.called(run.case.steps[-1], run.observed.steps[-1])
            self._families.setdefault(called.name if called else run.case.steps[-1].callee, []).append(run)

    def _code(self, run: Run) -> str:
        library = self._original.library
        return "\n".join(
            library.code.values() if not self._original.is_measured else map(library.text_of, self._ran(run))
        )

    def _ran(self, run: Run) -> frozenset[Function]:
        points = self._original.points
        steps = zip(run.case.steps, run.observed.steps, run.observed.hits, strict=False)
        return frozenset(
            each for step, seen, hits in steps for each in self._map.ran(step, seen, (points[n] for n in hits))
        )

    def _is_new(self, run: Run) -> bool:
        features = set(_features(run.observed))
        if is_new := not features <= self._features:
            self._features |= features
            self._adopt(run)
        return is_new

    def _try(self, candidates: Sequence[tuple[Case, Run]]) -> list[Run]:
        fresh = {key: each for each in candidates if (key := each[0].id) not in self._tried}
        programs = [key for key, (case, _) in fresh.items() if case.steps[0].form == "program"]
        for key in self._random.sample(programs, max(0, len(programs) - ROUND_PROGRAMS * self._programs)):
            del fresh[key]
        self._tried |= fresh.keys()
        runs: list[Run] = []
        observed = self._original.run([case for case, _ in fresh.values()], shared=True, seconds=MAX_SECONDS)
        for (case, parent), each in zip(fresh.values(), observed, strict=True):
            if is_ordinary(each, parent.observed):
                runs.append(Run(replace(case, steps=case.steps[: len(each.steps)]), each, parent.parent))
            elif any(re.match(r'Argument "(?:word|Two words)"', seen.get("warning", "")) for seen in each.steps):
                hashes = [cast("Any", value) for value in walk([s.args for s in case.steps]) if isinstance(value, dict)]
                guessed = {key for each in hashes for key, item in each.items() if item in ("word", "Two words")}
                self._pool.numeric |= guessed if len(guessed) == 1 else set()
        return runs

    def _mutator(self, run: Run) -> Mutator:
        library, ran = self._original.library, self._ran(run)
        if ran not in self._constants:
            ordered = sorted(ran, key=lambda each: each.name)
            own = perl_constants("\n".join(map(library.text_of, ordered)))
            self._constants[ran] = own + perl_constants(library.definitions_used_by(ordered)) + self._more
        written = (name for seen in run.observed.steps for name in seen.get("files", ()))
        names = {*run.case.files, *written, *run.case.classes, *library.packages}
        return Mutator(self._random, self._pool, self._constants[ran], names)

    def _boundaries(self, size: int) -> list[tuple[Case, Run]]:
        found: list[tuple[Case, Run]] = []
        share = min(max(BOUNDARY_CASES[0], size // len(self._families)), BOUNDARY_CASES[1] // len(self._families) + 1)
        for family in self._families.values():
            own: list[tuple[Case, Run]] = []
            for parent in self._random.sample(family, min(3, len(family))):
                mutator = self._mutator(parent)
                for index, step in list(enumerate(parent.case.steps))[-3:]:
                    for at in self._open_positions(step, parent):
                        for value in mutator.boundaries((step.callee, str(at)), step.args[at]):
                            own.append((parent.case.with_step(index, _with_argument(step, at, value)), parent))
            own = self._random.sample(own, min(share, len(own))) + [(each.case, each) for each in family[:3]]
            found += [(self._with_readers(case, parent), parent) for case, parent in own]
        return found + list(self._aliased())

    def _aliased(self) -> Iterator[tuple[Case, Run]]:
        """The recorder sees a sub's first name, whichever name was called."""
        functions = self._original.functions
        bodies = {(each.path, each.start_line): each for each in functions if not each.shares_code}
        for alias in (each for each in functions if each.shares_code and (each.path, each.start_line) in bodies):
            for run in self._families.get(bodies[alias.path, alias.start_line].name, [])[-30:]:
                yield run.case.with_step(len(run.case.steps) - 1, replace(run.case.steps[-1], name=alias.bare)), run

    def _open_positions(self, step: Step, run: Run) -> list[int]:
        """Not the keys of `key => value` pairs, nor an operator's flag."""
        self._mutator(run)
        keys = self._constants[self._ran(run)].keys
        is_key = [
            isinstance(arg, str) and arg in keys and (len(step.args) - at) % 2 == 0 for at, arg in enumerate(step.args)
        ]
        last = (step.args[:1] != [None]) if step.form == "operator" else len(step.args)
        return [at for at in range(min(last, len(step.args))) if not is_key[at] and tag_of(step.args[at]) != "$saved"]

    def _varied(self, parent: Run) -> Case:
        case, mutator = parent.case, self._mutator(parent)
        for _ in range(self._random.choice((1, 1, 2, 3))):
            case = self._changed(case, parent, mutator)
        return self._with_readers(self._with_call(case, parent) if self._random.random() < 0.15 else case, parent)

    def _changed(self, case: Case, parent: Run, mutator: Mutator) -> Case:
        random, draw = self._random, self._random.random()
        given = [n for n, step in enumerate(case.steps) if step.args or step.form == "program"] or [len(case.steps) - 1]
        index = given[-1] if random.random() < 0.5 else random.choice(given)
        step = case.steps[index]
        positions = self._open_positions(step, parent)
        if draw < 0.35 and (drawn := self._redrawn(case, index, mutator)):
            return drawn
        if draw < 0.5 and (names := [name for name in case.files if not name.endswith("/")]):
            name = random.choice(names)
            text = mutator.text(case.files[name].data).encode("latin-1", "replace").decode("latin-1")
            others = {each: file for each, file in case.files.items() if each != name}
            return replace(case, files=others if random.random() < 0.1 else others | {name: File(text)})
        if step.stdin and (draw > 0.6 or not positions):
            return case.with_step(index, replace(step, stdin=mutator.text(step.stdin)))
        if draw > 0.95 and not step.void and step.form != "operator" and "wantarray" in self._code(parent):
            return case.with_step(index, replace(step, scalar=not step.scalar))
        others = self._calls.get(step.callee)
        if others and (draw > 0.85 or not positions):
            other = random.choice(others).args
            keep = random.choice((0, len(step.args) if len(other) > len(step.args) else 0))
            return case.with_step(index, replace(step, args=[*step.args[:keep], *other[keep:]]))
        if draw > 0.75 and _takes_a_list(others or []) and len(positions) == len(step.args):
            spare = [arg for each in others or () for arg in each.args]
            return case.with_step(index, replace(step, args=mutator.rearranged(step.args, spare) or step.args))
        if not positions:
            return case
        at = random.choice(positions)
        return case.with_step(index, _with_argument(step, at, mutator.value((step.callee, str(at)), step.args[at])))

    def _redrawn(self, case: Case, index: int, mutator: Mutator) -> Case | None:
        """Draws all of a call's sequences afresh from a few items. Repeats and ties tell one algorithm from another."""
        step, random = case.steps[index], self._random
        sequences = {at: items for at, arg in enumerate(step.args) if (items := _as_items(arg))}
        items = [item for each in sequences.values() for item in each]
        if not are_alike(items) or not isinstance(items[0], (str, int, float)):
            return None
        few = random.choices(items, k=random.randint(2, 8))
        if all(isinstance(each, str) for each in items) and random.random() < 0.5:
            few = [each + "\n" * str(few[0]).endswith("\n") for each in mutator.composed(len(few))]
        drawn = random.choices(few, k=random.randint(1, random.choice((6, 15, MAX_ITEMS))))
        for at in sequences:
            step = _with_argument(step, at, _with_items(step.args[at], drawn))
            for _ in range(random.randint(1, 4)):
                drawn = mutator.rearranged(drawn, few)
        return case.with_step(index, step)

    def _with_call(self, case: Case, parent: Run) -> Case:
        """Puts another recorded call on the same object before the last."""
        last, package = case.steps[-1], parent.observed.steps[-1].get("package")
        if not package or package not in self._methods:
            return case
        other = replace(self._random.choice(list(self._methods[package].values())), on=last.on)
        return replace(case, steps=(*case.steps[:-1], other, last))

    def _with_readers(self, case: Case, parent: Run) -> Case:
        """Reads back what the last call made or changed, since nothing else would show a fault in it."""
        last, seen = case.steps[-1], parent.observed.steps[-1]
        results: list[Any] = seen.get("value", [])
        first = cast("dict[str, Any]", results[0] if results and isinstance(results[0], dict) else {})
        name = last.save or f"v{len(case.steps)}"
        if "object" in first or "code" in first:
            case = case.with_step(len(case.steps) - 1, replace(last, save=name))
            if "code" in first:
                calls = [Step("closure", f"{name}.0", "", [], scalar=True)] * self._random.randint(1, 4)
                return replace(case, steps=(*case.steps, *calls)) if "closure" in self._families else case
            holder, on = first["object"], f"{name}.0"
        elif last.form == "method" and not seen.get("pure"):
            holder, on = seen.get("package", ""), last.on
        elif last.form in ("function", "class") and not any(results):
            holder, on = f"package {last.on}", last.on
        else:
            return case
        readers = [each for each in self._readers.get(holder, {}).values() if each.name != last.name or not each.args]
        chosen = self._random.sample(readers, min(3, len(readers)))
        return replace(case, steps=(*case.steps, *(replace(each, on=on) for each in chosen)))


def _features(observed: Observed) -> Iterator[tuple[int, int]]:
    """Each point, with whether it was reached once, twice, a few times or often."""
    return ((point, min(count.bit_length(), 4)) for hits in observed.hits for point, count in hits.items())


def _sample(runs: Sequence[Run], size: int) -> list[Run]:
    """Paths through the code take turns, so that a rare one is not crowded out."""
    by_path: dict[frozenset[int], list[Run]] = {}
    for run in runs:
        by_path.setdefault(frozenset(point for hits in run.observed.hits for point in hits), []).append(run)
    ranked = sorted(((turn, run) for each in by_path.values() for turn, run in enumerate(each)), key=lambda p: p[0])
    return [run for _, run in ranked[:size]]


def _takes_a_list(calls: Sequence[Step]) -> bool:
    return len({len(each.args) for each in calls}) > 2 and are_alike(arg for each in calls for arg in each.args)


def _with_argument(step: Step, at: int, value: Any) -> Step:
    return replace(step, args=[*step.args[:at], value, *step.args[at + 1 :]])


def _as_items(value: Any) -> list[Any]:
    if isinstance(value, list):
        return cast("list[Any]", value)
    text = value[tag] if (tag := tag_of(value)) in ("$scalar", "$handle") else value
    return re.findall(r".*\n", text) if isinstance(text, str) else []


def _with_items(value: Any, items: list[Any]) -> Any:
    if isinstance(value, list):
        return items
    text = "".join(map(str, items))
    return value | {tag: text} if (tag := tag_of(value)) else text
