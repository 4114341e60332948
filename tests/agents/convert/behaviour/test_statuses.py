"""What `matched` may and may not be said of."""

import pytest

from codeken.agents.convert.behaviour.comparison import Comparison
from codeken.agents.convert.behaviour.original import oracle
from codeken.agents.convert.behaviour.port.replay.matching import first_difference
from codeken.agents.convert.behaviour.suite import agreed
from codeken.kb import InputError

from .conftest import call, statuses

APP = {"lib/App.pm": "package App;\nsub rate { 20 }\n1;\n"}
PRICE = {"lib/Price.pm": "package Price;\nsub gross { $_[0] * (100 + App->rate) / 100 }\n1;\n"}
SIZE = {
    "lib/Size.pm": """package Size;
sub of { my $x = shift; ref $x eq 'SCALAR' ? length $$x : ref $x eq 'CODE' ? $x->() : scalar @$x }
1;
"""
}


def test_a_module_that_leaves_loading_to_its_callers_is_given_what_it_needs(compare):
    port = {"app.py": "def rate(): return 20", "price.py": "def gross(net): return net / 0"}
    report = compare(APP | PRICE, port, [[call("Price::gross", 100)]])
    assert (report.ok, statuses(report)["gross"]) == (False, "differs")
    assert 'Perl returned the list ("1.2"), but Python raised ZeroDivisionError' in "".join(map(str, report.mismatches))


def test_a_correct_port_of_such_a_module_is_matched(compare):
    original = {
        "lib/P.pm": "package P;\nuse constant STEP => 3;\n1;\n",
        "lib/Q.pm": "package Q;\nsub next_of { $_[0] + P::STEP() }\nsub low { POSIX::floor($_[0]) }\n1;\n",
    }
    port = {"q.py": "import math\ndef next_of(n): return n + 3\ndef low(x): return math.floor(x)"}
    report = compare(original, port, [[call("Q::next_of", 1)], [call("Q::low", 2.5)]])
    assert (report.ok, statuses(report)) == (True, {"next_of": "matched", "low": "matched"})


def test_cases_in_which_the_original_cannot_run_are_no_evidence(compare):
    original = PRICE | {
        "lib/Late.pm": """package Late;
sub pdf { require No::Such::Writer; 1 }
sub crash { my $none; $none->go }
sub pid { $$ }
sub today { time }
sub here { Cwd::getcwd() =~ tr{/}{:}r }
sub quit { exit 0 }
sub quiet { return }
1;
""",
        "lib/Early.pm": "package Early;\nuse No::Such::Driver;\nsub one { 1 + 0 }\n1;\n",
    }
    crashing = "".join(
        f"def {name}(*_): return 1 / 0\n" for name in ("pdf", "crash", "pid", "today", "here", "quit_", "quiet")
    )
    port = {"price.py": "def gross(net): return net / 0", "late.py": crashing, "early.py": "def one(): return 1 / 0"}
    names = [
        "Price::gross",
        "Early::one",
        *(f"Late::{n}" for n in ("pdf", "crash", "pid", "today", "here", "quit", "quiet")),
    ]
    report = compare(original, port, [[call(name, 1)] for name in names])
    assert (report.ok, report.cases.valid, report.cases.discarded) == (False, 0, 9)
    assert set(statuses(report).values()) == {"unexercised"}
    reasons = " ".join(report.cases.discarded_because)
    assert all(word in reasons for word in ("No::Such::Writer", "No::Such::Driver", '"App"', "from run to run"))


def test_a_function_is_not_matched_while_a_branch_has_not_run(compare):
    original = SIZE | {
        "lib/More.pm": """package More;
my %ACTIONS = (
    double => sub { 2 * shift },
    negate => sub { -shift },
);
sub act { $ACTIONS{ ref $_[0] ? 'negate' : 'double' }->(7) if defined $_[0] }
sub bump { my ( $x, $big ) = @_; $x += 1 if ref $big; $x }
sub both { return 'yes' if $_[0] >= 0 && !ref $_[1]; 'no' }
sub one { 1 + $_[0] } sub other { ref $_[0] ? 2 : 3 }
1;
"""
    }
    more = """
        def act(x): return 14
        def bump(x, big): return x
        def both(a, b): return "yes" if a >= 0 else "no"
        def one(x): return 1 + x
    """
    cases = [call("Size::of", [1, 2]), call("More::act", 1), call("More::bump", 1, 0), call("More::both", 1, 1)]
    port = {"size.py": "def of(x): return len(x)", "more.py": more}
    report = compare(original, port, [*cases, call("More::both", -1, 1), call("More::one", 1)])
    expected = dict.fromkeys(("of", "act", "bump", "both"), "partly") | {"one": "matched", "other": "missing"}
    assert (report.ok, statuses(report)) == (False, expected)
    assert {each.source: each.never_ran for each in report.functions}["More::act"] == (4, 6)


