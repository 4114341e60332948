"""Messages between the pool and its workers: a length, then MessagePack."""

from typing import IO

import msgspec

READY = b"codeken scanner\n"
TIMED_OUT = 1
"""The exit status that `faulthandler` gives a worker whose time has run out."""
FAILED = 2


def send(stream: IO[bytes], message: object) -> None:
    packed = msgspec.msgpack.encode(message)
    stream.write(len(packed).to_bytes(8))
    stream.write(packed)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    """Raises EOFError if the other side has gone."""
    size = int.from_bytes(stream.read(8))
    packed = stream.read(size)
    if not size or len(packed) < size:
        raise EOFError
    return packed
