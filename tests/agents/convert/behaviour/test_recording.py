"""One library that takes every kind of argument, recorded once and held against right and wrong ports."""

import subprocess
import sys
from textwrap import dedent

import msgspec
import pytest

from codeken.agents.convert.behaviour.comparison import Comparison
from codeken.agents.convert.behaviour.export import export_tests
from codeken.agents.convert.behaviour.original.oracle import open_original
from codeken.agents.convert.behaviour.original.recording import record
from codeken.agents.convert.behaviour.suite import Suite, collect

from .conftest import statuses, write

LIBRARY = {
    "lib/Kit.pm": r"""package Kit;
use strict;
our $PREFIX = '>';
my $greeting = 'hello';

sub slurp {
    my ($from) = @_;
    return $$from   if ref $from eq 'SCALAR';
    return $from->() if ref $from eq 'CODE';
    local $/;
    return join '', <$from> if ref $from;
    open my $in, '<', $from or die "$!: $from\n";
    return join '', <$in>;
}
sub emit      { my ( $to, @words ) = @_; print {$to} "$_\n" for @words; return }
sub visit     { my ( $words, $code ) = @_; $code->($_) for @$words; return }
sub append    { ${ $_[0] } .= $_[1]; 1 }
sub enlist    { push @{ $_[0] }, $_[1]; 1 }
sub matching  { my $pattern = shift; return [ grep {/$pattern/} @_ ] }
sub styled    { my ( $style, $word ) = @_; return $style->opening . $word }
sub save      { open my $out, '>', 'saved.txt' or return 0; print {$out} $_[0]; close $out }
sub quote     { print "$PREFIX $_[0]\n" }
sub greet_by  { $greeting = shift; return }
sub greet     { "$greeting $_[0]" }
sub letters   { wantarray ? split( //, $_[0] ) : length $_[0] }
1;
""",
    "lib/Kit/Bag.pm": r"""package Kit::Bag;
use strict;
use overload '""' => sub { join '+', @{ $_[0]{items} } }, fallback => 1;
our $AUTOLOAD;

sub new { my $class = shift; bless { items => [@_], colour => 'red' }, $class }
sub put { my $self = shift; push @{ $self->{items} }, @_; return }
sub limit { my $self = shift; $self->{limit} = shift; return }
sub room { $_[0]{limit} - @{ $_[0]{items} } }
sub halves { my $self = shift; map { Kit::Bag->new($_) } @{ $self->{items} }[ 0, -1 ] }
sub walker { my @left = @{ $_[0]{items} }; sub { shift @left } }
sub AUTOLOAD { my $name = $AUTOLOAD =~ s/.*:://r; $_[0]{$name} }
sub DESTROY { }
1;
""",
    "t/kit.t": r"""use Test::More; use Kit; use Kit::Bag;
{ package Stars; sub new { bless {}, shift } sub opening { '**' } }
open my $file, '>', 'in.txt'; print {$file} "one\ntwo\n"; close $file;
is Kit::slurp( \'text' ), 'text';
is Kit::slurp( sub { 'made' } ), 'made';
is Kit::slurp('in.txt'), "one\ntwo\n";
open $file, '<', 'in.txt'; <$file>;
is Kit::slurp($file), "two\n";
ok !eval { Kit::slurp('nowhere') };
open my $out, '>', \my $written; Kit::emit( $out, 'a', 'b' );
my @seen; Kit::visit( [ 'x', 'y' ], sub { push @seen, shift } );
my $text = 'a'; ok Kit::append( \$text, 'b' );
ok Kit::enlist( \@seen, 'z' );
is_deeply Kit::matching( qr/^a\w\z/i, 'Ab', 'ba' ), ['Ab'];
is Kit::styled( $_, 'b' ), '**b' for 'Stars', Stars->new;
ok Kit::save('kept');
{ local $Kit::PREFIX = '#'; Kit::quote('hi') }
Kit::greet_by('hey'); is Kit::greet('you'), 'hey you';
is scalar Kit::letters('abc'), 3; is_deeply [ Kit::letters('ab') ], [ 'a', 'b' ];
my $bag = Kit::Bag->new('p'); $bag->put('q'); $bag->limit(5);
is "$bag", 'p+q'; is $bag->room, 3; is $bag->colour, 'red';
my ( undef, $last ) = $bag->halves; $last->put('r'); is "$last", 'q+r';
my $next = $bag->walker; is $next->(), 'p'; is $next->(), 'q';
done_testing;
""",
}
PORT = {
    "kit/__init__.py": """
        PREFIX = ">"
        _greeting = "hello"

        def slurp(source):
            if callable(source):
                return source()
            if hasattr(source, "read"):
                return source.read()
            with open(source, encoding="latin-1", newline="") as file:
                return file.read()

        def emit(to, *words):
            to.writelines(f"{word}\\n" for word in words)

        def visit(words, code):
            for word in words:
                code(word)

        def append(text, more):
            text.write(more)
            return True

        def enlist(items, item):
            items.append(item)
            return True

        def matching(pattern, *words):
            return [word for word in words if pattern.search(word)]

        def styled(style, word):
            return style.opening() + word

        def save(text):
            with open("saved.txt", "w", newline="") as file:
                file.write(text)
            return True

        def quote(text):
            print(PREFIX, text)

        def greet_by(word):
            global _greeting
            _greeting = word

        def greet(name):
            return f"{_greeting} {name}"

        def letters(word):
            return list(word)
    """,
    "kit/bag.py": """
        class Bag:
            def __init__(self, *items):
                self.items, self.colour = list(items), "red"

            def __str__(self):
                return "+".join(self.items)

            def put(self, *items):
                self.items += items

            def limit(self, most):
                self.most = most

            @property
            def room(self):
                return self.most - len(self.items)

            def halves(self):
                return Bag(self.items[0]), Bag(self.items[-1])

            def walker(self):
                yield from list(self.items)
    """,
}