def test_with_no_means_to_measure_coverage_nothing_is_better_than_partly(compare, monkeypatch):
    monkeypatch.setattr(oracle.Original, "is_measured", False)
    report = compare(APP, {"app.py": "def rate(): return 20"}, [[call("App->rate")]])
    assert (report.ok, statuses(report), report.coverage.measured) == (True, {"rate": "partly"}, False)
    assert "Devel::Cover" in report.problems[0]


def test_variation_finds_faults_at_boundaries_that_no_given_case_is_near(compare):
    original = {
        "lib/Fee.pm": """package Fee;
use constant LIMIT => 500;
sub fee { $_[0] >= LIMIT ? 0 : 5 }
sub tag { length $_[0] > 17 ? 'long' : 'short' }
sub twice { 2 * $_[0] }
sub zone { $_[0] eq 'overseas' ? 3 : 1 }
1;
"""
    }
    port = """
        def fee(total): return 0 if total > 500 else 5
        def tag(text): return "long" if len(text) > 18 else "short"
        def twice(n): return 0 if n == 4242 else 2 * n
        def zone(name): return 3 if name == "overseas" else 1
    """
    cases = [call("Fee::fee", 20), call("Fee::tag", "ab"), call("Fee::twice", 3), call("Fee::zone", "home")]
    report = compare(original, {"fee.py": port}, cases)
    assert statuses(report) == {"fee": "differs", "tag": "differs", "twice": "differs", "zone": "matched"}
    assert "Fee::fee(500)" in [each.case for each in report.mismatches]


def test_the_order_of_a_hash_is_not_held_against_a_port_but_its_contents_are(compare):
    original = {
        "lib/H.pm": "package H;\nsub names { keys %{ $_[0] } }\n"
        "sub text { join ',', keys %{ $_[0] } }\nsub sizes { values %{ $_[0] } }\n1;\n"
    }
    port = "def names(h): return list(h)\ndef text(h): return ','.join(h)\ndef sizes(h): return list(h.values())[:1]"
    cases = [call(f"H::{name}", {f"a{n}": 1, "b": 2}) for n in range(6) for name in ("names", "text", "sizes")]
    found = statuses(compare(original, {"h.py": port}, cases))
    assert (found["names"], found["sizes"], found["text"] != "differs") == ("matched", "differs", True)


@pytest.mark.parametrize(
    ("returned", "again", "right", "wrong"),
    [
        (["a", "1", "b", "2"], ["b", "2", "a", "1"], {"hash": {"a": 1, "b": 2}}, {"hash": {"a": 2, "b": 1}}),
        ([["a", "1"], ["b", "2"]], [["b", "2"], ["a", "1"]], [["b", 2], ["a", 1]], [[1, "a"], [2, "b"]]),
        ([["1.5", "2"]], [["2", "1.5"]], [2, {"float": "1.5"}], [2, 2]),
    ],
)
def test_only_the_order_that_varies_in_the_original_is_let_go(returned, again, right, wrong):
    expected = agreed([{"value": returned}], [oracle.Observed(({"value": again},))])
    step = {"form": "function", "void": False, "scalar": False}
    assert first_difference([step], expected, [{"value": right}]) is None
    assert first_difference([step], expected, [{"value": wrong}])


def test_code_in_the_style_of_an_application(compare):
    """Its modules lie at the top, it assigns to its arguments, and its patterns take several lines."""
    module = r"""package Util;
        sub natural { $_[0] = $_[0] =~ /^([0-9]+)\z/ ? "$1" : undef; defined $_[0] }
        sub bare { my $text = shift;
            $text =~ s/\x{0001} |
                       \033//gx;
            $text }
        sub slug { my $text = shift; $text =~ s#\x02##g; $text }
        1;
    """
    port = """
        def natural(text): return (True, text) if text.isdigit() else (False, None)
        def bare(text): return text.replace(chr(1), "")
        def slug(text): return text
    """
    cases = [call("Util::natural", "12"), *(call(f"Util::{name}", "a") for name in ("natural", "bare", "slug"))]
    report = compare({"Util.pm": module}, {"util.py": port}, cases)
    assert statuses(report) == {"natural": "matched", "bare": "differs", "slug": "differs"}


