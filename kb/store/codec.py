"""How records become bytes: MessagePack by field name, in checksummed zstd frames."""

import hashlib
import threading
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import zstandard

from ..errors import DamageError

Record = TypeVar("Record")


class _Contexts(threading.local):
    """Making one takes longer than using it on a small record, and none is thread-safe."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    return _contexts.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    try:
        return _contexts.decompressor.decompress(data)
    except (zstandard.ZstdError, MemoryError, TypeError) as error:
        raise DamageError(str(error)) from error


def pack(record: object) -> bytes:
    return compress(msgspec.msgpack.encode(record))


def unpack(data: bytes, shape: type[Record]) -> Record:
    try:
        return msgspec.msgpack.decode(decompress(data), type=shape)
    except msgspec.DecodeError as error:
        raise DamageError(str(error)) from error


def read_cache(file: Path, shape: type[Record]) -> Record | None:
    try:
        return unpack(file.read_bytes(), shape)
    except (OSError, DamageError):
        return None


def write_cache(file: Path, record: object) -> None:
    """If it can be. A file that is cut short, or written by two processes at once, fails its checksum."""
    with suppress(OSError, UnicodeEncodeError):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pack(record))


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:32]


def file_checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
