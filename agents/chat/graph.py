"""The chat graph: retrieve, let the model look things up, answer, check the citations, repair them once."""

import logging
from dataclasses import fields, replace
from typing import Any, Literal

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command

from ...kb import InputError, KnowledgeBase, Snapshot
from ...prompts import render
from ...tools.context import file_context, search_context
from ...tools.rendered import Context
from ...tools.tokens import clip
from ..citations import CheckedText, check_citations
from ..model import DEFAULT_MAX_PROMPT_TOKENS, Gateway, Model, ModelError, StoppedError, Usage
from ..model.errors import INTERRUPTED
from ..model.gateway import CallOptions
from ..model.request import Request, without_reasoning
from ..runs import Data, Services, compile_agent, from_data, to_data
from .conversation import NOT_FOUND, Conversation, Retrieve
from .events import REPAIRING, Answer, Discard, Event, Evidence, Spent, Token, ToolUse
from .history import SeenLines, as_message, cited_before, finished_turns, record_for, still_current
from .passages import best_passages, quote_passages
from .state import ChatInput, ChatOutput, ChatState, Work
from .tools import run_call, tool_schemas

log = logging.getLogger(__name__)

ChatGraph = CompiledStateGraph[ChatState, Any, ChatInput, ChatOutput]
Run = Runtime[Services]

MAX_STEPS = 6
MAX_QUESTION_CHARS = 100_000
QUERY_TOKENS = 200

ADD_A_MODEL = "No model was used. For a written answer, set ANTHROPIC_API_KEY, or pass --model or --base-url."
UNSUPPORTED = "Unsupported: no verified citation backs this answer."
CUT_OFF = "the reply was cut off at the model's output limit; ask a narrower question"
NO_REPLY = "the model wrote no answer, so the best passages stand in for one; ask again, or try another --model"


def chat_agent(
    kb: KnowledgeBase,
    model: Model,
    *,
    max_prompt_tokens: int = DEFAULT_MAX_PROMPT_TOKENS,
    max_steps: int = MAX_STEPS,
    checkpointer: BaseCheckpointSaver[Any] | None = None,
) -> ChatGraph:
    """Takes `{"question": ..., "file": ...}` or `{"messages": ...}`; gives `answer`, `citations`, `usage` and more.

    The model gets `max_steps` rounds of tool calls. With no model, the answer is the best passages.
    """
    builder: Any = StateGraph(ChatState, input_schema=ChatInput, output_schema=ChatOutput)

    def retrieve(state: ChatState, runtime: Run) -> Command[Literal["call_model", "quote"]]:
        return _retrieve(state, runtime, max_steps)

    for node in (retrieve, _call_model, _use_tools, _check, _quote):
        builder.add_node(node.__name__.lstrip("_"), node)
    builder.add_edge(START, "retrieve").add_edge("use_tools", "call_model").add_edge("quote", "__end__")
    agent = compile_agent(builder, "chat", kb, Gateway.of(model, max_prompt_tokens), checkpointer)
    return agent.with_config(recursion_limit=2 * max_steps + 12)


def _retrieve(state: ChatState, runtime: Run, max_steps: int) -> Command[Literal["call_model", "quote"]]:
    """Search before the first call, because some models never call a tool."""
    snapshot, gateway, messages = runtime.context.kb.snapshot(), runtime.context.gateway, state.get("messages", [])
    tools = tool_schemas() if gateway and gateway.has_tools and max_steps > 0 else ()
    scope = state.get("file") or None
    conversation = Conversation(snapshot.name, _question(state), scope, finished_turns(messages), tools)
    work = Work(conversation, not state.get("question"), cited_before(messages), max_steps)
    if gateway is None:
        return Command(update=_saved(work), goto="quote")
    conversation = conversation.with_evidence(_retriever(snapshot, conversation), gateway.limit)
    work = _found(runtime, replace(work, conversation=conversation), snapshot, conversation.evidence)
    return Command(update=_saved(work), goto="call_model")


