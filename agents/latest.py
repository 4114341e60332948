"""The folder that each agent last wrote to, so that the web page can show what is there."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

Product = Literal["docs", "conversion"]


def record_folder(kb_directory: Path, product: Product, folder: Path) -> None:
    """A folder near the knowledge base is named from there, so that it is found after the project has moved."""
    is_near = folder.is_relative_to(kb_directory.parent)
    with suppress(OSError):  # a knowledge base may be read-only
        name = os.path.relpath(folder, kb_directory) if is_near else folder
        _record(kb_directory, product).write_bytes(os.fsencode(name))


def latest_folder(kb_directory: Path, product: Product) -> Path | None:
    try:
        name = os.fsdecode(_record(kb_directory, product).read_bytes())
        folder = Path(os.path.normpath(kb_directory / name))
        return folder if name and folder.is_dir() else None
    except (OSError, ValueError):
        return None


def last_written(kb_directory: Path, product: Product) -> int:
    """In nanoseconds; 0 if the agent has not run."""
    try:
        return _record(kb_directory, product).stat().st_mtime_ns
    except OSError:
        return 0


def _record(kb_directory: Path, product: Product) -> Path:
    return kb_directory / f"{product}-folder"
