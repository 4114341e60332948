"""Keeps the lexical index on disk, as a cache that needs no lock and no repair.

Each state of the project has its own folder, which is built aside, renamed into place and never changed. It shares
unchanged shards with its predecessor through hard links. Whatever fails its checksums is built again.
"""

import contextlib
import hashlib
import json
import logging
import os
import re
import shutil
import time
import zlib
from collections.abc import Generator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, TypedDict

import tantivy

from ...errors import CodekenError
from ...store.codec import file_checksum
from .documents import FIELDS, Level, Project, schema
from .index import LexicalIndex, shard_paths, write_shards

log = logging.getLogger(__name__)

FORMAT = 7
"""Raise it whenever terms, passages, documents or tantivy's file format change."""
MANIFEST = "manifest"
KEPT_FOLDERS = 2
ABANDONED_SECONDS = 600

_STAGING = "building-"
_FILE_NAME = re.compile(r"(\w+/)?\w+\.\w+")
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError)


class _Shard(TypedDict):
    key: str
    paths: list[str]
    checksums: dict[str, int]
    metas: dict[Level, dict[str, Any]]
    """tantivy's `meta.json` for this shard alone."""


def open_index(project: Project) -> LexicalIndex:
    """Builds what is missing. If the disk refuses, the index is built in memory."""
    folder = _home(project) / _hash([project.digest])
    with contextlib.suppress(*_DAMAGE):
        return _open(folder)
    shards = shard_paths(project)
    for is_last_try in (False, True):  # another process may prune the folder before it is opened
        try:
            _publish(project, shards, folder)
            index = _open(folder)
        except CodekenError:
            raise
        except _DAMAGE as error:
            if is_last_try or isinstance(error, PermissionError):
                log.warning("The search index could not be saved (%s); it is built in memory for now.", error)
                break
        else:
            _prune(folder)
            return index
    indexes: dict[Level, tantivy.Index] = {level: tantivy.Index(schema(level)) for level in FIELDS}
    # Each commit adds a segment, in no fixed order, so all shards go in one.
    return LexicalIndex(shards, indexes, write_shards(project, dict(enumerate(shards)), indexes))


def build_shards(project: Project, worker: int, workers: int, folder: Path) -> None:
    """Builds one worker's shards in a `staging` folder, from which `open_index` takes them while it lasts."""
    _fill(project, dict(islice(enumerate(shard_paths(project)), worker, None, workers)), folder)


@contextlib.contextmanager
def staging(project: Project) -> Generator[Path]:
    folder = _home(project) / (_STAGING + os.urandom(8).hex())
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _home(project: Project) -> Path:
    return project.cache_directory / "lexical"


def _open(folder: Path) -> LexicalIndex:
    manifest = _manifest(folder)
    if not all(_is_intact(folder, shard) for shard in manifest):
        raise ValueError("a checksum is wrong")
    if any((folder / level / "meta.json").read_bytes() != _meta(manifest, level) for level in FIELDS):
        raise ValueError("its list of segments is wrong")
    indexes: dict[Level, tantivy.Index] = {level: tantivy.Index.open(str(folder / level)) for level in FIELDS}
    places = [(folder / f"{number}.places").read_bytes() for number in range(len(manifest))]
    return LexicalIndex([shard["paths"] for shard in manifest], indexes, places)


def _publish(project: Project, shards: list[list[str]], folder: Path) -> None:
    with staging(project) as draft:
        _fill(project, dict(enumerate(shards)), draft)
        _rename(draft, folder)


def _fill(project: Project, shards: Mapping[int, Sequence[str]], draft: Path) -> None:
    for level in FIELDS:
        (draft / level).mkdir(parents=True)
    earlier = _earlier_shards(draft.parent)
    manifest: list[_Shard] = []
    for number, paths in shards.items():
        key = _hash([str(number), *(f"{path}\0{project.scan_keys[path]}" for path in paths)])
        linked = (shard for source, shard in earlier if shard["key"] == key and _link(source, shard, draft))
        manifest.append(next(linked, None) or _build(project, number, paths, key, draft))
    for level in FIELDS:
        (draft / level / "meta.json").write_bytes(_meta(manifest, level))
    text = json.dumps(manifest).encode()
    (draft / MANIFEST).write_bytes(b"%d\n%s" % (zlib.crc32(text), text))


