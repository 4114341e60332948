# Run in a Mojolicious application's folder: writes the routes that it has after its startup.
use strict;
use warnings;
use lib 'lib';
use Mojo::File 'path';
use Mojo::JSON 'encode_json';

# Routes need none of the libraries that reach databases and other services, so one that is missing does nothing.
push @INC, sub {
    my (undef, $file) = @_;
    my $package = $file =~ s{/}{::}gr =~ s/\.pm$//r;
    return \"package $package; use parent 'Mojolicious::Plugin'; sub register {} 1;" if $package =~ /^Mojolicious::Plugin::/;
    return if (caller)[1] !~ m{^lib/};
    return \"package $package; sub import {} sub DESTROY {} sub AUTOLOAD { bless {}, __PACKAGE__ } 1;";
};

sub routes {
    my ($route, $prefix, $methods) = @_;
    my $pattern = $prefix . ($route->pattern->unparsed // '');
    $methods = $route->methods // $methods;
    return map { routes($_, $pattern, $methods) } @{ $route->children } if @{ $route->children };
    return map { "$_ " . ($pattern || '/') } @$methods;
}

my (undef, $class, $answer) = @ARGV;
require($class =~ s{::}{/}gr . '.pm');
{ no warnings; *Mojolicious::warmup = sub {} }    # it would load the controllers
path($answer)->spurt(encode_json { routes => [ routes($class->new->routes, '', ['ANY']) ] });
