"""Finds the file that a JavaScript or TypeScript specifier names, as Node, TypeScript and bundlers do."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ...graph.index import Index, join, nearest, remembered
from ...paths import folder_of, folders_above
from ..manifests import Table, read_manifest, strings, table

_TYPESCRIPT = (".ts", ".tsx", ".d.ts", ".mts", ".cts")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
_OTHERS = (".json", ".vue", ".svelte")
_COMPILED_FROM = {".js": (".ts", ".tsx", ".d.ts"), ".jsx": (".tsx",), ".mjs": (".mts", ".d.mts"), ".cjs": (".cts",)}
_CONFIG = re.compile(r"(?:^|/)[tj]sconfig(\.[\w.-]+)?\.json$")
_BUILT = re.compile(r"^(?:dist|build|lib|out)/(?:(?:esm|cjs|es|types|src)/)?(.*?)(?:\.d)?(?:\.[cm]?[jt]s)?$")
_LONGEST_EXTENDS = 8


@dataclass(frozen=True)
class _CompilerOptions:
    base_url: str | None = None
    paths: Table = field(default_factory=Table)
    paths_folder: str = ""


class ModuleFinder:
    def __init__(self, index: Index) -> None:
        self.index = index

    @remembered
    def find(self, path: str, specifier: str) -> str | None:
        typed = self.index.language(path) != "javascript"
        places = self._places(path, specifier.partition("?")[0])
        return self.index.first_file(file for place in places for file in self._files_at(place, typed))

    def _places(self, path: str, specifier: str) -> Iterator[str]:
        if specifier.partition("/")[0] in (".", ".."):
            place = join(folder_of(path), specifier)
            yield f"{place}/" if specifier.endswith(("/", ".")) else place
            return
        for config in (config for folder in folders_above(path) for config in self._configs().get(folder, ())):
            options = self._options(config, 0)
            base = options.paths_folder if options.base_url is None else options.base_url
            yield from (join(base, target) for target in _mapped(options.paths, specifier))
            if options.base_url is not None:
                yield join(options.base_url, specifier)
        manifests = (join(folder, "package.json") for folder in folders_above(path))
        home = folder_of(self.index.first_file(manifests) or "")
        if specifier.startswith("#"):
            yield from _with_sources(home, _mapped(table(self._manifest(home), "imports"), specifier))
        elif specifier.startswith(("@/", "~/")):  # a bundler's alias, set in code that cannot be read
            yield join(home, "src", specifier[2:])
        else:
            yield from self._in_workspace(path, specifier)

    def _in_workspace(self, path: str, specifier: str) -> Iterator[str]:
        parts = specifier.split("/")
        length = 2 if specifier.startswith("@") else 1
        if manifest := nearest(path, self._packages().get("/".join(parts[:length]), ())):
            folder, subpath = folder_of(manifest), "/".join(parts[length:])
            exports = self._manifest(folder).get("exports")
            by_subpath = table(exports) if any(key.startswith(".") for key in table(exports)) else {".": exports}
            yield from _with_sources(folder, _mapped(by_subpath, f"./{subpath}" if subpath else "."))
            yield from _with_sources(folder, [subpath]) if subpath else [f"{folder}/"]
            yield join(folder, "src", subpath)

    def _files_at(self, place: str, typed: bool) -> Iterator[str]:
        """A place that ends in `/` can only be a folder."""
        if not place.endswith("/"):
            yield from _spellings(place, typed)
        folder = place.strip("/")
        if self.index.is_folder(folder):
            manifest = self._manifest(folder)
            entries = strings([manifest.get(key) for key in ("source", "main", "module", "types")])
            for entry in [*_with_sources(folder, entries), folder]:
                yield from _spellings(entry, typed) if entry != folder else ()
                yield from _spellings(join(entry, "index"), typed)

    @remembered
    def _json(self, file: str) -> Table:
        return read_manifest(self.index, file)

    def _manifest(self, folder: str) -> Table:
        return self._json(join(folder, "package.json"))

    @remembered
    def _options(self, config: str, depth: int) -> _CompilerOptions:
        settings, folder = self._json(config), folder_of(config)
        options = _CompilerOptions()
        for name in strings(settings.get("extends")) if depth < _LONGEST_EXTENDS else ():
            places = [join(folder, name)] if name.startswith(".") else self._in_workspace(config, name)
            if parent := self.index.first_file(f for place in places for f in (place, f"{place}.json")):
                inherited = self._options(parent, depth + 1)
                base_url = options.base_url if inherited.base_url is None else inherited.base_url
                options = replace(inherited if inherited.paths else options, base_url=base_url)
        own = table(settings, "compilerOptions")
        if isinstance(base_url := own.get("baseUrl"), str):
            options = replace(options, base_url=join(folder, base_url))
        if "paths" in own:
            options = replace(options, paths=table(own, "paths"), paths_folder=folder)
        return options

    @remembered
    def _configs(self) -> dict[str, list[str]]:
        """By folder: `tsconfig.json` first, then variants such as `tsconfig.app.json`."""
        configs: dict[str, list[str]] = {}
        for file in sorted(
            filter(_CONFIG.search, self.index.with_extension(".json")), key=lambda file: (len(file), file)
        ):
            configs.setdefault(folder_of(file), []).append(file)
        return configs

    @remembered
    def _packages(self) -> dict[str, list[str]]:
        packages: dict[str, list[str]] = {}
        for file in self.index.ending_with("package.json"):
            if isinstance(name := self._json(file).get("name"), str):
                packages.setdefault(name, []).append(file)
        return packages


def _spellings(place: str, typed: bool) -> Iterator[str]:
    """TypeScript imports `a.js` to mean the `a.ts` that it is compiled from."""
    stem, extension = posixpath.splitext(place)
    sources = [stem + source for source in _COMPILED_FROM.get(extension, ())]
    has_extension = [place] if extension else []
    yield from [*sources, *has_extension] if typed else [place, *sources]
    extensions = (*_TYPESCRIPT, *_JAVASCRIPT) if typed else (*_JAVASCRIPT, *_TYPESCRIPT)
    yield from (place + extension for extension in (*extensions, *_OTHERS))


def _mapped(mapping: Mapping[str, object], name: str) -> list[str]:
    """The targets of the key that is `name`, or else of the key with a `*` whose start matches the most of it."""
    if name in mapping:
        return strings(mapping[name])
    for key in sorted(mapping, key=lambda key: -key.find("*")):
        start, star, end = key.partition("*")
        if star and name.startswith(start) and name[len(start) :].endswith(end):
            return [target.replace("*", name[len(start) : len(name) - len(end)]) for target in strings(mapping[key])]
    return []


def _with_sources(folder: str, entries: list[str]) -> Iterator[str]:
    """A package names its built files, which are seldom in the project; each then stands for its source."""
    for entry in entries:
        built = _BUILT.match(join(entry))
        places = [join(folder, "src", built[1]), join(folder, entry)] if built else [join(folder, entry)]
        yield from reversed(places) if join(entry).startswith("lib/") else places  # which may be source itself
