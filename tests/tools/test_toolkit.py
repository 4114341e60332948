import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_tests.integration_tests import RetrieversIntegrationTests, ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from codeken.kb import KnowledgeBase
from codeken.tools import CodeRetriever, Context, retrieval_tools
from tests.support.projects import WordEmbeddings, commit_all
from tests.support.tokens import reference_count
from tests.tools.shop import EXAMPLES, FILES


@pytest.fixture(scope="module")
def kb(make_kb):
    kb = make_kb(FILES, vectors=True)
    commit_all(kb.snapshot().root)
    return kb


def tools_by_name(kb, budget=None):
    return {tool.name: tool for tool in retrieval_tools(kb, budget)}


class EachTool:
    @pytest.fixture(autouse=True, params=EXAMPLES)
    def choose(self, request, kb):
        self.chosen = tools_by_name(kb)[request.param]

    @property
    def tool_constructor(self):
        return self.chosen

    @property
    def tool_invoke_params_example(self):
        return EXAMPLES[self.chosen.name]


class TestStandardToolUnit(EachTool, ToolsUnitTests):
    pass


class TestStandardToolIntegration(EachTool, ToolsIntegrationTests):
    pass


class TestStandardRetriever(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def choose(self, kb):
        self.kb = kb

    @property
    def retriever_constructor(self):
        return CodeRetriever

    @property
    def retriever_constructor_params(self):
        return {"kb": self.kb}

    @property
    def retriever_query_example(self):
        return "what does the customer owe for the items in the cart"


def test_a_document_says_where_it_stands(kb):
    [document] = CodeRetriever(kb=kb, k=1, path="shop").invoke("apply_discount")
    assert document.page_content.startswith("def apply_discount")
    assert document.metadata["citation"] == "[shop/prices.py:4-9]"


def test_a_model_sees_a_short_schema(kb):
    schema = convert_to_openai_tool(tools_by_name(kb, 700)["search_codebase"])["function"]
    assert schema["description"].startswith("Find the code")
    assert schema["parameters"]["required"] == ["query"]
    assert list(schema["parameters"]["properties"]) == ["query", "budget", "target", "rev"]
    assert schema["parameters"]["properties"]["budget"]["maximum"] == 700


def test_a_plain_string_is_the_first_argument(kb):
    assert tools_by_name(kb)["find_symbol"].invoke("rebate").startswith("[shop/rebates.py:1-5] rebate")


@pytest.mark.parametrize("arguments", [{"path": "no/" * 500}, {"path": 7}, {"self": 1, "config": 2}])
def test_a_mistake_is_an_error_message_within_the_budget(kb, arguments):
    call = {"type": "tool_call", "id": "1", "name": "read_file", "args": arguments}
    message = tools_by_name(kb, 20)["read_file"].invoke(call)
    assert message.status == "error"
    assert 0 < reference_count(message.content) <= 20


def test_a_users_graph_gets_the_same_answers_sync_async_and_from_threads(kb):
    def graph(kb):
        builder = StateGraph(MessagesState).add_node("tools", ToolNode(retrieval_tools(kb, budget=400)))
        return builder.add_edge(START, "tools").compile()

    def request():
        calls = [{"id": name, "name": name, "args": arguments} for name, arguments in EXAMPLES.items()]
        return {"messages": [AIMessage("", tool_calls=calls)]}

    def answers(state):
        return [(message.status, message.content, message.artifact) for message in state["messages"][1:]]

    async def together(agent):
        return await asyncio.gather(*(agent.ainvoke(request()) for _ in range(3)))

    expected = answers(graph(kb).invoke(request()))
    assert len(expected) == len(retrieval_tools(kb))
    assert all(status == "success" and isinstance(found, Context) for status, _, found in expected)

    # Newly opened, so that the threads race to fill its caches.
    agent = graph(KnowledgeBase(kb.directory, embedder=WordEmbeddings()))
    with ThreadPoolExecutor(6) as pool:
        states = list(pool.map(lambda _: agent.invoke(request()), range(6)))
    assert [answers(state) for state in [*states, *asyncio.run(together(agent))]] == [expected] * 9
