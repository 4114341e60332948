"""The folder that each agent last wrote to, so that the web page can show what is there."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

Product = Literal["docs", "conversion"]


def record_folder(kb_directory: Path, product: Product, folder: Path) -> None:
    with suppress(OSError):  # a knowledge base may be read-only
        (kb_directory / f"{product}-folder").write_bytes(os.fsencode(folder))


def latest_folder(kb_directory: Path, product: Product) -> Path | None:
    try:
        folder = Path(os.fsdecode((kb_directory / f"{product}-folder").read_bytes()))
        return folder if folder.is_absolute() and folder.is_dir() else None
    except (OSError, ValueError):
        return None
