"""The chat graph: retrieve, let the model look things up, answer, check the citations."""

import logging
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Literal, cast

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from ...kb import InputError
from ...prompts import render
from ...tools.context import file_context, search_context
from ...tools.rendered import Context
from ...tools.tokens import clip
from ..citations import CheckedText, check_citations
from ..model import DEFAULT_MAX_PROMPT_TOKENS, Gateway, Model, ModelError
from ..model.request import Request, without_reasoning
from .conversation import NOT_FOUND, Conversation, Retrieve
from .events import REPAIRING, Answer, Discard, Evidence, Spent, Token, ToolUse
from .history import as_message, cited_before, finished_turns, sightings, still_current
from .lookups import run_call, tool_schemas
from .passages import best_passages, quote_passages
from .state import ChatInput, ChatOutput, ChatState, Inquiry
from .streaming import emit

if TYPE_CHECKING:
    from ...kb import KnowledgeBase

log = logging.getLogger(__name__)

ChatGraph = CompiledStateGraph[ChatState, None, ChatInput, ChatOutput]

MAX_STEPS = 6
MAX_QUESTION_CHARS = 100_000
QUERY_TOKENS = 200

ADD_A_MODEL = "No model was used. For a written answer, set ANTHROPIC_API_KEY or pass --base-url."
UNSUPPORTED = "Unsupported: no verified citation backs this answer."
CUT_OFF = "the reply was cut off at the model's output limit; ask a narrower question"
NO_REPLY = "the model wrote no answer, so the best passages stand in for one; ask again, or try another --model"


def chat_agent(
    kb: "KnowledgeBase",
    model: Model,
    *,
    max_prompt_tokens: int = DEFAULT_MAX_PROMPT_TOKENS,
    max_steps: int = MAX_STEPS,
    checkpointer: BaseCheckpointSaver[Any] | None = None,
) -> ChatGraph:
    """Takes `{"question": ..., "file": ...}` or `{"messages": ...}`; gives `answer`, `citations`, `usage` and more.

    The model gets `max_steps` rounds of tool calls. With no model, the answer is the best passages.
    """
    chat = _Chat(kb, Gateway.of(model, max_prompt_tokens), max_steps)
    graph = StateGraph(ChatState, input_schema=ChatInput, output_schema=ChatOutput)
    for node in (chat.retrieve, chat.consult, chat.use_tools, chat.check, chat.quote):
        graph.add_node(node.__name__, node)  # pyright: ignore[reportUnknownMemberType]
    graph.add_edge(START, "retrieve").add_edge("use_tools", "consult").add_edge("quote", END)
    compiled = graph.compile(checkpointer, name="chat")  # pyright: ignore[reportUnknownMemberType]
    return compiled.with_config(recursion_limit=2 * max_steps + 10)


