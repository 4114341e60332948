import pytest

from codeken.agents.pins import Followed, follow, pin
from codeken.kb.records import Span

BEFORE = """\
def find(key):
    if not key:
        return None
    found = lookup(key)
    if found.expired:
        return None
    return found


def drop(key):
    log(key)
    return None
"""
LOOKUP = "    found = lookup(key)\n"
EDITS = {
    "untouched": (BEFORE, (4, 5), "same", (4, 5)),
    "lines_above": ("import os\n" * 60 + BEFORE, (4, 5), "moved", (64, 65)),
    "saved_on_windows_with_tabs": (BEFORE.replace("    ", "\t").replace("\n", "\r\n"), (1, 7), "same", (1, 7)),
    "common_line_moved_to_its_twins_number": ("a = 1\nb = 2\nc = 3\n" + BEFORE, (6, 6), "moved", (9, 9)),
    "common_line_removed": (BEFORE.replace("    if not key:\n        return None\n", ""), (3, 3), "changed", (1, 5)),
    "middle_rewritten": (BEFORE.replace("lookup", "fetch"), (2, 6), "changed", (2, 6)),
    "line_added_inside": (BEFORE.replace(LOOKUP, LOOKUP + "    touch(found)\n"), (4, 5), "changed", (4, 6)),
    "function_renamed": (BEFORE.replace("def find", "def get"), (4, 5), "same", (4, 5)),
    "function_removed": (BEFORE[BEFORE.index("def drop") :], (6, 6), "changed", None),
    "emptied": ("", (1, 7), "changed", None),
}


@pytest.fixture(scope="module")
def snapshot(make_kb):
    return make_kb({"before.py": BEFORE} | {f"{name}.py": text for name, (text, *_) in EDITS.items()}).snapshot()


@pytest.mark.parametrize("edit", EDITS)
def test_lines_are_followed_or_said_to_have_changed(snapshot, edit):
    _, cited, state, now = EDITS[edit]
    pinned = pin(snapshot, Span("before.py", *cited))
    path = f"{edit}.py"
    assert follow(snapshot, Span(path, *cited), pinned) == Followed(state, now and Span(path, *now))


def test_nothing_is_claimed_of_a_missing_file_or_without_a_pin(snapshot):
    span = Span("before.py", 1, 2)
    assert follow(snapshot, Span("fore.py", 1, 2), pin(snapshot, span)) == Followed("gone")
    assert follow(snapshot, span, "") == Followed("unknown", span)
    assert pin(snapshot, Span("before.py", 12, 13)) == ""
