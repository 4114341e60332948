import re

import numpy as np
import pytest

from codeken.kb import InputError
from codeken.kb.clones.candidates import BANDS, NEIGHBOURS, candidate_pairs
from codeken.kb.clones.groups import find_clones

ORIGINAL = """\
def merge_ranges(ranges, gap):
    merged = []
    for start, end in sorted(ranges):
        if merged and start - merged[-1][1] <= gap:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    if not merged:
        raise ValueError("no ranges")
    return [tuple(pair) for pair in merged]
"""
COMMENTED = ORIGINAL.replace("    merged = []", '    """Join them."""\n\n    merged = [  ]  # so far')
RENAMED = re.sub(r"\b(merge_ranges|ranges|gap|merged|start|end|sorted|max|append|pair)\b", r"x_\1", ORIGINAL)
EDITED = ORIGINAL.replace("    if not merged:", "    log.debug('done')\n    if not merged:").replace("<=", "<")
UNRELATED = """\
def read_config(path):
    with open(path) as file:
        lines = file.read().splitlines()
    return dict(line.split("=", 1) for line in lines if line)
"""
SAME_PURPOSE = """\
def merge_ranges_slowly(ranges):
    \"\"\"Merge ranges: merged ranges sorted by start, with no gap.\"\"\"
    covered = {point for low, high in ranges for point in range(low, high)}
    while covered:
        yield take_run(covered)
"""
ACCESSORS = '''\
class Box:
    def get_width(self) -> int | None:
        """A docstring adds no weight, however long it is."""
        return self._width

    def set_size(self, width: int | None = None, height: int | None = None, *, depth: int | None = None) -> None:
        self._size = width
'''
PERL = """\
sub total {
    my ($items, $rate) = @_;
    my $sum = 0;
    for my $item (@$items) { $sum += $item->{price} * $item->{count} }
    return $sum * (1 + $rate);
}
"""
JAVA = """\
class Sums {
    private int size;
    public void setSize(final int size) {
        this.size = size;
    }
    int total(int[] items, int rate) {
        int sum = 0;
        for (int item : items) { sum += item * rate; }
        return sum;
    }
}
"""
NESTED = "def outer(rows):\n" + "".join(f"    {line}\n" for line in UNRELATED.splitlines()) + "    return rows\n"


@pytest.fixture(scope="module")
def snapshot(make_kb):
    files = {"a.py": ORIGINAL, "exact.py": COMMENTED, "renamed.py": RENAMED, "edited.py": EDITED}
    files |= {"other.py": UNRELATED, "purpose.py": SAME_PURPOSE, "box1.py": ACCESSORS, "box2.py": ACCESSORS}
    return make_kb(files, vectors=True).snapshot()


def paths(group):
    return [member.path for member in group.members]


def test_exact_renamed_and_edited_copies_form_one_group_without_accessors(snapshot):
    [group] = find_clones(snapshot)
    assert paths(group) == ["a.py", "edited.py", "exact.py", "renamed.py"]
    assert 0.7 < group.score < 0.9


def test_a_least_score_keeps_the_closer_copies(snapshot):
    assert [paths(group) for group in find_clones(snapshot, 1)] == [["a.py", "exact.py"]]
    assert [paths(group) for group in find_clones(snapshot, 0.9)] == [["a.py", "exact.py", "renamed.py"]]


def test_copies_come_before_functions_with_the_same_purpose(snapshot):
    hits = snapshot.similar("a.py", 5)
    assert [hit.path for hit in hits] == ["exact.py", "renamed.py", "edited.py", "purpose.py"]
    assert hits[0].score == 1
    assert hits[0].text == COMMENTED.rstrip()
    assert snapshot.similar("a.py", 5, k=2) == hits[:2]


def test_a_line_outside_any_function_is_refused(snapshot):
    with pytest.raises(InputError, match="the nearest is get_width at line 2"):
        snapshot.similar("box1.py", 1)


def test_other_languages_need_no_rules_and_inner_functions_are_not_listed_twice(make_kb, caplog):
    files = {"A.pm": PERL, "B.pm": re.sub("total|item|rate|sum|price", r"my_\g<0>", PERL)}
    files |= {"A.java": JAVA, "B.java": re.sub("total|item|rate|sum", r"my\g<0>", JAVA)}
    snapshot = make_kb(files | {"a.py": NESTED, "b.py": NESTED}).snapshot()
    assert sorted((paths(group), group.members[0].name) for group in find_clones(snapshot)) == [
        (["A.java", "B.java"], "total"),
        (["A.pm", "B.pm"], "total"),
        (["a.py", "b.py"], "outer"),
    ]
    assert [hit.path for hit in snapshot.similar("A.pm", 1)] == ["B.pm"]
    assert "only copies are found" in caplog.text


def test_a_formatter_hides_no_copy_and_a_changed_string_is_not_exact(make_kb):
    formatted = ORIGINAL.replace('"no ranges"', '("no " "ranges"),').replace("(ranges, gap)", "(\n ranges,\n gap,\n)")
    files = {"a.py": ORIGINAL, "b.py": formatted, "c.py": ORIGINAL.replace("no ranges", "no\\tspans")}
    scores = [hit.score for hit in make_kb(files).snapshot().similar("a.py", 1)]
    assert len(scores) == 2
    assert all(0.98 < score < 1 for score in scores)


def test_candidates_grow_with_the_functions_and_not_with_their_pairs():
    chance = np.random.default_rng(0)
    shapes = list(chance.integers(2**63, size=(2000, 40), dtype=np.uint64))
    assert candidate_pairs([*shapes, np.append(shapes[7][:35], shapes[8][:5])]) == [(7, 2000)]
    crowd = [np.append(shapes[0], shape[0]) for shape in shapes]
    assert len(candidate_pairs(crowd)) < BANDS * NEIGHBOURS * len(crowd) / 4