class _Chat:
    def __init__(self, kb: "KnowledgeBase", gateway: Gateway | None, max_steps: int) -> None:
        self._kb = kb
        self._gateway = gateway
        self._max_steps = max_steps
        self._tools = tool_schemas() if gateway and gateway.has_tools and max_steps > 0 else ()

    def retrieve(self, state: ChatState) -> Command[Literal["consult", "quote"]]:
        """Search before the first call, because some models never call a tool."""
        snapshot, messages = self._kb.snapshot(), state.get("messages", [])
        scope = state.get("file") or None
        conversation = Conversation(snapshot.name, _question(state), scope, finished_turns(messages), self._tools)
        inquiry = Inquiry(conversation, snapshot.files, cited_before(messages))
        if self._gateway is None:
            return Command(update={"inquiry": inquiry}, goto="quote")
        conversation = conversation.with_evidence(self._retriever(conversation), self._gateway.limit)
        inquiry = _found(replace(inquiry, conversation=conversation), _search_tool(scope), conversation.evidence)
        return Command(update={"inquiry": inquiry}, goto="consult")

    def consult(self, state: ChatState) -> Command[Literal["use_tools", "check", "__end__"]]:
        assert self._gateway
        inquiry = _inquiry(state)
        retrieve, sent = self._retriever(inquiry.conversation), inquiry.conversation

        def build(limit: int) -> Request:
            nonlocal sent
            sent = inquiry.conversation.within(limit, retrieve)
            return sent.request

        try:
            reply = self._gateway.send(
                build, on_text=lambda text: emit(Token(text)), on_retry=lambda: emit(Discard("trying again"))
            )
        except ModelError as error:
            if inquiry.draft is None:
                raise
            log.warning("the citations were not repaired: %s", error)
            return Command(update=self._written(state, inquiry.draft), goto="__end__")

        seen = inquiry.seen | sightings(sent.sources, inquiry.files)
        inquiry = replace(inquiry, conversation=sent, seen=seen, usage=inquiry.usage + reply.usage, reply=reply)
        emit(Spent(inquiry.usage))
        looks_up = reply.message.tool_calls and sent.tools and sent.may_call_tools and not reply.cut_off
        return Command(update={"inquiry": inquiry}, goto="use_tools" if looks_up else "check")

    def use_tools(self, state: ChatState) -> ChatState:
        inquiry = _inquiry(state)
        assert self._gateway
        assert inquiry.reply
        message = inquiry.reply.message
        if message.invalid_tool_calls:  # left in, they would be calls with no result
            message = without_reasoning(message)
        calls, conversation = inquiry.reply.message.tool_calls, inquiry.conversation.followed_by(message)
        room = conversation.room_for_results(self._gateway.limit, len(calls))
        emit(Discard("looking it up"))
        for position, call in enumerate(calls):
            emit(ToolUse(call["name"], call["args"]))
            result = run_call(self._kb, call, position, room)
            inquiry = _found(inquiry, call["name"], result.artifact)
            conversation = conversation.followed_by(result)
        if inquiry.steps + 1 >= self._max_steps:
            conversation = replace(conversation, may_call_tools=False).followed_by(
                HumanMessage(render("chat/last_step"))
            )
        return {"inquiry": replace(inquiry, conversation=conversation, steps=inquiry.steps + 1)}

    def check(self, state: ChatState) -> Command[Literal["consult", "quote", "__end__"]]:
        inquiry, snapshot = _inquiry(state), self._kb.snapshot()
        reply, draft = inquiry.reply, inquiry.draft
        assert reply
        checked = check_citations(reply.text.strip(), snapshot, still_current(inquiry.seen, snapshot))
        if draft is not None:
            is_worse = reply.cut_off or not checked.text or (draft.supported and _lacks_citations(checked))
            return Command(update=self._written(state, draft if is_worse else checked), goto="__end__")
        if not checked.text:
            return Command(goto="quote")
        if reply.cut_off or not (checked.wrong or _lacks_citations(checked)):
            return Command(update=self._written(state, checked, CUT_OFF if reply.cut_off else ""), goto="__end__")

        emit(REPAIRING)
        repair = HumanMessage(render("chat/repair", wrong=checked.wrong, not_found=NOT_FOUND))
        conversation = inquiry.conversation.followed_by(AIMessage(reply.text), repair)
        return Command(update={"inquiry": replace(inquiry, conversation=conversation, draft=checked)}, goto="consult")

    def quote(self, state: ChatState) -> ChatState:
        inquiry, snapshot = _inquiry(state), self._kb.snapshot()
        scope = inquiry.conversation.scope
        spans = best_passages(snapshot, clip(inquiry.conversation.question, QUERY_TOKENS), scope)
        quoted = quote_passages(snapshot, spans)
        state = {**state, "inquiry": _found(inquiry, _search_tool(scope), Context.of(quoted.text, spans))}
        if inquiry.reply is None:
            return self._finish(state, quoted, ADD_A_MODEL)
        return self._finish(state, quoted, "", CUT_OFF if inquiry.reply.cut_off else NO_REPLY)

    def _retriever(self, conversation: Conversation) -> Retrieve:
        snapshot, query = self._kb.snapshot(), clip(conversation.question, QUERY_TOKENS)
        if scope := conversation.scope:
            return lambda budget: file_context(snapshot, query, scope, budget)
        # "And where is it checked?" finds little without the question before it.
        follow_ups = [f"{clip(asked.text, QUERY_TOKENS // 2)} {query}" for asked in conversation.earlier[-2:-1]]
        return lambda budget: search_context(snapshot, [query, *follow_ups], budget)

    def _written(self, state: ChatState, checked: CheckedText, problem: str = "") -> ChatState:
        return self._finish(state, checked, "" if checked.supported else UNSUPPORTED, problem)

    def _finish(self, state: ChatState, checked: CheckedText, note: str, problem: str = "") -> ChatState:
        text = f"{checked.text}\n\n{note}".strip()
        model = self._gateway.name if self._gateway else None
        answer = Answer(text, checked.citations, checked.supported, model, _inquiry(state).usage, problem)
        emit(answer)
        asked: list[AnyMessage] = [HumanMessage(_question(state))] if state.get("question") else []
        output = {field.name: getattr(answer, field.name) for field in fields(answer)}
        answered = as_message(answer, _inquiry(state).evidence, self._kb.snapshot())
        return cast(ChatState, {**output, "messages": [*asked, answered]})


def _question(state: ChatState) -> str:
    question, messages = state.get("question"), state.get("messages")
    if question is None and messages and isinstance(messages[-1], HumanMessage):
        question = messages[-1].text
    if not question or not question.strip():
        raise InputError("the question is empty; ask something about the code")
    if len(question) > MAX_QUESTION_CHARS:
        raise InputError(f"the question is longer than {MAX_QUESTION_CHARS:,} characters; shorten it")
    # A shell passes bytes that are not UTF-8 as lone surrogates, which no request can carry.
    return question.strip().encode(errors="replace").decode()


def _inquiry(state: ChatState) -> Inquiry:
    assert "inquiry" in state
    return state["inquiry"]


def _lacks_citations(checked: CheckedText) -> bool:
    return not checked.citations and NOT_FOUND not in checked.text[:100]


def _found(inquiry: Inquiry, tool: str, context: Context) -> Inquiry:
    evidence = Evidence(tool, context.text, context.tokens, context.sources)
    emit(evidence)
    return replace(inquiry, evidence=(*inquiry.evidence, evidence))


def _search_tool(scope: str | None) -> str:
    return "search_file" if scope else "search_codebase"
