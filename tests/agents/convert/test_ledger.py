"""Resuming, redoing, the cap on tokens, and the output folder."""

import os
import re
import signal
import subprocess
import sys
import threading
import time

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from codeken.agents import conversion_agent
from codeken.agents.convert.output import REPORT_FOLDER, exclusive
from codeken.agents.latest import latest_folder
from codeken.evals.messages_server import BAD_KEY, RATE_LIMIT, MessagesServer
from codeken.kb import CodekenError, InputError
from tests.support.projects import write_files

from . import shop
from .scripted import asked, file, kind, run, task

TEXT = ("Text.pm",)


def sources(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.rglob("*.py")}


def test_a_run_killed_in_the_middle_of_a_sub_pays_for_nothing_twice(convert_shop, shop_kb, out, tmp_path):
    model, reached, killed = shop.model(), threading.Event(), threading.Event()

    def stall(request):
        if "with the last part" in task(request):
            reached.set()
            killed.wait(60)
        return model(request)

    with MessagesServer(stall) as server:
        options = ["--kb", shop_kb.directory, "-o", out, "--max-output-tokens", str(shop.OUTPUT_TOKENS)]
        command = [sys.executable, "-c", "from codeken.app.cli.main import main; main()", "convert", "--to", "python"]
        environment = {**os.environ, "ANTHROPIC_API_KEY": "dummy-key"}
        child = subprocess.Popen([*command, *options, "--model", "scripted", "--base-url", server.url], env=environment)
        try:
            assert reached.wait(120)
        finally:
            child.kill()
            child.wait()
            killed.set()
    paid = [task(request) for request in server.requests if kind(request) == "part"][:-1]

    result, requests = convert_shop(model)
    assert result.ok
    assert len(paid) >= 2
    assert not set(paid) & set(map(task, requests))
    convert_shop(model, output=tmp_path / "at-once")
    assert sources(out) == sources(tmp_path / "at-once")


def test_ctrl_c_keeps_the_reply_under_way_and_asks_for_no_more(convert_shop):
    model, received = shop.model(), []

    def interrupt(request):
        received.append(request)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.3)
        return model(request)

    with pytest.raises(KeyboardInterrupt):
        convert_shop(interrupt, files=("Tax.pm",))
    _, requests = convert_shop(model, files=("Tax.pm",))
    assert len(received) == 1
    assert task(received[0]) not in map(task, requests)


def test_another_agent_resumes_from_the_checkpoint(shop_kb, out):
    saver, thread = InMemorySaver(), {"configurable": {"thread_id": "one"}}
    with MessagesServer(shop.model()) as server:
        first, second = (conversion_agent(shop_kb, server.model(), checkpointer=saver) for _ in range(2))
        first.invoke(
            {"to": "python", "output": str(out), "files": ["Text.pm", "Item.pm"]}, thread, interrupt_after=["settle"]
        )
        result = second.invoke(None, thread)["result"]
    assert [file["status"] for file in result["files"]] == ["converted", "converted"]
    assert (len(server.requests), result["usage"]["requests"]) == (2, 1)


def test_a_rate_limit_stops_the_run_and_the_next_goes_on(convert_shop):
    model = shop.model()
    stopped, _ = convert_shop(lambda request: RATE_LIMIT if "Item.pm, which" in task(request) else model(request))
    assert (stopped.ok, file(stopped, "Text.pm").status, file(stopped, "Book.pm").status) == (
        False,
        "converted",
        "failed",
    )
    assert stopped.stopped
    result, requests = convert_shop(model)
    assert result.ok
    assert not any("Text.pm, which" in task(request) or kind(request) == "part" for request in requests)
    assert convert_shop(model)[1] == []


def test_the_cap_on_total_tokens_is_never_passed_and_runs_add_up(convert_shop, tmp_path):
    _, at_once = convert_shop(shop.model(), output=tmp_path / "at-once")
    runs = []
    while not (runs and runs[-1].ok) and len(runs) < 9:
        runs.append(convert_shop(shop.model(), max_total_tokens=12_000)[0])
    assert "cap of 12,000" in runs[0].stopped
    assert runs[-1].ok
    assert all(each.usage.input_tokens + each.usage.output_tokens <= 12_000 for each in runs)
    assert sum(each.usage.requests for each in runs) == len(at_once)


