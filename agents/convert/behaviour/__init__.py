"""Checks that run code: the toolchain, the test command, and Perl against Python."""
