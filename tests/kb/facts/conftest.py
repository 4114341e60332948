import re
from pathlib import Path

from codeken.evals.scanned import ScannedProject
from codeken.kb.facts.application import Application
from codeken.kb.facts.patterns import Patterns

FIXTURES = Path(__file__).with_name("fixtures")


def read_fixture(name):
    """The files of one application, each after a line `-- path --`, and last what is expected of it."""
    _, *parts = re.split(r"(?m)^-- (\S+) --\n", (FIXTURES / f"{name}.txt").read_text("utf-8"))
    files = dict(zip(parts[::2], parts[1::2], strict=True))
    return files, files.pop("expected", "").splitlines()


def mapped(files, patterns=None):
    contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    return Application(ScannedProject(contents).graph, patterns or Patterns())
