"""A process that scans the files it is sent, and that ends itself when a parse takes too long."""

import faulthandler
import gc
import os
import sys
from collections.abc import Generator
from contextlib import contextmanager
from functools import partial

from ..child import parent
from ..settings import Limits
from .engine import scan_file
from .result import RawFile

MEMORY_BYTES = 540_000_000
FAILED = 2
"""Any exit status but the one of a time-out."""


def main() -> None:
    gc.freeze()
    gc.set_threshold(100_000)  # a scan makes many objects and no cycles
    try:
        channel = parent()
        while True:
            limits, files = channel.receive(tuple[Limits, list[RawFile]])
            _limit_memory(limits)
            for path, data, encoding, language in files:
                channel.send(
                    scan_file(path, data, limits, partial(_deadline, limits.parse_seconds), encoding, language)
                )
    finally:
        os._exit(FAILED)


def _limit_memory(limits: Limits) -> None:
    """Input that would take more ends this process instead. Only Linux enforces such a limit."""
    if sys.platform == "linux":
        import resource

        wanted = max(MEMORY_BYTES, 270 * limits.max_parse_bytes, 40 * limits.max_file_bytes)
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (min(wanted, sys.maxsize if hard < 0 else hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@contextmanager
def _deadline(seconds: float) -> Generator[None]:
    """`faulthandler` keeps time in a thread of C, so it fires even while the parser holds the interpreter."""
    faulthandler.dump_traceback_later(min(seconds, 86_400), exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
