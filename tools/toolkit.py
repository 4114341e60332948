"""The tools and the search as LangChain objects. Only this module imports LangChain."""

from dataclasses import asdict
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables.config import run_in_executor
from langchain_core.tools import BaseTool, ToolException
from pydantic import Field

from ..kb import CodekenError, KnowledgeBase
from ..kb.records import SearchMode, Span
from .rendered import DEFAULT_BUDGET, Context, check_budget, citation
from .table import TOOLS
from .tokens import fit
from .tool import Tool


def retrieval_tools(kb: KnowledgeBase, budget: int | None = None) -> list[BaseTool]:
    """Every retrieval tool. With a `budget`, that is the default of each call and the most that one can get."""
    return [as_langchain(tool, kb, budget) for tool in TOOLS]


def as_langchain(tool: type[Tool], kb: KnowledgeBase, budget: int | None = None) -> BaseTool:
    if budget is not None:
        check_budget(budget)
    return _LangChainTool(
        name=tool.name,
        description=tool.description(),
        args_schema=tool,
        response_format="content_and_artifact",
        handle_tool_error=True,
        tool=tool,
        kb=kb,
        budget=budget,
    )


class _LangChainTool(BaseTool):
    """Its message carries the `Context` as its artifact. A mistake comes back as an error that the model can mend."""

    tool: type[Tool]
    kb: KnowledgeBase
    budget: int | None

    @property
    def tool_call_schema(self) -> dict[str, Any]:
        return self.tool.input_schema(self.budget)

    def _parse_input(self, tool_input: str | dict[str, Any], tool_call_id: str | None) -> dict[str, Any]:
        """Leaves the checking to `Tool.call`, so that a mistake reads the same here as over MCP."""
        if isinstance(tool_input, str):
            tool_input = {next(iter(self.tool_call_schema["properties"])): tool_input}
        return {"arguments": tool_input}

    def _run(self, arguments: dict[str, Any]) -> tuple[str, Context]:
        try:
            context = self.tool.call(self.kb, arguments, self.budget)
        except CodekenError as error:
            asked = arguments.get("budget")
            room = asked if isinstance(asked, int) and asked > 0 else DEFAULT_BUDGET
            raise ToolException(fit(str(error), min(room, self.budget or room))) from error
        return context.text, context


class CodeRetriever(BaseRetriever):
    """Returns the definitions that best answer a query, as documents whose metadata says where each stands."""

    kb: KnowledgeBase
    k: int = Field(default=4, ge=1)
    path: str | None = None
    """A file or folder to keep to."""
    mode: SearchMode = "auto"

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        return self._documents(query, k)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        return await run_in_executor(None, self._documents, query, k)

    def _documents(self, query: str, k: int | None) -> list[Document]:
        snapshot = self.kb.masked().snapshot()
        within = snapshot.select(self.path) if self.path else None
        documents: list[Document] = []
        for hit in snapshot.searcher.passages(query, self.k if k is None else k, within, self.mode):
            span = Span(hit.path, hit.start_line, hit.end_line)
            metadata = asdict(span) | {"source": hit.path, "score": hit.score, "citation": citation(span)}
            documents.append(Document(hit.text, metadata=metadata))
        return documents
