"""Each folder of `fixtures/` is a small project in one language, and its `expected.txt` says what is in it."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from codeken.evals.scanned import ScannedProject, read_folder
from codeken.kb.languages import LANGUAGES
from codeken.kb.outline import Symbol

FIXTURES = Path(__file__).with_name("fixtures")


def scan_fixture(name: str) -> ScannedProject:
    return ScannedProject({path: data for path, data in read_folder(FIXTURES / name).items() if path != "expected.txt"})


def findings(project: ScannedProject) -> Iterator[str]:
    for path, file in project.files.items():
        outline, links = project.outline(path), project.graph.links(path)
        if not file.parsed:
            continue
        yield f"{path} ({', '.join(filter(None, [file.language, file.notice, outline.doc.partition(chr(10))[0]]))})"
        yield from (f"  {symbol_line(symbol)}" for symbol in outline.symbols)
        yield from (f"  {edge.line}: {edge.kind} {edge.target}" for edge in links.edges)
        yield from (f"  {found.line}: external {found.module}" for found in links.external)
        yield from (f"  {line}: entry point" for line in outline.entry_points)
        yield from (f"  {line}: dynamic load" for line in outline.dynamic_loads)
        for site in project.graph.calls_in(path):
            verb = "calls" if site.certain else "may call"
            callee = f"{site.callee.qualified_name} at {site.callee.path}:{site.callee.start_line}"
            yield f"  {site.line}: {site.caller or '-'} {verb} {callee}"


def symbol_line(symbol: Symbol) -> str:
    notes = [
        f"{symbol.kind} {symbol.qualified_name} {symbol.start_line}-{symbol.end_line}",
        symbol.role,
        "" if symbol.public else "private",
        f"< {', '.join(symbol.bases)}" if symbol.bases else "",
        f"`{symbol.signature}`" if symbol.kind in ("function", "method") else "",
        "# " + symbol.doc.partition("\n")[0] if symbol.doc else "",
    ]
    return " ".join(filter(None, notes))


@pytest.mark.parametrize("name", sorted(folder.name for folder in FIXTURES.iterdir()))
def test_fixture_scans_as_expected(name: str) -> None:
    expected = (FIXTURES / name / "expected.txt").read_text("utf-8").splitlines()
    assert list(findings(scan_fixture(name))) == expected


def test_every_language_has_a_fixture() -> None:
    listed = "".join(file.read_text("utf-8") for file in FIXTURES.glob("*/expected.txt"))
    assert [name for name in LANGUAGES if f" ({name})" not in listed and f" ({name}," not in listed] == []


if __name__ == "__main__":
    print("\n".join(findings(scan_fixture(sys.argv[1]))))