def _rename(draft: Path, folder: Path) -> None:
    try:
        draft.rename(folder)
    except OSError:
        try:
            _open(folder)  # another process was first, and made the same
        except _DAMAGE:
            _remove(folder)
            draft.rename(folder)


def _build(project: Project, number: int, paths: Sequence[str], key: str, draft: Path) -> _Shard:
    scratch = {level: draft / f"{level}-{number}" for level in FIELDS}
    for place in scratch.values():
        place.mkdir()
    indexes: dict[Level, tantivy.Index] = {level: tantivy.Index(schema(level), str(scratch[level])) for level in FIELDS}
    [places] = write_shards(project, {number: paths}, indexes)
    indexes.clear()  # Windows moves no file that is mapped

    names = [f"{number}.places"]
    (draft / names[0]).unlink(missing_ok=True)  # never write through a link to an earlier folder
    (draft / names[0]).write_bytes(places)
    metas: dict[Level, dict[str, Any]] = {}
    for level in FIELDS:
        metas[level] = json.loads((scratch[level] / "meta.json").read_bytes())
        metas[level]["segments"].sort(key=itemgetter("max_doc"))  # a huge shard has several, listed in any order
        for segment in metas[level]["segments"]:
            for file in list(scratch[level].glob(segment["segment_id"].replace("-", "") + ".*")):
                file.rename(draft / level / file.name)
                names.append(f"{level}/{file.name}")
        shutil.rmtree(scratch[level], ignore_errors=True)
    checksums = {name: file_checksum(draft / name) for name in names}
    return _Shard(key=key, paths=list(paths), checksums=checksums, metas=metas)


def _link(source: Path, shard: _Shard, draft: Path) -> bool:
    try:
        if not _is_intact(source, shard):
            return False
        for name in shard["checksums"]:
            (draft / name).unlink(missing_ok=True)
            try:
                os.link(source / name, draft / name)
            except OSError:  # a file system without hard links
                shutil.copyfile(source / name, draft / name)
    except OSError:
        return False
    return True


def _earlier_shards(home: Path) -> list[tuple[Path, _Shard]]:
    found: list[tuple[Path, _Shard]] = []
    for folder in home.iterdir():
        with contextlib.suppress(*_DAMAGE):
            found += [(folder, shard) for shard in _manifest(folder)]
    return found


def _manifest(folder: Path) -> list[_Shard]:
    checksum, _, text = (folder / MANIFEST).read_bytes().partition(b"\n")
    if int(checksum) != zlib.crc32(text):
        raise ValueError("the manifest is damaged")
    manifest: list[_Shard] = json.loads(text)
    if not all(_FILE_NAME.fullmatch(name) for shard in manifest for name in shard["checksums"]):
        raise ValueError("the manifest names a file outside its folder")
    return manifest


def _meta(manifest: Sequence[_Shard], level: Level) -> bytes:
    """One `meta.json` that names every shard's segments makes them one index, with one set of statistics."""
    segments = [segment for shard in manifest for segment in shard["metas"][level]["segments"]]
    return json.dumps(manifest[0]["metas"][level] | {"segments": segments}).encode()


def _is_intact(folder: Path, shard: _Shard) -> bool:
    return all(file_checksum(folder / name) == checksum for name, checksum in shard["checksums"].items())


def _prune(current: Path) -> None:
    """A reader that has a folder open keeps its mapped files after they are removed."""
    with contextlib.suppress(OSError):
        others = sorted(
            ((each.stat().st_mtime, each) for each in current.parent.iterdir() if each != current), reverse=True
        )
        finished = [folder for _, folder in others if not folder.name.startswith(_STAGING)]
        abandoned = [folder for at, folder in others if folder not in finished and time.time() - at > ABANDONED_SECONDS]
        for folder in finished[KEPT_FOLDERS - 1 :] + abandoned:
            _remove(folder)


def _remove(entry: Path) -> None:
    if entry.is_dir():
        shutil.rmtree(entry, ignore_errors=True)
    else:
        entry.unlink(missing_ok=True)


def _hash(parts: Sequence[str]) -> str:
    text = "\0".join([str(FORMAT), *parts])
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:24]
