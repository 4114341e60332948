"""The frameworks of Perl."""
