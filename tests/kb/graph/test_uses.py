"""Each file of `fixtures/` says in its comments what each line uses, as `:: KIND NAME; ...`.

A `?` after the kind stands for a match by name alone. For every name in those comments, `callers` must give exactly
those lines, so the lines without a comment test that there is no false use.
"""

import re
from collections import defaultdict
from pathlib import Path

import pytest

from codeken.evals.scanned import ScannedProject

FIXTURES = sorted(Path(__file__).with_name("fixtures").iterdir())
COMMENT = re.compile(r"  (?:#|//) :: (.*)")
NEVER_USED = {
    ".py": ["append", "acquire", "cache_size"],
    ".pl": ["refresh", "cache_size"],
    ".js": ["push"],
    ".rs": ["push"],
    ".cpp": ["clear"],
    ".php": ["query", "refresh"],
    ".rb": ["push", "refresh"],
}


@pytest.mark.parametrize("file", FIXTURES, ids=lambda file: file.suffix)
def test_every_use_is_listed_with_its_kind_and_nothing_else(file):
    expected = defaultdict(set, {name: set() for name in NEVER_USED.get(file.suffix, ())})
    for number, line in enumerate(file.read_text().splitlines(), 1):
        for use in comment[1].split("; ") if (comment := COMMENT.search(line)) else ():
            kind, name = use.split()
            expected[name].add((number, kind))
    graph = ScannedProject({file.name: COMMENT.sub("", file.read_text()).encode()}).graph

    def uses(label):
        name, _, kind = label.partition("@") if label[0] != "@" else (label, "", "")
        symbols = [symbol for symbol in graph.find(name) if kind in ("", symbol.kind)]
        assert symbols, name
        sites = graph.callers(symbols)
        return {(site.line, site.kind + "?" * (not site.certain and site.kind != "dispatch")) for site in sites}

    wrong = {name: (found - lines, lines - found) for name, lines in expected.items() if (found := uses(name)) != lines}
    assert wrong == {}, "for each name: what is listed in error, and what is missing"
