"""A module of codeken, run in a process of its own, and the messages to and from it: a length, then MessagePack."""

import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, TypeVar, cast

import msgspec

from .errors import CodekenError

Message = TypeVar("Message")

_GREETING = b"codeken child\n"

# `multiprocessing` would import the caller's script again. This starts from nothing instead: -P keeps the current
# folder off the path, and the caller's path comes last, where it cannot shadow a module.
_BOOTSTRAP = "import sys; sys.path += sys.argv[1:]; from {module} import main; main()"


class Channel:
    """`send` raises OSError, and `receive` EOFError, if the other side has gone."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: object) -> None:
        packed = msgspec.msgpack.encode(message)
        self._outgoing.write(len(packed).to_bytes(8))
        self._outgoing.write(packed)
        self._outgoing.flush()

    def receive(self, kind: type[Message]) -> Message:
        size = int.from_bytes(self._incoming.read(8))
        packed = self._incoming.read(size)
        if not size or len(packed) < size:
            raise EOFError
        return msgspec.msgpack.decode(packed, type=kind)


class Child(Channel):
    """Runs the `main` of a module, which calls `parent` for its end of the channel."""

    def __init__(self, module: str) -> None:
        paths = [path for path in sys.path if os.path.isabs(path) and os.path.exists(path)]
        paths = [path for path in paths if not os.path.samefile(path, ".")]
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOTSTRAP.format(module=module), *paths],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
                start_new_session=True,  # Ctrl-C is the caller's to handle, and must not look like a crash
            )
        except OSError as error:
            raise CodekenError(f"a helper process could not be started: {error}") from error
        super().__init__(cast(IO[bytes], self._process.stdout), cast(IO[bytes], self._process.stdin))
        self._has_greeted = False

    def send(self, message: object) -> None:
        # What comes before the greeting was printed by something like `sitecustomize`.
        self._has_greeted = self._has_greeted or any(line.endswith(_GREETING) for line in self._incoming)
        if not self._has_greeted:
            raise CodekenError(f"a helper process ended as it started; reinstall codeken for {sys.executable}")
        super().send(message)

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> int:
        """Waits for its end, and gives its exit status."""
        with suppress(OSError):
            self._outgoing.close()
        self._incoming.close()
        return self._process.wait()


def run_children(module: str, messages: Iterable[object]) -> list[int]:
    """Gives each message to a child that does not reply, and returns their exit statuses."""
    children: list[Child] = []
    try:
        for message in messages:
            children.append(Child(module))
            children[-1].send(message)
        return [child.close() for child in children]
    finally:
        for child in children:
            child.kill()
            child.close()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def parent() -> Channel:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing that a library prints may pass for a reply
    replies.write(_GREETING)
    replies.flush()
    return Channel(sys.stdin.buffer, replies)
