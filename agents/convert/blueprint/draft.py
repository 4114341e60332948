"""Completes the output folder's blueprint from the source, and checks it."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from ....kb import InputError, Snapshot
from ....kb.paths import is_test
from ..job import Job
from ..ledger import Entry
from ..output import HANDOVER, REPORT_FOLDER, STATE_FOLDER, Output, existing_ledger
from ..sources import source_for
from ..targets.target import Target
from .actions import UNKNOWN, Actions, is_code
from .adoption import adopted_names, adopted_paths
from .blueprint import BLUEPRINT, RESOURCES, USUAL_STACK, WRITES, Blueprint, FileEntry, Key, Name, edited, parse
from .names import Mapper
from .paths import choose_paths, is_test_case, resource_paths, template_path

_VERSION = re.compile(r"""(?:VERSION|__version__)\s*=\s*['"]?v?(\d+(?:\.\d+){0,2})""")


class Draft:
    """The saved blueprint, with what it lacks filled in. Names are mapped only for the files that are asked about."""

    def __init__(self, snapshot: Snapshot, job: Job, target: Target, text: str, named: Collection[str] = ()) -> None:
        """`named` are converted whatever they are, unless the blueprint says otherwise."""
        self._snapshot, self._job, self._target = snapshot, job, target
        self.saved = parse(text)
        self._ledger = existing_ledger(job.folder) if job.output else None
        self.indexed = snapshot.files.keys()
        self._mapped: dict[str, Mapper] = {}
        self._gone: set[Key] = set()
        if (language := self.saved.project.get("language", target.name)) != target.name:
            raise self.saved.error(
                ("project", "language"), f"this folder is a conversion to {language}; choose another -o"
            )
        self._adopted = self._adopt()
        self.files = self._files(named)
        self._check_targets()

    def mapped(self, source: str) -> Mapper:
        if source not in self._mapped:
            given = self.saved.names.get(source, {})
            mapper = self._map(source, given)
            if source in self._adopted and not given and self._ledger:
                entries = self._ledger.get("units", self._adopted[source], dict[str, Entry]) or {}
                blocks = [block for entry in entries.values() for block in entry.blocks]
                file_class = self._target.file_class(self.files[source].target)
                mapper = self._map(source, adopted_names(mapper.names, blocks, file_class))
            for key in given.keys() - mapper.names.keys():
                self._forget(("names", source, key), f"{source} has no such definition")
            self._mapped[source] = mapper
        return self._mapped[source]

    @cached_property
    def project(self) -> dict[str, str]:
        code = (path for path, entry in self.files.items() if entry.action == "convert" and not is_test_case(path))
        nearest = sorted(code, key=lambda path: (not path.startswith(("lib/", "src/")), path.count("/"), path))[:3]
        versions = (found[1] for path in nearest if (found := _VERSION.search(self._snapshot.text(path))))
        name = "-".join(re.findall(r"[a-z0-9]+", self._snapshot.name.lower())) or "converted"
        chosen = {"name": name, "version": next(versions, "0.1.0"), "language": self._target.name, **self.saved.project}
        for key, form in (("name", r"[A-Za-z0-9][\w.-]*"), ("version", r"\d+(\.\d+)*")):
            if not re.fullmatch(form, chosen[key], re.ASCII):
                raise self.saved.error(("project", key), f"a package can't have the {key} {chosen[key]!r}")
        return chosen

    def text(self, stack: Mapping[str, str], modules: Mapping[str, str]) -> str:
        """The saved file, with a line for each new entry and none for what has left the source."""
        names = {source: self._mapped[source].names for source in sorted(self._mapped)}
        entries = Blueprint(self.project, stack, modules, {}, self.files, names).entries()
        saved = self.saved.entries()
        added = {key: value for key, value in entries.items() if saved.get(key) != value}
        text = edited(self.saved.text, {**dict.fromkeys(self._gone), **added})
        try:
            parse(text)
        except InputError:  # it is laid out in a way that can't be added to by lines; the draft is made again anyway
            return self.saved.text
        return text

    def save(self, output: Output, text: str) -> None:
        """Unlike any other file, it is written even when a person has edited it, since `text` holds their edits."""
        output.ledger.put("blueprint", "adopted", self._adopted)
        if not output.is_edited(BLUEPRINT):
            output.write(BLUEPRINT, text)
        elif text != self.saved.text:
            output.replace(BLUEPRINT, text)
        output.ledger.put("blueprint", "text", text)

    def _map(self, source: str, given: Mapping[str, Name]) -> Mapper:
        language = source_for(self._snapshot.files[source].language)
        return Mapper(
            language,
            language.read(self._snapshot, source),
            self._target,
            self.files[source].target,
            is_test_case(source),
            given,
            lambda key, problem: self.saved.error(("names", source, key), problem),
        )

    def _adopt(self) -> dict[str, str]:
        if self._ledger is None:
            return {}
        if (adopted := self._ledger.get("blueprint", "adopted", dict[str, str])) is not None:
            return adopted
        files, written = self._snapshot.files, self._ledger.keys("units")
        others = (path for path, file in files.items() if file.language != self._target.name)
        return adopted_paths(sorted(others, key=lambda path: not is_code(files[path])), written, self._target)

    def _files(self, named: Collection[str]) -> dict[str, FileEntry]:
        snapshot, saved, actions = self._snapshot, self.saved.files, Actions(self._snapshot, self._target)
        skipped = {skip.path: skip.reason for skip in snapshot.skipped}
        files: dict[str, FileEntry] = {}
        for path in sorted(snapshot.files.keys() | skipped.keys()):
            if self._is_output(path):
                continue
            if path in saved:
                files[path] = saved[path]
            elif path in self._adopted:
                files[path] = FileEntry("convert", "converted earlier", self._adopted[path])
            else:
                files[path] = actions.of(path) if path in snapshot.files else actions.of_unindexed(path, skipped[path])
            if path in named and files[path].action == "copy" and files[path].reason == UNKNOWN:
                files[path] = FileEntry("convert", "named on the command line")
            if path in skipped and files[path].action in ("convert", "template", "data"):
                raise self.saved.error(
                    ("files", path), f"it can't be converted, as it was not indexed: {skipped[path]}"
                )
        for key in self.saved.entries():
            if key[0] in ("files", "names") and key[1] not in files:
                self._forget(key, f"{key[1]} is not in the project")
        paths = self._paths(files)
        return {path: replace(entry, target=paths.get(path, "")) for path, entry in files.items()}

    def _is_output(self, path: str) -> bool:
        root = self._root_of_output
        return bool(root) and path.startswith(root)

    @cached_property
    def _root_of_output(self) -> str:
        """Where the output folder lies in the source's, if it does."""
        root = self._snapshot.root.resolve() if self._snapshot.root and self._job.output else None
        return f"{self._job.folder.relative_to(root).as_posix()}/" if root in self._job.folder.parents and root else ""

    def _paths(self, files: Mapping[str, FileEntry]) -> dict[str, str]:
        target = self._target
        given = {path: entry.target for path, entry in files.items() if entry.target and entry.action in WRITES}
        native = {path for path, entry in files.items() if entry.action == "copy" and path.endswith(target.suffix)}
        given |= {path: path for path in native - given.keys()}
        code = [path for path, entry in files.items() if entry.action == "convert"]
        modules = {path: given[path] for path in (*code, *native) if path in given}
        # A folder that began with loose files stays so.
        has_layout = all(
            given[path].startswith((target.source_root, target.test_root)) for path in code if path in given
        )
        root = target.source_root if has_layout else ""
        paths = {
            source: path if source in given or is_test(source) else root + path
            for source, path in choose_paths(code, target, modules).items()
        }
        others = [path for path, entry in files.items() if entry.action in RESOURCES and path not in given]
        taken = {path.lower() for path in (*paths.values(), *given.values(), BLUEPRINT, HANDOVER)}
        engine = self.saved.stack.get("templates") or USUAL_STACK[target.name]["templates"]
        for source, path in resource_paths(others, code, target).items():
            path = template_path(path, engine) if files[source].action == "template" else path
            path = str(PurePosixPath(path).with_suffix(".json")) if files[source].action == "data" else path
            while path.lower() in taken:
                path = str(PurePosixPath(path).with_name(f"original-{PurePosixPath(path).name}"))
            taken.add(path.lower())
            paths[source] = path
        return paths | given

    def _check_targets(self) -> None:
        target, owners = self._target, dict[str, str]()
        # The user's entry is the one to blame, so those that the blueprint had when it last ran come first.
        for source in sorted(self.files, key=lambda source: source in self.saved.files and self._is_new(source)):
            entry = self.files[source]
            if entry.action not in WRITES:
                continue
            is_module = entry.action == "convert"
            if entry.action == "data" and not entry.target.endswith(".json"):
                raise self.saved.error(("files", source), "a table is written as JSON, so its target must end in .json")
            if source in self.saved.files and (problem := _path_problem(entry.target, target if is_module else None)):
                raise self.saved.error(("files", source), problem)
            for place in (entry.target, *([f"module {target.module(entry.target)}"] if is_module else [])):
                if (other := owners.setdefault(place.lower(), source)) != source:
                    raise self.saved.error(("files", source), f"{entry.target} collides with the target of {other}")
        written = {entry.target: source for source, entry in self.files.items() if entry.action == "convert"}
        for path in target.support_files(written):
            if source := written.get(str(PurePosixPath(path).parent) + target.suffix):
                raise self.saved.error(("files", source), f"a package has its name; make its target {path}")

    def _is_new(self, source: str) -> bool:
        return self._last_run.files.get(source) != self.saved.files[source]

    @cached_property
    def _last_run(self) -> Blueprint:
        return parse((self._ledger and self._ledger.get("blueprint", "text", str)) or "")

    @cached_property
    def _known_keys(self) -> Iterable[Key]:
        return self._last_run.entries().keys()

    def _forget(self, key: Key, problem: str) -> None:
        """An entry that was right at the last run names something that has since left the source."""
        if key not in self._known_keys:
            raise self.saved.error(key, f"{problem}; correct or remove this line")
        self._gone.add(key)


def _path_problem(path: str, language: Target | None) -> str:
    parts = path.split("/")
    if {"", ".", ".."} & set(parts) or re.search(r"[\\\0]|^\w:", path):
        return f"{path} must be a path inside the output folder, with / between its parts"
    if parts[0].lower() in (STATE_FOLDER, REPORT_FOLDER, ".git", BLUEPRINT, HANDOVER.lower()):
        return f"{parts[0]} is not for converted files"
    if language and not (path.endswith(language.suffix) and language.is_module_path(path)):
        return f"{path} is not a legal path for a module in {language.title}"
    return ""
