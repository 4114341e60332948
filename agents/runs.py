"""How an agent's graph is run: its state is plain data, and all that is live comes through the run's context."""

import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import wait
from contextlib import AbstractContextManager, ExitStack, aclosing, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from pydantic import TypeAdapter

from ..kb import KnowledgeBase
from ..kb.records import Progress, silent
from .model import Gateway, Model
from .model.waiting import in_background

Value = TypeVar("Value")
Data = dict[str, Any]
"""A dataclass as `to_data` gives it."""

STOP_SECONDS = 1.3


@dataclass(frozen=True)
class RunContext:
    """What `invoke` and `stream` may be given as `context`, directly or through a parent graph. All is optional."""

    kb: KnowledgeBase | None = None
    model: Model = None
    """This and `kb` replace the ones that the agent was made with."""
    progress: Progress | None = None
    stop: threading.Event | None = None
    """Once it is set, no more requests are sent, and those under way are dropped after a second."""
    on_event: Callable[[Any], None] | None = None
    """Called with each event of the `custom` stream."""


@dataclass(init=False, eq=False)
class Services(ExitStack):
    """What a node finds in `runtime.context`. It lasts for one call of the graph, so a resumed run gets a new one."""

    kb: KnowledgeBase
    gateway: Gateway | None
    progress: Progress
    stop: threading.Event
    on_event: Callable[[Any], None] | None

    def __init__(self, kb: KnowledgeBase, gateway: Gateway | None, given: RunContext) -> None:
        super().__init__()
        self.kb = (given.kb or kb).masked()
        self.gateway = Gateway.of(given.model, gateway and gateway.max_prompt_tokens) or gateway
        self.progress = given.progress or silent
        self.stop = given.stop or threading.Event()
        self.on_event = given.on_event
        self._made: dict[type, Any] = {}
        self._making = threading.RLock()
        if given.stop is None:  # a server that cancels a run cannot stop the threads of its nodes
            self.callback(self.stop.set)

    def shared(self, kind: type[Value], make: Callable[[], Value]) -> Value:
        """The run's one object of this kind, made by the first node that asks for it."""
        with self._making:
            if kind not in self._made:
                self._made[kind] = make()
            return self._made[kind]

    def hold(self, resource: AbstractContextManager[Value]) -> Value:
        """Keeps a resource, such as a lock, until the run ends, fails or is interrupted."""
        return self.enter_context(resource)


def compile_agent(
    builder: Any,
    name: str,
    kb: KnowledgeBase,
    gateway: Gateway | None,
    checkpointer: BaseCheckpointSaver[Any] | None = None,
) -> Any:
    """A graph whose nodes get `Services`, whatever context a parent graph or a server gives it.

    LangGraph has no default context and no hook for a run's end. Every way to run a graph passes through
    `stream` or `astream`, so those two supply both.
    """

    class Agent(CompiledStateGraph[Any, Any, Any, Any]):
        def stream(self, input: Any, config: Any = None, *, context: Any = None, **more: Any) -> Iterator[Any]:
            with Services(kb, gateway, _given(context, config)) as services:
                yield from super().stream(input, config, context=services, **more)  # pyright: ignore

        async def astream(
            self, input: Any, config: Any = None, *, context: Any = None, **more: Any
        ) -> AsyncIterator[Any]:
            with Services(kb, gateway, _given(context, config)) as services:
                async with aclosing(super().astream(input, config, context=services, **more)) as chunks:  # pyright: ignore
                    async for chunk in chunks:  # pyright: ignore
                        yield chunk

    graph = builder.compile(checkpointer, name=name)
    graph.__class__ = Agent
    return graph


def run_stoppable(graph: Any, request: object, progress: Progress = silent) -> Any:
    """Invokes a graph so that Ctrl-C stops it. LangGraph itself would first wait for every running node."""
    stop = threading.Event()
    running = in_background(lambda: graph.invoke(request, context=RunContext(progress=progress, stop=stop)))
    try:
        while not running.done():
            wait([running], timeout=0.2)  # Windows delivers no Ctrl-C to a wait without a time-out
    except KeyboardInterrupt:
        stop.set()
        wait([running], timeout=STOP_SECONDS)
        raise
    return running.result()


def to_data(value: object) -> Data:
    """A checkpoint that named a class could not be read once the class had moved, so state holds none."""
    return _adapter(type(value)).dump_python(value)


def from_data(kind: type[Value], data: Data) -> Value:
    return _adapter(kind).validate_python(data)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _given(context: object, config: RunnableConfig | None) -> RunContext:
    if context is None:
        with suppress(RuntimeError, KeyError):  # there is no parent graph
            context = getattr(get_runtime(), "context", None)
    if isinstance(context, RunContext):
        return context
    hooks = ensure_config(config).get("configurable", {})  # the other place for these two
    progress, stop = hooks.get("progress"), hooks.get("stop")
    return RunContext(
        progress=progress if callable(progress) else None,  # pyright: ignore[reportArgumentType]
        stop=stop if isinstance(stop, threading.Event) else None,
    )
