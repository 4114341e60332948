"""Checksums of embedded Chroma's index files. It maps them unchecked, so a damaged one crashes whoever loads it."""

import os
from pathlib import Path

import msgspec

from ..codec import file_checksum

_Stamp = tuple[int, int, int]


class IndexChecksums:
    """They cover the flushed indexes, which only a write changes. Chroma makes the others anew at every start."""

    def __init__(self, folder: Path, file: Path) -> None:
        self._folder = folder
        self._file = file
        self._read: set[tuple[str, _Stamp, int]] = set()

    def flushed(self) -> list[Path]:
        return [marker.parent for marker in self._folder.glob("*/index_metadata.pickle")]

    def record(self) -> None:
        known = {(name, stamp): checksum for name, stamp, checksum in self._read}
        names = [f"{index.name}/{file.name}" for index in self.flushed() for file in index.iterdir()]
        stamps = [(name, self._stamp(name)) for name in names]
        self._read = {(*each, known.get(each) or file_checksum(self._folder / each[0])) for each in stamps}
        self._file.write_bytes(msgspec.json.encode(sorted(self._read)))

    def match(self, *, thorough: bool) -> bool | None:
        """None if there is no record. Unless `thorough`, a file whose size and times are as recorded is not read."""
        try:
            recorded = msgspec.json.decode(self._file.read_bytes(), type=list[tuple[str, _Stamp, int]])
        except (OSError, ValueError):
            return None
        try:
            for name, stamp, checksum in recorded:
                found = name, self._stamp(name), checksum
                if found not in self._read and (thorough or found[1] != stamp):
                    if file_checksum(self._folder / name) != checksum:
                        return False
                    self._read.add(found)
        except OSError:
            return False
        return True

    def _stamp(self, name: str) -> _Stamp:
        status = os.stat(self._folder / name)
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
