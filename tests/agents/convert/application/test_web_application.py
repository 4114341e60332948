"""A CGI application with a database and templates becomes one that starts, and answers as the original does."""

import tomllib

from codeken.agents.convert.outside import programs

from ..scripted import run, task
from . import toolshed

FAULTS = {"{% if number < pages %}": "{% if number <= pages %}", "page.refuse(403,": "page.refuse(401,"}


def with_faults(request):
    """Each is made once, and passes every check that runs no code."""
    text = toolshed.reply(request)
    if task(request).startswith("Convert"):
        for right, wrong in FAULTS.items():
            text = text.replace(right, wrong)
    return text


def test_fifty_requests_give_the_same_pages_and_rows(make_kb, out, monkeypatch):
    monkeypatch.setattr(programs, "ORIGINAL_RUNS", 1)  # it is known to be steady, and each request starts a Perl
    cases = toolshed.FIXTURES / "toolshed.toml"
    result, requests = run(
        make_kb(toolshed.files()), with_faults, out, run_code=True, cases=str(cases), model_cases=False
    )
    assert [(each.name, each.differences) for each in result.programs.cases if each.status != "matched"] == []
    assert sum(each.matched_requests for each in result.programs.cases) == 50
    assert result.ok
    repairs = [text for text in map(task, requests) if not text.startswith("Convert")]
    assert not any(text.startswith("Propose") for text in repairs)
    assert any("templates/tools.tt may be at fault" in text for text in repairs)
    assert any("401" in text and "converted from admin.cgi" in text for text in repairs)

    project = tomllib.loads((out / "pyproject.toml").read_text())["project"]
    assert project["dependencies"] == ["flask", "jinja2"]
    assert result.start_command in (out / "HANDOVER.md").read_text()
    assert "schema.sql" not in (out / "wsgi.py").read_text()
    assert (out / "sql/schema.sql").read_bytes() == toolshed.files()["sql/schema.sql"]
    assert result.estimate.total.low <= result.usage.input_tokens + result.usage.output_tokens