def test_only_what_changed_is_redone_with_the_callers_of_a_changed_signature(make_kb, out):
    text = shop.FILES["lib/Shop/Text.pm"]
    kb = make_kb({path: shop.FILES[path] for path in ("lib/Shop/Text.pm", "lib/Shop/Item.pm")})
    run(kb, shop.model(), out)

    def after(files, **changed):
        write_files(kb.snapshot().root, files)
        kb.refresh()
        result, requests = run(kb, shop.model(**changed), out)
        assert result.ok
        return requests

    assert list(map(asked, after({"lib/Shop/Text.pm": "\n\n" + text.replace("%d.", "%d,")}))) == [["money"]]
    wider = "def money(cents, mark='.'):\n    return f'{cents}{mark}'"
    requests = after({"lib/Shop/Text.pm": text.replace("($cents)", "($cents, $mark)")}, money=wider)
    assert list(map(asked, requests)) == [["money"], ["Item.label"]]
    assert "def money(cents, mark='.')" in requests[1].user
    write_files(kb.snapshot().root, {"codeken.toml": '[convert]\nrules = ["Use single quotes."]'})
    before = sources(out)
    assert not run(kb, lambda _: BAD_KEY, out)[0].ok
    assert sources(out) == before
    requests = after({})
    assert len(requests) == 2
    assert "- Use single quotes." in requests[0].system


def test_a_persons_edit_is_never_overwritten(convert_shop, out):
    convert_shop(shop.model(), files=TEXT)
    edited = (out / "shop/text.py").read_text() + "# mine\n"
    write_files(out, {"shop/text.py": edited, "shop/tax.py": "mine = 1\n", "shop/__init__.py": "also = 1\n"})
    result, _ = convert_shop(shop.model(), files=("Text.pm", "Tax.pm"))
    assert [(out / "shop" / name).read_text() for name in ("text.py", "tax.py", "__init__.py")] == [
        edited,
        "mine = 1\n",
        "also = 1\n",
    ]
    assert (file(result, "Text.pm").status, file(result, "Tax.pm").status) == ("converted", "failed")
    assert "def rate" in (out / "shop/tax.py.new").read_text()
    (out / "shop/tax.py.new").unlink()
    assert convert_shop([], files=("Tax.pm",))[0].ok


def test_nothing_is_written_outside_the_folder(convert_shop, shop_kb, out, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    out.mkdir()
    (out / "shop").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="outside the output folder"):
        convert_shop(shop.model())
    assert not list((tmp_path / "elsewhere").iterdir())
    with pytest.raises(InputError, match="source's own folder"):
        convert_shop(shop.model(), output=shop_kb.snapshot().root)
    with exclusive(out), pytest.raises(CodekenError, match="another conversion"):
        convert_shop(shop.model())


def test_the_members_of_a_cycle_see_each_others_skeleton(convert_shop):
    model = shop.model()
    skeleton = '```python\n# Money is in cents.\n\nclass Cart:\n    def sum(self):\n        """Settled early."""\n```'
    _, requests = convert_shop([skeleton, model, model, model], files=("Cart.pm", "Discount.pm"))
    assert list(map(kind, requests)) == ["skeleton", "skeleton", "batch", "batch"]
    discount = next(request.user for request in requests[2:] if "amount" in asked(request))
    assert 'def sum(self):\n        """Settled early."""' in discount
    assert "For shop/cart.py:\n# Money is in cents." in discount
    assert "in an import cycle" in discount


def test_examples_mappings_the_report_and_the_output_as_a_target(make_kb, out, tmp_path):
    source = "package Db;\nuse DBI;\n# <script>alert(1)</script> ```\nsub open_store { DBI->connect(shift) }\n1;\n"
    kb = make_kb({"Db.pm": source, "codeken.toml": '[convert.mappings]\nDBI = "sqlalchemy"\n'})
    kb.index(
        write_files(tmp_path / "new", {"stores.py": "def open_cache_store():\n    return 'house style'\n"}),
        target=True,
        vectors=False,
    )
    code = "import sqlalchemy\ndef open_store(url):\n    return sqlalchemy.create_engine(url)"
    result, [request] = run(kb, shop.model(open_store=code), out)
    assert "house style" in request.user
    assert "DBI (external): use sqlalchemy" in request.user
    assert (result.ok, result.files[0].compiles) == (True, None)

    report = latest_folder(kb.directory, "conversion") / REPORT_FOLDER / "report.md"
    assert "<script" not in report.with_suffix(".html").read_text()
    assert re.search(r"^````text\n# <script>.* ``` +\| import sqlalchemy$", report.read_text(), re.M)
    kb.index(out, target=True, vectors=False)
    assert list(kb.snapshot(target=True).files) == [
        ".gitignore",
        "HANDOVER.md",
        "blueprint.toml",
        "db.py",
        "pyproject.toml",
    ]
