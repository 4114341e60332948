"""A thread's turns. They hold questions and answers only; the evidence is looked up anew each time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from pydantic import TypeAdapter

from ...kb.records import FileRecord, Span
from ..citations import Citation
from ..model.usage import Usage
from .events import Answer, Evidence

if TYPE_CHECKING:
    from ...kb import Snapshot


@dataclass(frozen=True, slots=True)
class Sighting:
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


_RECORD = TypeAdapter(Record)


def sightings(spans: Iterable[Span], files: Mapping[str, FileRecord]) -> frozenset[Sighting]:
    return frozenset(Sighting(span, files[span.path].sha256) for span in spans if span.path in files)


def still_current(seen: frozenset[Sighting], snapshot: "Snapshot") -> list[Span]:
    return [each.span for each in seen & sightings((each.span for each in seen), snapshot.files)]


def finished_turns(messages: Sequence[BaseMessage]) -> tuple[BaseMessage, ...]:
    """Each question with its answer, as plain text. A question that failed has no answer, and is left out."""
    turns: list[BaseMessage] = []
    for asked, answered in pairwise(messages):
        is_turn = isinstance(asked, HumanMessage) and isinstance(answered, AIMessage)
        if is_turn and asked.text.strip() and answered.text.strip():
            turns += [HumanMessage(str(asked.text)), AIMessage(str(answered.text))]
    return tuple(turns)


def as_message(answer: Answer, evidence: Iterable[Evidence], snapshot: "Snapshot") -> AIMessage:
    versions = {each.path: snapshot.files[each.path].sha256 for each in answer.citations if each.verified}
    # Code can be read again from its sources; a diagram cannot.
    kept = tuple(each if each.tool == "diagram" else replace(each, text="") for each in evidence)
    record = Record(answer.citations, versions, answer.model, answer.usage, kept)
    return AIMessage(answer.answer, response_metadata={"codeken": _RECORD.dump_python(record, mode="json")})


def record_of(message: BaseMessage) -> Record:
    return _RECORD.validate_python(message.response_metadata.get("codeken", {}))


def cited_before(messages: Sequence[BaseMessage]) -> frozenset[Sighting]:
    """A later answer may repeat an earlier one's verified citations."""
    return frozenset(
        Sighting(Span(each.path, each.start_line, each.end_line), record.versions.get(each.path, ""))
        for record in map(record_of, messages)
        for each in record.citations
        if each.verified
    )