def _call_model(state: ChatState, runtime: Run) -> Command[Literal["use_tools", "check", "__end__"]]:
    work, snapshot = _work(state), runtime.context.kb.snapshot()
    retrieve, sent = _retriever(snapshot, work.conversation), work.conversation

    def build(limit: int) -> Request:
        nonlocal sent
        sent = work.conversation.within(limit, retrieve)
        return sent.request

    spent = [work.usage]
    options = CallOptions(
        runtime.context.stop,
        on_text=lambda text: _emit(runtime, Token(text)),
        on_retry=lambda reason: _emit(runtime, Discard(reason)),
        on_usage=spent.append,
    )
    try:
        reply = _gateway(runtime).send(build, options=options)
    except (ModelError, StoppedError) as error:
        if work.draft is None or runtime.context.stop.is_set():
            raise
        log.warning("the citations were not repaired: %s", error)
        return Command(update=_answer(runtime, replace(work, usage=sum(spent, Usage())), work.draft), goto="__end__")

    versions = _versions(snapshot, sent.evidence) | work.versions
    seen = tuple(dict.fromkeys([*work.seen, *(SeenLines(span, versions.get(span.path, "")) for span in sent.sources)]))
    work = replace(work, conversation=sent, seen=seen, versions=versions, usage=sum(spent, Usage()))
    _emit(runtime, Spent(work.usage))
    looks_up = reply.message.tool_calls and sent.tools and sent.may_call_tools and not reply.cut_off
    work = replace(work, reply=reply.message, text=reply.text, cut_off=reply.cut_off)
    return Command(update=_saved(work), goto="use_tools" if looks_up else "check")


def _use_tools(state: ChatState, runtime: Run) -> Data:
    work, kb = _work(state), runtime.context.kb
    assert work.reply
    _emit(runtime, Discard("looking it up"))
    if work.steps_left < 1:  # it was asked to stop, and now it is made to
        return _saved(replace(work, conversation=replace(work.conversation, may_call_tools=False)))
    # Left in, an invalid call would be a call with no result.
    message = without_reasoning(work.reply) if work.reply.invalid_tool_calls else work.reply
    calls, conversation = work.reply.tool_calls, work.conversation.followed_by(message)
    gateway = _gateway(runtime)
    room = conversation.room_for_results(gateway.limit, len(calls), work.steps_left - 1)
    for position, call in enumerate(calls):
        _emit(runtime, ToolUse(call["name"], call["args"]))
        snapshot = kb.snapshot()
        result, context = run_call(kb, call, position, room)
        work = _found(runtime, work, snapshot, context, call["name"])
        conversation = conversation.followed_by(result)
    if work.steps_left == 1:
        # Forbidding tools voids Claude's cache, so where that is in use the model is first only asked to stop.
        only_asks = gateway.provider.is_claude and work.usage.cached_tokens > 0
        conversation = replace(conversation, may_call_tools=only_asks)
        conversation = conversation.followed_by(HumanMessage(render("chat/last_step")))
    return _saved(replace(work, conversation=conversation, steps_left=work.steps_left - 1))


def _check(state: ChatState, runtime: Run) -> Command[Literal["call_model", "quote", "__end__"]]:
    work, snapshot = _work(state), runtime.context.kb.snapshot()
    checked = check_citations(work.text.strip(), snapshot, still_current(work.seen, snapshot))
    if (draft := work.draft) is not None:
        is_worse = work.cut_off or not checked.text or (draft.supported and _lacks_citations(checked))
        return Command(update=_answer(runtime, work, draft if is_worse else checked), goto="__end__")
    if not checked.text:
        return Command(update=_saved(work), goto="quote")
    if work.cut_off or not (checked.wrong or _lacks_citations(checked)):
        return Command(update=_answer(runtime, work, checked, problem=CUT_OFF if work.cut_off else ""), goto="__end__")

    _emit(runtime, REPAIRING)
    repair = HumanMessage(render("chat/repair", wrong=checked.wrong, not_found=NOT_FOUND))
    conversation = work.conversation.followed_by(AIMessage(work.text), repair)
    return Command(update=_saved(replace(work, conversation=conversation, draft=checked)), goto="call_model")


