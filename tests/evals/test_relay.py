import time
from concurrent.futures import ThreadPoolExecutor

from langchain_core.messages import HumanMessage

from codeken.agents.model import Gateway
from codeken.agents.model.request import Request
from codeken.evals.messages_server import MessagesServer
from codeken.evals.relay import Relay

TOOL = {"name": "read_file", "description": "Reads.", "input_schema": {"type": "object", "properties": {}}}
REQUEST = Request("Be brief.", (HumanMessage("What is in a.py?"),), (TOOL,))


def test_a_request_is_written_out_and_its_reply_read_back(tmp_path):
    with MessagesServer(Relay(tmp_path, 0.01)) as server, ThreadPoolExecutor() as pool:
        pending = pool.submit(Gateway(server.model()).send, lambda _: REQUEST)
        while not (tmp_path / "001.request.md").exists() and not pending.done():
            time.sleep(0.01)
        (tmp_path / "001.reply").write_text('Let me look.\nCALL read_file {"path": "a.py"}\n')
        reply = pending.result()

    written = (tmp_path / "001.request.md").read_text()
    assert all(part in written for part in ("Be brief.", "What is in a.py?", '"Reads."', "001.reply"))
    assert reply.text == "Let me look."
    assert [(call["name"], call["args"]) for call in reply.message.tool_calls] == [("read_file", {"path": "a.py"})]

    with MessagesServer(Relay(tmp_path, 0.01)) as restarted:
        assert Gateway(restarted.model()).send(lambda _: REQUEST).text == "Let me look."
