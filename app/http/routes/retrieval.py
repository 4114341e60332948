"""Search, context within a token budget, and the agents' own tools."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from ....agents.toolbox import TOOLBOX
from ....kb.records import Hit, SearchMode
from ....tools.context import file_context, search_context
from ....tools.rendered import DEFAULT_BUDGET, MAX_BUDGET, Context
from ....tools.tool import Tool
from ..parameters import Base, Masked, OptionalName, View, Words

MOST_RESULTS = 100

router = APIRouter(tags=["retrieval"])


@dataclass(frozen=True)
class Results:
    results: list[Hit]


@router.get("/search")
def search(
    snapshot: View,
    query: Words,
    k: Annotated[int, Query(ge=1, le=MOST_RESULTS)] = 10,
    file: OptionalName = None,
    mode: SearchMode = "auto",
) -> Results:
    """The best passages, each file's best before any file's second. `file` is a file or folder to keep to."""
    return Results(snapshot.search(query, k, file or None, mode))


@router.get("/context")
def context(
    snapshot: Masked,
    query: Words,
    budget: Annotated[int, Query(ge=1, le=MAX_BUDGET)] = DEFAULT_BUDGET,
    file: OptionalName = None,
) -> Context:
    """Text for a prompt, of at most `budget` tokens, with secrets masked."""
    return file_context(snapshot, query, file, budget) if file else search_context(snapshot, [query], budget)


def _offer(tool: type[Tool]) -> None:
    def call(kb: Base, arguments: Annotated[dict[str, Any], Body(json_schema_extra=tool.input_schema())]) -> Context:
        return tool.call(kb, arguments)

    router.post(f"/tools/{tool.name}", name=tool.name, description=tool.description())(call)


for _tool in TOOLBOX:
    _offer(_tool)
