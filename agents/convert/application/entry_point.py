"""Writes the program that starts a converted web application, with no model."""

import json
from functools import partial
from pathlib import Path, PurePosixPath

from jinja2 import Environment, StrictUndefined

from ..outside.harness.cases import Side
from ..plan.plan import Plan
from .libraries import Server

ENTRY_POINT = "wsgi.py"
AS_PORT = Side(serve=f'"$PYTHON" {ENTRY_POINT}')
DOCUMENT_ROOTS = ("public", "web", "www", "htdocs")
SERVED = ".css .js .map .png .jpg .jpeg .gif .svg .ico .webp .woff .woff2 .ttf .html .htm .pdf"
"""Other files, such as SQL, settings and the database itself, must not be reachable."""


def entry_point(plan: Plan, server: Server) -> str:
    views = {address_of(source): plan.target.module(plan.project.targets[source]) for source in plan.views}
    for address, module in list(views.items()):
        if PurePosixPath(address).stem == "index":
            views.setdefault(address.rpartition("/")[0] + "/", module)
    copied = ((source, entry.target) for source, entry in plan.draft.files.items() if entry.action == "copy")
    assets = {address_of(source): path for source, path in copied if PurePosixPath(path).suffix in SERVED.split()}
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    template = environment.from_string(Path(__file__).with_name(f"{server.path}.jinja").read_text(encoding="utf-8"))
    return template.render(views=views, assets=assets, quoted=partial(json.dumps, ensure_ascii=False))


def address_of(source: str) -> str:
    root, _, rest = source.partition("/")
    return "/" + (rest if rest and root in DOCUMENT_ROOTS else source).removesuffix(".in")
