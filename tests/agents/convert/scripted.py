"""A scripted model that knows one project's translation, and a way to run conversions against it."""

import json
import re
from textwrap import dedent

from codeken.agents.convert.graph import convert_project
from codeken.agents.convert.job import Job
from codeken.agents.model import Gateway
from codeken.evals.messages_server import MessagesServer

SOURCE = re.compile(r'^<source id="(u\d+)"(?: defines="(.*?)")?[^\n]*>\n(.*?)\n</source>', re.M | re.S)
KINDS = {
    "Settle the skeleton": "skeleton",
    "Convert these units": "batch",
    "A unit of": "part",
    "Propose test cases": "cases",
    "The code converted": "mismatch",
    "Review this part": "blueprint",
}


def task(request):
    return request.user.rpartition("## Task\n")[2]


def kind(request):
    return next(name for opening, name in KINDS.items() if task(request).startswith(opening))


def asked(request):
    """The last name that each unit defines, or else its first line."""
    return [names.split()[-1] if names else text.split("\n")[0] for _, names, text in SOURCE.findall(task(request))]


class Translator:
    """`code` is keyed as `asked` names units. `first` holds answers to give before those, each once."""

    def __init__(self, code, first=None, by_line=None, cases=None):
        self.code, self.by_line, self.cases = code, by_line, cases or {}
        self.first = {name: list(answers) for name, answers in (first or {}).items()}

    def __call__(self, request):
        sources, text = SOURCE.findall(task(request)), task(request)
        if kind(request) == "cases":
            return "\n".join(json.dumps(case) for path, cases in self.cases.items() if path in text for case in cases)
        if kind(request) == "skeleton":
            return "\n".join(
                f'<unit id="{n}">\n{self._opening(name)}\n</unit>'
                for (n, *_), name in zip(sources, asked(request), strict=True)
            )
        if kind(request) == "part":
            return '<unit id="u1">\n' + "\n".join(map(self.by_line, sources[0][2].split("\n"))) + "\n</unit>"
        return "\n".join(self._unit(source[0], name) for source, name in zip(sources, asked(request), strict=True))

    def _opening(self, name):
        line = dedent(self.code.get(name, "")).strip().split("\n")[0]
        return f'{line}\n    """Settled early."""' if line.startswith("def ") else ""

    def _unit(self, number, name):
        code = self.first[name].pop(0) if self.first.get(name) else self.code.get(name)
        if code is None:
            return f'<unit id="{number}" omitted="only imports"/>'
        return f'<unit id="{number}">\n{dedent(code).strip()}\n</unit>'


def run(kb, script, output, to="python", cap=24_000, **options):
    with MessagesServer(script) as server:
        result = convert_project(kb, Gateway(server.model(), cap), Job(to, str(output), **options))
    assert all(request.tokens <= cap for request in server.requests)
    return result, server.requests


def unit(result, name):
    return next(each for file in result.files for each in file.units if each.name == name)


def file(result, tail):
    return next(each for each in result.files if each.source.endswith(tail))
