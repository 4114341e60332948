import json
import os
import signal
from dataclasses import dataclass

import pytest

from codeken.app.cli.main import run
from codeken.kb.child import cores
from codeken.kb.index import scanning
from codeken.kb.scan.engine import scan_file
from tests.support.projects import build_kb

# No test may reach a hosted model, a tracing service or the developer's own knowledge base.
for name in list(os.environ):
    if name.startswith(("ANTHROPIC_", "LANGSMITH_", "LANGCHAIN_", "CODEKEN_")) and not name.startswith("CODEKEN_TEST_"):
        del os.environ[name]

# A shell's background job inherits an ignored Ctrl-C, and some tests send one.
signal.signal(signal.SIGINT, signal.default_int_handler)


def scan_here(files, limits):
    return (
        scan_file(path, data, limits, encoding=encoding, language=language) for path, data, encoding, language in files
    )


# Starting a worker is most of the time that indexing a few files takes. The pool has tests of its own, and every
# command that a test runs as a process uses it.
scanning.scan_files = scan_here


def pytest_xdist_auto_num_workers():
    """One more than there are cores, as a test spends a third of its time waiting for the disk or a server."""
    return cores() + 1


@pytest.fixture(scope="session")
def make_kb(tmp_path_factory):
    """Index `{path: content}` into a new knowledge base. The files are at `kb.snapshot().root`."""
    return lambda files, vectors=False: build_kb(tmp_path_factory.mktemp("made"), files, vectors)


@dataclass
class Result:
    status: int
    stdout_bytes: bytes
    stderr: str

    @property
    def stdout(self):
        return self.stdout_bytes.decode()

    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture
def cli(capfdbinary):
    """Run a command in this process."""

    def invoke(*arguments):
        capfdbinary.readouterr()
        status = run([str(argument) for argument in arguments])
        printed = capfdbinary.readouterr()
        return Result(status, printed.out, printed.err.decode())

    return invoke
