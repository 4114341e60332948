import os
import sys

import pytest

from codeken.evals import conversion


def test_tracing_settings_of_other_projects_are_ignored(tmp_path, monkeypatch, capsys):
    (tmp_path / "Greet.pm").write_text('package Greet;\nsub hello { return "hello" }\n1;\n')
    monkeypatch.delenv("CODEKEN_TRACING", raising=False)
    monkeypatch.setenv("LANGSMITH_TRACING", "false")  # never "true", so that a failing test uploads nothing
    monkeypatch.setattr(sys, "argv", ["conversion", str(tmp_path), "--plan"])
    with pytest.raises(SystemExit) as ended:
        conversion.main()
    assert not ended.value.code
    assert "3 of 3 non-blank lines covered" in capsys.readouterr().out
    assert "LANGSMITH_TRACING" not in os.environ
