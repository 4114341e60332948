"""Where the last conversion's report is, for the web page."""

from contextlib import suppress
from pathlib import Path

RECORD = "conversion-folder"
REPORT_FOLDER = "conversion-report"


def remember(kb_directory: Path, output: Path) -> None:
    with suppress(OSError):  # a knowledge base may be read-only
        (kb_directory / RECORD).write_bytes(bytes(output))


def latest_report(kb_directory: Path) -> Path | None:
    """The Markdown report. `report.html` lies beside it."""
    with suppress(OSError, ValueError):
        report = Path((kb_directory / RECORD).read_text(encoding="utf-8"), REPORT_FOLDER, "report.md")
        return report if report.is_file() and not report.is_symlink() else None
    return None
