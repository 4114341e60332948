# Turns Devel::Cover's counters into the points that each call reached. Its own report is by process, and far too
# slow to write for each of thousands of cases, so the counters are read and cleared here.
package Codeken::Coverage;
use strict;
use warnings;
use B            ();
use Scalar::Util qw(refaddr reftype);
no overloading;

our ( @POINTS, @SUBS );    # [file, line, kind, key, sub], and [name, file, line, name of the sub whose code it is]
my %index;                 # Devel::Cover's key for an op => the numbers of its points

my %TWO_WAY  = map { $_ => 1 } qw(and or dor andassign orassign dorassign);
my $CONSTANT = qr/^(?:const|s?refgen|gelem|die|undef|bless|anon\w+|emptyavhv|scalar|return|last|next|redo|goto)$/;

# Call it while the program is still being compiled.
sub start {
    my ($folder) = @_;
    require Devel::Cover;
    Devel::Cover->import( qw(-silent 1 -blib 0 -coverage statement branch condition -ignore . -db), "$folder/cover" );
    $Devel::Cover::Files{$_} = 1 for keys %Codeken::Values::FILES;
}

sub stop { Devel::Cover::set_coverage('none') }

sub parent_of {
    my ($op) = @_;
    my $parent = $op->parent;
    ( $op, $parent ) = ( $parent, $parent->parent ) while $$parent && $parent->name =~ /^(?:null|not)$/;
    return ( $parent, $op );
}

# A loop may be left by `last` alone, so its test need not go both ways.
sub is_loop_test { my ($parent) = parent_of(shift); return $$parent && $parent->name =~ /^leave(?:loop)?$/ && is_loop($parent) }

sub is_loop {
    my ($op) = @_;
    return $op->name eq 'leaveloop' || $op->flags & B::OPf_SPECIAL && $op->first->name eq 'enter';
}

# In `if ($a && $b)`, $b is a test in its own right. In `my $x = $a || $b` it is only a value.
sub right_is_tested {
    my ($op) = @_;
    return 0 if $op->name !~ /^(?:and|or)$/ || $op->first->sibling->name =~ $CONSTANT;
    my ( $parent, $child ) = parent_of($op);
    return $$parent && $parent->name =~ /^(?:and|or|cond_expr)$/ && ${ $parent->first } == $$child;
}

sub kinds_of {
    my ($op) = @_;
    my $name = $op->name;
    return 'statement'    if $name eq 'nextstate' || $name eq 'dbstate';
    return qw(true false) if $name eq 'cond_expr';
    return                if !$TWO_WAY{$name} || $op->first->name eq 'iter' || is_loop_test($op);
    return right_is_tested($op) ? qw(short right_false right_true) : qw(short long);
}

sub successors {
    my ($op) = @_;
    my @next = $op->next;
    push @next, $op->other                              if $op->isa('B::LOGOP');
    push @next, $op->redoop, $op->nextop, $op->lastop   if $op->isa('B::LOOP');
    push @next, $op->pmreplstart                        if $op->name eq 'subst';
    push @next, $op->first->sibling->next               if $op->name eq 'sort' && $op->flags & B::OPf_SPECIAL;
    return grep { $$_ } @next;
}

# Ops are followed in the order that they run, which passes over those that the optimiser took out.
sub add_points {
    my ( $start, $file, $label, $sub ) = @_;
    my ( @pending, %seen, $number ) = ( [ $start, 0 ] );
    while ( my $item = pop @pending ) {
        my ( $op, $line ) = @$item;
        next if $seen{$$op}++;
        $line = $op->line if $op->isa('B::COP');
        for my $kind ( kinds_of($op) ) {
            $index{ Devel::Cover::get_key($op) }{$kind} = @POINTS;
            push @POINTS, [ $file, $line, $kind, "$file $label " . $number++, $sub ];
        }
        push @pending, map { [ $_, $line ] } successors($op);
    }
}

