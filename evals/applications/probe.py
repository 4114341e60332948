"""Run by an application's own Python, in its folder: writes its routes, and the tables that its migrations build.

What installed packages add, such as Django's admin and its tables, is left out. The database is a new SQLite file.
"""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

DATABASE = Path("probe.sqlite3").absolute()


def django(settings: str) -> tuple[list[str], set[str]]:
    """The routes, and the tables that are not the project's."""
    os.environ["DJANGO_SETTINGS_MODULE"] = settings
    databases = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": str(DATABASE)}}
    import_module("django.conf").settings.DATABASES = databases
    import_module("django").setup()
    import_module("django.core.management").call_command("migrate", skip_checks=True)
    models = import_module("django.apps").apps.get_models(include_auto_created=True)
    others = {model._meta.db_table for model in models if not _is_own(model._meta.app_config.path)}
    return list(_django_routes(import_module("django.urls").get_resolver(), "/")), {*others, "django_migrations"}


def _django_routes(resolver: Any, prefix: str) -> Iterator[str]:
    for each in resolver.url_patterns:
        pattern = prefix + str(each.pattern).lstrip("^").rstrip("$").replace("\\", "")
        if not hasattr(each, "url_patterns"):
            yield f"ANY {pattern}"
        elif each.app_name != "admin" and _is_own(getattr(each.urlconf_module, "__file__", ".")):
            yield from _django_routes(each, pattern)


def flask(name: str) -> tuple[list[str], set[str]]:
    os.environ["DATABASE_URL"] = f"sqlite:///{DATABASE}"
    module, _, variable = name.partition(":")
    app = getattr(import_module(module), variable)
    if app.config["SQLALCHEMY_DATABASE_URI"] != os.environ["DATABASE_URL"]:
        sys.exit("the application does not take its database from DATABASE_URL, so its migrations were not run")
    with app.app_context():
        import_module("flask_migrate").upgrade()
    rules = [rule for rule in app.url_map.iter_rules() if rule.endpoint.rpartition(".")[2] != "static"]
    routes = [f"{method} {rule.rule}" for rule in rules for method in rule.methods - {"HEAD", "OPTIONS"}]
    return routes, {"alembic_version"}


def _is_own(path: str) -> bool:
    return Path(path).resolve().is_relative_to(Path.cwd().resolve())


def main() -> None:
    framework, application, answer = sys.argv[1:]
    sys.path[0] = os.getcwd()
    routes, others = {"django": django, "flask": flask}[framework](application)
    tables: dict[str, list[str]] = {}
    with closing(sqlite3.connect(DATABASE)) as database:
        query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        for table, column in database.execute(query):
            if table not in others and not table.startswith("sqlite_"):
                tables.setdefault(table, []).append(column)
    Path(answer).write_text(json.dumps({"routes": routes, "tables": tables}))


if __name__ == "__main__":
    main()
