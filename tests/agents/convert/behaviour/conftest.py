import json
from textwrap import dedent

import pytest

from codeken.agents.convert.behaviour.inputs import variation
from codeken.agents.convert.behaviour.port_folder import Request, compare_port


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(dedent(text), encoding="utf-8")
    return folder


def call(name, *args, **more):
    return {"call": name, "args": list(args), **more}


def statuses(report):
    return {each.source.rpartition("::")[2]: each.status for each in report.functions}


@pytest.fixture
def compare(make_kb, tmp_path, monkeypatch):
    """Compares a Perl project with a port. `cases` are lists of steps; `script` is Perl to record."""
    monkeypatch.setattr(variation, "MAX_ROUNDS", 1)  # these projects are small enough for one
    monkeypatch.setattr(variation, "ROUND_PROGRAMS", 2)

    def run(original, port, cases=(), script="", **options):
        kb = make_kb(original | ({"t/all.t": script} if script else {}))
        if cases:
            (tmp_path / "cases.json").write_text(json.dumps(cases if isinstance(cases, dict) else {"case": cases}))
        folder = write(tmp_path / "port", port)
        request = Request(folder, "perl t/all.t" * bool(script), tmp_path / "cases.json" if cases else None, **options)
        return compare_port(kb.snapshot(), request)

    return run