@pytest.fixture(scope="module")
def recorded(make_kb):
    with open_original(make_kb(LIBRARY).snapshot()) as original:
        suite = collect(original, "perl t/kit.t")
        yield original, msgspec.json.decode(msgspec.json.encode(suite), type=Suite)


def judged(recorded, folder, old="", new=""):
    assert any(old in text for text in PORT.values())
    comparison = Comparison(*recorded, write(folder, {path: text.replace(old, new) for path, text in PORT.items()}), {})
    return comparison, comparison.run()


def test_every_recorded_call_replays_and_a_right_port_agrees(recorded, tmp_path):
    comparison, verdicts = judged(recorded, tmp_path)
    report = comparison.report(verdicts)
    assert (report.recording.replayed, report.recording.problems) == (report.recording.calls, ())
    assert not report.mismatches
    assert {name: status for name, status in statuses(report).items() if status != "matched"} == {"save": "partly"}
    assert report.cases.by_origin["varied"] > report.cases.by_origin["recorded"] > 20
    assert 0 < report.cases.held_back.total < report.cases.valid


@pytest.mark.parametrize(
    ("function", "old", "new"),
    [
        ("slurp", "return source()", "return ''"),
        ("slurp", "return file.read()", "return file.readline()"),
        ("emit", "for word in words)", "for word in words[:1])"),
        ("visit", "for word in words:", "for word in reversed(words):"),
        ("append", "text.write(more)", "pass"),
        ("enlist", "items.append(item)", "pass"),
        ("matching", "return [word", "return [word.lower()"),
        ("styled", "style.opening()", "'**'"),
        ("save", "file.write(text)", "pass"),
        ("quote", "print(PREFIX, ", "print('>', "),
        ("greet_by", "_greeting = word", "pass"),
        ("limit", "self.most = most", "self.most = 5"),
        ("walker", "list(self.items)", "self.items[:1]"),
    ],
)
def test_a_fault_in_any_kind_of_effect_is_found(recorded, tmp_path, function, old, new):
    comparison, verdicts = judged(recorded, tmp_path, old, new)
    report = comparison.report(verdicts, with_mismatches=False)
    assert (report.ok, statuses(report)[function], statuses(report)["letters"]) == (False, "differs", "matched")


def test_exported_tests_need_neither_perl_nor_codeken(recorded, tmp_path):
    comparison, verdicts = judged(recorded, tmp_path / "port")
    write(tmp_path / "port/tests", export_tests(comparison, verdicts, ".."))
    (tmp_path / "port/tests/conftest.py").write_text("import sys\nsys.modules['codeken'] = None\n")
    command = [sys.executable, "-m", "pytest", "-q", "-k", "greet", "-p", "no:cacheprovider", tmp_path / "port/tests"]

    def run():
        environment = {"PATH": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert run().returncode == 0
    (tmp_path / "port/kit/__init__.py").write_text(dedent(PORT["kit/__init__.py"]).replace("{name}", "{name}!"))
    assert 'but Python returned "hey you!"' in run().stdout


def test_calls_replay_among_the_objects_and_files_of_other_code(make_kb):
    module = """package Log; use Exporter 'import'; our @EXPORT = qw($LOUD); our $LOUD;
        sub new { bless { name => $_[1] }, $_[0] }
        sub aim { $_[0]{to} = Math::BigInt->new( $_[1] ); return }
        sub to { "$_[0]{to}" . ( $LOUD ? '!' : '' ) }
        sub each { $_[1]->() }
        sub words { keys %{ +{ map { $_ => 1 } 'a' .. 'z' } } }
        1;
    """
    script = """use Test::More; use Log; use Math::BigInt; use File::Spec;
        is( File::Spec->catfile( Math::BigInt->new(7), 'a' ), '7/a' );
        my $log = Log->new('big.txt'); $log->aim(1); $log->aim(2); $LOUD++;
        is $log->to, '2!';
        ok !eval { $log->each( sub { die 'stop' } ) };
        is @{ [ Log::words() ] }, 26;
        done_testing;
    """
    kb = make_kb({"lib/Log.pm": module, "t/log.t": script, "big.txt": "a line\n" * 10_000})
    with open_original(kb.snapshot()) as original:
        recording, _, lost = record(original, "perl t/log.t")
    assert (recording.replayed, recording.problems, lost) == (6, (), {})


def test_the_recorder_says_what_it_changed_and_what_it_left_out(make_kb):
    script = """use Test::More; use Big;
        is Big::size( 'x' x 100_000 ), 100_000;
        is Big::size('abc'), 3;
        ok !$^P;
        done_testing;
    """
    kb = make_kb({"lib/Big.pm": "package Big;\nsub size { length shift }\n1;\n", "t/big.t": script})
    with open_original(kb.snapshot()) as original:
        recording, cases, lost = record(original, "perl t/big.t")
    assert (recording.calls, [str(case) for case, _ in cases]) == (2, ['scalar Big::size("abc")'])
    assert "too large" in next(iter(lost))
    assert "the recorder changed the command's result" in recording.problems[0]
