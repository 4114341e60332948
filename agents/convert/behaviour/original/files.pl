# The working folder of a case.
package Codeken::Replay;
use strict;
use warnings;
use File::Find ();
use File::Path ();

sub slurp { open my $in, '<:raw', shift or return ''; local $/; return scalar(<$in>) // '' }

sub files_here {
    my %files;
    opendir my $entries, '.' or return {};
    return {} unless grep { !/^\.\.?$/ } readdir $entries;
    my $note = sub { -f $_ ? ( $files{ substr $_, 2 } = slurp($_) ) : ( $files{ substr "$_/", 2 } = '' ) if $_ ne '.' };
    File::Find::find( { no_chdir => 1, wanted => $note }, '.' );
    return \%files;
}

sub place_files {
    my ($files) = @_;
    for my $name ( sort keys %$files ) {
        File::Path::make_path($1) if $name =~ m{(.*)/};
        next                      if $name =~ m{/$};
        utf8::downgrade( my $data = $files->{$name}{data} );
        open my $out, '>:raw', $name or die "codeken: its file $name cannot be written\n";
        print {$out} $data;
        close $out;
        utime $files->{$name}{time}, $files->{$name}{time}, $name;
    }
}

sub enter_empty_folder {
    my ($here) = @_;
    return 1 if chdir($here) && !%{ files_here() };
    chdir '/';
    File::Path::remove_tree($here);
    return mkdir($here) && chdir $here;
}

# What was written, or with undef removed, since `$before` was taken. That is brought up to date.
sub changed_files {
    my ($before) = @_;
    my $now      = files_here();
    my %changed  = map { $_ => $now->{$_} } grep { ( $now->{$_} // \1 ) ne ( $before->{$_} // \2 ) } keys %$now, keys %$before;
    %$before = %$now;
    return %changed;
}

1;
