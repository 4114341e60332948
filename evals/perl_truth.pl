#!/usr/bin/env perl
# Prints what PPI reads in each file named on standard input, one fact a line. No scanned code is run.
#   sub  PATH  PACKAGE::NAME  FIRST_LINE  LAST_LINE
#   use  PATH  MODULE_OR_FILE
use strict;
use warnings;
use PPI;

sub literals {
    return map { $_->can('literal') && !$_->isa('PPI::Token::Word') ? $_->literal : $_->can('string') ? $_->string : () }
        map { $_->tokens } @_;
}

sub visit {
    my ($path, $node, $package) = @_;
    my $report = sub { print join("\t", shift, $path, @_), "\n" };
    for my $child ($node->schildren) {
        my $inside = $package;
        if ($child->isa('PPI::Statement::Package')) {
            $inside  = $child->namespace;
            $package = $inside unless $child->find_first('PPI::Structure::Block');
        }
        elsif (ref $child eq 'PPI::Statement::Sub' && $child->block) {
            my $name = $child->name =~ s/'/::/gr;
            $name = "${package}::$name" if $package && $name !~ /::/;
            $report->(sub => $name, $child->line_number, $child->last_token->line_number);
        }
        elsif ($child->isa('PPI::Statement::Include') && $child->type ne 'require' && $child->module) {
            $report->(use => $child->module);
            next unless $child->module =~ /^(?:parent|base|Mojo::Base)$/;
            $report->(use => $_) for literals($child->arguments);
        }
        elsif ($child->isa('PPI::Token::Word') && $child eq 'require' && $child->snext_sibling) {
            my $loaded = $child->snext_sibling;
            $report->(use => $_) for $loaded->isa('PPI::Token::Word') ? $loaded->content : literals($loaded);
        }
        visit($path, $child, $inside) if $child->isa('PPI::Node');
    }
}

while (my $path = <STDIN>) {
    chomp $path;
    my $document = PPI::Document->new($path, readonly => 1) or die "PPI could not read $path\n";
    $document->index_locations;
    visit($path, $document, '');
}
