# Makes the calls of each case in the original, and writes a line of JSON for what it loaded and one for each case.
# usage: perl replay.pl FOLDER, which holds library.pl, task.pl and cases.txt, and gets results.jsonl
package Codeken::Replay;
use strict;
use warnings;

# The code's own warnings are compared, and Perl's are not. This comes first, so that Carp calls it too.
our $is_own_warning;
BEGIN { *CORE::GLOBAL::warn = sub { local $is_own_warning = 1; CORE::warn(@_) } }

use IO::File     ();
use JSON::PP     ();
use List::Util   ();
use POSIX        ();
use Scalar::Util qw(blessed refaddr reftype);
use Time::HiRes  ();

my ( $folder, $work, $task, $here );
my ( $MAX_RESULT_BYTES, $MAX_DEPTH ) = ( 200_000, 12 );
my $json = JSON::PP->new->ascii;
my ( %saved, %made, %stand_in, %written, @asked, $room );

BEGIN {
    $folder = shift @ARGV;
    require "$folder/$_.pl" for qw(values coverage files);
    ( $work, $task ) = map { do "$folder/$_.pl" or die "cannot read $_.pl: $@$!" } qw(library task);
    Codeken::Values::set_up($work);
    unshift @INC, @{ $work->{roots} };
    *CORE::GLOBAL::exit = sub (;$) { die "codeken: it ends the process\n" };

    # A later run has another folder and date, so that results which depend on them are found to be unsteady.
    $here = "$folder/case" . ( $task->{clock_shift} // 0 );
    no warnings 'once';
    if ( my $shift = $task->{clock_shift} ) {
        *CORE::GLOBAL::time      = sub ()   { CORE::time() + $shift };
        *CORE::GLOBAL::localtime = sub (;$) { CORE::localtime( @_ ? $_[0] : CORE::time() + $shift ) };
        *CORE::GLOBAL::gmtime    = sub (;$) { CORE::gmtime( @_    ? $_[0] : CORE::time() + $shift ) };
    }
}

sub report {
    open my $out, '>>', "$folder/results.jsonl" or die $!;
    local ( $\, $, );
    print {$out} $json->encode(shift), "\n";
    close $out;
}

# Modules often leave loading to their callers, so all are loaded. One that fails may only need another first.
sub load {
    my ( $skipped, %failed ) = ( $task->{skipped} );
    my @pending = grep { !$skipped->{$_} } @{ $work->{modules} };
    for my $round ( 1, 2 ) {
        for my $path (@pending) {
            my $name = $work->{names}{$path};
            open my $note, '>', "$folder/loading" or die $!;
            print {$note} $path;
            close $note;
            delete $INC{$_} for grep { !defined $INC{$_} } keys %INC;
            alarm 30;
            eval { require $name; delete $failed{$path}; 1 } or $failed{$path} = "$@";
        }
        @pending = sort keys %failed;
        for my $package ( $round == 1 ? @{ $work->{mentioned} } : () ) {
            eval { require( $package =~ s{::}{/}gr . '.pm' ) } unless mro::get_pkg_gen($package) > 1;
        }
    }
    alarm 0;
    unlink "$folder/loading";
    return { %$skipped, %failed };
}

sub described {
    my ( $value, $depth ) = @_;
    die "codeken: its results are too large\n" if ( $room -= 8 + ( ref $value ? 0 : length( $value // '' ) ) ) < 0;
    return { opaque => 1 } if $depth > $MAX_DEPTH || re::is_regexp($value);
    if ( Codeken::Values::is_handle($value) ) {
        my $file = ref $value && $written{ refaddr $value } or return { opaque => 1 };
        $value->flush if Scalar::Util::openhandle($value);
        return slurp($file);
    }
    return defined $value ? "$value" =~ s{\Q$here\E/}{}gr : undef unless ref $value;
    if ( my $class = blessed $value ) {
        my $text = overload::Method( $value, '""' ) ? eval {"$value"} : undef;
        return $$value ? '1' : '0' if $class eq 'JSON::PP::Boolean';
        $class = $stand_in{$class} // $class;
        my $is_known = Codeken::Values::is_library_class( blessed $value ) || $stand_in{ blessed $value };
        return { $is_known ? 'object' : 'foreign' => $class, text => described( $text, $depth ) };
    }
    my $type = reftype $value;
    return [ map { described( $_, $depth + 1 ) } @$value ]                               if $type eq 'ARRAY';
    return { hash => { map { $_ => described( $value->{$_}, $depth + 1 ) } keys %$value } } if $type eq 'HASH';
    return $type eq 'CODE' ? { code => 1 } : described( $$value, $depth + 1 );
}

# Answers as the caller's code did when it was recorded. The port's replay/values.py follows the same rule.
sub answerer {
    my ( $name, $answers ) = @_;
    my ( %turns, $turn );
    return sub {
        my @args = !@_ && @$answers && $answers->[0]{topic} ? $_ : @_;
        push @asked, { name => $name, args => described( \@args, 0 ), void => defined wantarray ? \0 : \1 };
        my $key = sub { join "\0", map { defined && !ref ? $_ : '' } @_ };
        my $given = $key->(@args);
        my @alike = grep { $key->( @{ $_->{args} || [] } ) eq $given } @$answers;
        my $answer =
            @alike    ? $alike[ List::Util::min( $turns{$given}++, $#alike ) ]
          : @$answers ? $answers->[ $turn++ % @$answers ]
          :             {};
        return $args[0] if !@alike && $answer->{echo} && @args && !ref $args[0];
        die "$answer->{dies}" =~ s/\n?\z/\n/r if defined $answer->{dies};
        my @values = map { built($_) } @{ $answer->{returns} || [] };
        return wantarray ? @values : $values[-1];
    };
}

# The stand-in takes the class's own name, unless the real class is loaded.
sub define_class {
    my ( $name, $class ) = @_;
    my $package = mro::get_pkg_gen($name) > 1 ? "Codeken::StandIn::$name" : $name;
    $stand_in{$package} = $name;
    $made{$name}        = $package;
    my ( %isa, %answerers ) = map { $_ => 1 } $name, @{ $class->{isa} };
    no strict 'refs';
    @{"${package}::ISA"} = grep { $Codeken::Values::PACKAGES{$_} } @{ $class->{isa} };
    *{"${package}::isa"} = sub { $isa{ $_[1] } };
    for my $method ( @{ $class->{methods} } ) {
        my @answers = grep { $_->{method} eq $method } @{ $class->{answers} };
        *{"${package}::$method"} = sub {
            my $self = shift;
            die "codeken: it calls $name->$method, which no recorded call did\n" unless @answers;
            my $id  = ref $self && $made{ refaddr $self } ? $made{ refaddr $self }{id} : 0;
            my @own = grep { ( $_->{id} // 0 ) == $id } @answers;
            ( $answerers{"$id $method"} ||= answerer( $method, @own ? \@own : \@answers ) )->(@_);
        };
    }
}

sub built_object {
    my ($value) = @_;
    my $package = $made{ $value->{'$object'} } // die "codeken: the class $value->{'$object'} is not described\n";
    if ( defined $value->{text} ) {
        my $text = sub { $made{ refaddr $_[0] }{text} };
        eval "package $package; overload->import( q(\"\") => \$text, fallback => 1 ); 1" or die $@;
    }
    my $object = bless {}, $package;
    $made{ refaddr $object } = $value;
    return $object;
}

sub built_handle {
    my ($value) = @_;
    my ( $file, $data ) = ( "$folder/handle-" . $made{handles}++, $value->{'$handle'} );
    my $is_wide = !utf8::downgrade( $data, 1 );
    open my $handle, $is_wide ? '+>:utf8' : '+>', $file or die $!;
    print {$handle} $data;
    seek $handle, 0, 0;
    $written{ refaddr $handle } = $file if ( $value->{mode} // 'r' ) eq 'w';
    push @{ $made{open} }, $handle;    # so that its address stays its own
    return $value->{object} ? bless $handle, 'IO::File' : $handle;
}

sub built {
    my ($value) = @_;
    return [ map { built($_) } @$value ] if ref $value eq 'ARRAY';
    return $value unless ref $value;
    return $saved{ $value->{'$saved'} } // die "codeken: unsaved\n" if exists $value->{'$saved'};
    return pack 'H*', $value->{'$bytes'}                            if exists $value->{'$bytes'};
    return \( my $scalar = built( $value->{'$scalar'} ) )           if exists $value->{'$scalar'};
    return answerer( 'callback', $value->{'$callback'} )            if exists $value->{'$callback'};
    return built_handle($value)                                     if exists $value->{'$handle'};
    return $made{"object $value->{id}"} ||= built_object($value)    if exists $value->{'$object'};
    return $value->{flags} ? qr/(?$value->{flags})$value->{'$regex'}/ : qr/$value->{'$regex'}/ if exists $value->{'$regex'};
    my $fields = $value->{'$hash'} // $value;
    return { map { $_ => built( $fields->{$_} ) } sort keys %$fields };
}

# The sub, and its arguments with the invocant first.
sub resolved {
    my ($step) = @_;
    my ( $form, $on, $name ) = @$step{qw(form on name)};
    my @args = map { built($_) } @{ $step->{args} };
    no strict 'refs';
    return ( sub { &{"${on}::$name"} }, @args ) if $form eq 'function';
    return ( sub { shift->$name(@_) }, $on, @args ) if $form eq 'class';
    my $object = built( { '$saved' => $on } );
    return ( $object, @args ) if $form eq 'closure';
    return ( sub { shift->$name(@_) }, $object, @args ) if $form eq 'method';
    return ( overload::Method( $object, $name ) // die("codeken: the object has no operator $name\n"), $object, @args );
}

sub shown_variables { no strict 'refs'; return map { $_ => ${$_} } @{ $work->{shown_variables} } }

# Returns the results, the error, and the variables that it set.
sub call {
    my ( $step, $code, $args ) = @_;
    my $context = $task->{all_lists} && $step->{context} eq 'scalar' && $step->{form} ne 'operator' ? 'list' : $step->{context};
    my ( @restore, @values );
    local %ENV = %ENV if %{ $step->{variables} };
    no strict 'refs';
    for my $name ( keys %{ $step->{variables} } ) {
        my $value = built( $step->{variables}{$name} );
        if ( $name =~ /^\$ENV\{(\w+)\}$/ ) { defined $value ? $ENV{$1} = $value : delete $ENV{$1}; next }
        push @restore, [ \${ substr $name, 1 }, ${ substr $name, 1 } ];
        ${ substr $name, 1 } = $value;
    }
    my %before = shown_variables();
    my $lived  = eval {
        if    ( $context eq 'list' )   { @values = $code->(@$args) }
        elsif ( $context eq 'scalar' ) { @values = scalar $code->(@$args) }
        else                           { $code->(@$args) }
        1;
    };
    my $error = $lived ? undef : $@;
    my %set   = shown_variables();
    delete @set{ grep { ref $set{$_} || ( $set{$_} // "\0" ) eq ( $before{$_} // "\0" ) } keys %set };
    ${ $_->[0] } = $_->[1] for @restore;
    return ( \@values, $error, \%set );
}

sub observe_step {
    my ( $step, $files ) = @_;
    my ( $code, @args )  = resolved($step);
    my @before = map { Codeken::Values::digest($_) } @args;
    my ( %seen, @warnings );
    ( $room, @asked ) = $MAX_RESULT_BYTES;
    open STDOUT, '>', "$folder/output" or die $!;
    open STDERR, '>', "$folder/errors" or die $!;
    local $SIG{__WARN__} = sub {
        $is_own_warning ? print STDERR Codeken::Values::without_location("$_[0]"), "\n" : push @warnings, "$_[0]";
    };
    my ( $values, $error, $set ) = do { local $^W = 1; call( $step, $code, \@args ) };
    open $_, '>', '/dev/null' or die $! for \*STDOUT, \*STDERR;    # if they were closed, the next file would get warnings
    die $error if defined $error && !ref $error && $error =~ /^codeken: /;
    $seen{outcome} = Codeken::Values::outcome( $values, $error, \@args );
    $seen{calls}   = [@asked] if @asked;
    $seen{variables}{$_} = described( $set->{$_}, 0 ) for keys %$set;
    $seen{warning} = Codeken::Values::without_location( $warnings[0] ) if @warnings;
    $seen{warning} = 'Invalid code in a string eval' if !ref $error && ( $error // '' ) =~ / at \(eval \d+\)\S* line/;
    $seen{output}  = described( slurp("$folder/output"), 0 ) if -s "$folder/output";
    $seen{warned}  = described( slurp("$folder/errors"), 0 ) if -s "$folder/errors";

    my $is_pure = $step->{form} eq 'method' || $step->{form} eq 'operator';
    my $offset  = @args - @{ $step->{args} };
    for my $index ( 0 .. $#args ) {
        my ( $arg, $after ) = ( $args[$index], Codeken::Values::digest( $args[$index] ) );
        my $is_changed = $after->{hash} ne $before[$index]{hash};
        $seen{mutates} = \1 if $is_changed && $index < $offset;
        $is_pure = 0 if $is_changed || $after->{hidden};
        my $is_shown = blessed $arg && Codeken::Values::is_object($arg) ? overload::Method( $arg, '""' ) : $is_changed;
        next unless $is_shown || %written && ref $arg && holds_output($arg);
        $seen{after}{ $index - $offset } = described( $arg, 0 );
    }
    $seen{pure}    = \1               if $is_pure;
    $seen{package} = blessed $args[0] if $step->{form} eq 'method';
    if ( defined $error ) {
        my $has_text = !ref $error || overload::Method( $error, '""' );
        $seen{error} = $has_text ? Codeken::Values::without_location("$error") : '';
        $seen{error_type} = ref $error if ref $error;
    }
    else {
        $seen{value} = described( $values, 0 );
        save( $step, $values );
    }
    my %changed = changed_files($files);
    $seen{files}{$_} = described( $changed{$_}, 0 ) for keys %changed;
    $seen{hits} = join ' ', %{ Codeken::Coverage::take() } if $task->{measured};    # far quicker to write than JSON
    return \%seen;
}

sub holds_output {
    my ($value) = @_;
    my @inner = ref $value eq 'HASH' ? values %$value : ref $value eq 'ARRAY' ? @$value : ();
    return scalar grep { ref && $written{ refaddr $_ } } $value, @inner;
}

# A name stands for the whole result, and NAME.N for the object of that number in it.
sub save {
    my ( $step, $values ) = @_;
    my $name    = $step->{save} or return;
    my @objects = Codeken::Values::objects_in( $values, 0 );
    $saved{$name} = @$values == 1 ? $values->[0] : [@$values];
    $saved{"$name.$_"} = $objects[$_] for 0 .. $#objects;
}

sub run_program {
    my ($step) = @_;
    my @perl = ( $^X, map {"-I$_"} @{ $work->{roots} } );
    my $program = "$work->{root}/$step->{on}";
    open my $input, '>:utf8', "$folder/input" or die $!;
    print {$input} $step->{stdin};
    close $input;
    open STDIN,  '<', "$folder/input"  or die $!;
    open STDOUT, '>', "$folder/output" or die $!;
    open STDERR, '>', "$folder/errors" or die $!;
    unlink "$folder/points.json";
    @ENV{qw(CODEKEN_REPLAY CODEKEN_PROGRAM)} = ( $folder, $step->{on} );
    my $files = files_here();
    my @measuring = $task->{measured} ? ( "-I$folder", '-MCodeken::Program' ) : ();
    my %seen = system( @perl, @measuring, $program, @{ $step->{args} } ) ? ( error => '' ) : ( value => [] );
    my ( $status, $warned ) = ( $? >> 8, slurp("$folder/errors") =~ s/^.* at \S+ line \d+.*\n//mgr );
    $seen{status} = $status if $status && slurp($program) =~ /\bexit\s*\(?\s*$status\b/;    # die's is an accident
    $seen{warned} = $warned if !$status && length $warned;
    $seen{error} = $1 if exists $seen{error} && slurp("$folder/errors") =~ /^((?:Can't locate|Undefined subroutine) .*)/m;
    $seen{output} = slurp("$folder/output");
    my %changed = changed_files($files);
    $seen{files} = \%changed if %changed;
    if ( exists $seen{error} && system @perl, '-c', $program ) {
        die 'codeken: the original does not load: ' . slurp("$folder/errors");
    }
    return { steps => [ \%seen ], -s "$folder/points.json" ? ( program => $json->decode( slurp("$folder/points.json") ) ) : () };
}

sub observe {
    my ($case) = @_;
    place_files( { %{ $work->{data} }, %{ $case->{files} } } );
    return run_program( $case->{steps}[0] ) if $case->{steps}[0]{form} eq 'program';
    define_class( $_, $case->{classes}{$_} ) for keys %{ $case->{classes} };
    my ( $files, @seen ) = files_here();
    for my $step ( @{ $case->{steps} } ) {
        push @seen, eval { observe_step( $step, $files ) } // ( $@ eq "codeken: unsaved\n" ? last : die $@ );
    }
    return { steps => \@seen };
}

# Runs the cases from that offset in one new process, and returns how many. Unless the task lets them share it, that is
# one. They are read only there, as a fork takes longer the more the parent holds.
sub run_cases {
    my ($offset) = @_;
    pipe my $progress, my $done or die $!;
    my $child = fork // die $!;
    if ( !$child ) {
        setpgrp;
        srand;
        $$ += $task->{clock_shift};    # in a sandbox ids repeat, and a result made from one would look steady
        my %variables = shown_variables();
        open my $cases, '<', "$folder/cases.txt" or die $!;
        seek $cases, $offset, 0;
        while ( my $line = do { local ( $/, $. ) = "\n"; <$cases> } ) {
            my $case = eval qq{#line 1 "cases"\n$line};
            { no strict 'refs'; ( ${$_} // '' ) eq ( $variables{$_} // '' ) or ${$_} = $variables{$_} for keys %variables }
            enter_empty_folder($here) or last;
            %$_ = () for \( %saved, %made, %written );
            Time::HiRes::setitimer( Time::HiRes::ITIMER_PROF(), $task->{seconds} );
            alarm 3 + 6 * $task->{seconds};
            my $observed = eval { observe($case) } // { broken => "$@" =~ s/^codeken: //r };
            Codeken::Coverage::take() if $task->{measured} && $observed->{broken};
            eval { report($observed); syswrite $done, '.' } or POSIX::_exit(1);
            last if !$task->{shared} || %{ $case->{classes} };
        }
        POSIX::_exit(0);
    }
    close $done;
    waitpid $child, 0;
    my $status = $?;
    kill KILL => -$child;
    $progress->blocking(0);
    my $count = sysread( $progress, my $dots, 1 + @{ $task->{offsets} } ) // 0;
    return $count if $count && !$status;
    report( { broken => 'it ran too long, or ended the process' } );
    return $count + 1;
}

BEGIN { Codeken::Coverage::start($folder) if $task->{measured} }    # last, so that this file runs at full speed

chdir $work->{root} or die $!;
my $failed = load();
Codeken::Coverage::survey( $task->{measured} );
Codeken::Coverage::take() if $task->{measured};
{
    no strict 'refs';
    my %defaults = map { ( "\$$_" => ref ${$_} ? undef : ${$_} ) } @{ $work->{variables} };
    my %subs     = ( points => \@Codeken::Coverage::POINTS, subs => \@Codeken::Coverage::SUBS );
    my %parents  = map { $_ => [ @{ mro::get_linear_isa($_) } ] } @{ $work->{packages} };
    report( { failed => $failed, defaults => \%defaults, parents => \%parents, $task->{survey} ? %subs : () } );
}
$Codeken::Values::ROOT = $here;
my $next = 0;
$next += run_cases( $task->{offsets}[$next] ) while $next < @{ $task->{offsets} };
POSIX::_exit(0);
