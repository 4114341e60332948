import re
import time
import tomllib
from pathlib import Path

import msgspec
import pytest

from codeken.kb import InputError
from codeken.kb.facts.patterns import Patterns, RoutePattern, SettingPattern

from .conftest import mapped, read_fixture

MANUAL = Path(__file__).parents[3] / "docs/applications.md"


def test_the_manuals_patterns_declare_routes_tables_and_settings():
    (example,) = re.findall(r"(?s)```toml\n(.*?)```", MANUAL.read_text("utf-8"))
    files = {
        "app/routes.php": "<?php\n$r->addRoute('orders/:id', 'Orders', 'show');\n",
        "app/Orders.php": "<?php\nclass Orders {\n  function show() { Param('currency'); }\n}\n",
        "lib/Schema.pm": "my %schema = (\n  orders => { FIELDS => [\n    total => {TYPE => 'INT'} ] });\n",
    }
    application = mapped(files, msgspec.convert(tomllib.loads(example)["patterns"], Patterns))

    routes = [(entry.name, entry.path, entry.line) for entry in application.entries if entry.kind == "route"]
    assert routes == [("ANY /orders/:id", "app/Orders.php", 3)]
    assert [(table.name, table.columns[0].name) for table in application.tables] == [("orders", "total")]
    assert [(setting.name, setting.readers[0].line) for setting in application.settings] == [("currency", 3)]
    assert application.basis("entries").unread == ()


def test_a_pattern_that_runs_away_is_stopped_and_named():
    patterns = Patterns(settings=(SettingPattern(r"(?P<name>(a|aa)+)\1b"),))
    started = time.process_time()
    with pytest.raises(InputError, match=r"patterns\.settings\.0: it was stopped in a\.txt"):
        mapped({"a.txt": "a" * 5_000 + "cb"}, patterns).settings_named("a")
    assert time.process_time() - started < 10


@pytest.mark.parametrize(("pattern", "message"), [("(?P<path>", "patterns.routes.0"), (r"get (\w+)", "needs a group")])
def test_a_bad_pattern_is_explained(pattern, message):
    with pytest.raises(InputError, match=message):
        mapped(read_fixture("php")[0], Patterns(routes=(RoutePattern(pattern),))).entries_named("x")
