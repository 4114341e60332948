"""Express's routes and routers, and Knex's migrations."""

from collections.abc import Iterator

from ..reading.code import Code
from ..reading.expressions import Expr, read
from ..reading.names import address
from ..records import Fact, Mount
from ..rules.framework import Framework
from ..rules.routes import ANY, CalledRoutes, verbs
from ..rules.starts import CalledStart
from ..rules.tables import Migrations

_LANGUAGES = "javascript typescript"
_ROUTES = CalledRoutes(verbs(all=ANY), ("route",), r"^(app|server|\w*[rR]outer)$|\bexpress\(\)|\bRouter\(")


def mounts(code: Code) -> Iterator[Fact]:
    for call in code.calls("use"):
        if call.on is None or not call.args or not _ROUTES.is_router(code, call.on):
            continue
        router, _ = _ROUTES.locate(code, call.on)
        for args in _rows(code, call.args):
            first = code.followed(args[0])
            has_prefix = len(args) > 1 and (first.kind == "text" or first.name.isupper() or first.node.type == "array")
            for prefix in code.words(args[0]) if has_prefix else [""]:
                for child in (each for item in args[has_prefix:] for each in item.each()):
                    yield _mount(code, call.line, router, address(prefix), child)


def _mount(code: Code, line: int, router: str, prefix: str, child: Expr) -> Mount:
    root = child.chain[0]
    if root.name == "require" and root.args:
        return Mount(line, router, prefix, file=code.string(root.args[0]))
    return Mount(line, router, prefix, child.dotted or root.name)


def _rows(code: Code, args: list[Expr]) -> Iterator[list[Expr]]:
    """`use(row.path, row.router)` in a loop stands for each object in the file that has those keys."""
    if len(args) != 2 or not (args[0].on and args[1].on and args[0].on.dotted == args[1].on.dotted):
        yield args
        return
    for key in code.words_at(args[0].name):
        row = read(key.parent.parent) if key.parent and key.parent.type == "pair" and key.parent.parent else None
        if row and (prefix := row.option(args[0].name)) and (child := row.option(args[1].name)):
            yield [prefix, child]


FRAMEWORKS = (
    Framework(
        "Express",
        _LANGUAGES,
        (_ROUTES, mounts),
        ("express", "Router(", "(req, res", "app.route(", "app.post(", "app.get('/"),
    ),
    Framework(
        "node-cron", _LANGUAGES, (CalledStart("scheduled", "schedule|scheduleJob"),), ("node-cron", "node-schedule")
    ),
    Framework(
        "Knex",
        _LANGUAGES,
        (
            Migrations(
                {"createTable": "create", "alterTable": "alter", "table": "alter", "renameTable": "rename"},
                receiver=r"\bschema\b",
                implied={"increments": ("id",), "timestamps": ("created_at", "updated_at")},
                not_columns="index unique",
            ),
        ),
        ("knex",),
    ),
)
