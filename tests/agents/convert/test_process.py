import socket
import sys

import pytest

from codeken.agents.convert.process import run_limited, run_program, sandbox


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scratch/inner").mkdir(parents=True)
    return tmp_path / "scratch"


def python(program):
    return [sys.executable, "-c", program]


def test_input_is_given_and_the_streams_are_kept_apart(folder):
    finished = run_program("cat; echo $WORD >&2; exit 3", folder, 20, stdin=b"\xff\r\n", variables={"WORD": "no"})
    assert (finished.status, finished.stdout, finished.stderr) == (3, b"\xff\r\n", b"no\n")
    assert run_limited("echo 1; echo 2 >&2; echo 3", folder, 20).output == "1\n2\n3\n"


def test_code_that_ran_in_the_sandbox_wrote_only_to_its_folder(folder):
    finished = run_program("touch here ../above ../../beside", folder, 20, within="inner")
    assert (folder / "inner/here").exists() and (folder / "above").exists()
    assert finished.sandboxed == sandbox().active == ("under bubblewrap" in sandbox().description)
    assert (folder.parent / "beside").exists() != finished.sandboxed


def test_code_that_ran_in_the_sandbox_reached_no_server_but_its_own(folder):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        finished = run_program(python(f"import socket; socket.create_connection({ours.getsockname()})"), folder, 20)
    assert ("ConnectionRefusedError" in finished.output) == finished.sandboxed
    own = "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    assert run_program(python(own), folder, 20).status == 0


def test_a_bubblewrap_that_does_not_work_is_named_and_left_out(folder, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    finished = run_program("echo ran", folder, 20)
    assert (finished.output, finished.sandboxed) == ("ran\n", False)
    assert "no sandbox" in sandbox().description and "No permissions" in sandbox().description


def test_the_sandbox_can_be_turned_off(folder, monkeypatch):
    monkeypatch.setenv("CODEKEN_SANDBOX", "off")
    assert not run_program("touch ../beside", folder, 20).sandboxed
    assert (folder.parent / "beside").exists() and "CODEKEN_SANDBOX" in sandbox().description
