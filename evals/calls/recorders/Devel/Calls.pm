# Records the calls of a Perl process that is run with -d:Calls. record.py describes the output.
package Devel::Calls;

BEGIN { $^P = 0 }
use B   ();
use Cwd ();

my (%seen, $busy);

sub import { $^P = 0x01 }    # every call that is compiled from here on goes through DB::sub

sub note {
    my ($sub, $file, $line) = @_;
    return if $busy++ or $seen{"$sub $file $line"}++;
    local ($!, $@);
    my $code = B::svref_2object(\&$sub);
    return unless $code->START->isa('B::COP') and $code->GV->isa('B::GV');
    my ($own_file, $caller_file) = map { Cwd::abs_path($_) // $_ } $code->START->file, $file;
    return if index($own_file, $ENV{CALLS_SOURCE}) != 0;
    open my $output, '>>', $ENV{CALLS_OUTPUT} or die "$ENV{CALLS_OUTPUT}: $!";
    local ($\, $,);
    print $output join("\t", $own_file, $code->START->line, $code->GV->NAME, $caller_file, $line), "\n";
}

sub DB::DB { }

sub DB::sub {
    my ($sub, undef, $file, $line) = ($DB::sub, do { package DB; caller -1 });
    note($sub, $file, $line);
    $busy--;
    &$sub;
}

1;
