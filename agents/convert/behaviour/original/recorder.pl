# Loaded through PERL5OPT into each perl that the user's command starts. Writes a line of JSON for every call that
# enters the library from outside, with what the library then asked of the caller's callbacks and classes.
package Codeken::Recorder;
use strict;
use warnings;
use B            ();
use JSON::PP     ();
use Scalar::Util qw(blessed refaddr reftype weaken);
no overloading;

my ( $MAX_CALLS, $MAX_LOG_BYTES, $MAX_CALL_BYTES, $MAX_ANSWERS ) = ( 10_000, 16 * 2**20, 50_000, 500 );

my ($folder) = $ENV{CODEKEN_RECORDING} =~ /(.*)/s;    # the match lets it pass under -T
require "$folder/values.pl";
my $work = do "$folder/recording.pl" or die "the recorder cannot read its settings: $@$!";
Codeken::Values::set_up($work);

my $json = JSON::PP->new->ascii;
my ( $pid, $calls, $written, %first_environment ) = ( $$, 0, 0, %ENV );
my ( $log, $room, $count, %known, %classes );
our $call;      # the call under way
our $paused;    # true while the recorder itself runs, or code that it does not follow

sub known {
    my $entry = $known{ refaddr $_[0] };
    return $entry && defined $entry->{value} ? $entry : undef;    # else the address has been used again
}

sub remember {
    my ( $value, %entry ) = @_;
    weaken( $entry{value} = $value );
    return $known{ refaddr $value } = \%entry;
}

sub spend { die "its arguments are too large\n" if ( $room -= shift ) < 0 }

sub subs_of {
    my ($class) = @_;
    no strict 'refs';
    return grep { !/::$/ && defined &{"${class}::$_"} } keys %{"${class}::"};
}