def test_a_tied_hash_may_become_a_container(compare):
    module = """package Keys;
        sub TIEHASH { bless {}, shift } sub new { TIEHASH(@_) }
        sub STORE { $_[0]{ $_[1] } = $_[2] } sub FETCH { $_[0]{ $_[1] } }
        sub FIRSTKEY { ( sort keys %{ $_[0] } )[0] } sub NEXTKEY { ( grep { $_ gt $_[1] } sort keys %{ $_[0] } )[0] }
        1;
    """
    port = """
        class Keys:
            def __init__(self): self.items = {}
            def __setitem__(self, key, value): self.items[key] = value
            def __getitem__(self, key): return self.items[key]
            def __iter__(self): return iter(sorted(self.items))
    """
    script = "use Keys; tie my %h, 'Keys'; $h{$_} = 'x' for qw(b a); print @h{qw(a z)}, keys %h;"
    report = compare({"lib/Keys.pm": module}, {"keys.py": port}, script=script)
    assert report.ok and {statuses(report)[name] for name in ("FETCH", "FIRSTKEY", "NEXTKEY")} == {"matched"}


def test_a_failing_case_is_shrunk_and_can_be_dropped_with_a_reason(compare):
    original = {"lib/S.pm": "package S;\nsub sum { my $n = 0; $n += $_ for @{ $_[0] }; $n }\n1;\n"}
    port, cases = {"s.py": "def sum_(items): return sum(set(items))"}, [call("S::sum", [*range(1, 30), 7])]
    report = compare(original, port, cases)
    assert all(each.case.count(",") == 1 for each in report.mismatches)
    assert report.mismatches

    report = compare(original, port, {"case": cases, "drop": [{"case": "S::sum(*", "reason": "sets are intended"}]})
    [dropped] = report.cases.dropped
    assert (dropped.reason, dropped.cases > 1, report.ok) == ("sets are intended", True, False)


def test_a_hang_differs_and_state_left_by_one_case_does_not_reach_the_next(compare, monkeypatch):
    monkeypatch.setattr(oracle, "CASE_SECONDS", 1)
    monkeypatch.setattr(Comparison, "mismatches", lambda *_, **__: [])
    original = {"lib/T.pm": "package T;\nmy $n = 0;\nsub tick { $n += $_[0] }\nsub one { 0 + 1 }\n1;\n"}
    port = "n = 0\ndef tick(by):\n    global n\n    n += by\n    return n\ndef one():\n    while True: pass"
    report = compare(original, {"t.py": port}, [[call("T::tick", 1), call("T::tick", 2)], [call("T::one")]])
    assert statuses(report) == {"tick": "matched", "one": "differs"}


def test_a_program_is_run_and_measured_whole(compare):
    program = "#!/usr/bin/perl\nsub mark { $_[0] ? '!' : '.' }\nprint uc, mark(scalar @ARGV) for <STDIN>;\n"
    port = "import sys\nfor line in sys.stdin: print(line.upper(), end='!')"
    original = {"shout.pl": program, "other.pl": "#!/usr/bin/perl\nprint 1;\n"}
    report = compare(original, {"shout.py": port}, [{"program": "shout.pl", "args": ["x"], "stdin": "a\n"}])
    assert statuses(report) == {"shout.pl": "matched", "mark": "partly"}
    assert list(report.left_out) == ["other.pl"]


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (call("Ap::rate"), "no package Ap"),
        (call("$x->rate"), r"no earlier step saves \$x"),
        (call("App::rate", expect=20), "no key `expect`"),
        (call("App::rate", {"$bytes": "xyz"}), "case 1"),
        ({"steps": [call("App::rate")], "files": {"../out": ""}}, "outside the working folder"),
    ],
)
def test_a_wrong_case_is_refused_with_its_cause(compare, case, cause):
    with pytest.raises(InputError, match=cause):
        compare(APP, {"app.py": ""}, [case])


def test_an_exported_case_keeps_the_order_of_its_hash(compare, tmp_path):
    original = {"lib/H.pm": "package H;\nsub pick { $_[0]{b} }\n1;\n"}
    port = {"h.py": "def pick(table):\n    return table.get('b')\n"}
    compare(original, port, [call("H::pick", {"b": 2, "a": 1})], export_to=tmp_path / "tests")
    assert '[{"b": 2, "a": 1}]' in (tmp_path / "tests/codeken_replay/cases.jsonl").read_text()
