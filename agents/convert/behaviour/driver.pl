# Makes the calls of each case in the original Perl, and writes what happened, one line of JSON a case.
# usage: perl driver.pl WORK.json RESULTS FIRST_CASE
use strict;
use warnings;
use JSON::PP;
use Scalar::Util qw(blessed reftype);
use overload ();

my ( $work_file, $results_file, $first ) = @ARGV;
my $json = JSON::PP->new->ascii->canonical;
my $work = do { open my $in, '<', $work_file or die $!; local $/; $json->decode(<$in>) };
@ARGV = ();
unshift @INC, @{ $work->{roots} };

sub described {
    my ( $value, $depth ) = @_;
    return defined $value ? "$value" : undef unless ref $value;
    return { opaque => 1 } if $depth > 12;
    my $type = reftype $value;
    return { opaque => 1 } if $type eq 'REGEXP';
    if ( blessed $value ) {
        my $text = overload::Method( $value, '""' ) ? eval {"$value"} : undef;
        return { object => blessed $value, text => $text };
    }
    return [ map { described( $_, $depth + 1 ) } @$value ] if $type eq 'ARRAY';
    return { hash => { map { $_ => described( $value->{$_}, $depth + 1 ) } keys %$value } } if $type eq 'HASH';
    return { code => 1 } if $type eq 'CODE';
    return $type eq 'GLOB' ? { opaque => 1 } : described( $$value, $depth + 1 );
}

sub argument {
    my ( $value, $saved ) = @_;
    return $value ? 1 : '' if JSON::PP::is_bool($value);
    return [ map { argument( $_, $saved ) } @$value ] if ref $value eq 'ARRAY';
    return $value unless ref $value;
    return $saved->{ $value->{'$saved'} } if exists $value->{'$saved'};
    return pack 'H*', $value->{'$bytes'} if exists $value->{'$bytes'};
    return { map { $_ => argument( $value->{$_}, $saved ) } keys %$value };
}

sub run_program {
    my ($step) = @_;
    my @perl = ( $^X, map {"-I$_"} @{ $work->{roots} } );
    open my $input, '>:utf8', "input-$$" or die $!;
    print {$input} $step->{stdin};
    close $input;
    open STDIN,  '<', "input-$$"  or die $!;
    open STDOUT, '>', "output-$$" or die $!;
    open STDERR, '>', "errors-$$" or die $!;
    my $read = sub { open my $in, '<', shift or die $!; local $/; scalar <$in> };
    return { broken => 'the original does not load: ' . $read->("errors-$$") } if system @perl, '-c', "./$step->{on}";
    my $status = system @perl, "./$step->{on}", @{ $step->{args} };
    return { steps => [ { $status ? ( error => '' ) : ( value => [] ), output => $read->("output-$$") } ] };
}

sub call {
    my ( $step, $saved ) = @_;
    my ( $form, $on, $name ) = @$step{qw(form on name)};
    my @args = map { argument( $_, $saved ) } @{ $step->{args} };
    return $saved->{$on}->(@args) if $form eq 'closure';
    return $saved->{$on}->$name(@args) if $form eq 'method';
    return $on->$name(@args) if $form eq 'class';
    no strict 'refs';
    return &{"${on}::$name"}(@args);
}

sub observe {
    my ($case) = @_;
    return run_program( $case->{steps}[0] ) if $case->{steps}[0]{form} eq 'program';
    eval { require "$_" for @{ $case->{load} }; 1 } or return { broken => "the original does not load: $@" };
    my ( %saved, @seen );
    for my $step ( @{ $case->{steps} } ) {
        last if grep { !exists $saved{$_} } @{ $step->{needs} };
        local *STDOUT;
        open STDOUT, '>', \( my $output = '' ) or die $!;
        my @values;
        if ( eval { @values = call( $step, \%saved ); 1 } ) {
            $saved{ $step->{save} } = @values == 1 ? $values[0] : [@values] if $step->{save};
            push @seen, { value => described( \@values, 0 ), output => $output };
        }
        else {
            my $error = ref $@ && !overload::Method( $@, '""' ) ? '' : "$@";
            # Perl's own complaint about this very call: the case names something that is not there.
            return { broken => $error }
              if $error =~ /^(?:Undefined subroutine|Can't (?:locate object|call) method|Not a CODE|Can't use ).* at \Q$0\E /;
            push @seen, { error => $error, output => $output };
        }
    }
    return { steps => \@seen };
}

sub record {
    open my $out, '>>', $results_file or die $!;
    print {$out} $json->encode(shift), "\n";
    close $out;
}

# Each case has a process of its own, so that none sees another's globals.
for my $case ( @{ $work->{cases} }[ $first .. $#{ $work->{cases} } ] ) {
    my $before = -s $results_file || 0;
    my $child  = fork // die $!;
    if ( !$child ) {
        local $SIG{__WARN__} = sub { };
        alarm $work->{seconds};
        record( observe($case) );
        exit;
    }
    waitpid $child, 0;
    record( { broken => 'it ran too long, or ended the process' } ) if $before == ( -s $results_file || 0 );
}
