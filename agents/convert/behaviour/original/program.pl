# Loaded before a program of the project, to write down which of its points ran.
package Codeken::Program;
use strict;
use warnings;
use JSON::PP ();

my $folder;

BEGIN {
    $folder = $ENV{CODEKEN_REPLAY};
    require "$folder/$_.pl" for qw(values coverage);
    Codeken::Values::set_up( do "$folder/library.pl" );
    $Codeken::Values::PACKAGES{main} = 1;
    $Codeken::Values::FILES{$0}      = $ENV{CODEKEN_PROGRAM};
    Codeken::Coverage::start($folder);
}

END {
    local $?;
    Codeken::Coverage::stop();
    Codeken::Coverage::survey(1);
    my $hits = Codeken::Coverage::take();
    open my $out, '>', "$folder/points.json" or die $!;
    print {$out} JSON::PP->new->ascii->encode( { points => \@Codeken::Coverage::POINTS, hits => $hits } );
    close $out;
}

1;