def _quote(state: ChatState, runtime: Run) -> Data:
    work, snapshot = _work(state), runtime.context.kb.snapshot()
    spans = best_passages(snapshot, clip(work.conversation.question, QUERY_TOKENS), work.conversation.scope)
    quoted = quote_passages(snapshot, spans)
    work = _found(runtime, work, snapshot, Context.of(quoted.text, spans))
    if work.reply is None:
        return _answer(runtime, work, quoted, ADD_A_MODEL)
    return _answer(runtime, work, quoted, "", CUT_OFF if work.cut_off else NO_REPLY)


def _answer(runtime: Run, work: Work, checked: CheckedText, note: str | None = None, problem: str = "") -> Data:
    """The graph's output. Unless another `note` is given, an unsupported answer ends by saying so."""
    services = runtime.context
    if note is None:
        note = "" if checked.supported else UNSUPPORTED
    model = services.gateway.name if services.gateway else None
    answer = Answer(
        f"{checked.text}\n\n{note}".strip(), checked.citations, checked.supported, model, work.usage, problem
    )
    _emit(runtime, answer)
    asked = [] if work.is_in_messages else [HumanMessage(work.conversation.question)]
    output = {field.name: getattr(answer, field.name) for field in fields(answer) if field.init}
    record = record_for(answer, work.evidence, services.kb.snapshot())
    return {**output, "messages": [*asked, as_message(answer.answer, record)]}


def _retriever(snapshot: Snapshot, conversation: Conversation) -> Retrieve:
    query = clip(conversation.question, QUERY_TOKENS)
    if scope := conversation.scope:
        return lambda budget: file_context(snapshot, query, scope, budget)
    # "And where is it checked?" finds little without the question before it.
    follow_ups = [f"{clip(asked.text, QUERY_TOKENS // 2)} {query}" for asked in conversation.earlier[-2:-1]]
    return lambda budget: search_context(snapshot, [query, *follow_ups], budget)


def _question(state: ChatState) -> str:
    question, messages = state.get("question"), state.get("messages")
    if question is None and messages and isinstance(messages[-1], HumanMessage):
        question = messages[-1].text
    return checked_question(question)


def checked_question(question: str | None) -> str:
    if not question or not question.strip():
        raise InputError("the question is empty; ask something about the code")
    if len(question) > MAX_QUESTION_CHARS:
        raise InputError(f"the question is longer than {MAX_QUESTION_CHARS:,} characters; shorten it")
    # A shell passes bytes that are not UTF-8 as lone surrogates, which no request can carry.
    return question.strip().encode(errors="replace").decode()


def _lacks_citations(checked: CheckedText) -> bool:
    return not checked.citations and NOT_FOUND not in checked.text[:100]


def _found(runtime: Run, work: Work, snapshot: Snapshot, context: Context, tool: str = "") -> Work:
    """Records and reports what a tool found or, with no `tool`, the first search."""
    tool = tool or ("search_file" if work.conversation.scope else "search_codebase")
    evidence = Evidence(tool, context.text, context.tokens, context.sources)
    _emit(runtime, evidence)
    return replace(work, evidence=(*work.evidence, evidence), versions=_versions(snapshot, context) | work.versions)


def _versions(snapshot: Snapshot, context: Context) -> dict[str, str]:
    return {span.path: snapshot.files[span.path].sha256 for span in context.sources if span.path in snapshot.files}


def _emit(runtime: Run, event: Event) -> None:
    if runtime.context.stop.is_set():
        raise StoppedError(INTERRUPTED)
    runtime.stream_writer(event)
    if runtime.context.on_event:
        runtime.context.on_event(event)


def _gateway(runtime: Run) -> Gateway:
    if runtime.context.gateway is None:
        raise InputError("this question was begun with a model; give one to resume it, or ask again")
    return runtime.context.gateway


def _work(state: ChatState) -> Work:
    if "work" not in state:
        raise InputError("the state was changed while this question waited; ask it again")
    return from_data(Work, state["work"])


def _saved(work: Work) -> Data:
    return {"work": to_data(work)}
