import json
import math
import sys

import pytest

from codeken.evals.retrieval import history, quality
from codeken.evals.retrieval.regression import Example, fit, folds
from codeken.evals.retrieval.sets import Target, ndcg
from codeken.kb.records import Span
from tests.support.projects import commit_all, git, write_files


def test_a_target_counts_once_and_needs_its_lines():
    hits = [Span("a", 1, 5), Span("a", 6, 9), Span("b", 1, 5)]
    assert ndcg(hits, [Target(path="a")]) == 1
    assert ndcg(hits, [Target(path="a", start_line=9, end_line=20)]) == pytest.approx(1 / math.log2(3))
    assert ndcg(hits, [Target(path="b"), Target(path="c")]) == pytest.approx(0.5 / (1 + 1 / math.log2(3)))
    assert ndcg([Span("x", 1, 1)] * 10 + hits, [Target(path="a")]) == 0


def test_fitting_finds_the_signal_that_tells_and_keeps_what_is_fixed():
    examples = [
        Example.of("set", str(n % 7), {"tells": {0: 1}, "noise": {n % 2: 1, 2: 0}, "held": {1: 1}}, {0}, 1)
        for n in range(40)
    ]
    weights = fit(examples, {"held": 0.5})
    assert weights["tells"] > 3 and abs(weights["noise"]) < 0.5 and weights["held"] == 0.5
    assert (examples[0].ndcg(weights), examples[0].ndcg({"held": 1})) == (1, pytest.approx(1 / math.log2(3)))
    for training, held_out in folds(examples):
        assert held_out and {each.repository for each in training}.isdisjoint(each.repository for each in held_out)


def test_a_repository_is_scored_from_its_history(tmp_path, monkeypatch, capsys):
    def run(module, *arguments):
        monkeypatch.setattr(sys, "argv", ["eval", "--no-vectors", *map(str, arguments)])
        module.main()
        return capsys.readouterr().out.splitlines()

    shop = write_files(tmp_path / "shop", {"lib/a.py": "", "lib/b.py": ""})
    commit_all(shop)
    for subject, files in {
        "fix(a): round the sales tax down (#12)": {
            "lib/a.py": "def round_tax(): ...\n",
            "tests/test_a.py": "tax = 1\n",
        },
        "Fix a typo in some comment": {"lib/b.py": "# parcel\n"},
        "Make delivery a lot faster": {"lib/b.py": "# parcels\n"},
    }.items():
        git(write_files(shop, files), "add", "-A")
        git(shop, "commit", "-m", subject)
    assert run(history, shop)[-1] == "| shop | 2 | 0.500 |"

    (tmp_path / "sets").mkdir()
    run(history, shop, "--root", "lib", "--save", tmp_path / "sets" / "shop.json")
    saved = json.loads((tmp_path / "sets" / "shop.json").read_text())["queries"][1]
    assert (saved["query"], saved["relevant"]) == ("round the sales tax down", [{"path": "lib/a.py"}])
    assert run(quality, tmp_path / "sets", "--checkouts", tmp_path)[-1] == "| sets | 2 | 0.500 |"
