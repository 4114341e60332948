"""Each file of `fixtures/` is a small application, followed by its entry points, tables and settings."""

import sys

import pytest

from codeken.kb.facts.frameworks import frameworks_for
from codeken.kb.languages import LANGUAGES
from codeken.tools.render.wording import column_line

from .conftest import FIXTURES, mapped, read_fixture

NAMES = sorted(file.stem for file in FIXTURES.iterdir())


def places(sites):
    return ", ".join(f"{site.path.rpartition('/')[2]}:{site.line}{'' if site.certain else '?'}" for site in sites)


def findings(application):
    for entry in application.entries:
        handler = f"{entry.symbol} {entry.path.rpartition('/')[2]}:{entry.line}" if entry.has_handler else "no handler"
        trace = application.trace(entry)
        reached = [f"{each.access}s {each.name}{'' if each.certain else '?'}" for each in trace.tables]
        reached += [f"renders {path.rpartition('/')[2]}" for path in trace.templates]
        yield f"{entry.kind} {entry.name} -> {handler.strip()}" + f": {', '.join(reached)}" * bool(reached)
    for table in application.tables:
        yield f"{table.kind} {table.name} ({', '.join(map(column_line, table.columns))})"
        roles = {"defined": table.defined, "read": table.readers, "written": table.writers}
        yield from (f"  {role} {places(sites)}" for role, sites in roles.items() if sites)
    for setting in application.settings:
        roles = {"set": setting.defined, "read": setting.readers}
        yield f"{setting.kind} {setting.name}: " + "; ".join(f"{r} {places(s)}" for r, s in roles.items() if s)
    bases = [application.basis(topic) for topic in ("entries", "tables", "config")]
    yield from (f"unread {each.path}:{each.line}: {each.reason}" for basis in bases for each in basis.unread)
    yield "frameworks: " + ", ".join(sorted({name for basis in bases for name in basis.frameworks}))


@pytest.mark.parametrize("name", NAMES)
def test_fixture_is_mapped_as_expected(name):
    files, expected = read_fixture(name)
    assert list(findings(mapped(files))) == expected


@pytest.mark.parametrize("name", NAMES)
def test_files_saved_on_windows_give_the_same_map(name):
    files, expected = read_fixture(name)
    saved = {path: "\ufeff" * (not text.startswith("#!")) + text.replace("\n", "\r\n") for path, text in files.items()}
    assert list(findings(mapped(saved))) == expected


def test_every_framework_has_a_fixture():
    seen = {each for name in NAMES for each in read_fixture(name)[1][-1].removeprefix("frameworks: ").split(", ")}
    every = {framework.name for language in (*LANGUAGES, "text", "yaml") for framework in frameworks_for(language)}
    assert every - seen == {"unknown", "links"}  # no answer lists their facts


if __name__ == "__main__":
    print("\n".join(findings(mapped(read_fixture(sys.argv[1])[0]))))
