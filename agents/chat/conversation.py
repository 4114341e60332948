"""What the model sees for one question, and how the cap is shared among its parts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

from langchain_core.messages import AnyMessage, HumanMessage, ToolMessage

from ...kb.records import Span
from ...prompts import render
from ...tools.rendered import Context
from ..model.request import Request, ToolSchema, message_tokens, part_tokens, reasoning_tokens, without_reasoning
from .fitting import fit_conversation

NOT_FOUND = "I could not find"
"""How the model is told to begin when the code has no answer."""

MOST_EVIDENCE = 6_000
LEAST_EVIDENCE = 40
RESULT_FRAMING = 64
ROOM_FOR_A_ROUND = 2_000
USEFUL_RESULT = 400
KEPT_REASONING = 3_000
LEAST_ROOM_FOR_TOOLS = 1_200
"""With less than this left beside the tools' schemas, the room is better spent on evidence."""

Retrieve = Callable[[int], Context]
"""The evidence for the question within a budget."""

_QUESTION_ID = "question"


@dataclass(frozen=True)
class Conversation:
    project: str
    question: str
    scope: str | None
    earlier: tuple[AnyMessage, ...]
    """The questions and answers before this one."""
    tools: tuple[ToolSchema, ...]
    evidence: Context = Context("", 0)  # noqa: RUF009 (it is frozen)
    exchange: tuple[AnyMessage, ...] = ()
    """All that followed the question: tool calls, their results, a draft and its repair."""
    may_call_tools: bool = True

    @property
    def request(self) -> Request:
        return replace(self._current, messages=self.earlier + self._current.messages)

    @property
    def sources(self) -> list[Span]:
        """The lines of code that the request holds."""
        results = [each.artifact or () for each in self.exchange if isinstance(each, ToolMessage)]
        return [*self.evidence.sources, *(Span(*span) for spans in results for span in spans)]

    def followed_by(self, *messages: AnyMessage) -> "Conversation":
        return replace(self, exchange=self.exchange + messages)

    def with_evidence(self, retrieve: Retrieve, limit: int) -> "Conversation":
        """Give the evidence its share of the limit, leaving room for the last turn, tool results and a repair."""
        bare = replace(self, evidence=Context("", 0))
        if limit - bare._current.tokens < LEAST_ROOM_FOR_TOOLS:
            bare = replace(bare, tools=())
        room = limit - bare._current.tokens
        room -= min(sum(map(message_tokens, self.earlier[-2:])), room // 2)
        budget = min(int(room * (0.5 if bare.tools else 0.8)), MOST_EVIDENCE * (1 if bare.tools else 2))
        return replace(bare, evidence=retrieve(max(budget, LEAST_EVIDENCE)))

    def within(self, limit: int, retrieve: Retrieve) -> "Conversation":
        """Old turns and tool results go first. Only then is the evidence packed anew, into less."""
        trimmed = self._trimmed(limit)
        if trimmed.request.tokens <= limit:
            return trimmed
        return replace(trimmed, earlier=self.earlier).with_evidence(retrieve, limit)._trimmed(limit)

    def room_for_results(self, limit: int, calls: int, later_rounds: int) -> int:
        """The budget of each result of the last message's calls.

        A share is kept for each later round, so that nothing has to be trimmed: that would void the server's cache,
        and the model would forget what it had read. Only if this leaves too little are older results given up.
        """
        framing = calls * RESULT_FRAMING + part_tokens(render("chat/last_step"))
        plain = replace(self, exchange=tuple(map(without_reasoning, self.exchange)))
        # Long reasoning is given up before it takes room from results. A little is kept, for the cache's sake.
        totals = accumulate(map(reasoning_tokens, self.exchange))
        free = limit - plain.request.tokens - framing - max((n for n in totals if n <= KEPT_REASONING), default=0)
        share = max(free - later_rounds * ROOM_FOR_A_ROUND, free // (later_rounds + 1)) // calls
        if share >= USEFUL_RESULT:
            return share
        last = replace(plain, earlier=self.earlier[-2:], exchange=plain.exchange[-1:])
        return (limit - last.request.tokens - framing) // calls

    @property
    def _current(self) -> Request:
        system = render("chat/system", project=self.project, has_tools=bool(self.tools), not_found=NOT_FOUND)
        asked = render("chat/question", evidence=self.evidence.text, scope=self.scope, question=self.question)
        return Request(system, (HumanMessage(asked, id=_QUESTION_ID), *self.exchange), self.tools, self.may_call_tools)

    def _trimmed(self, limit: int) -> "Conversation":
        messages = fit_conversation(self._current, self.earlier, limit).messages
        asked = [message.id for message in messages].index(_QUESTION_ID)
        return replace(self, earlier=messages[:asked], exchange=messages[asked + 1 :])
