import pytest

from codeken.agents.summary.perl import with_parameters
from codeken.kb.outline import Symbol
from tests.agents.docs.shop import document

MODULE = """package Tea::Pot;
sub pour { my ($self, $cup) = @_; }
1;

=head1 NAME

Tea::Pot - Holds tea

=head1 SYNOPSIS

  Tea::Pot->new->pour($cup);

=head1 DESCRIPTION

Brews until L</"pour"> is called.

=cut
"""


@pytest.mark.parametrize(
    "body, signature",
    [
        ("my ($self, %options) = @_;", "sub f($self, %options)"),
        ("my $self = shift; my ($a, $b) = @_; shift @queue;", "sub f($self, $a, $b)"),
        ("my ($self, $name) = (shift, shift); $self->g(@_);", "sub f($self, $name, …)"),
        ("my ($self, $callback) = (shift, pop);", "sub f($self, …)"),
        ("my $count = @_;", "sub f"),
        ("shift->g;", "sub f"),
    ],
)
def test_parameters_are_read_from_the_body(body, signature):
    sub = Symbol("f", "f", "function", "a.pm", 1, 3, 1, signature="sub f")
    assert with_parameters(["sub f {", body, "}"], sub) == signature


def test_a_page_opens_with_the_pod(make_kb, tmp_path):
    document(make_kb({"lib/Tea/Pot.pm": MODULE}), tmp_path)
    (page,) = [file.read_text() for file in (tmp_path / "components").iterdir()]
    assert "Holds tea. Brews until `pour` is called. [lib/Tea/Pot.pm:15]" in page
    assert "```perl\nTea::Pot->new->pour($cup);\n```" in page and "`sub pour($self, $cup)`" in page
