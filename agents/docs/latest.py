"""Where the documentation was last written, so that the web page can show it."""

from pathlib import Path

_RECORD = "docs-folder.txt"


def record_folder(kb_directory: Path, folder: Path) -> None:
    (kb_directory / _RECORD).write_text(str(folder), "utf-8", "surrogateescape")


def latest_folder(kb_directory: Path) -> Path | None:
    try:
        folder = Path((kb_directory / _RECORD).read_text("utf-8", "surrogateescape"))
    except FileNotFoundError:
        return None
    return folder if folder.is_dir() else None
