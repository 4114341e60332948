"""Against a real llama.cpp server: `pytest -m llama`. Its model is too small to convert anything well."""

import time

import pytest

from codeken.agents.convert.graph import convert_project
from codeken.agents.convert.job import Job
from codeken.agents.model import Gateway
from codeken.agents.model.connect import connect
from codeken.evals.local_model import llama_server

pytestmark = pytest.mark.llama


def test_a_weak_model_fails_in_bounded_time_and_the_output_still_parses(shop_kb, out, pytestconfig):
    job = Job("python", str(out), ("Book.pm",), run_code=True, repairs=1, max_output_tokens=256)
    with llama_server(pytestconfig.cache.mkdir("llama")) as url:
        started = time.monotonic()
        result = convert_project(shop_kb, Gateway(connect("local", url, "dummy-key"), 1_500), job)
    failed = [unit for file in result.files for unit in file.units if unit.status == "failed"]
    print(f"{time.monotonic() - started:.0f} s, {result.usage}, {len(failed)} units failed")
    assert (result.ok, result.stopped) == (False, "")
    assert failed
    assert all(unit.reason for unit in failed)
    assert all(file.parses and file.compiles for file in result.files)
    assert result.usage.requests <= 6
