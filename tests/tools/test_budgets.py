"""For any text and any budget: no tool passes its budget, and `sources` are exactly the lines shown."""

import random
import re

import pytest

from codeken.kb.errors import InputError
from codeken.tools import build_context
from codeken.tools.table import TOOLS
from tests.support.projects import commit_all
from tests.support.tokens import reference_count
from tests.tools.shop import EXAMPLES, FILES, WEB

PIECES = [
    *["needle", "parcel", "owe", "customer", "   ", "\t", "12345", "});", "'s", "[a.py:1-2]", "<|endoftext|>"],
    *["漢字", "🙂", "é\u0301", "\u2028", "\x0c", "\x85", "\u00a0", "\n", "\n", "\n\n", "\r\n", "=" * 90, " " * 300],
]


def noise(chance, pieces):
    return "".join(chance.choices(PIECES, k=pieces))


@pytest.fixture(scope="module")
def kb(make_kb):
    chance = random.Random(0)
    files = FILES | WEB
    for number in range(6):
        files[f"noise/tëxt {number}.txt"] = "needle " + noise(chance, 150 * number)
        files[f"noise/{'deep/' * number}code_{number}.py"] = "".join(
            f'def needle_{index}(parcel, 名前="{"x" * chance.choice([1, 400])}"):\n    """{noise(chance, 25)}"""\n'
            f"    return needle_{chance.randrange(5)}(parcel)\n"
            for index in range(5)
        )
    kb = make_kb(files)
    commit_all(kb.snapshot().root)
    return kb


def budgets(chance):
    return [*range(1, 70, 3), *(int(10 ** chance.uniform(1.7, 3.7)) for _ in range(45))]


def random_arguments(tool, chance, snapshot):
    path = chance.choice(list(snapshot.files))
    line = chance.randint(1, max(snapshot.files[path].lines, 1))
    choices = {
        "query": "needle " + noise(chance, 3),
        "path": chance.choice([path, path, path, "noise"]),
        "symbol": chance.choice(["needle_1", "Cart", "run_pipeline", "needel", noise(chance, 9)]),
        "show": chance.choice(["impact", "callees", "unused"]),
        "of": chance.choice([path, "run_pipeline"]),
        "start": chance.choice(["POST /pay", "needle_1"]),
        "table": chance.choice([None, "wallet"]),
        "key": chance.choice([None, "SHOP"]),
        "pattern": chance.choice(["needle", "e"]),
        "line": line,
        "start_line": line,
        "offset": chance.choice([0, 0, 1]),
        "detail": chance.random() < 0.5,
    }
    return {name: value for name, value in choices.items() if name in tool.model_fields}


def check(context, budget, snapshot):
    assert context.tokens == reference_count(context.text) <= budget
    listed = [(span.path, line) for span in context.sources for line in range(span.start_line, span.end_line + 1)]
    assert len(listed) == len(set(listed))
    shown = set(context.text.split("\n"))
    for path, line in listed:
        text = snapshot.lines(path)[line - 1]
        assert (f"{line}\t{text}" if text else str(line)) in shown
    return listed


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_no_tool_passes_its_budget(kb, tool):
    chance, answered = random.Random(tool.name), 0
    for budget in budgets(chance):
        check(tool.call(kb, EXAMPLES[tool.name] | {"budget": budget}), budget, kb.snapshot())
        try:
            context = tool.call(kb, random_arguments(tool, chance, kb.snapshot()) | {"budget": budget})
        except InputError:
            continue
        check(context, budget, kb.snapshot())
        answered += 1
    assert answered >= 15


def test_a_context_shows_no_line_that_it_does_not_list(kb):
    chance = random.Random(1)
    for budget in budgets(chance):
        context = build_context(kb, ["needle parcel", "customer " + noise(chance, 2)], budget)
        listed = check(context, budget, kb.snapshot())
        assert [line for _, line in listed] == [int(n) for n in re.findall(r"(?m)^(\d+)(?:\t|$)", context.text)]
        headers = re.findall(r"(?m)^\[(.+):(\d+)-(\d+)\](?: |$)", context.text)
        assert headers == [(span.path, str(span.start_line), str(span.end_line)) for span in context.sources]
        assert context.omitted > 0
        if budget >= 200:
            assert context.tokens >= 0.85 * budget
