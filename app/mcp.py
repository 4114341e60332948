"""The MCP server: every tool under its own name, read-only, over stdio."""

from importlib.metadata import version
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from ..agents.toolbox import TOOLBOX, tool_named
from ..kb import CodekenError, KnowledgeBase
from ..kb.errors import collect_notices
from ..prompts import render
from .watch import Watcher

FIRST_INDEX_SECONDS = 45.0
"""How long a call waits for a first index. Clients commonly give up after a minute."""

_READ_ONLY = types.ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)


def serve_stdio(kb: KnowledgeBase, watcher: Watcher) -> None:
    """Until the client closes stdin."""
    server = build_server(kb, watcher)

    async def serve() -> None:
        # The transport points stdout at stderr, so the watcher starts inside it: its workers inherit that.
        async with stdio_server() as (incoming, outgoing):
            with watcher:
                await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


def build_server(kb: KnowledgeBase, watcher: Watcher) -> Server[Any]:
    tools = [
        types.Tool(
            name=tool.name, description=tool.description(), input_schema=tool.input_schema(), annotations=_READ_ONLY
        )
        for tool in TOOLBOX
    ]

    def answer(call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            tool = tool_named(call.name)
            with collect_notices():
                watcher.catch_up(FIRST_INDEX_SECONDS)
                text, is_error = tool.call(kb, call.arguments or {}).text, False
        except CodekenError as error:
            text, is_error = str(error), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(answer, call, abandon_on_cancel=True)

    return Server(
        "codeken",
        version=version("codeken"),
        instructions=render("mcp/instructions"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
