"""What a snapshot is: a header, and the hash of each of its files."""

from dataclasses import dataclass

import msgspec

from ..errors import FormatError
from ..records import Skip, side_name
from ..settings import Encodings, Limits, Selection
from .codec import fingerprint

FORMAT = 2


def check_format(found: int) -> None:
    if found > FORMAT:
        raise FormatError(
            f"this knowledge base has format {found}, newer than the format {FORMAT} that this codeken reads; "
            "upgrade codeken"
        )


def snapshot_key(is_target: bool, commit: str | None = None) -> str:
    return f"{side_name(is_target)}-{commit or 'tree'}"


class Header(msgspec.Struct, frozen=True):
    is_target: bool
    name: str
    root: str | None
    """The indexed folder, absolute or from the knowledge base's. None for a snapshot taken over from a server."""
    commit: str | None = None
    """None for the working tree."""
    revs: tuple[str, ...] = ()
    """The names under which the commit was indexed."""
    selection: Selection = msgspec.field(default_factory=Selection)
    limits: Limits = msgspec.field(default_factory=Limits)
    scanner: str = msgspec.field(default="", name="recipe")
    """A hash of the scanner's version, limits, encodings and languages. When it changes, files are scanned again."""
    digest: str = ""
    written_at: float = 0.0
    encodings: Encodings = ()
    languages: tuple[tuple[str, str], ...] = ()

    @property
    def key(self) -> str:
        return snapshot_key(self.is_target, self.commit)

    def for_scanner(self, version: int) -> "Header":
        named = (*self.encodings, *self.languages)
        return msgspec.structs.replace(self, scanner=fingerprint(FORMAT, version, self.limits, *named))

    def is_scanned_by(self, version: int) -> bool:
        return self == self.for_scanner(version)


@dataclass(frozen=True)
class Manifest:
    """With the files' bytes, enough to derive everything else."""

    header: Header
    files: dict[str, str]
    skipped: tuple[Skip, ...]
    encodings: dict[str, str] | None = None
    """Of the files that are not in UTF-8. Format 1 did not record them here."""

    @property
    def digest(self) -> str:
        skipped = [(skip.path, skip.reason, skip.oversize) for skip in self.skipped]
        return fingerprint(self.header.scanner, self.files, skipped)
