"""Notes what a call does besides giving its result."""

from __future__ import annotations

import contextlib
import io
import logging
import os
import sys
import threading
import warnings
from collections.abc import Generator
from pathlib import Path
from types import FrameType
from typing import Any

from .matching import Seen

ABOUT_CODE = (DeprecationWarning, PendingDeprecationWarning, FutureWarning, ResourceWarning, SyntaxWarning)
"""Warnings that Python gives of the port's code."""


@contextlib.contextmanager
def noting_entries(folder: str) -> Generator[list[str]]:
    """The list is filled at the end, with each function under `folder` that ran, as `path:line`."""
    started, entered, prefix = set[tuple[str, int]](), list[str](), os.path.join(folder, "")

    def note(frame: FrameType, *_: object) -> None:
        started.add((frame.f_code.co_filename, frame.f_code.co_firstlineno))

    threading.settrace(note)
    sys.settrace(note)
    try:
        yield entered
    finally:
        sys.settrace(None)
        own = (f"{file[len(prefix) :]}:{line}" for file, line in list(started) if file.startswith(prefix))
        entered += sorted(each for each in own if not each.startswith(f"{__package__}/"))


@contextlib.contextmanager
def noting_warnings(seen: Seen) -> Generator[None]:
    """A port may warn on standard error, through `warnings`, or in a log."""
    errors = io.TextIOWrapper(stream := io.BytesIO(), encoding="utf-8", errors="replace", write_through=True)
    records, make_record = list[logging.LogRecord](), logging.getLogRecordFactory()

    def noted(*args: Any, **named: Any) -> logging.LogRecord:
        records.append(make_record(*args, **named))
        return records[-1]

    logging.setLogRecordFactory(noted)
    with contextlib.redirect_stderr(errors), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            yield
        finally:
            logging.setLogRecordFactory(make_record)
            texts = [(stream.getvalue().decode(errors="replace"), True)]
            texts += [(str(each.message), not issubclass(each.category, ABOUT_CODE)) for each in caught]
            with contextlib.suppress(TypeError, ValueError):  # logging itself survives a wrong format
                texts += [(each.getMessage(), each.levelno >= logging.WARNING) for each in records]
            seen["warned"] = "\n".join(text for text, is_shown in texts if text and is_shown)
            seen["noted"] = "\n".join(text for text, is_shown in texts if text and not is_shown)


def files_here() -> dict[str, str]:
    """With the folders, whose names end in a slash."""
    found: dict[str, str] = {}
    for parent, folders, names in os.walk("."):
        found |= {f"{Path(parent, name).as_posix()}/": "" for name in folders}
        paths = (Path(parent, name) for name in names)
        found |= {path.as_posix(): path.read_bytes().decode("latin-1") for path in paths if path.is_file()}
    return found
