# What the recorder and the replay both need to know of a Perl value.
package Codeken::Values;
use strict;
use warnings;
use B            ();
use Digest::MD5  ();
use Scalar::Util qw(blessed refaddr reftype);
use mro          ();
use overload     ();
no overloading;

our %PACKAGES;    # the library's
our %FILES;       # the name under which Perl knows a file of the library => its path in the project
our $ROOT;
my $is_inside_out;

my $MAX_DIGEST_NODES = 5_000;
our $only_own;    # true while other libraries' objects count as alike, since stand-ins take their place in a replay

sub set_up {
    my ($work) = @_;
    ( $ROOT, $is_inside_out ) = @$work{qw(root inside_out)};
    %PACKAGES = map { $_ => 1 } @{ $work->{packages} };
    %FILES    = map { ( "$ROOT/$_" => $_ ) } @{ $work->{modules} };
}

sub is_tied {
    my ($value) = @_;
    my $type = reftype $value;
    return $type eq 'ARRAY' ? tied @$value : $type eq 'HASH' && tied %$value;
}

sub is_library_class {
    my ($class) = @_;
    return scalar grep { $PACKAGES{$_} } @{ mro::get_linear_isa($class) };
}

sub library_file {
    my ($file) = @_;
    return $FILES{$file} if exists $FILES{$file};
    require Cwd;
    my $path = -f $file && Cwd::abs_path($file) || '';
    $path =~ s{^\Q$ROOT\E/blib/}{$ROOT/};
    return $FILES{$file} = $FILES{$path};
}

# Code that the library compiled with a string eval is the library's too.
sub is_library_code {
    my $cv   = B::svref_2object(shift);
    my $file = $cv->FILE // return 0;
    return library_file($file) ? 1 : 0 if $file !~ /^\(eval /;
    return $cv->STASH->can('NAME') && $PACKAGES{ $cv->STASH->NAME } ? 1 : 0;
}

sub is_handle {
    my ($value) = @_;
    return ref \$value eq 'GLOB' unless ref $value;
    return reftype($value) =~ /^(?:GLOB|IO)$/ && !( blessed $value && is_library_class( blessed $value ) );
}

sub is_object {
    my ($value) = @_;
    return blessed $value ? is_library_class( blessed $value ) : ref $value eq 'CODE' && is_library_code($value);
}

# The library's objects and closures in a result. The port numbers its own in the same order.
sub objects_in {
    my ( $value, $depth ) = @_;
    return if !ref $value || $depth > 6;
    return $value                                                              if is_object($value);
    return map { objects_in( $_, $depth + 1 ) } @$value                        if ref $value eq 'ARRAY';
    return map { objects_in( $value->{$_}, $depth + 1 ) } sort keys %$value if ref $value eq 'HASH';
    return;
}

# Scratch folders differ from run to run, so paths are given from the working folder.
sub portable {
    my ($text) = @_;
    $text =~ s{\Q$ROOT\E/}{}g if index( $text, $ROOT ) >= 0;
    return $text;
}

sub without_location {
    my ($error) = @_;
    $error =~ s/ at (?:\(eval \d+\)\S*|\S+) line \d+(?:, <\S*> \w+ \d+)?\.?(?:\n.*)?\z//s;
    return portable($error);
}

# A hash of all that a value holds, taken without running any of the library's code. Also the addresses that it
# reaches, and whether some state is hidden from it, as in a closure or an inside-out object.
sub digest {
    my @pending = @_;
    my ( $text, $hidden, $nodes, %reached ) = ( '', 0, 0 );
    while (@pending) {
        my $value = shift @pending;
        if ( ++$nodes > $MAX_DIGEST_NODES ) { $hidden = 1; last }
        if ( is_handle($value) ) { $text .= 'handle,'; next }
        if ( !ref $value ) {
            $text .= defined $value ? length($value) > 100_000 ? length $value : '=' . portable($value) : 'undef';
            $text .= ',';
            next;
        }
        my ( $type, $class ) = ( reftype $value, blessed $value );
        $reached{ refaddr $value }++ if $class || $type eq 'CODE';
        my $is_foreign = $class && !is_library_class($class);
        if ( $is_foreign && ( $only_own || is_tied($value) ) ) { $text .= 'foreign,'; next }
        $text .= ( $class // '' ) . "$type,";
        next if $class && $reached{ refaddr $value } > 1;
        my @inner =
            $type eq 'ARRAY' ? @$value
          : $type eq 'HASH'  ? map { ( $_, $value->{$_} ) } sort keys %$value
          : $type eq 'SCALAR' || $type eq 'REF' ? $$value
          :                                       ();
        my $may_hide = $type eq 'CODE' || $class && !$is_foreign && ( $is_inside_out || $type !~ /HASH|ARRAY/ );
        $hidden = 1 if $may_hide && !grep { defined } @inner;
        $text .= @inner . ',';
        push @pending, @inner;
    }
    utf8::encode($text);
    return { hash => substr( Digest::MD5::md5_hex($text), 0, 12 ), hidden => $hidden, reached => \%reached };
}

# Equal for a recorded call and its replay only if both gave the same results or error, and left the same arguments.
sub outcome {
    my ( $values, $error, $args ) = @_;
    $error = without_location($error) =~ s/\n\z//r if defined $error && !ref $error;
    local $only_own = 1;
    return digest( $values, $error, $args )->{hash};
}

1;