sub first_statement {
    my ($op) = @_;
    $op = $op->next while $$op && !$op->isa('B::COP');
    return $$op ? $op : undef;
}

sub name_of {
    my $gv = shift->GV;
    return $gv->isa('B::GV') && $gv->STASH->can('NAME') ? $gv->STASH->NAME . '::' . $gv->NAME =~ s/\[.*//r : '';
}

# Every sub of the library: the named ones, those inside them, and those held in tables.
sub survey {
    my ($measured) = @_;
    my ( @pending, %seen, %found );
    no strict 'refs';
    for my $package ( sort keys %Codeken::Values::PACKAGES ) {
        for my $name ( sort grep { !/::$/ && ( $package ne 'main' || /^[a-z_]\w+$/i ) } keys %{"${package}::"} ) {
            my $glob = \*{"${package}::$name"};
            push @pending, grep { $_ } map { *$glob{$_} } qw(CODE SCALAR ARRAY HASH);
            my $cv    = B::svref_2object( *$glob{CODE} // next );
            my $first = !$cv->XSUB && first_statement( $cv->START ) or next;
            my $file  = Codeken::Values::library_file( $first->file ) // ( $first->file =~ /^\(eval / ? '' : next );
            push @SUBS, [ "${package}::$name", $file, $first->line, name_of($cv) ];
        }
    }
    return unless $measured;
    push @pending, B::main_cv->object_2svref if $Codeken::Values::FILES{$0};
    while ( my $value = pop @pending ) {
        next if $seen{ refaddr $value }++;
        my $type = reftype $value;
        push @pending, grep { ref } $type eq 'ARRAY' ? @$value : $type eq 'HASH' ? values %$value : () if $type =~ /ARRAY|HASH/ && !Codeken::Values::is_tied($value);
        push @pending, $$value if $type eq 'REF';
        next if $type ne 'CODE';
        my $cv = B::svref_2object($value);
        my $start = $$cv == ${ B::main_cv() } ? B::main_start : $cv->XSUB ? next : $cv->START;
        my $first = first_statement($start)                       or next;
        my $file  = Codeken::Values::library_file( $first->file ) or next;
        $found{$$start} = [ $start, $file, $first->line, $first->cop_seq, name_of($cv) ];
        push @pending, map { $_->object_2svref } grep { ref =~ /^B::(?:CV|AV|HV|IV)$/ } $cv->PADLIST->ARRAYelt(1)->ARRAY;
    }
    my %on_line;
    for ( sort { $a->[1] cmp $b->[1] || $a->[2] <=> $b->[2] || $a->[3] <=> $b->[3] } values %found ) {
        add_points( $_->[0], $_->[1], "$_->[2]." . $on_line{"@$_[1, 2]"}++, $_->[4] );
    }

    # `use lib` may give a file another name. Without an entry, each case would ask about each file anew.
    $Devel::Cover::Files{$_} = Codeken::Values::library_file($_) ? 1 : 0 for 'cases', grep { defined && !ref } values %INC;
}

# How often each point was reached since the last call, by its number.
sub take {
    my $counters = Devel::Cover::coverage(1);
    my %hits;
    my ( $statements, $branches, $conditions ) = map { $counters->{$_} || {} } qw(statement branch condition);
    no warnings 'uninitialized';    # a way that is no point goes under ''
    $hits{ $index{$_}{statement} } = $statements->{$_} for grep { $index{$_} } keys %$statements;
    @hits{ @{ $index{$_} }{qw(true false)} } = @{ $branches->{$_} } for grep { $index{$_} } keys %$branches;
    for my $key ( grep { $index{$_} } keys %$conditions ) {
        my ( undef, $false, $true, $short ) = @{ $conditions->{$key} };
        @hits{ @{ $index{$key} }{qw(short long right_false right_true)} } = ( $short, $false + $true, $false, $true );
    }
    delete @hits{ '', grep { !$hits{$_} } keys %hits };
    %$_ = () for $statements, $branches, $conditions;
    return \%hits;
}

1;
