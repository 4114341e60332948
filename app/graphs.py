"""The four graphs as `langgraph.json` names them. The environment picks the knowledge base and the model."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from .. import agents
from ..agents.model import Gateway
from ..agents.model.choice import open_gateway
from ..kb import KnowledgeBase
from .cli.options import Where


async def chat() -> object:
    return await _built(agents.chat_agent)


async def diagram() -> object:
    return await _built(agents.diagram_agent)


async def docs() -> object:
    return await _built(agents.docs_agent)


async def conversion() -> object:
    return await _built(agents.conversion_agent)


async def _built(agent: Callable[[KnowledgeBase, Gateway | None], object]) -> object:
    """The server calls a factory for each run, on its event loop, where nothing may block."""

    def build() -> object:
        directory = os.environ.get("CODEKEN_KB")
        kb = Where(kb=Path(directory) if directory else None).open(create=True)
        return agent(kb, open_gateway(kb.snapshot().root))

    return await asyncio.to_thread(build)
