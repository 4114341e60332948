"""Citations that were made earlier, as they stand in the snapshot that is being read."""

from dataclasses import dataclass
from urllib.parse import urlencode

from ...agents.pins import State, follow
from ...kb import Snapshot
from ...kb.records import Span

NO_PIN = "none"
_PROBLEMS: dict[State, str] = {
    "changed": "these lines have changed since they were cited",
    "gone": "this snapshot has no such file",
    "unknown": "the file may have changed since these lines were cited",
}


@dataclass(frozen=True)
class Place:
    span: Span
    """Where the lines are now or, if there is a `problem`, where they were."""
    pin: str = ""
    """With it the page follows the lines through later edits too."""
    problem: str = ""

    @property
    def address(self) -> str:
        lines = f"{self.span.start_line}-{self.span.end_line}" if self.span.end_line else ""
        return page_address("files", path=self.span.path, lines=lines, pin=self.pin if self.problem else "")


def place_now(snapshot: Snapshot, span: Span, pin: str) -> Place:
    if not span.end_line:
        return Place(span, problem="" if span.path in snapshot.files else _PROBLEMS["gone"])
    followed = follow(snapshot, span, pin)
    if problem := _PROBLEMS.get(followed.state):
        return Place(span, pin or NO_PIN, problem)
    return Place(followed.span or span, pin)


def page_address(view: str, **parameters: str) -> str:
    return f"#/{view}?{urlencode({name: value for name, value in parameters.items() if value})}"
