"""A thread's turns. They hold questions and answers only; the evidence is looked up anew each time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage
from pydantic import TypeAdapter

from ...kb import Snapshot
from ...kb.records import Span
from ..citations import Citation
from ..model.usage import Usage
from ..pins import pins
from .events import Answer, Evidence


@dataclass(frozen=True, slots=True)
class SeenLines:
    """Lines that the model was shown. They count only for as long as their file is unchanged."""

    span: Span
    sha256: str


@dataclass(frozen=True, slots=True)
class Record:
    """What is kept beside an answer, and never sent to the model."""

    citations: tuple[Citation, ...] = ()
    versions: dict[str, str] = field(default_factory=dict[str, str])
    """The SHA-256 of each cited file."""
    model: str | None = None
    usage: Usage = field(default_factory=Usage)
    evidence: tuple[Evidence, ...] = ()
    problem: str = ""
    """Why the answer is less than whole."""
    notices: tuple[str, ...] = ()
    """Why the index that it came from was stale or partial."""
    pins: dict[str, str] = field(default_factory=dict[str, str])
    """Of the lines that were cited or read, by `place_of`."""


RECORD = TypeAdapter(Record)


def still_current(seen: Iterable[SeenLines], snapshot: Snapshot) -> list[Span]:
    files = snapshot.files
    return [each.span for each in seen if each.span.path in files and files[each.span.path].sha256 == each.sha256]


def finished_turns(messages: Sequence[BaseMessage]) -> tuple[AnyMessage, ...]:
    """Each question with its answer, as plain text. A question that failed has no answer, and is left out."""
    turns: list[AnyMessage] = []
    for asked, answered in pairwise(messages):
        is_turn = isinstance(asked, HumanMessage) and isinstance(answered, AIMessage)
        if is_turn and asked.text.strip() and answered.text.strip():
            turns += [HumanMessage(str(asked.text)), AIMessage(str(answered.text))]
    return tuple(turns)


def record_for(answer: Answer, evidence: Iterable[Evidence], snapshot: Snapshot) -> Record:
    versions = {each.path: snapshot.files[each.path].sha256 for each in answer.citations if each.verified}
    # Code can be read again from its sources; a diagram cannot.
    kept = tuple(each if each.tool == "diagram" else replace(each, text="") for each in evidence)
    cited = (Span(each.path, each.start_line, each.end_line) for each in answer.citations if each.verified)
    pinned = pins(snapshot, [*cited, *(span for each in kept for span in each.sources)])
    return Record(answer.citations, versions, answer.model, answer.usage, kept, answer.problem, pins=pinned)


def as_message(text: str, record: Record) -> AIMessage:
    return AIMessage(text, response_metadata={"codeken": RECORD.dump_python(record, mode="json")})


def record_of(message: BaseMessage) -> Record:
    return RECORD.validate_python(message.response_metadata.get("codeken", {}))


def cited_before(messages: Sequence[BaseMessage]) -> tuple[SeenLines, ...]:
    """A later answer may repeat an earlier one's verified citations."""
    return tuple(
        SeenLines(Span(each.path, each.start_line, each.end_line), record.versions.get(each.path, ""))
        for record in map(record_of, messages)
        for each in record.citations
        if each.verified
    )