# A class of the tests or of another library. Both sides get a stand-in that answers as it did.
sub note_class {
    my ($class) = @_;
    $call->{classes}{$class} = $classes{$class} ||= do {
        my @isa = @{ mro::get_linear_isa($class) };
        my %methods;
        no strict 'refs';
        for my $each ( grep { !$Codeken::Values::PACKAGES{$_} } @isa ) {
            $methods{$_} = 1 for grep { /^[a-z_]\w*$/ && !/^(?:(?:un)?import|can|isa)$/ } subs_of($each);
        }
        +{ isa => [ @isa[ 1 .. $#isa ] ], methods => [ sort keys %methods ] };
    };
}

sub is_callers_class {
    my ($name) = @_;
    return 0 if $name !~ /\A[A-Za-z]\w*(?:::\w+)*\z/ || $name eq 'main' || $Codeken::Values::PACKAGES{$name};
    return 1 if $classes{$name};
    return 0 unless mro::get_pkg_gen($name);
    return 1 if Codeken::Values::is_library_class($name);
    return 0 if ( $INC{ $name =~ s{::}{/}gr . '.pm' } // '' ) =~ m{^(?!\Q$work->{root}\E/)/};    # an installed module
    no strict 'refs';
    return scalar grep {
        my $file = B::svref_2object( \&{"${name}::$_"} )->FILE // '';
        $file eq $0 || $file =~ m{^(?:\Q$work->{root}\E/|[^/(])} && -f $file
    } subs_of($name);
}

sub note_file {
    my ($name) = @_;
    return if length $name > 300 || $name =~ /[\0\n]|\.\.|\A\/|\A[.\/]*\z/;
    my $path = -e $name ? $name : "$work->{root}/$name";
    if ( -d $path ) {
        opendir my $entries, $path or return;
        my @entries = grep { !/^\./ } readdir $entries;
        return if @entries > 20;
        $call->{files}{"$name/"} = { data => '', time => 0 };
        note_file("$name/$_") for grep { -f "$path/$_" } @entries;
    }
    elsif ( -f _ && -s _ < $room - 1_000 && open my $in, '<:raw', $path ) {    # the text may only look like its name
        spend( -s $in );
        local $/;
        $call->{files}{$name} = { data => scalar(<$in>) // '', time => ( stat $in )[9] };
    }
}

sub encoded_handle {
    my ($handle) = @_;
    die "it takes a tied or closed handle\n" if tied *$handle || !Scalar::Util::openhandle($handle);
    my %kind = blessed $handle ? ( object => 1 ) : ();
    my $io   = B::svref_2object( *$handle{IO} );
    return { '$handle' => '', mode => 'w', %kind } if $io->IoTYPE =~ /[>a]/;
    my $at = tell $handle;
    die "it takes a pipe or a socket\n" unless ( -f $handle || fileno $handle < 0 ) && seek $handle, $at, 0;
    read $handle, my $data, $room + 1;
    seek $handle, $at, 0;
    spend( length $data );
    return { '$handle' => $data, mode => $io->IoTYPE eq '+' && !length $data ? 'w' : 'r', %kind };
}

sub encoded {
    my ( $value, $depth ) = @_;
    spend(8);
    die "its arguments are too large\n" if $depth > 12;
    return undef unless defined $value;
    return encoded_handle($value) if Codeken::Values::is_handle($value);
    if ( !ref $value ) {
        my $flags = B::svref_2object( \$value )->FLAGS;
        return 0 + $value if $flags & ( B::SVf_IOK | B::SVf_NOK ) && !( $flags & B::SVf_POK ) && $value * 0 == 0;
        spend( length $value );
        my $text = Codeken::Values::portable("$value");
        note_file($text);
        note_class($text) if is_callers_class($text);
        return !utf8::is_utf8($text) && $text =~ /[\0-\x08\x80-\xff]/ ? { '$bytes' => unpack 'H*', $text } : $text;
    }
    if ( re::is_regexp($value) ) {
        my ( $pattern, $flags ) = re::regexp_pattern($value);
        return { '$regex' => $pattern, flags => $flags =~ tr/imsx//cdr };
    }
    my ( $type, $class, $entry ) = ( reftype $value, blessed $value, known($value) );
    return { '$saved' => $entry->{name} } if $entry && $entry->{name};
    if ($class) {
        die "it takes an object that no recorded call made\n" if $Codeken::Values::PACKAGES{$class};
        note_class($class);
        $entry ||= remember( $value, id => ++$count );
        my $text = overload::Method( $value, '""' ) && do { use overloading; "$value" };
        return { '$object' => $class, id => $entry->{id}, $text ? ( text => $text ) : () };
    }
    return { '$callback' => ( $entry || remember( $value, id => ++$count ) )->{id} } if $type eq 'CODE';
    return [ map { encoded( $_, $depth + 1 ) } @$value ]                             if $type eq 'ARRAY';
    return { '$scalar' => encoded( $$value, $depth + 1 ) }                           if $type ne 'HASH';
    my %fields = map { $_ => encoded( $value->{$_}, $depth + 1 ) } sort keys %$value;
    return grep( {/^\$/} keys %fields ) ? { '$hash' => \%fields } : \%fields;
}

# Runs the recorder's own code so that the program cannot tell. A failure loses the call, and no more.
sub quietly {
    my ($work) = @_;
    local $paused = 1;
    local ( $@, $!, $?, $., $_, $SIG{__DIE__}, $SIG{__WARN__}, $^W );
    my $result;
    eval { $result = $work->(); 1 } or $call && ( $call->{lost} ||= $@ =~ s/\n//r );
    return $result;
}

sub class_of {
    my ($value) = @_;
    return blessed $value if ref $value;
    return defined $value && $value =~ /\A\w+(?:::\w+)*\z/ && mro::get_pkg_gen($value) ? $value : undef;
}

# An accessor made in a loop, or an operator, has a name only in its class's symbol table.
sub name_in {
    my ( $class, $code, $pattern, $method ) = @_;
    no strict 'refs';
    for my $each ( @{ mro::get_linear_isa($class) } ) {
        for my $name ( sort grep { $_ =~ $pattern } subs_of($each) ) {
            return $name if refaddr \&{"${each}::$name"} == refaddr $code;
            return $name if $method && $method eq ( ${"${each}::$name"} // '' );
        }
    }
    return;
}

# How the caller named the sub, as the fields of a step; nothing if this is no call into the library.
sub callee {
    my ( $code, $args ) = @_;
    my $class  = class_of( $args->[0] );
    my $is_own = Codeken::Values::is_library_code($code);
    $class = undef if $class && !Codeken::Values::is_library_class($class);
    return unless $is_own || $class;
    my $entry = known($code);
    return { form => 'closure', on => $entry->{name}, name => '' } if $is_own && $entry && $entry->{name};
    my $gv = B::svref_2object($code)->GV;
    my ( $package, $name ) = ( $gv->STASH->NAME, $gv->NAME );
    my $is_autoloaded = $name eq 'AUTOLOAD';
    no strict 'refs';
    ( $package, $name ) = ${"${package}::AUTOLOAD"} =~ /(.*)::(.*)/ if $is_autoloaded;
    return if $name =~ /^(?:(?:un)?import|BEGIN|END|INIT|CHECK|DESTROY|CLONE|VERSION|DOES|can|isa)$/;
    return if !$is_own && ( !$Codeken::Values::PACKAGES{$class} || $package eq 'main' );

    if ($class) {
        my $form = ref $args->[0] ? 'method' : 'class';
        if ( $form eq 'method' && @$args >= 3 && ( $args->[2] // '' ) =~ /\A1?\z/ && overload::Overloaded($class) ) {
            my $operator = name_in( $class, $code, qr/^\([^()]/, $name );
            return { form => 'operator', name => substr $operator, 1 } if $operator && $is_own;
        }
        my $method = ( $is_autoloaded || refaddr( UNIVERSAL::can( $class, $name ) || \1 ) == refaddr $code ) && $name;
        $method ||= name_in( $class, $code, qr/^\w+$/ );
        return { form => $form, name => $method } if $method;
    }
    return unless $is_own;
    $name = name_in( $package, $code, qr/^\w+$/ ) // return if $name =~ /^__ANON__/;
    return { form => 'function', on => $package, name => $name };
}

sub begin {
    my ( $step, $args, $context ) = @_;
    $call = { %$step, number => ++$calls, context => $context ? 'list' : defined $context ? 'scalar' : 'void' };
    $room = $MAX_CALL_BYTES;
    my $before = Codeken::Values::digest(@$args);
    $call->{before}  = $before;
    $call->{touches} = [ map { $known{$_} && $known{$_}{value} && $known{$_}{name} || () } keys %{ $before->{reached} } ];
    $call->{args}    = [ map { encoded( $_, 0 ) } @$args ];
    no strict 'refs';
    $call->{variables}{"\$$_"} = encoded( ${$_}, 0 ) for grep { subs_of(s/::\w+$//r) } @{ $work->{variables} };
    for ( grep { ( $ENV{$_} // "\0" ) ne ( $first_environment{$_} // "\0" ) } @{ $work->{environment} } ) {
        $call->{variables}{"\$ENV{$_}"} = $ENV{$_};
    }
}

sub finish {
    my ( $values, $error, $args ) = @_;
    my $before = delete $call->{before};
    quietly sub {
        my $after = Codeken::Values::digest(@$args);
        $call->{pure} = $before->{hash} eq $after->{hash} && !$after->{hidden} && $call->{form} ne 'closure' ? 1 : 0;
        $call->{outcome} = Codeken::Values::outcome( $values, $error, $args );
        my @objects = Codeken::Values::objects_in( $values, 0 );
        for my $index ( grep { !known( $objects[$_] ) } 0 .. $#objects ) {
            remember( $objects[$index], name => "r$call->{number}" . ( $index ? ".$index" : '' ) );
        }
    };
    quietly sub {
        $call = { map { $_ => $call->{$_} } qw(number lost pure touches) } if $call->{lost};
        $call->{last} = 1 if $calls == $MAX_CALLS || $written > $MAX_LOG_BYTES;
        if ( !$log ) {    # under a sandbox, process ids repeat
            my $number = 0;
            require Fcntl;
            my $flags = Fcntl::O_WRONLY() | Fcntl::O_CREAT() | Fcntl::O_EXCL();
            $number++ until sysopen $log, "$folder/calls-$number.jsonl", $flags or $number > 100_000;
        }
        $written += syswrite $log, $json->encode($call) . "\n";
        $pid = 0 if $call->{last};
    };
    undef $call;
}

# Where the answer will go, if the library is calling back into what its caller gave it.
sub question {
    my ( $code, $args, $topic ) = @_;
    my ( $entry, $class ) = ( known($code), class_of( $args->[0] ) );
    my ( $asked, @given );
    if ( $entry && $entry->{id} ) {
        $asked = { callback => $entry->{id} };
        @given = @$args;
        ( $asked->{topic}, @given ) = ( 1, $$topic ) if !@given && refaddr $topic != $call->{topic};
    }
    elsif ( $class && $classes{$class} && !Codeken::Values::is_library_code($code) ) {
        my $gv   = B::svref_2object($code)->GV;
        my $name = $gv->NAME;
        no strict 'refs';
        if    ( $name eq 'AUTOLOAD' ) { $name = ${ $gv->STASH->NAME . '::AUTOLOAD' } =~ s/.*:://r }
        elsif ( refaddr( UNIVERSAL::can( $class, $name ) || \1 ) != refaddr $code ) {
            $name = name_in( $class, $code, qr/^\w+$/ ) // return;
        }
        return if $name =~ /^(?:can|isa|DOES|DESTROY)$/;
        my $self = ref $args->[0] && known( $args->[0] );
        $asked = { class => $class, method => $name, $self && $self->{id} ? ( id => $self->{id} ) : () };
        @given = @$args[ 1 .. $#$args ];
    }
    else { return }
    die "it calls back too often\n" if @{ $call->{answers} ||= [] } >= $MAX_ANSWERS;
    $asked->{args} = [ map { defined && !ref ? Codeken::Values::portable("$_") : undef } @given ];
    push @{ $call->{answers} }, $asked;
    return $asked;
}

# A call that dies is seen through a guard's destructor, as an eval would show in stack traces and in $^S.
sub Codeken::Recorder::Guard::DESTROY { $_[0][0] && $_[0][0]->($@) }

package DB;

# A sub written in C runs with the pragmas of the line that calls it.
use overloading;
no warnings;
no strict 'refs';
our $sub;

sub lsub : lvalue { &$sub }

sub sub {
    return &$sub if $Codeken::Recorder::paused || $$ != $pid || !ref $sub && index( $sub, 'Codeken::' ) == 0;
    my ( $code, $args, $context, $topic, $file ) = ( \&$sub, \@_, wantarray, \$_, ( caller -1 )[1] );
    my ( $done, $is_loading, @given );
    my $is_answer = defined $Codeken::Recorder::call;
    Codeken::Recorder::quietly sub {
        if ($is_answer) {
            my $asked = Codeken::Recorder::question( $code, $args, $topic ) or return;
            $done = sub {
                my ( $values, $error ) = @_;
                Codeken::Recorder::quietly sub {
                    if ( defined $error ) { $asked->{dies} = Codeken::Values::without_location("$error") }
                    else { $asked->{returns} = [ map { Codeken::Recorder::encoded( $_, 0 ) } @$values ] }
                };
            };
        }
        elsif ( !( $is_loading = Codeken::Values::library_file($file) ) ) {
            my $step = Codeken::Recorder::callee( $code, $args ) or return;
            @given = map { \$_ } @$args;
            $done = sub { Codeken::Recorder::finish( @_, [ map {$$_} @given ] ) };
            Codeken::Recorder::begin( { %$step, topic => Scalar::Util::refaddr($topic) }, $args, $context );
        }
    };
    local $Codeken::Recorder::paused = $is_loading || $is_answer && $done;
    return &$sub unless $done;
    my $guard = bless [ sub { $done->( [], $_[0] ) } ], 'Codeken::Recorder::Guard';
    my @values;
    if    ($context)           { @values = &$sub }
    elsif ( defined $context ) { @values = scalar &$sub }
    else                       { &$sub }
    @$guard = ();
    $done->( \@values, undef );
    return $context ? @values : $values[0];
}

srand 1;        # so that temporary files have the same names in every recording
$^P |= 0x01;    # calls compiled from here on go through DB::sub

1;
