"""A Perl project with inheritance, an import cycle and a very long sub, and a right translation of it."""

import re

from .scripted import Translator

OUTPUT_TOKENS = 1_500
"""Makes batches of 500 tokens, a third of `Shop::Tax::rate`."""
ZONES = "".join(f"    return {zone % 23} if $zone eq 'zone{zone}';\n" for zone in range(110))

FILES = {
    "lib/Shop/Text.pm": r"""package Shop::Text;
use strict;
use Exporter 'import';
our @EXPORT_OK = qw(money announce);

# Cents as text.
sub money {
    my ($cents) = @_;
    return sprintf '%d.%02d', int( $cents / 100 ), $cents % 100;
}

sub announce { print join( ', ', sort @_ ), "\n"; return }

1;
__DATA__
Thank you for "shopping".
""",
    "lib/Shop/Tax.pm": "package Shop::Tax;\n\nsub rate {\n    my ($zone) = @_;\n"
    + ZONES
    + '    die "unknown zone $zone\\n";\n}\n\n1;\n',
    "lib/Shop/Item.pm": r"""package Shop::Item;
use strict;
use Carp;
use Shop::Text 'money';
use overload '""' => 'label';

=head1 NAME

Shop::Item - something with a price

=cut

sub new {
    my ( $class, %fields ) = @_;
    croak 'an item needs a name' unless $fields{name};
    return bless { name => $fields{name}, cents => $fields{cents} || 0 }, $class;
}

sub price { my $self = shift; return $self->{cents} }

sub label {
    my $self = shift;
    return "$self->{name} " . money( $self->price );
}

1;
__END__

Written for the tests.
""",
    "lib/Shop/Item/Book.pm": r"""package Shop::Item::Book;
use parent 'Shop::Item';

sub price {
    my $self = shift;
    return int( $self->SUPER::price() * 9 / 10 );
}

1;
""",
    "lib/Shop/Cart.pm": r"""package Shop::Cart;
use Shop::Discount;
use Shop::Tax;

sub new { return bless { items => [] }, shift }

sub add {
    my ( $self, @items ) = @_;
    return push @{ $self->{items} }, @items;
}

sub sum {
    my ( $self, $sum ) = ( shift, 0 );
    $sum += $_->price for @{ $self->{items} };
    return $sum;
}

sub total {
    my ( $self, $zone ) = @_;
    my $net = $self->sum - Shop::Discount::amount($self);
    return $net + int( $net * Shop::Tax::rate($zone) / 100 );
}

1;
""",
    "lib/Shop/Discount.pm": r"""package Shop::Discount;
use Shop::Cart;

our $THRESHOLD = 1000;

sub amount {
    my $cart = shift || Shop::Cart->new;
    return $cart->sum >= $THRESHOLD ? 100 : 0;
}

1;
""",
    "README.md": "# Shop\n",
}

PYTHON = {
    "money": """
        # Cents as text.
        def money(cents):
            return f"{cents // 100}.{cents % 100:02d}"
    """,
    "announce": """
        def announce(*words):
            print(", ".join(sorted(map(str, words))))
    """,
    "Item": """
        class Item:
            def __str__(self):
                return self.label()
    """,
    "Item.__init__": """
        def __init__(self, **fields):
            if not fields.get("name"):
                raise ValueError("an item needs a name")
            self.name, self.cents = fields["name"], fields.get("cents") or 0
    """,
    "Item.price": "def price(self):\n    return self.cents",
    "Item.label": """
        from shop.text import money

        class Item:
            def label(self):
                return f"{self.name} {money(self.price())}"
    """,
    "Book": "from shop.item import Item\nclass Book(Item):",
    "Book.price": "def price(self):\n    return super().price() * 9 // 10",
    "Cart": "class Cart:\n    items: list",
    "Cart.__init__": "def __init__(self):\n    self.items = []",
    "Cart.add": "def add(self, *items):\n    self.items += items\n    return len(self.items)",
    "Cart.sum": "def sum(self):\n    return sum(item.price() for item in self.items)",
    "Cart.total": """
        from shop.tax import rate

        def total(self, zone):
            from shop.discount import amount

            net = self.sum() - amount(self)
            return net + net * rate(zone) // 100
    """,
    "THRESHOLD": "THRESHOLD = 1000",
    "amount": """
        def amount(cart=None):
            from shop.cart import Cart

            return 100 if (cart or Cart()).sum() >= THRESHOLD else 0
    """,
}


def tax_line(line):
    if zone := re.match(r"    return (\d+) if \$zone eq ('\w+');", line):
        return f"    if zone == {zone[2]}:\n        return {zone[1]}"
    ending = '    raise ValueError(f"unknown zone {zone}")'
    return "def rate(zone):" if line.startswith("sub ") else ending if "die" in line else ""


def call(name, *args, save=None):
    return {"call": name, "args": list(args), "save": save}


def item(cents, kind="Shop::Item"):
    return call(f"{kind}->new", "name", "tea", "cents", cents, save="i")


def cart(cents):
    return [item(cents), call("Shop::Cart->new", save="c"), call("$c->add", "$i", "$i")]


CASES = {
    "Shop/Text.pm": [
        *([call("Shop::Text::money", cents)] for cents in (0, 5, 1234)),
        [call("Shop::Text::announce", 10, 9, "b")],
    ],
    "Shop/Tax.pm": [[call("Shop::Tax::rate", zone)] for zone in ("zone0", "zone57", "zone109", "moon")],
    "Shop/Item.pm": [[item(250), call("$i->price"), call("$i->label")], [call("Shop::Item->new")]],
    "Shop/Item/Book.pm": [[item(cents, "Shop::Item::Book"), call("$i->price")] for cents in (999, 15, 7)],
    "Shop/Cart.pm": [[*cart(cents), call("$c->sum"), call("$c->total", "zone7")] for cents in (10, 500, 900)],
    "Shop/Discount.pm": [[call("Shop::Discount::amount")], [*cart(500), call("Shop::Discount::amount", "$c")]],
}


def model(first=None, **changed):
    return Translator(PYTHON | changed, first, tax_line, CASES)
