"""Offers the tools to the model, and runs its calls."""

from langchain_core.messages import ToolCall, ToolMessage

from ...kb import CodekenError, InputError, KnowledgeBase
from ...tools.rendered import Context
from ...tools.tokens import fit
from ..model.request import ToolSchema
from ..toolbox import TOOLBOX, tool_named

MAX_CALLS_PER_STEP = 8
MOST_RESULT_TOKENS = 3_000
LEAST_RESULT_TOKENS = 30

# A citation names no side and no revision, so the model stays in the snapshot that the question is about.
_WITHHELD = ("target", "rev")


def tool_schemas() -> tuple[ToolSchema, ...]:
    schemas: list[ToolSchema] = []
    for tool in TOOLBOX:
        schema = tool.input_schema(MOST_RESULT_TOKENS)
        schema["properties"] = {name: each for name, each in schema["properties"].items() if name not in _WITHHELD}
        schemas.append({"name": tool.name, "description": tool.description(), "input_schema": schema})
    return tuple(schemas)


def run_call(kb: KnowledgeBase, call: ToolCall, position: int, room: int) -> tuple[ToolMessage, Context]:
    """The message's artifact lists the lines shown. A mistake in the call goes back to the model as an error."""
    budget = max(LEAST_RESULT_TOKENS, min(room, MOST_RESULT_TOKENS))
    try:
        if position >= MAX_CALLS_PER_STEP:
            raise InputError(f"not run: at most {MAX_CALLS_PER_STEP} calls at a time")
        if any(call["args"].get(name) for name in _WITHHELD):
            raise InputError("only the project that the question is about can be read")
        context, status = tool_named(call["name"]).call(kb, call["args"], budget), "success"
    except CodekenError as error:
        context, status = Context.of(fit(str(error), budget)), "error"
    text = context.text.strip() or "Nothing fits this budget."
    shown = [[span.path, span.start_line, span.end_line] for span in context.sources]
    return ToolMessage(text, artifact=shown, status=status, name=call["name"], tool_call_id=call["id"]), context
