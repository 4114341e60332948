"""A thread's turns. They hold questions and answers only; the evidence is looked up anew each time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from ...kb.records import FileRecord, Span
from ..citations import Citation
from .events import Answer

if TYPE_CHECKING:
    from ...kb.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Sighting:
    """Lines that the model was shown. They count only for as long as their file is unchanged."""

    span: Span
    sha256: str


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


def as_message(answer: Answer, snapshot: "Snapshot") -> AIMessage:
    """Records the citations and the versions of their files, so that a later answer may repeat them."""
    versions = {each.path: snapshot.files[each.path].sha256 for each in answer.citations if each.verified}
    record = {"checked_citations": [asdict(each) for each in answer.citations], "cited_versions": versions}
    return AIMessage(answer.answer, response_metadata=record)


def recorded_citations(message: BaseMessage) -> tuple[Citation, ...]:
    return tuple(Citation(**each) for each in message.response_metadata.get("checked_citations", ()))


def cited_before(messages: Sequence[BaseMessage]) -> frozenset[Sighting]:
    return frozenset(
        Sighting(
            Span(each.path, each.start_line, each.end_line), message.response_metadata["cited_versions"][each.path]
        )
        for message in messages
        for each in recorded_citations(message)
        if each.verified
    )
