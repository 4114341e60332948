"""The manual's examples run, in a project that has the files and names they mention."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from codeken.app.cli.main import build_app
from codeken.kb import KnowledgeBase
from tests.support.projects import WordEmbeddings, commit_all, git, write_files

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROJECT = {
    "app.py": (
        "from json.provider import dumps\n\n\nclass Scaffold:\n    def route_request(self):\n"
        '        """Route a request, and sign the session cookie."""\n        return dumps(1)\n\n\n'
        "class Flask(Scaffold):\n    def wsgi_app(self):\n        return self.route_request()\n"
    ),
    "json/provider.py": "def dumps(datetime):\n    return str(datetime)\n",
    "django/db/migrations/plan.py": "from django.db.migrations import state\n",
    "django/db/migrations/state.py": "def retry():\n    return 1\n",
    "src/billing/vat.py": "def add_vat(net):\n    return net * 1.2\n",
    "legacy/lib/Fee.pm": "package Fee;\nsub fee { 1 }\n1;\n",
    "service/style.py": "def example():\n    return 1\n",
    "ported/fee.py": "def fee():\n    return 1\n",
    "shop/order.py": "class Order:\n    def total(self):\n        return 1\n",
    "shop/web.py": (
        "import os\nfrom flask import Flask\n\napp = Flask(os.environ['DATABASE_URL'])\n\n\n@app.post('/order/new')\n"
        "def order(db):\n    db.execute('INSERT INTO orders SELECT * FROM inventory')\n"
    ),
    "questions.txt": "retry\n",
}


def examples(page, *languages):
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"))
    return [code for language, code in blocks if language in languages]


def commands(page):
    lines = [line for block in examples(page, "sh", "console") for line in block.splitlines()]
    steps = [step.strip() for line in lines for step in line.removeprefix("$ ").split(" && ")]
    return [shlex.split(step, comments=True) for step in steps if re.match(r"codeken [a-z]|cd legacy", step)]


def can_only_be_parsed(words):
    """It runs until it is stopped, or needs a Chroma server or a model. Other tests run those."""
    needs_model = "--plan" not in words and (words[0] == "convert" or "--model" in words or "--model-command" in words)
    return needs_model or words[0] in ("chat", "mcp", "serve") or "--chroma-url" in words


@pytest.fixture
def kb(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, PROJECT))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    commit_all(tmp_path)
    git(tmp_path, "branch", "-M", "main")
    git(tmp_path, "tag", "v2.0")
    with KnowledgeBase(".codeken") as base:
        base.index(".", vectors=False)
        yield base


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, kb, cli, monkeypatch):
    for program, *words in commands(page):
        if program == "cd":
            monkeypatch.chdir(*words)
        elif can_only_be_parsed(words):
            typer.main.get_command(build_app(words[0])).commands[words[0]].make_context(words[0], words[1:])
        else:
            result = cli(*words)
            assert result.status == 0, (words, result.stderr)


# tests/tools/test_python_page.py runs python.md, and compares what it prints.
@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page, "python") and page.name != "python.md"], ids=lambda p: p.name
)
def test_the_python_runs(page, kb):
    names = {"kb": kb, "model": None, "KnowledgeBase": KnowledgeBase, "my_embeddings": WordEmbeddings()}
    for code in examples(page, "python"):
        exec(code, names)


def test_the_command_reference_is_current():
    """In a new process, as `typing` would reuse a library's equal `Literal` that lists its choices in another order."""
    reference = subprocess.check_output([sys.executable, "-m", "codeken.app.cli.reference"], encoding="utf-8")
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == reference, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    links = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
