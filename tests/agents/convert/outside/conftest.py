from textwrap import dedent

import pytest

from codeken.agents.convert.outside import compare_port, read_suite, run_original
from codeken.agents.convert.process import write_files


def compare_programs(suite, original, port):
    suite.require("port")
    return compare_port(run_original(suite, original), port)


def encoded(files):
    return {path: dedent(text).encode() if isinstance(text, str) else text for path, text in files.items()}


@pytest.fixture
def suite(tmp_path):
    """Reads the text of a cases file, with these files beside it."""

    def read(text, beside=None, name="cases.toml"):
        write_files(encoded({name: text, **(beside or {})}), tmp_path)
        return read_suite(tmp_path / name)

    return read


@pytest.fixture
def port(tmp_path_factory):
    def write(files):
        write_files(encoded(files), folder := tmp_path_factory.mktemp("port"))
        return folder

    return write


@pytest.fixture
def shell(suite, port):
    """Compares two shell scripts."""

    def compare(original, ported, settings="", case="", beside=None):
        sides = '[original]\nrun = "sh main.sh"\n[port]\nrun = "sh main.sh"'
        cases = suite(f"{settings}\n{sides}\n[[program]]\n{case}", beside)
        return compare_programs(cases, encoded({"main.sh": original}), port({"main.sh": ported}))

    return compare
