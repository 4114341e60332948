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


def test_a_page_opens_with_the_pod(make_kb, tmp_path):
    document(make_kb({"lib/Tea/Pot.pm": MODULE}), tmp_path)
    (page,) = [file.read_text() for file in (tmp_path / "components").iterdir()]
    assert "Holds tea. Brews until `pour` is called. [lib/Tea/Pot.pm:15]" in page
    assert "```perl\nTea::Pot->new->pour($cup);\n```" in page and "`sub pour ($self, $cup)`" in page
